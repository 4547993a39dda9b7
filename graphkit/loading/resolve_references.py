"""Validating the reference datasets that a load names, before any file is parsed.

A *reference* is a stored dataset of annotated sequences, such as Swiss-Prot. Its terms are
transferred to the new dataset by homology, so the new dataset needs sequences too.
"""

from dataclasses import replace

from graphkit.errors import GraphkitError, UnknownNameError
from graphkit.loading.plan import LoadPlan
from graphkit.store.catalog import Catalog
from graphkit.store.metadata import validate_reference
from graphkit.store.reader import DatasetHandle
from graphkit.utils.option_names import format_option


def resolve_references(plan: LoadPlan) -> LoadPlan:
    """Return `plan`, with the first reference's ontology if no file or base dataset has one.

    Raises:
        UnknownNameError: A name in `plan.options.references` is not a stored dataset.
        GraphkitError: A reference is the new dataset itself or lacks sequences or annotations, or
            the new dataset has no sequences.
    """
    names = plan.options.references
    if not names:
        return plan
    for name in names:
        if name == plan.name:
            raise GraphkitError(f"Dataset '{name}' cannot be its own reference.")
        try:
            metadata = Catalog().get_metadata(name)
        except UnknownNameError as error:
            message = f"{format_option('reference')} takes a file or a dataset. {error}"
            raise UnknownNameError(message) from error
        validate_reference(metadata)
    if not plan.has_role("sequences"):
        raise GraphkitError(
            f"A dataset as {format_option('reference')} has no effect without "
            f"{format_option('sequences')}."
        )
    if plan.base or plan.has_role("ontology"):
        return plan
    ontology = DatasetHandle(names[0]).run_on_latest_revision(
        lambda revision: revision.annotations.ontology
    )
    return replace(plan, reference_ontology=ontology)
