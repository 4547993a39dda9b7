"""Converters that normalize an argument of a public function, or reject it.

Each converter takes the caller's value and returns a built-in type. It accepts the variants whose
meaning is unambiguous, such as NumPy scalars, numeric strings, and one item instead of a list.
`validation.py` selects the converter by the parameter's annotation, and completes the message of
an `InvalidArgumentError` to "`top` must be an integer, got 1.5."
"""

import math
import numbers
import os
from collections.abc import Callable, Iterable, Mapping

import numpy as np

type Converter = Callable[[object], object]

_INTEGER_LIMIT = 2**63
_NCBI_ID_LIMIT = 10**9


class InvalidArgumentError(Exception):
    """A converter rejected a value. The message describes the expected value."""


def to_number(value: object, expected: str = "a number") -> float:
    """Convert a real number or a numeric string. Booleans, NaN and infinities are rejected."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real | str):
        raise InvalidArgumentError(expected)
    try:
        number = float(value)
    except ValueError, OverflowError:
        raise InvalidArgumentError(expected) from None
    if not math.isfinite(number):
        raise InvalidArgumentError(expected)
    return number


def to_integer(value: object) -> int:
    """Convert a number without a fractional part that fits in 64 bits."""
    number = to_number(value, "an integer")
    if not number.is_integer():
        raise InvalidArgumentError("an integer")
    if abs(number) >= _INTEGER_LIMIT:
        raise InvalidArgumentError("a 64-bit integer")
    # A large integer would lose precision as a float.
    return int(value) if isinstance(value, numbers.Integral) else int(number)


def to_ncbi_id(value: object) -> int:
    """Convert an NCBI taxon id or a PubMed id."""
    ncbi_id = to_integer(value)
    if not 0 < ncbi_id < _NCBI_ID_LIMIT:
        raise InvalidArgumentError("a positive integer of at most 9 digits")
    return ncbi_id


def to_boolean(value: object) -> bool:
    if not (isinstance(value, numbers.Integral | np.bool_) and value in (0, 1)):
        raise InvalidArgumentError("True or False")
    return bool(value)


def to_string(value: object) -> str:
    if not isinstance(value, str):
        raise InvalidArgumentError("a string")
    return str(value)


def to_name(value: object) -> str:
    """Convert a string or a number. pandas reads NCBI gene ids as integers or even as floats."""
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        return str(int(float(value))) if float(value).is_integer() else str(value)
    return to_string(value)


def to_dataset_name(value: object) -> str:
    """Return the name of a `Dataset`, or convert a name."""
    return to_name(getattr(value, "name", None) if _is_dataset(value) else value)


def to_dataset_or_name(value: object) -> object:
    return value if _is_dataset(value) else to_name(value)


def to_path_or_name(value: object) -> object:
    """Keep a path object, which denotes a file. Any other value, even a string, is a name."""
    return value if isinstance(value, os.PathLike) else to_name(value)


def to_string_or_number(value: object) -> str | float:
    return value if isinstance(value, str) else to_number(value)


def require_path(value: object) -> object:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value):
        raise InvalidArgumentError("a path")
    return value


def require_callback(value: object) -> object:
    if not callable(value):
        raise InvalidArgumentError("a function of (step, done, total)")
    return value


def make_list_converter(convert_item: Converter, expected: str) -> Converter:
    """Return a converter from one item, or a one-dimensional iterable of items, to a list."""

    def convert_list(value: object) -> list[object]:
        items = value if isinstance(value, Iterable) and _is_flat_collection(value) else [value]
        try:
            return [convert_item(item) for item in items]
        except InvalidArgumentError:
            raise InvalidArgumentError(expected) from None

    return convert_list


def make_mapping_converter(
    convert_value: Converter, expected: str, fallback: Converter | None = None
) -> Converter:
    """Return a converter from a mapping to a dict whose keys are names.

    Args:
        convert_value: Converter for the mapping's values.
        expected: Description of a valid argument, for the error message.
        fallback: Converter for an argument that is not a mapping, or None to reject it.
    """

    def convert_mapping(value: object) -> object:
        try:
            if isinstance(value, Mapping):
                return {to_name(key): convert_value(item) for key, item in value.items()}
            if fallback is not None:
                return fallback(value)
        except InvalidArgumentError:
            raise InvalidArgumentError(expected) from None
        raise InvalidArgumentError(expected)

    return convert_mapping


def _is_dataset(value: object) -> bool:
    # `Dataset` cannot be imported here, because its methods are validated with this module.
    # It is recognised by its property `record` instead.
    return hasattr(value, "record")


def _is_flat_collection(value: Iterable[object]) -> bool:
    """Return whether iterating over `value` yields items, not characters, keys or rows."""
    is_table = hasattr(value, "columns") or getattr(value, "ndim", 1) > 1
    return not is_table and not isinstance(value, str | bytes | Mapping)
