"""Where compiled kernels are kept, and how they are saved and loaded."""

import hashlib
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache

from livevc.storage import cache_folder

PACKAGE = Path(__file__).parents[1]
DEFINES_KERNELS = re.compile(r"@kernel|@spliced|@inlined|c_function\(|entry_point\(")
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


class KernelCache(FunctionCache):
    """Only for code that needs none of numba's runtime."""

    def __init__(self, function: Callable[..., Any]) -> None:
        # The host program's own functions stay where it keeps them.
        outer, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(FOLDER)
        try:
            super().__init__(function)
        finally:
            numba.config.CACHE_DIR = outer

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba would first load its whole compiler and SciPy, which doubles the time to start."""
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        """Two processes that compile at once could otherwise give two versions one file."""
        from filelock import FileLock  # slow to load, and only compiling needs it

        with FileLock(Path(self.cache_path, "lock")):
            super().save_overload(sig, data)
