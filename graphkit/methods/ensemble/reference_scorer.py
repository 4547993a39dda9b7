"""Features from the references' predictions for a query and for its unannotated partners.

A *reference* is another dataset of annotated sequences, such as Swiss-Prot. For each protein and GO
term it provides its own model's *score*, and a *vote*: the summed alignment bit scores of the
homologs with that term. A *query* is a protein being predicted, and its *partners* are the proteins
that it interacts with. The features are inputs of the ensemble's classifiers.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import logit

from graphkit.methods.ensemble.neighbors import PooledNeighbors
from graphkit.methods.ensemble.scorer import Scorer, ScorerOutput
from graphkit.model import Labels, Network, Queries
from graphkit.model.reference_predictions import TransferredScores
from graphkit.utils.arrays import Floats, Indices, get_sparse_entries

# Keeps logits finite, and stands in for the scores that were too low to be stored.
_MIN_SCORE = 0.003
# Added to the partners' total weight, as in the network evidence, so few partners count for less.
_PARTNER_PSEUDOCOUNT = 0.5
# Scales the partners' scores as candidates: roughly the probability that a partner shares a term.
_PARTNER_CANDIDATE_WEIGHT = 0.3
# The unit, in bits, of the homologs' total bit score before its logarithm is taken.
_BIT_SCORE_SCALE = 100


@dataclass(frozen=True, eq=False)
class ReferenceScorer(Scorer):
    """Passes the predictions of reference datasets to the classifiers.

    Attributes:
        transferred: The references' predictions for the training proteins.
        adjacency: The reliability of each interaction, shape (proteins, proteins).
    """

    transferred: TransferredScores
    adjacency: sparse.csr_array

    @classmethod
    def fit(cls, transferred: TransferredScores, network: Network) -> ReferenceScorer:
        """Combine the references' predictions with the network."""
        return cls(transferred, network.build_matrix(network.reliability.astype(np.float32)))

    def score_queries(
        self, queries: Queries, neighbors: PooledNeighbors, labels: Labels
    ) -> ScorerOutput:
        # A hidden input is treated as missing, by substituting new proteins that have no data.
        blank_queries = Queries.new(len(queries))
        sequence_queries = blank_queries if "sequence" in queries.hidden_inputs else queries
        network_queries = blank_queries if "network" in queries.hidden_inputs else queries
        predictions = self.transferred.select_queries(sequence_queries, labels)
        partner_scores, partner_totals = self._average_partner_scores(network_queries, labels)

        def compute_features(rows: Indices, columns: Indices) -> dict[str, Floats]:
            """Return each feature's values for the pairs of query `rows` and term `columns`."""
            scores = get_sparse_entries(predictions.scores, rows, columns)
            votes = get_sparse_entries(predictions.votes, rows, columns)
            pair_partner_scores = get_sparse_entries(partner_scores, rows, columns)
            vote_totals = predictions.vote_totals
            has_predictions = np.diff(predictions.scores.indptr)[rows] > 0
            return {
                "reference: speaks": has_predictions,
                "reference: logit": logit(scores.clip(_MIN_SCORE, 1 - _MIN_SCORE)),
                "reference: score": scores,
                "reference: homologs' vote": np.sqrt(votes / np.maximum(vote_totals, 1)[rows]),
                "reference: homologs' bits": np.log1p(vote_totals / _BIT_SCORE_SCALE)[rows],
                "reference: partners' score": np.sqrt(pair_partner_scores),
                "reference: partners' weight": np.log1p(partner_totals)[rows],
            }

        candidate_scores = predictions.scores + _PARTNER_CANDIDATE_WEIGHT * partner_scores
        return ScorerOutput(compute_features, candidate_scores)

    def _average_partner_scores(
        self, queries: Queries, labels: Labels
    ) -> tuple[sparse.csr_array, Floats]:
        """Average the references' scores over each query's unannotated partners.

        Annotated partners are left out, because they already vote with their labels.

        Returns:
            The averages weighted by reliability, shape (queries, terms), and each query's total
            weight.
        """
        partners = queries.partners
        if partners is None:
            partners = queries.select_rows(self.adjacency)
        partners = (partners * ~labels.is_annotated).tocsr()
        partners.eliminate_zeros()
        totals = partners.sum(axis=1)
        weights = sparse.diags_array(1 / (totals + _PARTNER_PSEUDOCOUNT)) @ partners
        return (weights @ self.transferred.scores)[:, labels.terms], totals
