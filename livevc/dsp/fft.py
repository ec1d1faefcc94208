"""A radix-2 FFT that allocates nothing, which the FFT libraries for numba cannot promise.

It has Pease's constant geometry: every stage is the same loop over half the points,
y[2i] = x[i] + x[i + n/2] and y[2i + 1] = (x[i] - x[i + n/2]) w[stage, i], so it vectorises well.
Complex arrays are kept as two rows, real and imaginary.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from livevc.native import Structure, floats, kernel, structure
from livevc.native.vectors import LANES, times

# Rows that lie a power of two apart would all compete for the same cache sets.
STAGGER = 80


def fft_layout(largest: int) -> np.dtype:
    """The structure for transforms of from 2 * LANES to `largest` points."""
    return structure(
        points=np.int64,
        stages=np.int64,
        twiddles=floats(largest.bit_length() - 1, 2, largest // 2 + STAGGER),
        order=(np.uint32, (largest,)),
        work=floats(2, 2, largest + STAGGER),
    )


def prepare_fft(fft: Structure, points: int) -> None:
    stages = points.bit_length() - 1
    fft["points"], fft["stages"] = points, stages
    indices = np.arange(points)
    for stage in range(stages):
        angles = -2 * np.pi / points * (indices[: points // 2] >> stage << stage)
        fft["twiddles"][stage, :, : points // 2] = np.cos(angles), np.sin(angles)
    fft["order"][:points] = sum((indices >> bit & 1) << stages - 1 - bit for bit in range(stages))


@intrinsic
def _butterflies(_context: Any, source: Any, twiddles: Any, _half: Any, out: Any) -> Any:
    """One stage. As a plain loop it has too many possible overlaps for LLVM to vectorise."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        half = arguments[2]

        def place(argument: int, row: int, index: Any) -> Any:
            array = context.make_array(signature.args[argument])
            array = array(context, builder, arguments[argument])
            start = builder.mul(builder.extract_value(array.shape, 1), half.type(row))
            first = builder.gep(array.data, [builder.add(start, index)])
            return builder.bitcast(first, ir.VectorType(ir.FloatType(), LANES).as_pointer())

        with cgutils.for_range_slice(builder, half.type(0), half, half.type(LANES)) as (index, _):
            lower, upper, (cosines, sines) = (
                [builder.load(place(argument, row, start), align=4) for row in (0, 1)]
                for argument, start in ((0, index), (0, builder.add(index, half)), (1, index))
            )
            real, imaginary = map(builder.fsub, lower, upper)
            rotated = (
                builder.fsub(builder.fmul(real, cosines), builder.fmul(imaginary, sines)),
                builder.fadd(builder.fmul(imaginary, cosines), builder.fmul(real, sines)),
            )
            for row, sums in enumerate(map(builder.fadd, lower, upper)):
                for offset in (0, LANES):
                    lanes = [(offset + lane) // 2 + lane % 2 * LANES for lane in range(LANES)]
                    order = ir.VectorType(ir.IntType(32), LANES)(lanes)
                    start = builder.add(builder.add(index, index), half.type(offset))
                    mixed = builder.shuffle_vector(sums, rotated[row], order)
                    builder.store(mixed, place(3, row, start), align=4)
        return context.get_dummy_value()

    return numba.void(source, twiddles, numba.int64, out), generate


@kernel
def _scrambled(fft: Structure, values: np.ndarray) -> int:
    """Which of `fft.work` then holds the DFT of `values`, in `fft.order`."""
    for stage in range(fft.stages):
        source = fft.work[(stage + 1) % 2] if stage else values
        _butterflies(source, fft.twiddles[stage], fft.points // 2, fft.work[stage % 2])
    return (fft.stages + 1) % 2


@kernel
def transform(fft: Structure, values: np.ndarray) -> None:
    """The forward DFT of `values`, (2, at least points), in place."""
    result = fft.work[_scrambled(fft, values)]
    for index in range(fft.points):
        values[0, index] = result[0, fft.order[index]]
        values[1, index] = result[1, fft.order[index]]


@kernel
def add_inverse(fft: Structure, half: Structure, spectrum: np.ndarray, out: np.ndarray) -> None:
    """out[n] += 2 Re sum_k spectrum[k] exp(2j pi k n / points), for 0 < k < points / 2.

    The even and the odd samples are the two parts of one transform by `half`, an FFT of half the
    size. The spectrum is spoiled.
    """
    count, mirrored = half.points, fft.work[0]
    for part in range(2):
        spectrum[part, 0] = spectrum[part, count] = 0.0
        for index in range(count):
            mirrored[part, index] = spectrum[part, np.uint64(count - index)]
    cosines, sines = fft.twiddles[0, 0], fft.twiddles[0, 1]
    # The conjugate is stored, so that the forward transform serves as the inverse.
    for index in range(count):
        a, b, c, d = spectrum[0, index], spectrum[1, index], mirrored[0, index], mirrored[1, index]
        real, imaginary = times(a - c, b + d, sines[index], cosines[index])
        spectrum[0, index], spectrum[1, index] = a + c + real, d - b - imaginary
    result = half.work[_scrambled(half, spectrum)]
    for index in range(len(out) // 2):
        out[2 * index] += result[0, half.order[index]]
        out[2 * index + 1] -= result[1, half.order[index]]
