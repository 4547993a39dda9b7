"""The options that control how a prediction method is trained.

The API builds a `Settings` from the user's arguments and passes it to `Method.fit`. GFL
(Generalized Functional Linkages) is one of the methods, and a *linkage* is its measure of how
closely two proteins are related.
"""

from dataclasses import dataclass, field

import pandas as pd

from graphkit.methods.zorch import Zorch
from graphkit.utils.serialization import Serializable

SEED_MODULUS = 2**32  # Any integer is a valid seed, but random generators need an unsigned one.

# The inputs from which similarities between proteins are computed. "network" is the physical
# interactions, "associations" the other networks, such as co-expression, and "aspects" a
# protein's annotations in the two GO aspects that are not being predicted.
SIMILARITY_INPUTS = ("network", "sequence", "aspects", "associations")
# "inferred" is a protein's own non-experimental annotations, which raise those terms' scores.
METHOD_INPUTS = (*SIMILARITY_INPUTS, "inferred")
# "aspects" improves cross-validation scores but lowers the accuracy on temporal splits.
_DEFAULT_INPUTS = ("network", "sequence", "associations", "inferred")


@dataclass(frozen=True, eq=False)
class ScoredPairs(Serializable):
    """A user-supplied functional linkage for GFL.

    Attributes:
        rows: A table with the columns `a` and `b` (protein ids) and `score` (higher is closer).
        is_combined: Whether `score` is the STRING database's combined score over all its evidence
            channels, selected by default and not by an explicit channel name.
    """

    rows: pd.DataFrame
    is_combined: bool = False


@dataclass(frozen=True)
class Settings(Serializable):
    """Everything besides the training data that a fitted model depends on.

    Attributes:
        use: A subset of `METHOD_INPUTS`, or None for the default inputs.
        seed: The seed of all random number generators.
        linkages: GFL's linkages. Each is "zorch" (proximity by short walks on the network),
            "fs-weight" (overlap of interaction partners) or a table of scored pairs.
        zorch: The parameters of the "zorch" linkage.
        has_held_out_labels: Whether the unannotated proteins are studied proteins whose labels
            were held out, as in cross-validation. If so, the ensemble does not calibrate for
            unstudied proteins.
    """

    use: tuple[str, ...] | None = None
    seed: int = 0
    linkages: tuple[str | ScoredPairs, ...] = ("zorch",)
    zorch: Zorch = field(default_factory=Zorch)
    has_held_out_labels: bool = False

    @property
    def inputs(self) -> tuple[str, ...]:
        """`use`, or the default inputs if it is not set."""
        return self.use or _DEFAULT_INPUTS

    @property
    def uses_other_aspects(self) -> bool:
        """Whether a protein's annotations in the other two aspects are used as evidence."""
        return "aspects" in self.inputs
