"""64-byte vectors for kernels, as portable LLVM vector types.

LLVM maps each operation to what the processor has: one AVX-512 instruction, two of AVX2, four of NEON.
A comparison gives a mask: a 64-bit integer with one bit for each lane.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from seqmine_spark.kernels.runtime.jit import Array

VECTOR_BYTES = 64
INDEX_LANES = VECTOR_BYTES // 4
"""The lanes in a vector of tokens or events."""


def aligned(size: int, dtype: Any) -> Array:
    """An uninitialised array of `size` bytes in which no vector straddles two cache lines."""
    raw = np.empty(size + VECTOR_BYTES, np.uint8)
    skip = -raw.ctypes.data % VECTOR_BYTES
    array: Array = raw[skip : skip + size - size % VECTOR_BYTES].view(dtype)
    return array


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, bits: int) -> None:
        self.bits = bits
        super().__init__(name=f"Vector{bits}")


def _llvm(bits: int) -> Any:
    return ir.VectorType(ir.IntType(bits), 8 * VECTOR_BYTES // bits)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, _llvm(vector.bits))


def _operation(result: Any, arguments: tuple[Any, ...], emit: Callable[..., Any]) -> Any:
    """What an intrinsic returns: its signature, and `emit(builder, *values)` as its code."""
    return result(*arguments), lambda context, builder, signature, values: emit(builder, *values)


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _address(context: Any, builder: Any, array: Any, values: Any, whole_vectors: bool) -> Any:
    data = context.make_array(array)(context, builder, values[0]).data
    pointer = _llvm(array.dtype.bitwidth).as_pointer()
    if whole_vectors:
        return builder.gep(builder.bitcast(data, pointer), [values[1]])
    return builder.bitcast(builder.gep(data, [values[1]]), pointer)


def _loader(whole_vectors: bool) -> Any:
    def load(typing: Any, array: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.load(_address(context, builder, array, values, whole_vectors), align=1)

        return Vector(array.dtype.bitwidth)(array, types.int64), emit

    return intrinsic(load)


def _storer(whole_vectors: bool, half: bool = False) -> Any:
    def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            stored, address = values[2], _address(context, builder, array, values, whole_vectors)
            if half:
                lanes = list(range(stored.type.count // 2))
                stored = builder.shuffle_vector(
                    stored, stored, ir.VectorType(ir.IntType(32), len(lanes))(lanes)
                )
            builder.store(stored, builder.bitcast(address, stored.type.as_pointer()), align=1)
            return context.get_dummy_value()

        return types.none(array, types.int64, vector), emit

    return intrinsic(store)


def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to bring an element into the cache. The index may lie outside the array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        element = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
        address, word = builder.bitcast(element, cgutils.voidptr_t), ir.IntType(32)
        for_reading, keep_close, is_data = word(0), word(3), word(1)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, for_reading, keep_close, is_data)
        return context.get_dummy_value()

    return types.none(array, types.int64), emit


def _word_at(typing: Any, array: Any, index: Any) -> Any:
    """Eight bytes from any place in an array of bytes, the first in the lowest bits."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        element = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
        return builder.load(builder.bitcast(element, ir.IntType(64).as_pointer()), align=1)

    return types.int64(array, types.int64), emit


def _lane_numbers(typing: Any, array: Any) -> Any:
    shape = _llvm(array.dtype.bitwidth)
    return _operation(Vector(array.dtype.bitwidth), (array,), lambda *_: shape(list(range(shape.count))))


def _splat(typing: Any, array: Any, value: Any) -> Any:
    """A vector of the array's type with `value` in every lane; -1 sets every bit."""
    shape = _llvm(array.dtype.bitwidth)

    def emit(builder: Any, array: Any, value: Any) -> Any:
        first = builder.insert_element(shape(None), builder.trunc(value, shape.element), ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), shape.count)(None))

    return _operation(Vector(array.dtype.bitwidth), (array, types.int64), emit)


def _select(typing: Any, mask: Any, chosen: Any, other: Any) -> Any:
    def emit(builder: Any, mask: Any, chosen: Any, other: Any) -> Any:
        lanes = chosen.type.count
        bits = builder.bitcast(builder.trunc(mask, ir.IntType(lanes)), ir.VectorType(ir.IntType(1), lanes))
        return builder.select(bits, chosen, other)

    return _operation(chosen, (types.int64, chosen, other), emit)


def _comparison(operator: str, signed: bool = False) -> Any:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        compare = builder.icmp_signed if signed else builder.icmp_unsigned
        bits = builder.bitcast(compare(operator, left, right), ir.IntType(left.type.count))
        return builder.zext(bits, ir.IntType(64))

    return intrinsic(lambda typing, left, right: _operation(types.int64, (left, right), emit))


def _lanewise(instruction: Callable[..., Any]) -> Any:
    return intrinsic(lambda typing, left, right: _operation(left, (left, right), instruction))


def _ones_below(builder: Any, left: Any, right: Any) -> Any:
    return builder.zext(builder.icmp_signed("<", left, right), left.type)


def _lane_sum(typing: Any, vector: Any) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        lanes, word = vector.type.count, ir.IntType(max(vector.type.element.width, 32))
        widened = builder.zext(vector, ir.VectorType(word, lanes)) if word != vector.type.element else vector
        total = _call(builder, f"llvm.vector.reduce.add.v{lanes}i{word.width}", word, widened)
        return builder.zext(total, ir.IntType(64))

    return _operation(types.int64, (vector,), emit)


def _unary(result: Any, argument: Any, name: str, *flags: Any) -> Any:
    def emit(builder: Any, value: Any) -> Any:
        return _call(builder, name, ir.IntType(64) if result == types.int64 else value.type, value, *flags)

    return intrinsic(lambda typing, value: _operation(result, (argument,), emit))


# `load` and `store` count in vectors. The `_at` forms count in elements, and need a vector to spare.
load, store = _loader(whole_vectors=True), _storer(whole_vectors=True)
load_at, store_at = _loader(whole_vectors=False), _storer(whole_vectors=False)
store_half_at = _storer(whole_vectors=False, half=True)
splat, select, lane_numbers = intrinsic(_splat), intrinsic(_select), intrinsic(_lane_numbers)
prefetch, word_at = intrinsic(_prefetch), intrinsic(_word_at)
less, equal = _comparison("<"), _comparison("==")
# These two read the lanes as signed, which AVX2 compares in one instruction. The second gives 1 or 0 in each.
below, ones_below = _comparison("<", signed=True), _lanewise(_ones_below)
both, either, differ = _lanewise(ir.IRBuilder.and_), _lanewise(ir.IRBuilder.or_), _lanewise(ir.IRBuilder.xor)
plus, minus = _lanewise(ir.IRBuilder.add), _lanewise(ir.IRBuilder.sub)
lane_popcounts = _unary(Vector(64), Vector(64), "llvm.ctpop.v8i64")
lane_sum = intrinsic(_lane_sum)
popcount = _unary(types.int64, types.int64, "llvm.ctpop.i64")
lowest_bit = _unary(types.int64, types.int64, "llvm.cttz.i64", ir.IntType(1)(0))
