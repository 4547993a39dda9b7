"""Reading embeddings from HDF5 and NumPy files."""

import numpy as np
import pandas as pd
import pytest

from graphkit.errors import GraphkitError
from tests.support.loading import load_in_memory


def test_uniprot_hdf5_file_yields_a_vector_for_each_protein(get_case_arguments):
    arguments = get_case_arguments(
        "uniprot-h5-embeddings", network="net.tsv", embeddings="per-protein.h5"
    )

    embeddings = load_in_memory(**arguments).embeddings

    assert embeddings.vectors.shape[1] == 16
    assert embeddings.is_present.sum() == 6


@pytest.mark.parametrize("layout", ["npy", "npz by id", "npz with ids", "table"])
def test_every_layout_yields_the_same_vectors(make_load_arguments, write_file, tmp_path, layout):
    protein_ids = ["P3", "P1", "P2"]
    vectors = np.arange(1, 13, dtype=np.float32).reshape(3, 4)
    path = tmp_path / "vectors"
    with path.open("wb") as file:
        if layout == "npy":
            np.save(file, vectors)
        elif layout == "npz by id":
            np.savez(file, **dict(zip(protein_ids, vectors, strict=True)))
        elif layout == "npz with ids":
            np.savez_compressed(file, names=protein_ids, matrix=vectors)
        else:
            pd.DataFrame(vectors, protein_ids).to_csv(file, header=False)
    fasta = write_file("fasta", "".join(f">{protein_id}\nMKV\n" for protein_id in protein_ids))

    proteome = load_in_memory(**make_load_arguments(), embeddings=path, sequences=fasta)

    np.testing.assert_array_equal(proteome.embeddings.vectors, vectors[[1, 2, 0]])


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"matrix": np.ones((3, 4))}, "3 rows, and .* 0 ids"),
        ({"P1": np.ones((7, 4)), "P2": np.ones((8, 4))}, "per-residue"),
        ({"ids": np.array(["P1", "P2"], object), "matrix": np.ones((2, 4))}, "pickled"),
        ({"P1": np.array([1, np.nan])}, "vector of P1"),
    ],
)
def test_invalid_arrays_are_rejected(make_load_arguments, tmp_path, arrays, message):
    path = tmp_path / "vectors.npz"
    np.savez(path, **arrays)
    with pytest.raises(GraphkitError, match=message):
        load_in_memory(**make_load_arguments(), embeddings=path)
