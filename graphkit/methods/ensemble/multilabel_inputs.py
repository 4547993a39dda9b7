"""The input vector from which `multilabel_scorer` predicts a protein's GO terms.

It is a concatenation of *blocks*: the protein's embedding, composition and species, the
residues at its termini, and the votes of its homologs. A *vote* is the fraction of the homologs'
weight that belongs to those with a term. Homologs vote in all three aspects of GO, because a
homolog's process says much about a function that nobody has tested. Domains are not a block,
because they add nothing to the ensemble's own vote by shared domains.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from graphkit.evidence.alignment.homologs import get_precomputed_homologs
from graphkit.evidence.base import Evidence
from graphkit.evidence.composition import CompositionEvidence, compute_terminus_features
from graphkit.evidence.embedding import EmbeddingEvidence
from graphkit.evidence.homology import HomologyEvidence
from graphkit.evidence.species import SpeciesEvidence
from graphkit.model import ASPECTS, Annotations, Labels, Queries, Sequences
from graphkit.utils.arrays import Floats, Indices, downcast_indices
from graphkit.utils.serialization import Serializable

# The blocks that a new protein may lack although it has a sequence.
OPTIONAL_BLOCKS = "embedding", "species"

# The most frequent terms that homologs vote for, in the predicted aspect and in each other one.
_VOTED_TERM_COUNT = 250
_OTHER_ASPECT_VOTED_TERM_COUNT = 150
# A term with fewer proteins is neither an input nor an output.
_MIN_TERM_SIZE = 30
# A homolog's weight is the square of its bit score in this unit.
_BITS_PER_UNIT_WEIGHT = 100
# Added to the homologs' total weight, so that a few weak ones give a small vote.
_VOTE_PSEUDOCOUNT = 0.3

# A block's scale sets how fast its weights are learned.
_UNIT_VECTOR_SCALE = 2
_TERMINUS_SCALE = 0.25
_EMBEDDING_SCALE = 8
_LOG_WEIGHT_SCALE = 1 / 3


@dataclass(frozen=True, eq=False)
class InputEncoder(Serializable):
    """Builds the input blocks of proteins.

    Attributes:
        voter_matrices: By block name, what each known protein votes for as a homolog: a boolean
            (proteins, frequent terms) matrix for each aspect.
    """

    voter_matrices: dict[str, sparse.csr_array]

    @classmethod
    def fit(cls, annotations: Annotations, aspect: str) -> InputEncoder:
        """Select the terms that homologs vote for in a model of `aspect`."""
        voter_matrices = {}
        for name in ASPECTS:
            labels = annotations.get_labels(name)
            term_count = _VOTED_TERM_COUNT if name == aspect else _OTHER_ASPECT_VOTED_TERM_COUNT
            voter_matrices[name] = labels.matrix[:, select_frequent_columns(labels, term_count)]
        return cls(voter_matrices)

    def encode_queries(self, evidence: Sequence[Evidence], queries: Queries) -> dict[str, Floats]:
        """Return float32 blocks by name, each with a row per query. A missing input gives zeros.

        Args:
            evidence: The fitted evidence of a dataset with several species.
            queries: A batch that went through each evidence's `precompute_queries`.
        """
        blocks = {}
        for source in evidence:
            # A hidden input is treated as missing, by substituting new proteins that have no data.
            is_hidden = source.matches_any_name(queries.hidden_inputs)
            source_queries = Queries.new(len(queries)) if is_hidden else queries
            match source:
                case HomologyEvidence():
                    blocks["termini"] = _encode_termini(source, source_queries)
                    blocks |= self._encode_votes(_weight_homologs(source, source_queries))
                case EmbeddingEvidence():
                    blocks[source.name] = source.get_features(source_queries) * _EMBEDDING_SCALE
                case CompositionEvidence() | SpeciesEvidence():
                    blocks[source.name] = _get_vectors(source, source_queries) * _UNIT_VECTOR_SCALE
        return {name: block.astype(np.float32, copy=False) for name, block in blocks.items()}

    def _encode_votes(self, homolog_weights: sparse.csr_array) -> dict[str, Floats]:
        """Return for each aspect the square roots of the votes, and the log of the total weight."""
        blocks = {}
        for name, matrix in self._voter_matrices_with_totals.items():
            sums = (homolog_weights @ matrix).toarray()
            totals = sums[:, -1:]
            votes = sums[:, :-1] / (totals + _VOTE_PSEUDOCOUNT)
            blocks[name] = np.hstack([np.sqrt(votes), np.log1p(totals) * _LOG_WEIGHT_SCALE])
        return blocks

    @cached_property
    def _voter_matrices_with_totals(self) -> dict[str, sparse.csr_array]:
        """`voter_matrices`, each with a last column that is 1 for a protein with any vote.

        They have the types of the weights, or SciPy would convert them for every batch.
        """
        matrices = {}
        for name, matrix in self.voter_matrices.items():
            is_voter = sparse.csr_array(np.diff(matrix.indptr)[:, None] > 0)
            stacked = sparse.hstack([matrix, is_voter], format="csr", dtype=np.float32)
            matrices[name] = downcast_indices(stacked)
        return matrices


def select_frequent_columns(labels: Labels, max_count: int) -> Indices:
    """Return the columns of at most `max_count` terms that have the most proteins, ascending."""
    columns = np.argsort(-labels.protein_counts, stable=True)[:max_count]
    return np.sort(columns[labels.protein_counts[columns] >= _MIN_TERM_SIZE])


def _get_vectors(source: Evidence, queries: Queries) -> Floats:
    """Return the queries' vectors in the dense space of `source`."""
    if not queries.is_new:
        return np.asarray(source.space.get_vectors(queries.indices))
    return np.asarray(source.find_neighbors(queries, source.space.is_present).query_vectors)


def _encode_termini(homology: HomologyEvidence, queries: Queries) -> Floats:
    assert homology.sequences
    sequences = queries.sequences if queries.is_new else homology.sequences[queries.indices]
    sequences = sequences or Sequences.from_strings([""] * len(queries))
    return compute_terminus_features(sequences) * _TERMINUS_SCALE


def _weight_homologs(homology: HomologyEvidence, queries: Queries) -> sparse.csr_array:
    """Return the weight of each query's homologs, shape (queries, known proteins).

    They exclude the query itself and, if "species" is hidden, all proteins of its species.
    """
    assert homology.known_homologs and homology.taxa is not None
    protein_count = len(homology.taxa)
    if queries.is_new:
        homologs = get_precomputed_homologs(queries, homology.sequences)
    else:
        homologs = homology.known_homologs[queries.indices]
    if homologs is None:
        return sparse.csr_array((len(queries), protein_count), dtype=np.float32)

    hits = homologs.hits
    weights = (hits.bit_scores / _BITS_PER_UNIT_WEIGHT) ** 2
    if not queries.is_new:
        groups = homology.taxa if "species" in queries.hidden_inputs else np.arange(protein_count)
        weights *= groups[hits.target] != groups[queries.indices][hits.query]
    return downcast_indices(homologs.build_matrix(weights))
