"""The first start's compiling, shared with a second process. They meet in the kernels' cache."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from livevc.native import entry_point, on_compile


def compile_later_kernels() -> None:
    """All that a stream needs after the analysis, which takes as long as these together."""
    from livevc.encoders.excitation import Excitation
    from livevc.encoders.learned import LearnedEncoder
    from livevc.live.callback import audio_callback
    from livevc.live.server_callbacks import on_readable, on_underflow
    from livevc.stream.kernel import process_block
    from livevc.stream.synthesis import synthesise_frame
    from livevc.vocoders.learned import LearnedVocoder

    for stage in (LearnedVocoder, Excitation, LearnedEncoder):
        entry_point(stage.run)
    entry_point(synthesise_frame)
    entry_point(process_block)
    audio_callback()
    if sys.platform == "linux":
        entry_point(on_readable)
        entry_point(on_underflow)


@contextmanager
def compiling_with_help(announce: Callable[[], None]) -> Iterator[None]:
    """As `on_compile`. If the helper cannot start, or fails, this process compiles it all."""
    program = f"from {__name__} import compile_later_kernels as work; work()"
    nowhere = subprocess.DEVNULL

    def start() -> None:
        announce()
        if (os.cpu_count() or 1) > 1:
            with suppress(OSError):
                command = [sys.executable, "-P", "-c", program]
                helper = subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere)
                stack.enter_context(helper)
                stack.callback(helper.kill)

    with ExitStack() as stack, on_compile(start):
        yield
