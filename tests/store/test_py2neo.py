"""Access to the stored graph through py2neo."""

import pytest

import graphkit as gk


@pytest.mark.filterwarnings("ignore")
def test_py2neo_reads_stored_proteins(worked_example_dataset):
    graph = gk.db.py2neo()

    assert graph.nodes.match("Protein", dataset="worked").count() == 5
    graph.service.connector.close()
