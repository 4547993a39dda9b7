"""Features from a multi-label classifier that is trained on all annotated proteins of a dataset.

The ensemble's other features come from a query's nearest neighbors, and its classifiers treat all
GO terms alike. This one has weights for each frequent term, so it can learn that a signal peptide
means secretion. It needs the many proteins of a *reference*, a dataset of several species.
`multilabel_inputs` builds its inputs, and `multilabel_mlp` is the network.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from graphkit.evidence.base import Evidence
from graphkit.evidence.embedding import EmbeddingEvidence
from graphkit.evidence.homology import HomologyEvidence
from graphkit.methods.ensemble.multilabel_inputs import (
    OPTIONAL_BLOCKS,
    InputEncoder,
    select_frequent_columns,
)
from graphkit.methods.ensemble.multilabel_mlp import MultilabelMlp
from graphkit.methods.ensemble.neighbors import PooledNeighbors
from graphkit.methods.ensemble.scorer import Scorer, ScorerOutput
from graphkit.model import Annotations, Labels, Queries
from graphkit.utils.arrays import Floats, Indices, get_row_indices
from graphkit.utils.parallel import map_in_threads, split_batches

# With fewer annotated proteins, the ensemble does without this scorer.
MIN_ANNOTATED_PROTEINS = 3000
_MAX_OUTPUT_COUNT = 600  # The training time is nearly proportional to it.
# The hidden layer's size and the number of epochs. Only an embedding repays the larger network.
_NETWORK_SIZE = 128, 6
_EMBEDDING_NETWORK_SIZE = 384, 10
_FOLD_COUNT = 2
_FOLD_SEED = 0  # Constant, as are the networks' seeds, so that the option `seed` has no effect.
# A protein's weight is its number of direct annotations to this power, because proteins with few
# terms resemble newly studied ones.
_WEIGHT_EXPONENT = -0.7
_MIN_CANDIDATE_PROBABILITY = 0.02
_ENCODING_BATCH_SIZE = 2048


@dataclass(frozen=True, eq=False)
class MultilabelScorer(Scorer):
    """Cross-fitted networks: a known protein is scored by the one that was not trained on it.

    Attributes:
        encoder: Builds the networks' inputs.
        networks: Network i was trained on the annotated proteins outside fold i.
        protein_folds: The fold of each known protein.
        output_columns: The term of each output, as a column of the labels.
        term_outputs: For each column of the labels, the index of its own output, or else of that
            of its rarest ancestor with one, or else -1.
    """

    encoder: InputEncoder
    networks: tuple[MultilabelMlp, ...]
    protein_folds: Indices
    output_columns: Indices
    term_outputs: Indices

    @staticmethod
    def is_applicable(evidence: Sequence[Evidence], labels: Labels) -> bool:
        """Return whether the dataset has several species, and enough annotated proteins."""
        has_species = any(
            isinstance(source, HomologyEvidence) and source.taxa is not None for source in evidence
        )
        return has_species and bool(labels.is_annotated.sum() >= MIN_ANNOTATED_PROTEINS)

    @classmethod
    def fit(
        cls, evidence: Sequence[Evidence], labels: Labels, annotations: Annotations
    ) -> MultilabelScorer:
        """Train the networks to predict `labels`, which are one aspect of `annotations`."""
        encoder = InputEncoder.fit(annotations, labels.aspect)
        output_columns = select_frequent_columns(labels, _MAX_OUTPUT_COUNT)
        targets = labels.matrix[:, output_columns]
        direct_term_counts = annotations.count_direct_terms(labels.aspect)
        protein_folds = np.random.default_rng(_FOLD_SEED).permutation(annotations.protein_count)
        protein_folds = (protein_folds % _FOLD_COUNT).astype(np.int8)
        has_embedding = any(isinstance(source, EmbeddingEvidence) for source in evidence)
        hidden_layer_size, epoch_count = _EMBEDDING_NETWORK_SIZE if has_embedding else _NETWORK_SIZE

        def train_network(fold: int) -> MultilabelMlp:
            proteins = np.flatnonzero(labels.is_annotated & (protein_folds != fold))
            inputs, optional_blocks = _encode_training_proteins(encoder, evidence, proteins)
            weights = direct_term_counts[proteins] ** _WEIGHT_EXPONENT
            return MultilabelMlp.fit(
                inputs,
                targets[proteins],
                weights,
                optional_blocks,
                fold,
                hidden_layer_size,
                epoch_count,
            )

        networks = tuple(map_in_threads(train_network, range(_FOLD_COUNT)))
        term_outputs = _find_term_outputs(labels, output_columns)
        return cls(encoder, networks, protein_folds, output_columns, term_outputs)

    def predict_logits(self, evidence: Sequence[Evidence], queries: Queries) -> Floats:
        """Return logits of shape (queries, outputs). A new protein gets the networks' mean."""
        inputs = np.hstack(list(self.encoder.encode_queries(evidence, queries).values()))
        if queries.is_new:
            return np.asarray(np.mean([net.predict_logits(inputs) for net in self.networks], 0))
        logits = np.empty((len(queries), len(self.output_columns)), np.float32)
        for fold, network in enumerate(self.networks):
            is_in_fold = self.protein_folds[queries.indices] == fold
            logits[is_in_fold] = network.predict_logits(inputs[is_in_fold])
        return logits

    def score_queries(
        self, queries: Queries, neighbors: PooledNeighbors, labels: Labels
    ) -> ScorerOutput:
        # The keys of `cosines` are the evidence. A field for it would be serialized a second time.
        logits = self.predict_logits(list(neighbors.cosines), queries)
        frequencies = labels.protein_counts[self.output_columns] / (labels.is_annotated.sum() + 1)

        def compute_features(rows: Indices, columns: Indices) -> dict[str, Floats]:
            """Return each feature's values for the pairs of query `rows` and term `columns`."""
            # The appended values are for the output index -1.
            outputs = self.term_outputs[columns]
            pair_logits = np.pad(logits, ((0, 0), (0, 1)))[rows, outputs]
            prior_logits = np.append(logit(frequencies), 0)[outputs]
            is_output = np.append(self.output_columns, -1)[outputs] == columns
            return {
                "multilabel: is an output": is_output,
                "multilabel: root of probability": np.sqrt(expit(pair_logits)) * is_output,
                "multilabel: logit": pair_logits,
                "multilabel: logit over prior": pair_logits - prior_logits,
            }

        rows, outputs = np.nonzero(logits >= logit(_MIN_CANDIDATE_PROBABILITY))
        candidate_scores = sparse.csr_array(
            (expit(logits[rows, outputs]), (rows, self.output_columns[outputs])),
            shape=(len(queries), len(labels.terms)),
        )
        return ScorerOutput(compute_features, candidate_scores)


def _encode_training_proteins(
    encoder: InputEncoder, evidence: Sequence[Evidence], proteins: Indices
) -> tuple[Floats, list[slice]]:
    """Return the inputs of known `proteins`, and the column ranges of `OPTIONAL_BLOCKS`."""
    batches = []
    for queries in split_batches(Queries.known(proteins), _ENCODING_BATCH_SIZE):
        blocks = encoder.encode_queries(evidence, queries)
        batches.append(np.hstack(list(blocks.values())))
    offsets = accumulate((block.shape[1] for block in blocks.values()), initial=0)
    ranges = zip(blocks, pairwise(offsets), strict=True)
    return np.vstack(batches), [slice(*ends) for name, ends in ranges if name in OPTIONAL_BLOCKS]


def _find_term_outputs(labels: Labels, output_columns: Indices) -> Indices:
    """Return for each column the index in `output_columns` of its rarest ancestor, or -1.

    A term is its own ancestor, and wins a tie because children follow their parents.
    """
    ancestors = labels.ancestor_matrix[:, output_columns]
    columns, outputs = get_row_indices(ancestors), ancestors.indices
    order = np.lexsort((outputs, -labels.protein_counts[output_columns][outputs]))
    term_outputs = np.full(len(labels.terms), -1, np.int32)
    term_outputs[columns[order]] = outputs[order]  # The last assignment wins.
    return term_outputs
