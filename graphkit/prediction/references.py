"""Stored datasets as references: their usable annotations and their cached models.

A reference is a dataset of annotated sequences, such as Swiss-Prot, whose GO terms are transferred
to another dataset by homology. A `Revision` is one stored version of a dataset, a `Reference` holds
its sequences and annotations in memory, and a `ReferenceSubset` is a `Reference` without the
annotations that would leak the other dataset's labels. `reference_leakage` identifies those.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from graphkit.methods import Method, Settings
from graphkit.methods.ensemble import Ensemble
from graphkit.methods.reference import Reference
from graphkit.methods.taxon_constraints import add_absent_terms
from graphkit.model import Annotations
from graphkit.model.cache import CacheKey, PersistentKey
from graphkit.model.sequences import get_domain_database
from graphkit.model.taxonomy import Taxonomy
from graphkit.prediction.reference_leakage import find_leaking_annotations
from graphkit.prediction.taxa import get_protein_taxa
from graphkit.store.metadata import validate_reference
from graphkit.store.reader import Revision
from graphkit.utils import progress
from graphkit.utils.arrays import Mask
from graphkit.utils.option_names import format_option
from graphkit.utils.text import format_list

_INTERPRO_DATABASE = "IPR"
_EXAMPLE_DOMAIN_COUNT = 3


@dataclass(frozen=True)
class _ReferenceKey(PersistentKey[Reference]):
    """A revision as a reference, with all of its annotations."""


@dataclass(frozen=True)
class _ExtendedTaxonomyKey(PersistentKey[Taxonomy]):
    subset_fingerprint: str


@dataclass(frozen=True)
class _ReferenceModelKey(PersistentKey[Method]):
    aspect: str
    subset_fingerprint: str
    domain_databases: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class ReferenceSubset:
    """A reference with only the annotations that may be trained on.

    Attributes:
        revision: The stored dataset that serves as the reference.
        reference: Its proteins, sequences and remaining annotations.
        fingerprint: Identifies the excluded rows in cache keys.
        parent: The subset whose trained classifiers this one reuses, or None to train its own.
    """

    revision: Revision
    reference: Reference
    fingerprint: str = "complete"
    parent: ReferenceSubset | None = None

    @classmethod
    def from_revision(cls, revision: Revision) -> ReferenceSubset:
        """Return `revision` as a reference, with no annotation excluded."""
        validate_reference(revision.metadata)

        def load_reference() -> Reference:
            proteome = revision.load_proteome()
            assert proteome.sequences
            taxa = get_protein_taxa(revision)
            return Reference(
                proteome.proteins,
                proteome.annotations,
                proteome.sequences,
                taxa,
                proteome.taxonomy,
                proteome.enzymes,
            )

        return cls(revision, revision.cache.get_or_compute(_ReferenceKey(), load_reference))

    @property
    def is_label(self) -> Mask:
        """Mask of the rows of `reference.annotations` on which the classifiers are trained."""
        annotations = self.reference.annotations
        return annotations.match_evidence(annotations.training_codes)

    def exclude_rows(self, is_excluded: Mask, *, retrain: bool = False) -> ReferenceSubset:
        """Return a subset without some annotations.

        Args:
            is_excluded: A mask over the rows of `reference.annotations`.
            retrain: Whether the classifiers must be trained again without those rows, as an
                evaluation requires. Otherwise the classifiers are reused, and the rows are only
                removed from their input: the terms that a query's homologs vote for. They
                are always reused if no excluded row is a training label.
        """
        if not is_excluded.any():
            return self
        retrain = retrain and bool(self.is_label[is_excluded].any())
        annotations = self.reference.annotations.filter_rows(~is_excluded)
        mask_bytes = np.packbits(is_excluded).tobytes()
        digest = hashlib.sha256(self.fingerprint.encode() + mask_bytes).hexdigest()
        return ReferenceSubset(
            self.revision,
            replace(self.reference, annotations=annotations),
            fingerprint=f"{digest} {'retrained' if retrain else 'restricted'}",
            parent=None if retrain else self,
        )

    def select_domain_databases(self, query_domains: Iterable[str]) -> tuple[str, ...]:
        """Return the databases whose domains a model should compare, or warn and return none.

        A database that only the reference has would make every query seem to lack domains. InterPro
        integrates the other databases, so it is used alone if both sides have it.

        Args:
            query_domains: The names of the domains of all queries.
        """
        name, domains = self.revision.metadata.name, self.revision.load_proteome().domains
        if domains is None:
            progress.log.warning(
                "Reference %s has no domains, so it does not use the sequences' domains. Load it "
                "again with %s; the recipe swissprot includes them.",
                name,
                format_option("domains"),
            )
            return ()
        query_domains = set(query_domains)
        databases = set(map(get_domain_database, query_domains.intersection(domains.names)))
        if not databases:
            progress.log.warning(
                "Reference %s has none of the sequences' domains (%s), so it does not use them. "
                "Its own domains look like: %s.",
                name,
                format_list(sorted(query_domains), _EXAMPLE_DOMAIN_COUNT),
                format_list(domains.names, _EXAMPLE_DOMAIN_COUNT),
            )
        return (_INTERPRO_DATABASE,) if _INTERPRO_DATABASE in databases else (*sorted(databases),)

    def get_extended_taxonomy(self) -> Taxonomy | None:
        """Return the taxonomy with the terms that this subset shows to be absent in each clade.

        The result is cached. It is None if the reference has no taxon constraints.
        """
        reference = self.reference
        if not ((taxonomy := reference.taxonomy) and taxonomy.has_constraints):
            return None
        return self.revision.cache.get_or_compute(
            _ExtendedTaxonomyKey(self.fingerprint),
            lambda: add_absent_terms(taxonomy, reference.annotations, reference.major_clades),
        )

    def get_or_fit_model(self, aspect: str, domain_databases: tuple[str, ...] = ()) -> Method:
        """Return the cached model that predicts `aspect` from sequences alone.

        Args:
            aspect: The aspect to predict.
            domain_databases: The result of `select_domain_databases`. By default the model is
                fitted without domains, so a reference's domains cost other queries neither
                accuracy nor time.
        """
        key = _ReferenceModelKey(aspect, self.fingerprint, domain_databases)
        return self.revision.cache.get_or_compute(
            key, lambda: self._fit_model(aspect, domain_databases)
        )

    def _fit_model(self, aspect: str, domain_databases: tuple[str, ...]) -> Method:
        revision, annotations = self.revision, self.reference.annotations
        if self.parent is not None:
            parent_model = self.parent.get_or_fit_model(aspect, domain_databases)
            restricted = parent_model.restrict_annotations(annotations)
            if restricted is not None:  # It is None if too few annotated proteins remain.
                return restricted
        proteome = revision.load_proteome()
        domains = None
        if proteome.domains and domain_databases:
            domains = proteome.domains.select_databases(domain_databases)
        proteome = replace(proteome, annotations=annotations, domains=domains)
        suffix = ", with domains" if domains else ""
        step = f"Fitting reference {revision.metadata.name} for {aspect}{suffix} (once)"
        with progress.show_progress(step):
            model = Ensemble.fit(proteome, aspect, Settings(use=("sequence",)), revision.cache)
        # This model scores only new proteins.
        return model.without_stored_logits() if isinstance(model, Ensemble) else model


def is_reference_model_cached(revision: Revision, aspect: str) -> bool:
    """Return whether the model of the complete reference is in memory or on disk."""
    return revision.cache.is_available(_ReferenceModelKey(aspect, ReferenceSubset.fingerprint, ()))


@dataclass(frozen=True)
class _TrainingReferencesKey(CacheKey[list[ReferenceSubset]]):
    """A revision's references as they are used outside an evaluation."""


def get_training_references(
    revision: Revision, ground_truth: Annotations | None = None
) -> list[ReferenceSubset]:
    """Return a dataset's references without the annotations that would leak its labels.

    A reference with no training label left is omitted.

    Args:
        revision: The dataset whose proteins are predicted.
        ground_truth: The test annotations, or None outside an evaluation.
    """

    def filter_references() -> list[ReferenceSubset]:
        subsets = []
        for reference_revision in revision.references:
            complete = ReferenceSubset.from_revision(reference_revision)
            is_leak = find_leaking_annotations(revision, complete.reference, ground_truth)
            subset = complete.exclude_rows(is_leak, retrain=ground_truth is not None)
            if subset.is_label.any():
                subsets.append(subset)
        return subsets

    if ground_truth is not None:
        return filter_references()
    return revision.cache.get_or_compute(_TrainingReferencesKey(), filter_references)
