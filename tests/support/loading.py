"""Building datasets in memory, without a database, and inspecting them."""

import numpy as np
import pandas as pd

from graphkit.loading.pipeline import build_in_memory
from graphkit.loading.recipes import ROLES
from graphkit.loading.request import LoadRequest
from graphkit.store.auxiliary_tables import extract_tables


def load_with_metadata(recipe=None, **arguments):
    """Return the metadata and the proteome that `load(**arguments)` would store."""
    files = {role: arguments.pop(role) for role in ROLES if role in arguments}
    return build_in_memory(LoadRequest.from_arguments("toy", files, arguments, recipe))


def load_in_memory(**arguments):
    """Return the proteome that `load(**arguments)` would store."""
    return load_with_metadata(**arguments)[1]


def load_recipe_in_memory(recipe):
    return load_in_memory(recipe=recipe)


def get_file_statistics(metadata, suffix):
    """Return the stored parse statistics of the first file whose name ends in `suffix`."""
    return next(file for file in metadata.summary["files"] if file["file"].endswith(suffix))


def get_edge_names(proteome):
    """Return the network's edges as strings such as `P1-P2`."""
    ids, network = proteome.proteins.table.id, proteome.network
    return {f"{ids[a]}-{ids[b]}" for a, b in zip(network.a, network.b, strict=True)}


def get_term_ids(proteome, protein, aspect="process"):
    """Return the GO ids of the propagated training labels of `protein`."""
    labels = proteome.annotations.get_labels(aspect)
    columns = labels.matrix[[proteome.proteins.get_index(protein)]].indices
    return set(proteome.ontology.terms.id.iloc[labels.terms[columns]])


def assert_proteomes_equal(actual, expected):
    assert actual.ontology.checksum == expected.ontology.checksum
    assert actual.annotations.training_codes == expected.annotations.training_codes
    actual_tables, expected_tables = _collect_tables(actual), _collect_tables(expected)
    assert actual_tables.keys() == expected_tables.keys()
    for name, table in actual_tables.items():
        pd.testing.assert_frame_equal(table, expected_tables[name], check_like=True, obj=name)
    for name in "a", "b", "reliability", "fs_weight", "core", "strength":
        np.testing.assert_allclose(
            getattr(actual.network, name), getattr(expected.network, name), rtol=1e-12
        )


def _collect_tables(proteome):
    return {
        "proteins": proteome.proteins.table,
        "annotations": proteome.annotations.rows,
        "observations": proteome.network.observations,
        **extract_tables(proteome),
    }
