"""The proteins for which a model predicts terms.

A *known* protein is in the dataset that the model was fitted on, so its index identifies its data.
A *new* protein is not, and carries its own interaction partners, sequence, embedding and domains.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from graphkit.errors import GraphkitError
from graphkit.model.cache import CacheKey
from graphkit.model.sequences import Domains, Embeddings, Sequences
from graphkit.utils.arrays import Indices

_PER_QUERY_FIELDS = "indices", "partners", "sequences", "embeddings", "taxa", "domains"


@dataclass(frozen=True, eq=False)
class Queries:
    """A batch of proteins that are either all known (in the dataset) or all new.

    Attributes:
        indices: Each known protein's index, or -1 for each new protein.
        partners: For new proteins, a (queries, known proteins) matrix of edge reliabilities.
        sequences: The new proteins' sequences.
        embeddings: The new proteins' embeddings.
        hidden_inputs: The inputs that the model must treat as missing for these proteins, such as
            `sequence`, `network` or `species`.
        precomputed: Results that a model computed for all queries at once, with one row each, by
            `CacheKey.identifier`. Indexing the queries selects the same rows of these.
        is_new: Whether the proteins are new.
        taxa: Each new protein's species, or 0 if it is unknown.
        domains: The new proteins' domains. A model ignores those that its dataset lacks.
    """

    indices: Indices
    partners: sparse.csr_array | None = None
    sequences: Sequences | None = None
    embeddings: Embeddings | None = None
    hidden_inputs: frozenset[str] = frozenset()
    precomputed: dict[str, Any] = field(default_factory=dict)
    is_new: bool = False
    taxa: Indices | None = None
    domains: Domains | None = None

    @classmethod
    def known(cls, numbers: Any) -> Queries:
        """Create queries for proteins of the dataset.

        Args:
            numbers: The proteins' row indices in `Dataset.proteins`.
        """
        indices = np.asarray(numbers)
        has_invalid_values = indices.size and (indices.dtype.kind not in "iu" or indices.min() < 0)
        if indices.ndim != 1 or has_invalid_values:
            raise GraphkitError(
                "`numbers` must be a list of rows in `Dataset.proteins`, "
                f"got {np.array2string(indices, separator=', ', threshold=10)}."
            )
        return cls(indices.astype(np.int64, copy=False))

    @classmethod
    def new(
        cls,
        size: int,
        partners: sparse.csr_array | None = None,
        sequences: Sequences | Sequence[str] | None = None,
        embeddings: Embeddings | None = None,
    ) -> Queries:
        """Create queries for proteins that are not in the dataset.

        Args:
            size: The number of new proteins.
            partners: A (new proteins, known proteins) matrix of edge reliabilities.
            sequences: One amino-acid sequence per new protein.
            embeddings: One vector per new protein.
        """
        if isinstance(sequences, Sequence):
            sequences = Sequences.from_strings(residues.upper() for residues in sequences)
        if sequences is not None and len(sequences) != size:
            raise GraphkitError(
                f"`sequences` must be a list of as many sequences as `size` ({size:,}), "
                f"got {len(sequences):,}."
            )
        return cls(np.full(size, -1), partners, sequences, embeddings, is_new=True)

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, rows: Indices | slice) -> Queries:
        selected_fields = {
            name: values[rows]
            for name in _PER_QUERY_FIELDS
            if (values := getattr(self, name)) is not None
        }
        precomputed = {identifier: values[rows] for identifier, values in self.precomputed.items()}
        return replace(self, **selected_fields, precomputed=precomputed)

    def select_rows(self, matrix: sparse.csr_array) -> sparse.csr_array:
        """Return each query's row of a matrix over the known proteins; zeros for a new protein."""
        if self.is_new:
            return sparse.csr_array((len(self), matrix.shape[1]), dtype=matrix.dtype)
        return matrix[self.indices]

    def get_precomputed[Value](self, key: CacheKey[Value]) -> Value | None:
        """Return the per-query rows that were precomputed under `key`, or None."""
        return self.precomputed.get(key.identifier)

    def with_precomputed[Value](
        self, key: CacheKey[Value], factory: Callable[[], Value]
    ) -> Queries:
        """Return these queries with the result of `factory`, one row per query, under `key`.

        `factory` is not called if the key is already present.
        """
        if key.identifier in self.precomputed:
            return self
        return replace(self, precomputed=self.precomputed | {key.identifier: factory()})
