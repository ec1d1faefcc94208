"""The decorators that make kernels: compiled functions that cannot allocate or take the GIL."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.core import event
from numba.core.ccallback import CFunc
from numba.core.registry import CPUDispatcher
from numba.extending import lower_cast

from livevc.native.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Without numba's runtime a kernel cannot allocate: code that would fails to compile.
# There is no fastmath. A kernel is optimised again inside each caller, and which copy runs depends
# on what was loaded first; with fastmath they round differently, and results would not repeat.
OPTIONS = {"error_model": "numpy", "_nrt": False}


def _plain(kind: Any) -> Any:
    """A type without its size or value, for each of which numba would compile a kernel again."""
    if isinstance(kind, types.NestedArray):
        return types.Array(kind.dtype, kind.ndim, kind.layout)
    return types.unliteral(kind)


@lower_cast(types.NestedArray, types.Array)
def _forget_size(_context: Any, _builder: Any, _nested: Any, _plain: Any, array: Any) -> Any:
    """The two lie alike in memory."""
    return array


class _Callee(CPUDispatcher):
    """A kernel as other kernels call it. Python's way in would take a fifth of the compiling."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function, targetoptions=options | {"no_cpython_wrapper": True})
        self._cache = KernelCache(function, "callee")

    def get_call_template(self, args: Any, kws: Any) -> Any:
        return super().get_call_template(tuple(map(_plain, args)), kws)


class Kernel(CPUDispatcher):
    """A kernel as Python calls it."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function, targetoptions=options)
        self._cache = KernelCache(function, "Python")

    @cached_property
    def callee(self) -> _Callee:
        return _Callee(self.py_func, self.targetoptions)

    @property
    def _numba_type_(self) -> Any:
        return self.callee._numba_type_


def kernel(function: Function, **options: Any) -> Function:
    """Compile a function that allocates nothing and releases the GIL."""
    options |= {"nopython": True, "nogil": True, "no_cfunc_wrapper": True}
    return cast(Function, Kernel(function, OPTIONS | options))


def spliced(function: Function) -> Function:
    """A kernel that mostly calls others, and whose body is copied into its one caller.

    numba compiles all that lies below a kernel again, so each level saved shortens the first start.
    """
    return kernel(function, inline="always")


def c_function(signature: Any, function: Callable[..., Any]) -> Any:
    """A kernel that C code can call at `.address`, without the interpreter."""
    compiled: Any = CFunc(function, (signature.args, signature.return_type), {}, dict(OPTIONS))
    compiled._cache = KernelCache(function, "C")
    compiled.compile()
    return compiled


@cache
def _on_integers(function: Callable[..., int]) -> Any:
    return c_function(types.int64(*[types.int64] * function.__code__.co_argcount), function)


def entry_point(function: Callable[..., int]) -> int:
    """The address, for `call_at`, of a function from integers to an integer.

    Called by its address, it is compiled once for all its callers, and only if it is used.
    """
    return int(_on_integers(function).address)


@contextmanager
def on_compile(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce`, once, if the block has to compile a kernel instead of loading it."""

    class FirstCompile(event.Listener):
        announced = False

        def on_start(self, _event: Any) -> None:
            if not self.announced:
                self.announced = True
                announce()

        def on_end(self, _event: Any) -> None:
            pass

    with event.install_listener("numba:compile", FirstCompile()):
        yield


def inlined(function: Function) -> Function:
    """A kernel on scalars that is copied into its callers, so that their loops vectorise."""
    return cast(Function, numba.njit(function, forceinline=True, **OPTIONS))
