"""Counters through which two threads hand memory to each other without a lock."""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from livevc.native.compiling import kernel

COUNTER = (np.int64, (1,))  # a structure's field


@intrinsic
def load_acquire(_context: Any, cell: Any) -> Any:
    """Read `cell[0]`, an int64, and see all that was written before its `store_release`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        return builder.load_atomic(array.data, "acquire", 8)

    return numba.int64(cell), generate


@intrinsic
def store_release(_context: Any, cell: Any, _value: Any) -> Any:
    """Write `cell[0]`, an int64, after every earlier write."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        builder.store_atomic(arguments[1], array.data, "release", 8)
        return context.get_dummy_value()

    return numba.void(cell, numba.int64), generate


@kernel
def read_counter(cell: np.ndarray) -> int:
    """`load_acquire`, for Python callers."""
    return load_acquire(cell)


@kernel
def write_counter(cell: np.ndarray, value: int) -> None:
    """`store_release`, for Python callers."""
    store_release(cell, value)
