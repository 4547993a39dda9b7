"""A SIMD vector as a value inside numba kernels, which the compiler keeps in registers.

A vector has a constant number of *lanes* of one type, and may be wider than the processor's
registers. It supports `+`, `-` and `^`. The second operand of these and of the functions here may
be a scalar, which is converted to the lanes' type and broadcast. Integer lanes wrap on overflow.

Each public function is a numba intrinsic, as in `simd`. Its docstring describes the call in a
kernel, in which `lane_count` and `distance` must be compile-time constants.

Examples:
    >>> from numba import njit
    >>> @njit
    ... def add_previous(values):
    ...     vector = load_vector(values, 0, 4)
    ...     store_vector(values, 0, take_maximum(vector + shift_lanes(vector, 1), 2))
    >>> values = np.array([1, 2, 3, 4], np.int16)
    >>> add_previous(values)
    >>> values.tolist()
    [2, 3, 5, 7]
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from graphkit.utils.simd import emit_pointer

_INT32 = ir.IntType(32)

# Emits an operation on two LLVM vectors. The arguments are the builder, the lanes' type, and both.
type _Emitter = Callable[[Any, Any, Any, Any], Any]


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, lane_count: int) -> None:
        self.dtype, self.lane_count = dtype, lane_count
        super().__init__(name=f"Vector({dtype}, {lane_count})")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        lane_type = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane_type, vector.lane_count))


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def load_vector(typing_context: Any, array: Any, start: Any, lane_count: Any) -> Any:
    """Return `lane_count` elements of a C-contiguous array from the flat index `start`."""
    if not isinstance(lane_count, types.IntegerLiteral):
        return None  # numba raises a TypingError
    vector = _VectorType(array.dtype, lane_count.literal_value)

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector_type = context.get_value_type(vector)
        return builder.load(
            emit_pointer(context, builder, array, arguments[:2], vector_type), align=1
        )

    return vector(array, types.int64, lane_count), emit_code


@intrinsic  # type: ignore[untyped-decorator]
def store_vector(typing_context: Any, array: Any, start: Any, vector: Any) -> Any:
    """Write `vector` to a C-contiguous array of its type from the flat index `start`."""
    if array.dtype != vector.dtype:
        return None

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = emit_pointer(context, builder, array, arguments[:2], arguments[2].type)
        builder.store(arguments[2], pointer, align=1)

    return types.void(array, types.int64, vector), emit_code


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def shift_lanes(typing_context: Any, vector: Any, distance: Any) -> Any:
    """Return `vector` with lane i moved to i + `distance`, and zeros in the vacated lanes."""
    if not isinstance(distance, types.IntegerLiteral):
        return None
    count = vector.lane_count
    sources = range(-distance.literal_value, count - distance.literal_value)
    # The index `count` selects from the shuffle's second operand, the zeros.
    mask = ir.VectorType(_INT32, count)([lane if 0 <= lane < count else count for lane in sources])

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.shuffle_vector(arguments[0], arguments[0].type(None), mask)

    return vector(vector, distance), emit_code


@intrinsic  # type: ignore[untyped-decorator]
def match_below(typing_context: Any, vector: Any, limit: Any) -> Any:
    """Return a uint64 whose bit i is set if lane i of `vector` is less than `limit`."""

    def emit_bits(builder: Any, dtype: Any, left: Any, right: Any) -> Any:
        is_below = _emit_less_than(builder, dtype, left, right)
        bits = builder.bitcast(is_below, ir.IntType(vector.lane_count))
        return builder.zext(bits, ir.IntType(64))

    return types.uint64(vector, limit), _broadcast_operand(emit_bits)


def _broadcast_operand(emit_operation: _Emitter) -> Any:
    """Return the code generator of a binary operation whose second operand may be a scalar."""

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (vector, right_type), (left, right) = signature.args, arguments
        if right_type != vector:
            # Put the scalar in lane 0, and shuffle with an all-zero mask.
            scalar = context.cast(builder, right, right_type, vector.dtype)
            right = builder.insert_element(left.type(None), scalar, _INT32(0))
            mask = ir.VectorType(_INT32, vector.lane_count)(None)
            right = builder.shuffle_vector(right, right, mask)
        return emit_operation(builder, vector.dtype, left, right)

    return emit_code


def _emit_less_than(builder: Any, dtype: Any, left: Any, right: Any) -> Any:
    if isinstance(dtype, types.Float):
        return builder.fcmp_ordered("<", left, right)
    return (builder.icmp_signed if dtype.signed else builder.icmp_unsigned)("<", left, right)


def _define_selection(select_operands: Callable[[Any, Any], tuple[Any, Any]]) -> Any:
    """Return an intrinsic that takes the first of `select_operands` where left < right."""

    def emit_selection(builder: Any, dtype: Any, left: Any, right: Any) -> Any:
        is_below = _emit_less_than(builder, dtype, left, right)
        return builder.select(is_below, *select_operands(left, right))

    @intrinsic  # type: ignore[untyped-decorator]
    def select_lanes(typing_context: Any, left: Any, right: Any) -> Any:
        return left(left, right), _broadcast_operand(emit_selection)

    return select_lanes


take_maximum = _define_selection(lambda left, right: (right, left))
take_minimum = _define_selection(lambda left, right: (left, right))
zero_below = _define_selection(lambda left, right: (left.type(None), left))


def _define_operator(python_operator: Any, instruction: str) -> None:
    """Implement `python_operator` by an LLVM instruction, with the prefix "f" for floats."""

    @type_callable(python_operator)  # type: ignore[untyped-decorator]
    def infer_type(typing_context: Any) -> Any:
        return lambda left, right: left if isinstance(left, _VectorType) else None

    def emit_operation(builder: Any, dtype: Any, left: Any, right: Any) -> Any:
        return getattr(builder, "f" * isinstance(dtype, types.Float) + instruction)(left, right)

    lower_builtin(python_operator, _VectorType, types.Any)(_broadcast_operand(emit_operation))


_define_operator(operator.add, "add")
_define_operator(operator.sub, "sub")
_define_operator(operator.xor, "xor")
