"""The registry of evidence types: the ways of finding proteins that are similar to a query.

To add a type, subclass `Evidence` in a new module of this package and add one line here. The
ensemble method derives its features from the neighbours and the vectors that the type returns.
"""

from collections.abc import Collection
from pkgutil import resolve_name

from graphkit.evidence.base import Evidence
from graphkit.model import Cache, Proteome
from graphkit.utils.parallel import use_single_blas_thread

# Their order is that of the ensemble's features.
_CLASS_PATHS = (
    "graphkit.evidence.network:InteractionEvidence",
    "graphkit.evidence.homology:HomologyEvidence",
    "graphkit.evidence.domains:DomainEvidence",
    "graphkit.evidence.network:AssociationEvidence",
    "graphkit.evidence.embedding:EmbeddingEvidence",
    "graphkit.evidence.composition:CompositionEvidence",
    "graphkit.evidence.species:SpeciesEvidence",
    "graphkit.evidence.other_aspects:OtherAspectsEvidence",
)
EVIDENCE_TYPES: tuple[type[Evidence], ...] = tuple(map(resolve_name, _CLASS_PATHS))


def fit_evidence(
    proteome: Proteome, aspect: str, input_names: Collection[str], cache: Cache
) -> list[Evidence]:
    """Fit every evidence type whose input is in `input_names` and is present in `proteome`.

    BLAS runs on one thread, so that the result does not depend on the number of cores.

    Args:
        proteome: The dataset in memory.
        aspect: The subontology that is being predicted: process, function or component.
        input_names: The values of the option `use`, such as "network" and "sequence".
        cache: Stores the fitted evidence that the models of several aspects can share.
    """
    with use_single_blas_thread():
        return [
            evidence
            for evidence_type in EVIDENCE_TYPES
            if evidence_type.input_name in input_names
            for evidence in evidence_type.fit_all(proteome, aspect, cache)
        ]
