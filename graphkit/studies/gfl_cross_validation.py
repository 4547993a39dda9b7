"""Llewellyn's evaluation protocol, which the GFL studies share.

GFL (Generalized Functional Linkages; Llewellyn and Eisenberg, 2008) is a Bayesian classifier. The
protocol is a ten-fold cross-validation that predicts one class for each target. Its terms:

- A *target* is a test protein. Its *links* lead to the proteins whose annotations are the evidence,
  and are scored by default with *zorch*, a random-walk proximity in the network.
- *Core* partners interact in a small-scale experiment. They do not count as linked proteins.
- A *hypothesis* is a GO term that may best describe the target. GFL gives each a posterior.
- A *class* is an informative term: one that is frequent while none of its children is. Its
  posterior is the sum over the hypotheses at or below it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from graphkit.errors import GraphkitError
from graphkit.evaluation.splits import EvaluationDataset, Fold, assign_folds
from graphkit.methods import Settings
from graphkit.methods.gfl.accuracy import compute_top_k_hits
from graphkit.methods.gfl.confidence import select_informative_classes
from graphkit.methods.gfl.links import Links
from graphkit.methods.gfl.posterior import (
    PosteriorModel,
    PriorOptions,
    normalize_log_probabilities,
)
from graphkit.model import Proteome, Queries
from graphkit.utils.arrays import Floats, Indices, Mask
from graphkit.utils.parallel import map_on_executor

FOLD_COUNT = 10
UNIFORM_PRIOR = "gfl"  # The name of the output of `score_with_uniform_prior`.


@dataclass(frozen=True, eq=False)
class FoldFit:
    """GFL fitted on one fold's training data.

    Attributes:
        proteome: The proteome with the fold's test annotations masked.
        model: The fitted model.
        targets: The test proteins that are linked to at least one annotated protein.
        classes: The ontology indices of the informative classes.
    """

    proteome: Proteome
    model: PosteriorModel
    targets: Indices
    classes: Indices

    @cached_property
    def links(self) -> Links:
        """The links of `targets`. Their `target` indexes `targets`, and `linked` all proteins."""
        return self.model.get_target_links(self.targets)

    def compute_log_likelihood(self, links: Links | None = None) -> Floats:
        """Return the log-likelihood of `links` (by default all), shape (targets, hypotheses)."""
        return self.model.compute_log_likelihood(links or self.links, len(self.targets))

    def compute_posteriors(
        self, log_likelihood: Floats, prior_aspects: Sequence[str] = ()
    ) -> Floats:
        """Return the posterior of each class, shape (targets, classes).

        Args:
            log_likelihood: Shape (targets, hypotheses).
            prior_aspects: The aspects whose annotations inform the prior; none gives a uniform one.
        """
        log_prior = self.model.compute_log_prior(
            Queries.known(self.targets), PriorOptions(prior_aspects)
        )
        posteriors = normalize_log_probabilities(log_likelihood + log_prior)
        return posteriors @ self.model.hypotheses.get_class_membership(self.classes)

    def sum_votes(self, weighted: bool) -> tuple[Floats, Floats]:
        """Return the linked proteins' votes, shape (targets, classes), and each target's total.

        A vote counts as its link's score if `weighted`, and otherwise as 1.
        """
        links = self.links
        weights = links.score if weighted else np.ones(len(links.score))
        shape = len(self.targets), len(self.proteome.proteins)
        weight_matrix = sparse.csr_array((weights, (links.target, links.linked)), shape)
        labels = self.proteome.annotations.get_labels(self.model.hypotheses.aspect)
        class_labels = labels.expand_to_ontology()[:, self.classes]
        return (weight_matrix @ class_labels).toarray(), weight_matrix.sum(axis=1)


# Returns named arrays, each with one row per target of the fold.
type FoldScorer = Callable[[FoldFit], dict[str, Floats]]


@dataclass(frozen=True, eq=False)
class CrossValidationResult:
    """The outputs for the targets of all folds.

    Attributes:
        targets: Protein indices.
        folds: The fold of each target.
        classes: The ontology indices of the informative classes.
        ground_truth: Whether a target has a class, shape (targets, classes).
        outputs: The arrays of the `FoldScorer`, concatenated over the folds.
    """

    targets: Indices
    folds: Indices
    classes: Indices
    ground_truth: Mask
    outputs: dict[str, Floats]

    def compute_hits(self, output_name: str) -> Mask:
        """Return whether a target's top k classes include a true one, shape (targets, 3).

        Column k - 1 is for the top k, so column 0 is top-1 correctness. `output_name` is the key
        in `outputs` of the scores, which have the shape (targets, classes).
        """
        return compute_top_k_hits(self.outputs[output_name], self.ground_truth)


def build_non_core_links(proteome: Proteome, settings: Settings) -> Links:
    """Return all links except those to core partners, through which zorch still flows."""
    links = Links.from_proteome(proteome, settings)
    is_core = proteome.network.build_matrix(proteome.network.core)
    return links.filter_rows(~is_core[links.target, links.linked])


def cross_validate(
    proteome: Proteome,
    aspect: str,
    settings: Settings,
    score_fold: FoldScorer,
    training_proteome: Proteome | None = None,
) -> CrossValidationResult:
    """Fit GFL on each fold, and collect what `score_fold` returns.

    Args:
        proteome: The source of the folds, the links and the ground truth.
        aspect: The GO aspect to predict.
        settings: The seed, and the linkages (the measures by which proteins are linked).
        score_fold: Called once per fold, possibly in a worker process.
        training_proteome: `proteome` with other training evidence codes, if those differ from the
            codes of the ground truth.
    """
    labels = proteome.annotations.get_labels(aspect)
    classes = select_informative_classes(labels)
    is_testable = labels.is_annotated & (proteome.network.degree > 0)
    test_sets = assign_folds(proteome.annotations, is_testable, FOLD_COUNT, settings.seed)
    folds = [Fold(test_proteins, masked_aspect=aspect) for test_proteins in test_sets]
    if training_proteome is None:
        training_proteome = proteome
    dataset = EvaluationDataset(
        training_proteome, protein_indices=np.arange(len(proteome.proteins))
    )
    shared_state = dataset, aspect, build_non_core_links(proteome, settings), classes, score_fold
    fold_targets, fold_outputs = [], []
    for targets, outputs in map_on_executor(_run_fold, shared_state, folds):
        if len(targets):
            fold_targets.append(targets)
            fold_outputs.append(outputs)
    if not fold_targets or not len(classes):
        raise GraphkitError(
            "The data is too small for this study: no annotated protein is linked to another "
            "except by core edges."
        )
    targets = np.concatenate(fold_targets)
    return CrossValidationResult(
        targets=targets,
        folds=np.repeat(np.arange(len(fold_targets)), list(map(len, fold_targets))),
        classes=classes,
        ground_truth=labels.expand_to_ontology()[targets][:, classes].toarray(),
        outputs={
            name: np.concatenate([outputs[name] for outputs in fold_outputs])
            for name in fold_outputs[0]
        },
    )


def score_with_uniform_prior(fit: FoldFit) -> dict[str, Floats]:
    """The basic `FoldScorer`: class posteriors from the links alone, keyed by `UNIFORM_PRIOR`."""
    return {UNIFORM_PRIOR: fit.compute_posteriors(fit.compute_log_likelihood())}


def _run_fold(
    shared_state: tuple[EvaluationDataset, str, Links, Indices, FoldScorer], fold: Fold
) -> tuple[Indices, dict[str, Floats]]:
    """Fit GFL without the fold's annotations. Return its linked test proteins and their outputs."""
    dataset, aspect, links, classes, score_fold = shared_state
    # Zorch does not depend on reliabilities, so the edges need no reweighting.
    proteome = replace(dataset.proteome, annotations=dataset.mask_annotations(fold))
    model = PosteriorModel.from_proteome(proteome, aspect, links)
    test_links = model.get_target_links(fold.test_proteins)
    targets = fold.test_proteins[np.unique(test_links.target)]
    if not len(targets):
        return targets, {}
    return targets, score_fold(FoldFit(proteome, model, targets, classes))
