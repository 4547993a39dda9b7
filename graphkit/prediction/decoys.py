"""Preparing a dataset's decoys (random sequences) as `predict` prepares new sequences."""

from collections.abc import Sequence

from graphkit.evaluation.decoys import generate_decoys
from graphkit.loading.language_model import embed_with_dataset_model
from graphkit.model import Annotations, Queries
from graphkit.prediction.reference_scores import attach_reference_scores
from graphkit.store.reader import Revision


def build_decoy_queries(
    revision: Revision, aspects: Sequence[str], seed: int, ground_truth: Annotations
) -> Queries:
    """Return decoys as new proteins without partners, with the references' scores attached.

    Args:
        revision: The dataset, which must have sequences.
        aspects: The aspects for which the references predict.
        seed: Seed of the sample and of the shuffles.
        ground_truth: The test annotations. The decoys are scored by the same reference models as
            the test proteins, which are trained without them.
    """
    sequences = generate_decoys(revision.sequences, seed)
    embeddings = embed_with_dataset_model(revision.metadata, sequences)
    queries = Queries.new(len(sequences), sequences=sequences, embeddings=embeddings)
    return attach_reference_scores(revision, queries, aspects, ground_truth)
