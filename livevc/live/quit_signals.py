"""The signals that ask a live program to save and quit."""

import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def on_quit_signal(begin_quitting: Callable[[], object]) -> Iterator[None]:
    """Ctrl-C, `kill`, or the closing of the terminal, unless `nohup` has that ignored."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    hang_up = getattr(signal, "SIGHUP", None)
    if hang_up and signal.getsignal(hang_up) is not signal.SIG_IGN:
        numbers.append(hang_up)
    with ExitStack() as handlers:
        for number in numbers:
            before = signal.signal(number, lambda *_: begin_quitting())
            handlers.callback(signal.signal, number, before)
        yield
