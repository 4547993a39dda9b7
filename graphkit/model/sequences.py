"""Sequences and the data derived from them: embeddings, domains and alignment hits.

Row i of `Sequences`, `Embeddings` and `Domains` belongs to protein i. A *hit* is a local alignment
of a query sequence with a target sequence. Its bit score is higher, and its E-value (the number of
such hits expected by chance) lower, the more similar they are.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from graphkit.utils.arrays import (
    Floats,
    Indices,
    Mask,
    build_incidence_matrix,
    find_indices,
)
from graphkit.utils.serialization import Serializable

AMINO_ACIDS = "ARNDCQEGHILKMFPSTWYV"
UNKNOWN_RESIDUE = len(AMINO_ACIDS)  # the residue code of any other letter
MIN_EVALUE = 1e-300  # added before taking a logarithm, because aligners report 0
# An accession of InterPro or of one of its member databases, as in `IPR000719`, `PF00069` and
# `G3DSA:1.10.510.10`. The group that matches is the database's prefix.
DOMAIN_ACCESSION_PATTERN = (
    r"(IPR|PF|PTHR|SM|PS|PR|PD|SSF|CD|TIGR|NF|PIRSF|MF_|SFLD[FGS])[0-9]{5,7}\b|(G3DSA):[0-9]"
)

_BIT_SCORE_AT_EVALUE_1 = 31  # in a search of one proteome

# A lookup table from an ASCII byte to its residue code.
_CODE_BY_BYTE = np.full(256, UNKNOWN_RESIDUE, np.uint8)
_CODE_BY_BYTE[list(AMINO_ACIDS.encode())] = range(len(AMINO_ACIDS))


@dataclass(frozen=True, eq=False)
class Sequences(Serializable):
    """Amino-acid sequences as a ragged array. A protein without a sequence has an empty one.

    Attributes:
        letters: The concatenated sequences, as ASCII bytes.
        offsets: Protein i has `letters[offsets[i]:offsets[i + 1]]`.

    Examples:
        >>> sequences = Sequences.from_strings(["MKV", "", "AX"])
        >>> sequences.offsets.tolist(), sequences.codes.tolist()
        ([0, 3, 3, 5], [12, 11, 19, 0, 20])
    """

    letters: Indices
    offsets: Indices

    @classmethod
    def from_strings(cls, strings: Iterable[str]) -> Sequences:
        strings = list(strings)
        letters = np.frombuffer(bytearray("".join(strings), "ascii"), np.uint8)
        return cls(letters, np.cumsum([0, *map(len, strings)], dtype=np.int64))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, rows: Indices | slice) -> Sequences:
        # Indexing `letters` instead would need 24 bytes of indices per residue.
        starts, stops = self.offsets[:-1][rows], self.offsets[1:][rows]
        segments = [self.letters[start:stop] for start, stop in zip(starts, stops, strict=True)]
        offsets = np.r_[0, np.cumsum(stops - starts)]
        return Sequences(np.concatenate([self.letters[:0], *segments]), offsets)

    @cached_property
    def lengths(self) -> Indices:
        return np.diff(self.offsets)

    @cached_property
    def is_present(self) -> Mask:
        """Mask of the proteins that have a sequence."""
        return self.lengths > 0

    @cached_property
    def codes(self) -> Indices:
        """The residue code of each letter: its index in `AMINO_ACIDS`, or `UNKNOWN_RESIDUE`."""
        return np.frombuffer(bytearray(self.letters).translate(_CODE_BY_BYTE), np.uint8)

    def find_identical(self, targets: Sequences) -> Indices:
        """Return the index of the first identical target of each non-empty sequence, or -1."""
        return np.where(self.is_present, find_indices(self._to_arrow(), targets._to_arrow()), -1)

    def to_strings(self) -> list[str]:
        return self._to_arrow().to_pylist()

    texts = to_strings  # public since 0.2

    def _to_arrow(self) -> pa.Array:
        buffers = pa.py_buffer(self.offsets.astype(np.int64)), pa.py_buffer(self.letters)
        return pa.LargeStringArray.from_buffers(len(self), *buffers)


@dataclass(frozen=True, eq=False)
class Embeddings(Serializable):
    """Protein embeddings.

    Attributes:
        vectors: Array of shape (proteins, dimensions). A missing embedding is a row of zeros.
    """

    vectors: Floats

    def __getitem__(self, rows: Indices | slice) -> Embeddings:
        return Embeddings(self.vectors[rows])

    @cached_property
    def is_present(self) -> Mask:
        """Mask of the proteins that have an embedding."""
        return np.asarray(self.vectors.any(axis=1))


@dataclass(frozen=True, eq=False)
class Domains(Serializable):
    """The domains of each protein.

    Attributes:
        matrix: Boolean (proteins, domains) matrix.
        names: The name of each column's domain.

    Examples:
        >>> domains = Domains.from_pairs([0, 1, 1], ["PF00069", "IPR000719", "WD40"], 2)
        >>> domains.select_databases(["IPR", ""]).names
        ['IPR000719', 'WD40']
        >>> domains.select_columns(["PF00069", "PF00001"]).matrix.toarray().tolist()
        [[True, False], [False, False]]
    """

    matrix: sparse.csr_array
    names: list[str]

    @classmethod
    def from_pairs(cls, proteins: Indices, names: Iterable[str], protein_count: int) -> Domains:
        """Create the matrix in which `proteins[i]` has `names[i]`, with its columns sorted."""
        columns, distinct_names = pd.factorize(pd.Series(names, dtype="str"), sort=True)
        shape = protein_count, len(distinct_names)
        return cls(build_incidence_matrix(proteins, columns, shape), distinct_names.tolist())

    def __getitem__(self, rows: Indices | slice) -> Domains:
        return Domains(self.matrix[rows], self.names)

    def select_columns(self, names: list[str]) -> Domains:
        """Return a column for each of `names`, which is empty if no protein has that domain."""
        old_columns = find_indices(names, self.names)
        new_columns = np.flatnonzero(old_columns >= 0)
        shape = len(self.names), len(names)
        matrix = self.matrix @ build_incidence_matrix(old_columns[new_columns], new_columns, shape)
        return Domains(matrix.sorted_indices(), names)

    def select_databases(self, databases: Collection[str]) -> Domains:
        """Return only the columns whose `get_domain_database` is one of `databases`."""
        names = [name for name in self.names if get_domain_database(name) in databases]
        return self.select_columns(names)


def get_domain_database(name: str) -> str:
    """Return the prefix of a domain's accession, such as IPR or PF, or "" for any other name."""
    match = re.match(DOMAIN_ACCESSION_PATTERN, name)
    return (match[1] or match[2]) if match else ""


@dataclass(frozen=True, eq=False)
class Hits(Serializable):
    """Alignment hits, as parallel arrays. `bits` and `diagonal` are None for imported hits.

    Attributes:
        query: The index of each hit's query.
        target: The index of each hit's target.
        evalue: The E-values.
        bits: The bit scores.
        diagonal: The query position minus the target position in the best ungapped segment.
    """

    query: Indices
    target: Indices
    evalue: Floats
    bits: Floats | None = None
    diagonal: Indices | None = None

    @classmethod
    def concatenate(cls, batches: list[Hits]) -> Hits:
        """Join `batches`, all of which must have `bits` and `diagonal`."""
        columns = {
            field.name: np.concatenate([getattr(batch, field.name) for batch in batches])
            for field in fields(cls)
        }
        return cls(**columns)

    @property
    def bit_scores(self) -> Floats:
        """`bits`, or an estimate from the E-values if that is None."""
        if self.bits is None:
            # Each further bit halves the E-value.
            return _BIT_SCORE_AT_EVALUE_1 - np.log2(self.evalue + MIN_EVALUE)
        return self.bits

    def __getitem__(self, rows: Indices | Mask) -> Hits:
        bits = None if self.bits is None else self.bits[rows]
        diagonal = None if self.diagonal is None else self.diagonal[rows]
        return Hits(self.query[rows], self.target[rows], self.evalue[rows], bits, diagonal)
