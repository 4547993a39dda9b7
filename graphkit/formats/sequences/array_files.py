"""Reading protein vectors from HDF5, as UniProt and bio_embeddings publish them, and from NumPy.

The vectors are embeddings: one array of fixed length per protein, computed by a model such as a
protein language model. This module only loads them; `embeddings.py` validates ids and values.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import pyfive

from graphkit.errors import InputError
from graphkit.formats.core.context import ParseContext
from graphkit.utils.option_names import format_option
from graphkit.utils.text import format_list

MAX_ARRAY_BYTES = 8 << 30  # 8 GiB, for all of a file's arrays in memory
_MAX_LISTED_ARRAYS = 3  # in an error message

type Vectors = NDArray[np.float32]  # (protein count, dimension count)


def read_vectors(context: ParseContext) -> tuple[list[str], Vectors]:
    """Return the protein ids and their vectors.

    The file has either one vector under each id, or one matrix. The ids of a matrix's rows are in
    the file's one array of strings, or else are `context.sequence_ids`, the ids of the load's
    FASTA.
    """
    arrays = _load_arrays(context)
    # NumPy's dtype kinds: S is bytes, U is Unicode, f is float, and i and u are integers.
    string_arrays = [array for array in arrays.values() if array.dtype.kind in "SU"]
    numeric_arrays = {
        name: np.squeeze(array) for name, array in arrays.items() if array.dtype.kind in "fiu"
    }

    shapes = {array.shape for array in numeric_arrays.values()}
    has_equal_length_vectors = len(shapes) == 1 and all(len(shape) == 1 for shape in shapes)
    if has_equal_length_vectors and not string_arrays:
        return list(numeric_arrays), np.stack(list(numeric_arrays.values())).astype(np.float32)

    matrices = [array for array in numeric_arrays.values() if array.ndim == 2]
    if len(matrices) == 1 and len(string_arrays) <= 1:
        matrix = matrices[0]
        return _get_row_ids(context, string_arrays, len(matrix)), matrix.astype(np.float32)

    descriptions = [f"{name} {array.shape}" for name, array in arrays.items()]
    raise context.make_error(
        "it needs one vector of equal length under each protein's id, or one matrix and one array "
        f"of ids, and has {format_list(descriptions, _MAX_LISTED_ARRAYS) or 'no array'}. "
        "Average per-residue vectors."
    )


def _get_row_ids(
    context: ParseContext, string_arrays: list[NDArray[Any]], row_count: int
) -> list[str]:
    """Return the ids of a matrix's rows, from the file's array of strings or else the FASTA."""
    if string_arrays:
        ids = [
            id_.decode(errors="replace") if isinstance(id_, bytes) else id_
            for id_ in np.ravel(string_arrays[0]).tolist()
        ]
        id_origin = "it has"
    else:
        ids = list(context.sequence_ids)
        id_origin = f"{format_option('sequences')}, as one FASTA with no dropped record, gives"
        context.statistics.notes.append(
            "it has no ids, so its rows are the FASTA's records, in order"
        )
    if len(ids) != row_count:
        raise context.make_error(
            f"its matrix has {row_count:,} rows, and {id_origin} {len(ids):,} ids. Save the matrix "
            "with its ids: `numpy.savez(file, ids=ids, embeddings=matrix)`."
        )
    return ids


def _load_arrays(context: ParseContext) -> dict[str, NDArray[Any]]:
    """Return the file's arrays by name. The one array of an `.npy` file has an empty name."""
    source = context.source
    try:
        with source.open_binary() as file:
            content = pyfive.File(file) if source.array_format == "hdf5" else np.load(file)
            datasets = content if isinstance(content, Mapping) else {"": content}
            return _read_datasets(context, datasets)
    except InputError:
        raise
    except Exception as error:  # neither library has a common exception class for a damaged file
        if "allow_pickle" in str(error):
            raise context.make_error(
                "it contains pickled Python objects, which are not loaded. Save the ids as "
                "`numpy.array(ids, dtype=str)`."
            ) from error
        raise context.make_error(
            f"it cannot be read as {source.array_format} ({error})."
        ) from error


def _read_datasets(context: ParseContext, datasets: Mapping[str, Any]) -> dict[str, NDArray[Any]]:
    """Read `datasets` into memory, and raise if together they exceed `MAX_ARRAY_BYTES`."""
    arrays = {}
    byte_count = 0
    for key, dataset in datasets.items():
        # A float product cannot overflow, whatever shape a damaged file declares.
        byte_count += np.prod(dataset.shape, dtype=float) * dataset.dtype.itemsize
        if byte_count > MAX_ARRAY_BYTES:
            raise context.make_error(f"its arrays exceed the limit of {MAX_ARRAY_BYTES >> 30} GB.")
        array = np.asarray(dataset[...])
        if array.dtype.kind == "O":  # HDF5's variable-length strings
            array = array.astype("S")
        arrays[_get_array_name(key, dataset)] = array
    return arrays


def _get_array_name(key: str, dataset: Any) -> str:
    # bio_embeddings uses a checksum as the key, and stores the protein's id as an attribute.
    name = getattr(dataset, "attrs", {}).get("original_id", key)
    return name.decode() if isinstance(name, bytes) else str(name)
