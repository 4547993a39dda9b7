"""SIMD and bit-level instructions that numba does not expose, for use inside kernels.

A kernel is a numba-compiled function, and a lane is one element of a SIMD vector.

A numba intrinsic receives the *types* of its arguments, and returns a signature and a function that
emits LLVM IR. Its docstring describes the call in a kernel, which omits `typing_context`. LLVM
lowers the IR for any processor. Indices are flat element offsets into C-contiguous arrays, and are
not bounds-checked. `simd_vectors` has the elementwise operations.

`context.make_array`, which numba does not document, is its only accessor for an array's fields.
"""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic

FLOATS_PER_CACHE_LINE = 16  # float32 elements that one `prefetch` loads

LANE_COUNT = 8  # float32 elements in a 256-bit register
# Vector widths of a dot product's main loop and of its two remainder loops.
_DOT_PRODUCT_WIDTHS = 4 * LANE_COUNT, LANE_COUNT, 1
# Calling an llvmlite type creates a constant of that type. The argument None gives all zeros.
_INT8, _INT32 = ir.IntType(8), ir.IntType(32)
# Arguments of `llvm.prefetch`: for reading, with maximum temporal locality, into the data cache.
_PREFETCH_FLAGS = _INT32(0), _INT32(3), _INT32(1)


def emit_pointer(
    context: Any, builder: Any, array_type: Any, array_and_index: Any, pointee_type: Any
) -> Any:
    """Emit the address of `array[index]`, cast to a pointer to `pointee_type`."""
    array, index = array_and_index
    base_pointer = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(base_pointer, [index]), pointee_type.as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def count_set_bits(typing_context: Any, word: Any) -> Any:
    """Return the population count of the uint64 `word`."""

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), emit_code


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` into the CPU cache. `index` may be out of bounds."""

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = emit_pointer(context, builder, array, arguments, _INT8)
        function_type = ir.FunctionType(ir.VoidType(), [pointer.type, _INT32, _INT32, _INT32])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=function_type)
        builder.call(function, [pointer, *_PREFETCH_FLAGS])

    return numba.void(array, numba.int64), emit_code


@intrinsic  # type: ignore[untyped-decorator]
def compute_dot_product(typing_context: Any, left: Any, right: Any) -> Any:
    """Return the dot product of two contiguous float32 vectors, over the length of `left`.

    The order of the additions depends only on that length, not on the optimiser or the processor.
    """
    for array in left, right:
        if (array.dtype, array.ndim, array.layout) != (numba.float32, 1, "C"):
            return None  # numba raises a TypingError

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def emit_products(index: Any, vector_type: Any) -> Any:
            pointers = [
                emit_pointer(context, builder, array_type, (array, index), vector_type)
                for array_type, array in zip(signature.args, arguments, strict=True)
            ]
            return builder.fmul(*(builder.load(pointer, align=4) for pointer in pointers))

        length = context.make_array(left)(context, builder, arguments[0]).nitems
        start = length.type(0)
        sums = ir.VectorType(ir.FloatType(), _DOT_PRODUCT_WIDTHS[0])(None)
        # Each pass narrows the partial sums to `width` lanes, and then adds all remaining whole
        # vectors of that width. The last pass, of width 1, leaves the total.
        for width in _DOT_PRODUCT_WIDTHS:
            sums = _emit_lane_reduction(builder, sums, width)
            stop = builder.and_(length, length.type(-width))  # rounded down to a multiple of width
            sums = _emit_sum_loop(builder, sums, start, stop, emit_products)
            start = stop
        return builder.extract_element(sums, _INT32(0))

    return numba.float32(left, right), emit_code


def _emit_sum_loop(
    builder: Any, initial_sums: Any, start: Any, stop: Any, emit_terms: Callable[[Any, Any], Any]
) -> Any:
    """Emit `for index in range(start, stop, lanes): sums += terms(index)`, and return the sums."""
    entry_block = builder.block
    condition_block, body_block, exit_block = (builder.append_basic_block() for _ in range(3))
    builder.branch(condition_block)

    builder.position_at_end(condition_block)
    index, sums = builder.phi(start.type), builder.phi(initial_sums.type)
    index.add_incoming(start, entry_block)
    sums.add_incoming(initial_sums, entry_block)
    builder.cbranch(builder.icmp_signed("<", index, stop), body_block, exit_block)

    builder.position_at_end(body_block)
    sums.add_incoming(builder.fadd(sums, emit_terms(index, sums.type)), body_block)
    index.add_incoming(builder.add(index, start.type(sums.type.count), flags=["nsw"]), body_block)
    builder.branch(condition_block)

    builder.position_at_end(exit_block)
    return sums


def _emit_lane_reduction(builder: Any, vector: Any, width: int) -> Any:
    """Add the upper half of `vector` to its lower half until `width` lanes remain."""
    while (half_width := vector.type.count // 2) >= width:
        mask_type = ir.VectorType(_INT32, half_width)
        masks = [mask_type(list(range(start, start + half_width))) for start in (0, half_width)]
        vector = builder.fadd(*(builder.shuffle_vector(vector, vector, mask) for mask in masks))
    return vector
