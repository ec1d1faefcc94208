"""Windows' COM, which every thread that enters WASAPI must have initialised."""

import ctypes
import sys
import threading

MULTITHREADED, APARTMENT_THREADED = 0, 2

_thread = threading.local()


def initialise_com() -> None:
    """For the calling thread, once. It stays so, since the thread's streams outlive the call."""
    if sys.platform == "win32" and not hasattr(_thread, "has_com"):
        # Qt needs the main thread in an apartment. Other threads handle no messages, as one must.
        is_main = threading.current_thread() is threading.main_thread()
        # It fails only where the thread has initialised COM the other way, which will do.
        ctypes.windll.ole32.CoInitializeEx(None, APARTMENT_THREADED if is_main else MULTITHREADED)
        _thread.has_com = True
