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
ROWS_AT_ONCE, COLUMNS_AT_ONCE = 4 * LANES, 4
LOW_OFFSET = 128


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


def interleaved(weights: np.ndarray) -> np.ndarray:
    """A padded int8 matrix, as the 16-bit words that `integer_dots` reads.

    Of four neighbouring columns, the first two are low bytes, raised by LOW_OFFSET, and the others
    the high bytes. Taking those apart is quicker than widening bytes, and as exact.
    """
    blocks = weights.astype(np.int16).reshape(
        len(weights) // ROWS_AT_ONCE, ROWS_AT_ONCE, -1, 2, COLUMNS_AT_ONCE // 2
    )
    return (blocks[..., 0, :] + LOW_OFFSET + (blocks[..., 1, :] << 8)).swapaxes(1, 2).ravel()


@intrinsic
def integer_dots(_context: Any, words: Any, inputs: Any, sums: Any) -> Any:
    """Set the first ROWS_AT_ONCE `sums` to `interleaved` rows times the int16 `inputs`.

    Each is too large by LOW_OFFSET times the sum of the inputs that meet low bytes. Neighbouring
    products are added at once, which processors do in one instruction.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows, values, out = (
            context.make_array(kind)(context, builder, argument)
            for kind, argument in zip(signature.args, arguments, strict=True)
        )
        lane, count = ir.IntType(32), values.nitems.type
        totals, products = (ir.VectorType(lane, each) for each in (LANES, 2 * LANES))
        pairs = ir.VectorType(ir.IntType(16), 2 * LANES)
        accumulators = {
            row: cgutils.alloca_once_value(builder, totals([0] * LANES))
            for row in range(0, ROWS_AT_ONCE, LANES)
        }

        def place(array: Any, start: Any, offset: int, kind: Any) -> Any:
            first = builder.gep(array.data, [builder.add(start, count(offset))])
            return builder.bitcast(first, kind.as_pointer())

        def repeated(pair: Any) -> Any:
            one = builder.insert_element(totals(None), pair, lane(0))
            each = builder.shuffle_vector(one, one, totals([0] * LANES))
            return builder.sext(builder.bitcast(each, pairs), products)

        columns = cgutils.for_range_slice(builder, count(0), values.nitems, count(COLUMNS_AT_ONCE))
        with columns as (column, _):
            factors = [
                repeated(builder.load(place(values, column, at, lane), align=2)) for at in (0, 2)
            ]
            start = builder.mul(column, count(ROWS_AT_ONCE // 2))
            for row, accumulator in accumulators.items():
                both = builder.load(place(rows, start, 2 * row, pairs), align=2)
                low = builder.and_(both, pairs([0xFF] * 2 * LANES))
                high = builder.ashr(both, pairs([8] * 2 * LANES))
                for weights, factor in zip((low, high), factors, strict=True):
                    terms = builder.mul(builder.sext(weights, products), factor)
                    even, odd = (
                        builder.shuffle_vector(terms, terms, totals([*range(first, 2 * LANES, 2)]))
                        for first in (0, 1)
                    )
                    total = builder.add(builder.load(accumulator), builder.add(even, odd))
                    builder.store(total, accumulator)
        for row, accumulator in accumulators.items():
            builder.store(builder.load(accumulator), place(out, count(0), row, totals), align=4)
        return context.get_dummy_value()

    return numba.void(words, inputs, sums), generate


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
