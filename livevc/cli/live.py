"""`livevc live`."""

import errno
import json
import os
import sys
import threading
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from livevc.cli.live_commands import CommandHandler
from livevc.cli.options import announcing_compilation, conversion_options, starting_profile
from livevc.errors import LivevcError
from livevc.live.messages import DEAF, FEEDBACK, estimate_name
from livevc.live.quit_signals import on_quit_signal
from livevc.live.remote_control import serving_commands
from livevc.live.session import LiveSession, LiveStatus
from livevc.storage import check_writable
from livevc.voice.profile import find_profile
from livevc.voice.profile_store import SAVE_SECONDS, ProfileFile

POLL_SECONDS = 0.05
TROUBLES = ("waiting_for", "feedback", "adapter_fault", "alarm")


def _keep_standard_error() -> None:
    """While PortAudio starts again, sounddevice discards all that goes to descriptor 2."""
    original = sys.__stderr__
    if original and sys.stderr is original:
        sys.stderr = os.fdopen(os.dup(2), "w", 1, original.encoding, original.errors)


def _say(text: str) -> None:
    # Losing the terminal must not lose the profile.
    with suppress(OSError):
        print(text, file=sys.stderr, flush=True)


def _report(line: str, end: str) -> None:
    try:
        print(line, end=end, flush=True)
    except OSError as error:
        # The terminal was closed. If that was meant to end livevc, a signal comes too.
        if error.errno != errno.EIO:
            raise


def _as_json(status: LiveStatus) -> str:
    adaptation = status.adaptation
    values = {
        "seconds": status.seconds,
        "speech_seconds": adaptation.speech_seconds,
        "updates": adaptation.updates,
        "progress": adaptation.progress,
        "mcd_estimate": adaptation.mcd_estimate,
        "delay_ms": 1000 * status.delay,
        "load": status.load,
        "dropouts": status.dropouts,
    }
    figures = {name: value and round(value, 4) for name, value in values.items()}
    troubles = {name: getattr(status, name) for name in TROUBLES}
    return json.dumps(figures | troubles | {"someone_else": adaptation.someone_else})


def _as_text(status: LiveStatus, base: str) -> str:
    adaptation = status.adaptation
    estimate = "-" if adaptation.mcd_estimate is None else f"{adaptation.mcd_estimate:.2f} dB"
    return (
        f"speech {adaptation.speech_seconds:.0f} s, known {adaptation.progress:.0%}, "
        f"{estimate_name(base)} {estimate}, delay {1000 * status.delay:.0f} ms, "
        f"load {status.load:.1%}, dropouts {status.dropouts}"
    )


def _say_what_changed(before: LiveStatus, status: LiveStatus) -> None:
    if status.alarm != before.alarm:
        _say(
            f"ALARM. {status.alarm}"
            if status.alarm
            else "That program has left your real microphone."
        )
    if status.waiting_for != before.waiting_for:
        lost = f"{status.waiting_for} Waiting for it to return; Ctrl-C stops."
        _say(lost if status.waiting_for else "The sound devices are back.")
    if status.adapter_fault != before.adapter_fault:
        _say(f"Adaptation failed ({status.adapter_fault}); the voice goes on as it was.")
    if status.feedback and not before.feedback:
        _say(FEEDBACK)
    if status.adaptation.someone_else and not before.adaptation.someone_else:
        _say("Someone else is speaking. livevc follows them, and keeps them out of the profile.")
    if status.deaf and not before.deaf:
        _say(DEAF)


def _watch(
    session: LiveSession, arguments: Namespace, stop: threading.Event, save: Callable[[], None]
) -> None:
    """Report once a second, of audio or of waiting for a device, until it is time to stop."""
    in_place = bool(sys.stdout and sys.stdout.isatty()) and not arguments.json
    reported = 0
    waited = 0.0
    status = session.status
    polled_at = time.monotonic()
    while not stop.wait(POLL_SECONDS):
        before, status = status, session.status
        now = time.monotonic()
        if status.waiting_for and status.seconds == before.seconds:
            waited += now - polled_at
        polled_at = now
        seconds = status.seconds + waited
        _say_what_changed(before, status)
        lost = bool(status.waiting_for and not before.waiting_for)
        if lost or seconds // SAVE_SECONDS > reported // SAVE_SECONDS:
            try:
                save()
            # A full disk must not end a call. The save is tried again.
            except LivevcError as error:
                _say(str(error))
        if int(seconds) > reported:
            reported = int(seconds)
            line = (
                _as_json(status) if arguments.json else _as_text(status, session.voice.about.base)
            )
            _report(f"{line:79}" if in_place else line, end="\r" if in_place else "\n")
        if arguments.seconds is not None and seconds >= arguments.seconds:
            break
    if in_place:
        _report("", end="\n")


def _greeting(session: LiveSession) -> str:
    if session.virtual_mic:
        return f"Speak, and choose “{session.virtual_mic.name}” in your call. Ctrl-C stops."
    names = " and ".join(each.name for role, each in session.devices.items() if role != "input")
    return f"Speak: the voice goes to {names}. Use headphones. Ctrl-C stops."


def run(arguments: Namespace) -> None:
    _keep_standard_error()
    path: Path | None = find_profile(arguments.profile) if arguments.profile else None
    if path:
        check_writable(path, overwrite=True)
    profile = starting_profile(path if path and path.exists() else None)
    file = ProfileFile(path, profile) if path else None
    stop = threading.Event()

    def save() -> None:
        if file:
            file.save(session.profile)

    with ExitStack() as stack:
        stack.enter_context(announcing_compilation())
        session = LiveSession(
            arguments.voice,
            input=arguments.input,
            output=arguments.output,
            monitor=arguments.monitor,
            monitor_level=arguments.monitor_level,
            virtual_mic=arguments.virtual_mic,
            profile=profile,
            block=arguments.block,
            **conversion_options(arguments),
        )
        with session:
            stack.enter_context(on_quit_signal(stop.set))
            stack.callback(save)
            handler = CommandHandler(session, arguments.voice, stop, _say)
            stack.callback(handler.stop_recording)
            try:
                stack.enter_context(serving_commands(handler))
            except LivevcError as error:
                _say(f"`livevc control` will not work. {error}")
            _say(_greeting(session))
            _watch(session, arguments, stop, save)
    if path:
        _say(f"Saved the profile to {path}.")
