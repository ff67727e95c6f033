"""Operations for @inline functions that Numba cannot compile well from Python, written as LLVM IR."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, from_dtype, types
from numba.core import cgutils

intrinsic: Any = extending.intrinsic
LANES = 64  # floats that `add_rows` keeps in registers
_FLOAT_ALIGNMENT = 4  # bytes


@intrinsic
def sqrt(typing_context: Any, value: Any) -> Any:
    """Return the square root. Unlike np.sqrt it never sets errno, which would prevent vectorization."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.call(builder.module.declare_intrinsic("llvm.sqrt", [arguments[0].type]), arguments)

    return value(value), generate_code


@intrinsic
def is_likely(typing_context: Any, condition: Any) -> Any:
    """Return `condition`, and tell the compiler that it is usually true, so that it branches rather than selects."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bit = cgutils.true_bit.type
        expect = builder.module.declare_intrinsic("llvm.expect", [bit], ir.FunctionType(bit, [bit, bit]))
        return builder.call(expect, [arguments[0], cgutils.true_bit])

    return types.boolean(types.boolean), generate_code


@intrinsic
def scatter(typing_context: Any, array: Any, first: Any, stride: Any, items: Any) -> Any:
    """Set `array[first + i * stride] = items[i]` for each i. `array` must be contiguous.

    The stores are unrolled, because Numba compiles a loop over a tuple to a switch.
    """

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array_value, index, stride_value, items_value = arguments
        data = context.make_array(array)(context, builder, array_value).data
        for item_index in range(len(items)):
            builder.store(builder.extract_value(items_value, item_index), builder.gep(data, [index], inbounds=True))
            index = builder.add(index, stride_value)
        return context.get_dummy_value()

    return types.none(array, types.intp, types.intp, items), generate_code


def create_normalizer(centers: Sequence[float], factors: Sequence[float], limit: float) -> Any:
    """Create the intrinsic `store_normalized(array, first, items)`, for a tuple of float32 and a contiguous array.

    It sets `array[first + i]` to `(items[i] - centers[i]) * factors[i]`, clipped to plus or minus `limit`, with SIMD.
    """
    vector_type = ir.VectorType(ir.FloatType(), len(centers))

    @intrinsic
    def store_normalized(typing_context: Any, array: Any, first: Any, items: Any) -> Any:
        def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            array_value, index, items_value = arguments
            vector = vector_type(None)
            for lane, item in enumerate(cgutils.unpack_tuple(builder, items_value)):
                vector = builder.insert_element(vector, item, cgutils.int32_t(lane))
            vector = builder.fmul(builder.fsub(vector, vector_type(list(centers))), vector_type(list(factors)))
            for comparison, bound in (("<", vector_type(-limit)), (">", vector_type(limit))):
                vector = builder.select(builder.fcmp_ordered(comparison, vector, bound), bound, vector)
            address = builder.gep(context.make_array(array)(context, builder, array_value).data, [index])
            builder.store(vector, builder.bitcast(address, vector_type.as_pointer()), align=_FLOAT_ALIGNMENT)
            return context.get_dummy_value()

        return types.none(array, types.intp, items), generate_code

    return store_normalized


def create_gather(tuple_class: Any) -> Any:
    """Create the inverse of `scatter` for `tuple_class`, a NamedTuple of float32 fields.

    Returns:
        The intrinsic `gather(array, first, stride)`. Field number i of its result is `array[first + i * stride]`.
    """
    tuple_type = types.NamedUniTuple(types.float32, len(tuple_class._fields), tuple_class)

    @intrinsic
    def gather(typing_context: Any, array: Any, first: Any, stride: Any) -> Any:
        def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            array_value, index, stride_value = arguments
            array_struct = context.make_array(array)(context, builder, array_value)
            fields = []
            for _ in tuple_class._fields:
                fields.append(builder.load(cgutils.get_item_pointer(context, builder, array, array_struct, [index])))
                index = builder.add(index, stride_value)
            return context.make_tuple(builder, tuple_type, fields)

        return tuple_type(array, types.intp, types.intp), generate_code

    return gather


@intrinsic
def add_rows(typing_context: Any, sums: Any, rows: Any, factors: Any) -> Any:
    """Add `factors[i] * rows[i]` to `sums` for each nonzero factor. `sums`, `factors` and each row have LANES floats.

    The sums stay in registers, whereas a compiled Python loop would accumulate in memory.
    """

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector_type = ir.VectorType(ir.FloatType(), LANES)
        mask_type = ir.IntType(LANES)
        zeros = vector_type(None)
        first_lane_everywhere = ir.VectorType(ir.IntType(32), LANES)(None)
        sums_data, rows_data, factors_data = (
            context.make_array(array_type)(context, builder, array_value).data
            for array_type, array_value in zip(signature.args, arguments, strict=True)
        )
        sums_pointer, rows_pointer, factors_pointer = (
            builder.bitcast(data, vector_type.as_pointer()) for data in (sums_data, rows_data, factors_data)
        )

        is_nonzero = builder.fcmp_ordered("!=", builder.load(factors_pointer, align=_FLOAT_ALIGNMENT), zeros)
        nonzero_mask = builder.bitcast(is_nonzero, mask_type)
        accumulator = cgutils.alloca_once_value(builder, builder.load(sums_pointer, align=_FLOAT_ALIGNMENT))
        remaining_mask = cgutils.alloca_once_value(builder, nonzero_mask)
        with cgutils.for_range(builder, builder.ctpop(nonzero_mask)):
            mask = builder.load(remaining_mask)
            index = builder.cttz(mask, cgutils.true_bit)
            builder.store(builder.and_(mask, builder.sub(mask, mask_type(1))), remaining_mask)  # clears the lowest bit
            factor = builder.insert_element(zeros, builder.load(builder.gep(factors_data, [index])), mask_type(0))
            broadcast_factor = builder.shuffle_vector(factor, zeros, first_lane_everywhere)
            row = builder.load(builder.gep(rows_pointer, [index]), align=_FLOAT_ALIGNMENT)
            product = builder.fmul(broadcast_factor, row)
            builder.store(builder.fadd(builder.load(accumulator), product), accumulator)
        builder.store(builder.load(accumulator), sums_pointer, align=_FLOAT_ALIGNMENT)
        return context.get_dummy_value()

    return types.none(sums, rows, factors), generate_code


def create_record_reader(dtype: np.dtype) -> Any:
    """Create the intrinsic `get_record(address)`, which returns a reference to the record of `dtype` at `address`."""
    record_type = from_dtype(dtype)

    @intrinsic
    def get_record(typing_context: Any, address: Any) -> Any:
        def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.inttoptr(arguments[0], context.get_value_type(record_type))

        return record_type(types.intp), generate_code

    return get_record
