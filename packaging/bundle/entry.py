"""Where the bundle starts: it undoes what freezing changes, then runs livevc or a worker."""

import ctypes
import ctypes.util
import os
import runpy
import sys
from itertools import pairwise
from pathlib import Path

from bundled_kernels import use_common_processor

LIBRARIES = Path(__file__).parent
# What joblib, multiprocessing and livevc ask of `sys.executable`, to start a helper.
HELPERS = {"-m": ("joblib.",), "-c": ("from joblib.", "from multiprocessing.", "from livevc.")}


def restore_environment() -> None:
    """Programs such as pactl and the file manager must load the system's libraries, not ours.

    This process is not affected: the loader has read its path, and Qt has ours built in.
    """
    os.environ.pop("LD_LIBRARY_PATH", None)
    if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = original
    for name in ("QT_PLUGIN_PATH", "QML2_IMPORT_PATH"):
        os.environ.pop(name, None)
    # A worker cannot inherit the path now, so it has to set it up for itself.
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"


def offer_portaudio() -> None:
    """sounddevice asks `find_library`, which on Linux knows only the system's libraries."""
    find_on_system = ctypes.util.find_library

    def find_library(name: str) -> str | None:
        if name != "portaudio":
            return find_on_system(name)
        # Only the system's JACK library can talk to the system's server. The spare is there
        # because PortAudio does not load without one.
        try:
            ctypes.CDLL("libjack.so.0")
        except OSError:
            ctypes.CDLL(str(LIBRARIES / "spare" / "libjack.so.0"))
        return str(LIBRARIES / "libportaudio.so.2")

    ctypes.util.find_library = find_library


def run_helper(arguments: list[str]) -> bool:
    """Act as Python would, if these are the arguments of a helper process."""
    for index, (option, value) in enumerate(pairwise(arguments)):
        if value.startswith(HELPERS.get(option, ())):
            sys.argv = [option, *arguments[index + 2 :]]
            if option == "-m":
                runpy.run_module(value, run_name="__main__")
            else:
                exec(value, {})
            return True
    return False


def main() -> int:
    # With this set, joblib starts Windows workers in a way that leaves them no pipe.
    sys.frozen = False
    use_common_processor()
    if sys.platform == "linux":
        restore_environment()
        offer_portaudio()
    for name in ("stdout", "stderr"):
        # A Windows program with no console has neither.
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
    if run_helper(sys.argv[1:]):
        return 0
    from livevc.cli.main import main as livevc

    return livevc()


if __name__ == "__main__":
    sys.exit(main())
