"""C-like structures, and reaching memory by its address.

A structure is a NumPy record, so a kernel gets it as one pointer and knows its array sizes at
compile time. Kernels read `state.field`; Python reads `state["field"]`.
"""

import ctypes
from typing import Any, TypeAlias

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

Structure: TypeAlias = Any
CACHE_LINE = 64


def structure(**fields: Any) -> np.dtype:
    """A record type. Arrays and nested structures start on a cache line, for vector loads."""
    formats = [np.dtype(field) for field in fields.values()]
    offsets, end = [], 0
    for field in formats:
        alignment = CACHE_LINE if field.kind == "V" else field.itemsize
        offsets.append(end + -end % alignment)
        end = offsets[-1] + field.itemsize
    size = end + -end % CACHE_LINE
    return np.dtype(
        {"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": size}
    )


def floats(*shape: int) -> tuple[type, tuple[int, ...]]:
    """A float32 array field."""
    return np.float32, shape


def allocate(layout: np.dtype) -> Structure:
    """A zeroed structure that starts on a cache line."""
    memory = np.zeros(layout.itemsize + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + layout.itemsize].view(layout)[0]


def to_bytes(record: Structure) -> bytes:
    return bytes(record.base.view(np.uint8))


def from_bytes(layout: np.dtype, data: bytes) -> Structure:
    """A copy of a structure. Any addresses in it must be set again."""
    record = allocate(layout)
    record.base.view(np.uint8)[:] = np.frombuffer(data, np.uint8)
    return record


def kernel_floats(array: np.ndarray) -> np.ndarray:
    """The one kind of array that kernels are compiled for; any other would compile them again."""
    return np.require(array, np.float32, ["C", "W", "A", "E"])


def address(record: Structure) -> int:
    """Where a structure lies. The caller keeps it alive while the address is in use."""
    return int(record.base.ctypes.data)


def function_address(function: Any) -> int:
    """Of a library's function from ctypes, for `call_at`."""
    return ctypes.cast(function, ctypes.c_void_p).value or 0


@intrinsic
def structure_at(_context: Any, _address: Any, layout: Any) -> Any:
    """The structure with this layout at an integer address."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

    return layout.dtype(numba.int64, layout), generate


@intrinsic
def floats_at(_context: Any, _address: Any, _count: Any) -> Any:
    """The float32 array at an integer address. `numba.carray` needs the runtime."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.return_type)(context, builder)
        data, size = builder.inttoptr(arguments[0], array.data.type), arguments[1].type(4)
        context.populate_array(
            array, data=data, shape=[arguments[1]], strides=[size], itemsize=size, meminfo=None
        )
        return array._getvalue()

    return numba.float32[::1](numba.int64, numba.int64), generate


@intrinsic
def address_of(_context: Any, record: Any) -> Any:
    """`address`, for kernels."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ptrtoint(arguments[0], ir.IntType(64))

    return numba.int64(record), generate


@intrinsic
def call_at(_context: Any, _function: Any, integers: Any) -> Any:
    """Call the C function at an address. It takes a tuple's integers or pointers, and gives one."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = cgutils.unpack_tuple(builder, arguments[1])
        kind = ir.FunctionType(ir.IntType(64), [value.type for value in values])
        return builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), values)

    return numba.int64(numba.int64, types.UniTuple(numba.int64, len(integers))), generate
