"""Arithmetic on float32 arrays for the kernels, in loops that become vector instructions."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from livevc.native.compiling import inlined, kernel

LANES = 16
# `integer_dots` has no remainder loop, so its matrices are padded with zeros to these multiples.
ROWS_AT_ONCE, COLUMNS_AT_ONCE = 4, 2 * LANES


@kernel
def copy(source: np.ndarray, destination: np.ndarray) -> None:
    """Copy all of `source`, front first, so it may also move an array's tail to its head."""
    for index in range(len(source)):
        destination[index] = source[index]


@kernel
def fill(destination: np.ndarray, value: float) -> None:
    for index in range(len(destination)):
        destination[index] = value


def _add_lanes(builder: Any, add: Any, vector: Any) -> Any:
    """Generate the sum of a vector's LANES, in one fixed order."""
    lane = ir.IntType(32)
    for bit in range(1, LANES.bit_length()):
        partners = ir.VectorType(lane, LANES)([index ^ LANES >> bit for index in range(LANES)])
        vector = add(vector, builder.shuffle_vector(vector, vector, partners))
    return builder.extract_element(vector, lane(0))


@intrinsic
def _vector_dot(_context: Any, left: Any, right: Any, _vectors: Any) -> Any:
    """The sum of products over the first `vectors * LANES` elements, in one fixed order."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.FloatType(), LANES)
        arrays = [
            context.make_array(signature.args[side])(context, builder, arguments[side])
            for side in (0, 1)
        ]
        starts = [builder.bitcast(array.data, vector.as_pointer()) for array in arrays]
        sums = cgutils.alloca_once_value(builder, vector([0.0] * LANES))
        with cgutils.for_range(builder, arguments[2]) as loop:
            factors = [builder.load(builder.gep(start, [loop.index]), align=4) for start in starts]
            builder.store(builder.fadd(builder.load(sums), builder.fmul(*factors)), sums)
        return _add_lanes(builder, builder.fadd, builder.load(sums))

    return numba.float32(left, right, numba.int64), generate


@kernel
def dot(left: np.ndarray, right: np.ndarray) -> np.float32:
    """The sum of products of two contiguous float32 arrays, over the length of `left`."""
    total = _vector_dot(left, right, len(left) // LANES)
    for index in range(len(left) // LANES * LANES, len(left)):
        total += left[index] * right[index]
    return total


@intrinsic
def integer_dots(_context: Any, weights: Any, inputs: Any, sums: Any) -> Any:
    """Set the first ROWS_AT_ONCE `sums` to int8 rows, end to end, times the int16 `inputs`.

    Neighbouring products are added at once, which processors do in one instruction. From a plain
    loop LLVM makes twice as many.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows, values, out = (
            context.make_array(kind)(context, builder, argument)
            for kind, argument in zip(signature.args, arguments, strict=True)
        )
        lane, count = ir.IntType(32), values.nitems.type
        totals = ir.VectorType(lane, LANES)
        accumulators = [
            cgutils.alloca_once_value(builder, totals([0] * LANES)) for _ in range(ROWS_AT_ONCE)
        ]

        def widened(array: Any, start: Any) -> Any:
            kind = ir.VectorType(array.data.type.pointee, COLUMNS_AT_ONCE)
            place = builder.bitcast(builder.gep(array.data, [start]), kind.as_pointer())
            return builder.sext(builder.load(place, align=1), ir.VectorType(lane, COLUMNS_AT_ONCE))

        columns = cgutils.for_range_slice(builder, count(0), values.nitems, count(COLUMNS_AT_ONCE))
        with columns as (column, _):
            factors = widened(values, column)
            for row, accumulator in enumerate(accumulators):
                start = builder.add(builder.mul(values.nitems, count(row)), column)
                products = builder.mul(widened(rows, start), factors)
                even, odd = (
                    builder.shuffle_vector(
                        products, products, totals(list(range(first, COLUMNS_AT_ONCE, 2)))
                    )
                    for first in (0, 1)
                )
                builder.store(
                    builder.add(builder.load(accumulator), builder.add(even, odd)), accumulator
                )
        for row, accumulator in enumerate(accumulators):
            total = _add_lanes(builder, builder.add, builder.load(accumulator))
            builder.store(total, builder.gep(out.data, [count(row)]))
        return context.get_dummy_value()

    return numba.void(weights, inputs, sums), generate


@kernel
def add_rows(weights: np.ndarray, rows: np.ndarray, total: np.ndarray) -> None:
    """total += weights @ rows, over the lengths of `weights` and `total`."""
    whole = len(weights) // 4 * 4
    for row in range(0, whole, 4):
        a, b, c, d = weights[row], weights[row + 1], weights[row + 2], weights[row + 3]
        first, second, third, fourth = rows[row], rows[row + 1], rows[row + 2], rows[row + 3]
        for index in range(len(total)):
            total[index] += (
                a * first[index] + b * second[index] + c * third[index] + d * fourth[index]
            )
    for row in range(whole, len(weights)):
        weight, values = weights[row], rows[row]
        for index in range(len(total)):
            total[index] += weight * values[index]


@inlined
def times(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any]:
    """(a + jb)(c + jd). Loops over numba's own complex type are not vectorised."""
    return a * c - b * d, a * d + b * c


@inlined
def fast_complex_exp(real: Any, imaginary: Any) -> tuple[Any, Any]:
    """exp of float32 parts of size up to 40, to 1 part in 10,000.

    It is series(z / 64) ** 64. Unlike the maths library's, a loop over it is vectorised.
    """
    a, b = np.float32(1), np.float32(0)
    for term in range(7):
        share = np.float32(1 / (64 * (7 - term)))
        a, b = times(a, b, real * share, imaginary * share)
        a += np.float32(1)
    for _ in range(6):
        a, b = times(a, b, a, b)
    return a, b


@inlined
def fast_exp(value: Any) -> Any:
    """The same for a real float32."""
    result = np.float32(1)
    for term in range(7):
        result = np.float32(1) + result * value * np.float32(1 / (64 * (7 - term)))
    for _ in range(6):
        result *= result
    return result
