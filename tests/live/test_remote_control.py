import threading
from contextlib import ExitStack

import pytest

from livevc import LivevcError
from livevc.live import remote_control
from livevc.live.commands import State, state_after
from livevc.live.remote_control import send_command, serving_commands
from tests.sound_servers import wait_until


class Copy:
    """A running livevc, which hangs while it is not `awake`."""

    def __init__(self, muted, bypassed):
        self.state = State("cedar", muted, bypassed)
        self.awake = threading.Event()
        self.awake.set()

    def __call__(self, command):
        self.awake.wait()
        self.state = state_after(command, self.state, [])
        return self.state


@pytest.fixture
def start():
    with ExitStack() as stack:

        def start(muted=False, bypassed=False):
            copy = Copy(muted, bypassed)
            stack.enter_context(serving_commands(copy))
            stack.callback(copy.awake.set)
            return copy

        yield start


def test_a_toggle_decides_once_for_all_copies_and_first_lets_less_out(start):
    copies = [start(muted=True, bypassed=True), start()]
    for muted in (True, False, True):
        send_command("mute", "toggle")
        assert [copy.state.muted for copy in copies] == [muted] * 2
    for bypassed in (False, True):
        send_command("bypass", "toggle")
        assert [copy.state.bypassed for copy in copies] == [bypassed] * 2


@pytest.mark.parametrize("value", ["on", "toggle"])
def test_hung_copies_do_not_hold_up_a_mute(start, monkeypatch, value):
    for name in ("ACTING_SECONDS", "ANSWER_SECONDS", "POLLING_SECONDS"):
        monkeypatch.setattr(remote_control, name, 600)
    hung = [start() for _ in range(4)]
    well = start()
    for copy in hung:
        copy.awake.clear()
    hotkey = threading.Thread(target=send_command, args=("mute", value), daemon=True)
    hotkey.start()
    wait_until(lambda: well.state.muted)
    for copy in hung:
        copy.awake.set()
    hotkey.join()


def test_a_command_that_was_reported_as_failed_never_takes_effect(start, monkeypatch):
    copy = start()
    copy.awake.clear()
    with monkeypatch.context() as patch:
        patch.setattr(remote_control, "ACTING_SECONDS", 0.1)
        patch.setattr(remote_control, "ANSWER_SECONDS", 0.2)
        [reply] = send_command("bypass", "on")
    assert isinstance(reply, LivevcError)
    copy.awake.set()
    assert send_command("status") == [State("cedar", muted=False, bypassed=False)]
