"""Where compiled kernels are kept, and how they are saved and loaded."""

import hashlib
import os
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from livevc.errors import LivevcError
from livevc.storage import atomic_write, cache_folder

PACKAGE = Path(__file__).parents[1]
DEFINES_KERNELS = re.compile(r"@kernel|@spliced|@inlined|structure_at\(|entry_point\(")
IMPORT = re.compile(
    r"^from (livevc[\w.]*) import (\([^)]*\)|.*)|^import (livevc[\w.]*)", re.MULTILINE
)


def _imported(source: str) -> set[str]:
    """The dotted names that a module imports as it loads. Some of them are modules."""
    names = set()
    for origin, members, whole in IMPORT.findall(source):
        names.add(origin or whole)
        names.update(f"{origin}.{member}" for member in re.findall(r"\w+", members))
    return names


def source_digest(package: Path) -> str:
    """Of each module with kernels and all that it imports, since constants are compiled in."""
    sources = {}
    for path in package.rglob("*.py"):
        name = ".".join(["livevc", *path.relative_to(package).with_suffix("").parts])
        sources[name.removesuffix(".__init__")] = path.read_text("utf-8")
    waiting = {name for name, source in sources.items() if DEFINES_KERNELS.search(source)}
    reached: set[str] = set()
    while waiting:
        name = waiting.pop()
        reached.add(name)
        waiting |= (_imported(sources[name]) & sources.keys()) - reached
    return hashlib.sha256("".join(sources[name] for name in sorted(reached)).encode()).hexdigest()


# A folder for each state of the source, as numba misses changes across files.
FOLDER = Path(
    os.environ.get("NUMBA_CACHE_DIR") or cache_folder(),
    f"kernels-{numba.__version__}-{source_digest(PACKAGE)[:16]}",
)
SHIPPED_FOLDER = PACKAGE / "kernels" / FOLDER.name  # only the desktop bundle has one


class KernelCache(NullCache):
    """A file for each compiled form of a function that needs none of numba's runtime.

    Unlike numba's own, the files hold wherever livevc is installed, two processes may compile at
    once, and loading does not first load the whole compiler and SciPy.
    """

    def __init__(self, function: Callable[..., Any], form: str) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}.{form}"

    def _file(self, signature: Any, context: Any) -> str:
        _, *processor = context.codegen().magic_tuple()
        key = self._name, str(signature), processor, sys.platform, sys.implementation.cache_tag
        return hashlib.sha256(repr(key).encode()).hexdigest()[:32]

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        name = self._file(sig, target_context)
        for folder in (SHIPPED_FOLDER, FOLDER):
            with suppress(OSError):
                parts = pickle.loads((folder / name).read_bytes())
                return CompileResult._rebuild(target_context, *parts)
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        """Where it cannot, the next start only takes longer."""
        # The folder's name says nothing of a source outside the package.
        if self._name.startswith("livevc.") and not data.library.has_dynamic_globals:
            path = FOLDER / self._file(sig, data.target_context)
            with suppress(LivevcError), atomic_write(path) as draft:
                draft.write_bytes(dumps(data._reduce()))
