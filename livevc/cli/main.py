"""The `livevc` command: which module runs, and how it ends."""

import atexit
import errno
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from livevc.cli.arguments import build_parser
from livevc.errors import LivevcError

BROKEN_PIPE = 141  # as a shell reports SIGPIPE


def _drop_undeliverable_output() -> None:
    """Python would try to write it again as it exits, and print an error."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _allow_any_letter() -> None:
    """Windows gives redirected output the system's code page, which lacks most names' letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            if sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ:
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
            elif stream.errors == "strict" or stream.encoding.lower() != "utf-8":
                stream.reconfigure(errors="backslashreplace")


def _flush_results() -> None:
    """A full disk is an error, but a terminal that was closed has nobody to tell."""
    try:
        print(end="", flush=True)
    except OSError as error:
        if error.errno != errno.EIO:
            raise


def _run(argv: Sequence[str] | None) -> int:
    try:
        arguments = build_parser().parse_args(argv)
        # A command's module loads only when it runs, which keeps the light ones quick.
        import_module(f"livevc.cli.{arguments.command or 'window'}").run(arguments)
        _flush_results()
    except LivevcError as error:
        print("livevc:", " ".join(str(error).splitlines()), file=sys.stderr)
        return 2
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = error.strerror or error
        print(f"livevc: Cannot use {error.filename or 'a file'}: {cause}.", file=sys.stderr)
        return 2
    return 0


def main(argv: Sequence[str] | None = None) -> int:
    # The products here are small, and a second BLAS thread would only spin beside the audio.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Collecting garbage among what the imports make, and again at the exit, takes a fifth of a
    # short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    _allow_any_letter()
    try:
        return _run(argv)
    except BrokenPipeError:
        return BROKEN_PIPE
    except KeyboardInterrupt:
        return 130
    finally:
        _drop_undeliverable_output()
