"""The decorator that validates the arguments of a public function from its type annotations.

A *converter* returns an argument in normalized form, such as `["a"]` for `"a"`, or rejects it. A
call's *provenance* is the record of its command and options, which is written with its results.
This module does not use pydantic, whose import adds about 90 ms to every command.
"""

import inspect
from collections.abc import Callable
from functools import cache, wraps
from types import NoneType, UnionType
from typing import Literal, get_args, get_origin

from graphkit.api import types
from graphkit.api.converters import (
    Converter,
    InvalidArgumentError,
    make_list_converter,
    make_mapping_converter,
    require_callback,
    require_path,
    to_boolean,
    to_dataset_name,
    to_dataset_or_name,
    to_integer,
    to_name,
    to_ncbi_id,
    to_number,
    to_path_or_name,
    to_string,
    to_string_or_number,
)
from graphkit.errors import GraphkitError
from graphkit.utils import provenance
from graphkit.utils.progress import ProgressCallback, use_progress_callback

_to_strings = make_list_converter(to_string, "a string or a list of strings")

# Aliases are matched by identity. Evaluating them would import optional packages such as Dask.
_CONVERTERS: dict[object, Converter] = {
    bool: to_boolean,
    int: to_integer,
    float: to_number,
    str: to_string,
    ProgressCallback: require_callback,
    types.Name: to_name,
    types.ProteinNames: make_list_converter(
        to_path_or_name, "a name, a list of names, or the Path of a file of names"
    ),
    types.Baits: make_mapping_converter(
        to_name, "a protein name, or a dict from bait label to protein name", to_string
    ),
    types.DatasetName: to_dataset_name,
    types.DatasetLike: to_dataset_name,
    types.Datasets: make_list_converter(
        to_dataset_or_name, "a dataset, a dataset name, or a list of either"
    ),
    types.Strings: _to_strings,
    types.MethodName: _to_strings,
    types.MethodNames: _to_strings,
    types.StudyName: to_name,
    types.Aspect: _to_strings,
    types.Aspects: _to_strings,
    types.InputNames: _to_strings,
    types.Split: to_string,
    types.BrowserQuery: to_string,
    types.NcbiId: to_ncbi_id,
    types.StrPath: require_path,
    types.Urls: make_list_converter(to_string, "a URL or a list of URLs"),
    types.Columns: make_mapping_converter(
        to_name, "a string such as 'a=Bait,b=Prey', or a dict", _to_strings
    ),
    types.MinScores: make_list_converter(to_string_or_number, "a number or 'FILE:NUMBER'"),
    types.TermWeights: make_mapping_converter(to_number, "a dict from term to number"),
    types.ZorchSettings: make_mapping_converter(
        to_number, "a string such as 'decay=0.3', or a dict of numbers", to_string
    ),
}

# These parameters do not affect a result's content, so its provenance omits them.
_UNRECORDED_PARAMETERS = "self", "progress", "output", "stream", "scheduler", "jobs", "ax"
_MAX_REPR_LENGTH = 60  # In error messages, a longer value is described by its type.

# Reading a signature imports the types that it names, so it is deferred to the first call.
_get_signature = cache(inspect.signature)


def validate_arguments[**Parameters, Result](
    function: Callable[Parameters, Result],
) -> Callable[Parameters, Result]:
    """Wrap a public function so that each argument is converted according to its annotation.

    The wrapper also installs the `progress` callback and records the call's provenance. It raises
    `GraphkitError` for an argument that cannot be converted.
    """

    @wraps(function)
    def call_validated(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        signature = _get_signature(function)
        bound = signature.bind(*args, **kwargs)
        for name, value in bound.arguments.items():
            bound.arguments[name] = _convert_argument(signature.parameters[name], value)
        with (
            use_progress_callback(bound.arguments.get("progress")),
            provenance.record_command(function.__name__, _select_recorded_options(bound)),
        ):
            return function(*bound.args, **bound.kwargs)

    return call_validated


def find_converter(annotation: object) -> Converter | None:
    """Return the converter for `annotation`, or None if the argument is passed on unchanged."""
    if isinstance(annotation, UnionType):  # `X | None` has X's converter; other unions have none.
        members = [member for member in get_args(annotation) if member is not NoneType]
        return find_converter(members[0]) if len(members) == 1 else None
    if get_origin(annotation) is Literal:
        # Only the type is validated here. The function reports a value that is not a choice.
        return _CONVERTERS[type(get_args(annotation)[0])]
    return _CONVERTERS.get(annotation)


def _convert_argument(parameter: inspect.Parameter, value: object) -> object:
    convert = find_converter(parameter.annotation)
    if convert is None or (value is None and parameter.default is None):
        return value
    try:
        return convert(value)
    except InvalidArgumentError as error:
        description = repr(value)
        if len(description) >= _MAX_REPR_LENGTH:
            description = f"a {type(value).__name__}"
        raise GraphkitError(f"`{parameter.name}` must be {error}, got {description}.") from None


def _select_recorded_options(bound: inspect.BoundArguments) -> dict[str, object]:
    """Return the arguments that differ from their defaults, and always the seed."""
    options = {}
    for name, parameter in bound.signature.parameters.items():
        value = bound.arguments.get(name, parameter.default)
        is_default = value is parameter.default
        if name == "seed" or not (is_default or name in _UNRECORDED_PARAMETERS):
            options[name] = value
    return options
