"""What kernels stand on: compiling, the cache, structures, atomics, vectors and network layers."""

from livevc.native.atomics import COUNTER, load_acquire, read_counter, store_release, write_counter
from livevc.native.compiling import c_function, entry_point, inlined, kernel, on_compile, spliced
from livevc.native.structures import (
    Structure,
    address,
    address_of,
    allocate,
    call_at,
    floats,
    floats_at,
    from_bytes,
    function_address,
    kernel_floats,
    structure,
    structure_at,
    to_bytes,
)

__all__ = [
    "COUNTER",
    "Structure",
    "address",
    "address_of",
    "allocate",
    "c_function",
    "call_at",
    "entry_point",
    "floats",
    "floats_at",
    "from_bytes",
    "function_address",
    "inlined",
    "kernel",
    "kernel_floats",
    "load_acquire",
    "on_compile",
    "read_counter",
    "spliced",
    "store_release",
    "structure",
    "structure_at",
    "to_bytes",
    "write_counter",
]
