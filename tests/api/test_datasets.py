"""The graph that `load` writes and `drop` deletes."""

import pytest

import graphkit as gk
from tests.support.synthetic_data import ONTOLOGY, make_go_id

pytestmark = pytest.mark.neo4j


def test_load_writes_the_documented_graph(dataset_name, make_load_arguments):
    network = "a,b,source,pubmed\nP1,P2,Y2H,11\nP2,P1,MS,12\n"
    dataset = gk.load(dataset_name, **make_load_arguments(network, "P1:B P2:A:IEA:NOT"))

    assert set(dataset.ontology.get_ancestor_ids(make_go_id("B"))) == {
        make_go_id("A"),
        make_go_id("R"),
    }
    ancestors = dataset.query(
        "MATCH (d:Dataset {name: $dataset}), "
        "(:Term {ontology: d.ontology, id: $id})-[:IS_A|PART_OF*]->(t) "
        "RETURN t.id, t.level, t.aspect ORDER BY t.level",
        id=make_go_id("B"),
    )
    assert ancestors.values.tolist() == [
        [make_go_id("R"), 0, "process"],
        [make_go_id("A"), 1, "process"],
    ]
    edges = dataset.query(
        "MATCH (:Protein {dataset: $dataset})-[r:INTERACTS]->() "
        "RETURN r.sources, r.publications, r.reliability, r.core"
    )
    assert edges.values.tolist() == [[["MS", "Y2H"], ["12", "11"], 0.75, True]]
    annotations = dataset.query(
        "MATCH (p:Protein {dataset: $dataset})-[r]->(:Term) "
        "RETURN type(r), p.id, p.strength, r.evidence, r.reference, r.negated, r.date ORDER BY p.id"
    )
    assert annotations.values.tolist() == [
        ["ANNOTATED", "P1", 1.75, "IDA", "PMID:1", False, "2020-01-01"],
        ["NOT_ANNOTATED", "P2", 1.75, "IEA", "PMID:1", True, "2020-01-01"],
    ]


def test_load_preserves_utf8_in_an_ascii_locale(dataset_name, make_load_arguments, run_cli):
    term_name = "β-toy “process”"
    arguments = make_load_arguments(
        ontology=ONTOLOGY.replace("term A", term_name), annotations="P1:A P2:A P3:C"
    )
    options = [f"--{role}={path}" for role, path in arguments.items()]
    environment = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}

    run_cli("load", dataset_name, *options, **environment)

    assert term_name in run_cli("predict", dataset_name, "P1", **environment).stdout


def test_drop_keeps_shared_terms_and_foreign_nodes(dataset_name, make_load_arguments):
    # A release name of its own keeps other tests from sharing the ontology.
    arguments = make_load_arguments(ontology=ONTOLOGY.replace("toy-1", dataset_name))
    dataset, sibling = gk.load(dataset_name, **arguments), gk.load(f"{dataset_name}2", **arguments)
    checksum = dataset.record.ontology
    dataset.query(  # these have graphkit's properties, but not its label
        "CREATE (:Protein {dataset: $dataset, index: 0}), (:Term {ontology: $checksum, index: 0}), "
        "(:Dataset {name: $dataset})",
        checksum=checksum,
    )
    foreign_count, term_count, protein_count = 3, 6, 3

    def count_nodes():
        query = (
            "MATCH (n) WHERE n.dataset = $name OR n.name = $name "
            "OR n.ontology = $checksum AND n:Term RETURN count(n) AS n"
        )
        return sibling.query(query, name=dataset_name, checksum=checksum).n[0]

    assert count_nodes() == foreign_count + term_count + protein_count + 1
    gk.drop(dataset_name)
    assert count_nodes() == foreign_count + term_count
    assert len(sibling.predict("P1")) > 0
    gk.drop(sibling.name)
    assert count_nodes() == foreign_count
