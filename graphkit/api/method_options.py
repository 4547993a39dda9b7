"""Validation of the options that select and configure prediction methods.

`MethodOptions` holds a caller's raw arguments, and `Settings` is their validated form, which
`Method.fit` takes. An *input* is a kind of data that a method trains on. A *linkage* scores how
closely two proteins are related, for the method `gfl`. The default linkage is *zorch*, an amount
that decays along each walk through the network.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from graphkit.api.types import Linkages, Strings, ZorchSettings
from graphkit.errors import GraphkitError
from graphkit.methods import METHODS, Settings, parse_method_name
from graphkit.methods.settings import METHOD_INPUTS, SEED_MODULUS, ScoredPairs
from graphkit.methods.term_selection import DEFAULT_TOP
from graphkit.methods.zorch import Zorch
from graphkit.model.ontology import parse_aspects
from graphkit.store.auxiliary_tables import ASSOCIATIONS_PREFIX
from graphkit.store.metadata import DatasetMetadata
from graphkit.store.reader import Revision
from graphkit.utils.option_names import format_option
from graphkit.utils.text import parse_choice, split_options
lazy from graphkit.loading.scored_pairs import build_homology_pairs, read_scored_pairs

# For each optional input: the option of `load` that provides it, and the prefixes of the stored
# tables that can contain it.
_OPTIONAL_INPUTS = {
    "sequence": ("sequences", ("sequences", "embeddings", "homology", "domains")),
    "associations": ("associations", (ASSOCIATIONS_PREFIX,)),
}
_ZORCH_PARAMETERS = "core_decay", "decay", "exponent", "threshold"


@dataclass(frozen=True)
class MethodOptions:
    """The arguments of `Dataset.predict` that configure a method, before validation.

    Attributes:
        use: The inputs to train on, such as "network,sequence". None selects the defaults.
        seed: The seed of all random choices.
        linkage: "zorch", "fs-weight", "homology", a table of scored pairs, or a list of these.
        zorch: Zorch's parameters, as a mapping or as a string such as "decay=0.3".
    """

    use: Strings | None = None
    seed: int = 0
    linkage: Linkages | None = None
    zorch: ZorchSettings | None = None

    def to_settings(self, revision: Revision, methods: Sequence[str]) -> Settings:
        """Validate the options, read any linkage files, and return the settings for a fit.

        Args:
            revision: The version of the stored dataset that the methods are fitted on.
            methods: Names of the methods.

        Raises:
            GraphkitError: If none of `methods` uses an option, or the dataset lacks an input.
        """
        inputs = {parse_choice(name, METHOD_INPUTS, "input") for name in split_options(self.use)}
        for option, value in ("linkage", self.linkage), ("zorch", self.zorch):
            if value is not None:
                _require_linkage_method(option, methods)
        _validate_method_requirements(revision.metadata, methods)
        if inputs:
            _validate_inputs(inputs, revision.metadata, methods)

        arguments = self.linkage if isinstance(self.linkage, list | tuple) else [self.linkage]
        linkages = tuple(_resolve_linkage(revision, argument) for argument in arguments or [None])
        if self.zorch is not None and "zorch" not in linkages:
            raise GraphkitError(
                f"{format_option('zorch')} has no effect unless {format_option('linkage')} "
                "includes zorch."
            )
        ordered_inputs = tuple(name for name in METHOD_INPUTS if name in inputs)
        zorch = parse_zorch_settings(self.zorch)
        return Settings(ordered_inputs or None, self.seed % SEED_MODULUS, linkages, zorch)


def parse_zorch_settings(zorch: ZorchSettings | None) -> Zorch:
    """Return the zorch parameters from a mapping, or from a string such as `decay=0.3`."""
    if isinstance(zorch, Mapping):
        pairs: list[tuple[str, str | float]] = list(zorch.items())
    else:
        partitions = (assignment.partition("=") for assignment in split_options(zorch))
        pairs = [(key, value) for key, _, value in partitions]
    parameters = {}
    for key, value in pairs:
        name = parse_choice(key.replace("-", "_"), _ZORCH_PARAMETERS, "zorch setting")
        try:
            parameters[name] = float(value)
        except ValueError as error:
            raise GraphkitError(
                f"The zorch setting {key} must be a number, got {value!r}. For example: "
                "core-decay=0.5,decay=0.3,exponent=0.2,threshold=0.25."
            ) from error
    return Zorch(**parameters)


def parse_single_method(method: Strings | None) -> str:
    """Return the one method that `method` names, or the default method."""
    names = split_options(method)
    if len(names) > 1:
        raise GraphkitError(
            f"{format_option('method')} must name exactly one method, got {', '.join(names)}."
        )
    return parse_method_name(names[0] if names else None)


def parse_single_aspect(aspect: Strings | None) -> str:
    """Return the one GO aspect that `aspect` names."""
    aspects = parse_aspects(aspect)
    if len(aspects) > 1:
        raise GraphkitError(
            f"{format_option('aspect')} must name exactly one aspect, got {', '.join(aspects)}."
        )
    return aspects[0]


def resolve_top_k(top: int | None, all_terms: bool = False, cafa: bool = False) -> int | None:
    """Return the maximum term count per protein and aspect, or None for no limit.

    Args:
        top: The requested limit, or None for the default.
        all_terms: Report every scored term. Mutually exclusive with `top`.
        cafa: Write the submission format of the CAFA challenge, whose default is no limit.
    """
    if top is None:
        return None if all_terms or cafa else DEFAULT_TOP
    if all_terms:
        raise GraphkitError(
            f"{format_option('top')} and {format_option('all', True)} are mutually exclusive."
        )
    if top < 1:
        raise GraphkitError(f"{format_option('top')} must be at least 1, got {top}.")
    return top


def validate_threshold(threshold: float | None) -> None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise GraphkitError(
            f"{format_option('threshold')} must be between 0 and 1, got {threshold:g}."
        )


def _require_linkage_method(option: str, methods: Sequence[str]) -> None:
    """Raise `GraphkitError` about `option` unless one of `methods` uses linkages."""
    if not any(METHODS[name].uses_linkages for name in methods):
        alternatives = [
            format_option("method", name) for name in METHODS if METHODS[name].uses_linkages
        ]
        raise GraphkitError(
            f"{format_option(option)} has no effect without {' or '.join(alternatives)}."
        )


def _validate_method_requirements(metadata: DatasetMetadata, methods: Sequence[str]) -> None:
    """Raise `GraphkitError` if one of `methods` requires data that the dataset lacks."""
    has_network = bool(metadata.summary["interactions"])
    has_sequences = "sequences" in metadata.tables or "homology" in metadata.tables
    for name in methods:
        if METHODS[name].requires_network and not has_network:
            raise GraphkitError(f"Dataset '{metadata.name}' has no network, which {name} needs.")
        if METHODS[name].requires_sequences and not has_sequences:
            raise GraphkitError(f"Dataset '{metadata.name}' has no sequences, which {name} needs.")


def _describe_accepted_inputs(method_name: str) -> str:
    first_input, *other_inputs = METHODS[method_name].accepted_inputs
    if not other_inputs:
        return f"{method_name} has no choice of inputs"
    return f"{method_name} takes {first_input}, optionally with {' or '.join(other_inputs)}"


def _validate_inputs(inputs: set[str], metadata: DatasetMetadata, methods: Sequence[str]) -> None:
    """Raise `GraphkitError` unless the dataset has `inputs` and one of `methods` accepts them."""
    use_option = format_option("use", ",".join(name for name in METHOD_INPUTS if name in inputs))
    if "network" in inputs and not metadata.summary["interactions"]:
        raise GraphkitError(f"Dataset '{metadata.name}' has no network, which {use_option} needs.")
    if inputs == {"inferred"}:  # Inferred annotations only adjust the scores from other inputs.
        raise GraphkitError(f"{use_option} is not valid alone: add another input.")
    if not any(METHODS[name].accepts_inputs(inputs) for name in methods):
        raise GraphkitError(
            f"{use_option} is not supported by the selected method: "
            f"{'; '.join(map(_describe_accepted_inputs, methods))}. "
            f"Omit {format_option('use')} to use the method's own inputs."
        )
    for name, (load_option, table_prefixes) in _OPTIONAL_INPUTS.items():
        is_stored = any(table.startswith(table_prefixes) for table in metadata.tables)
        if name in inputs and not is_stored:
            raise GraphkitError(
                f"Dataset '{metadata.name}' has no {load_option}. "
                f"Load it with {format_option(load_option)}."
            )


def _resolve_linkage(revision: Revision, linkage: object) -> str | ScoredPairs:
    """Return the name of a built-in linkage, or the pairs of `homology`, a file or a table."""
    if linkage is None:
        return "zorch"
    name = linkage.lower() if isinstance(linkage, str) else None
    if name in ("zorch", "fs-weight"):
        return name
    if name == "homology":
        return build_homology_pairs(revision)
    return read_scored_pairs(linkage, revision)
