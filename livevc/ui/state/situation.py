"""What is going on, in the words that the header, the compact window and the tray all show."""

from typing import Literal, NamedTuple

from livevc.ui.state.app_state import AppState
from livevc.ui.state.hotkeys import TALK
from livevc.ui.state.running_session import SessionKind

MOST_LETTERS = 24  # of a voice's name


class Situation(NamedTuple):
    headline: str
    hint: str
    # What a call hears: nothing for now, the voice, silence, or the speaker's real voice.
    tone: Literal["stopped", "live", "muted", "real"] = "stopped"


def _while_running(state: AppState, name: str) -> Situation:
    sessions, wanted = state.sessions, state.sessions.wanted
    if (status := sessions.status) and status.waiting_for and not sessions.bypassed:
        return Situation("Waiting for a sound device", status.waiting_for)
    if sessions.kind is SessionKind.PREVIEW and wanted:
        what = "your recording" if wanted.clip else "the demo clip"
        return Situation(f"A preview of {wanted.name}", f"This is {what} in that voice.")
    if sessions.kind is SessionKind.DESIGN:
        return Situation("Trying a new voice", "Only you hear it.")
    if state.own_clip.seconds_left is not None:
        return Situation("Say something", "These five seconds stay in memory, and go nowhere.")
    if sessions.kind is SessionKind.CAPTURE:
        return Situation("Recording for a new voice", "Nothing is going out.")
    if sessions.muted:
        return Situation("Muted", "Nothing is going out.", "muted")
    if sessions.is_silent:
        key = state.settings.current.keys.get(TALK)
        return Situation(
            f"Hold {key} to talk" if key else "Muted", "Nothing is going out.", "muted"
        )
    if sessions.bypassed:
        hint = "Bypass is on. Turn it off to convert again."
        return Situation("Your real voice is going out", hint, "real")
    if sessions.kind is SessionKind.DEMO:
        return Situation(f"Playing the demo as {name}", "Try the voices and controls as it plays.")
    hint = "Keep talking; it adapts to you as you go."
    return Situation(f"You are speaking as {name}", hint, "live")


def situation(state: AppState) -> Situation:
    sessions, name = state.sessions, state.library.name
    name = name if len(name) <= MOST_LETTERS else f"{name[: MOST_LETTERS - 1]}…"
    if exposure := state.virtual_mic.exposure:
        return Situation("A call has your real microphone", exposure, "real")
    if sessions.compiling:
        then = (
            "It starts as soon as that is done." if sessions.wanted else "This happens only once."
        )
        return Situation("Getting ready for this computer", f"It takes about 15 s. {then}")
    if sessions.kind:
        return _while_running(state, name)
    if sessions.wanted:
        return Situation("Starting…", "Opening the sound devices.")
    if not (name and all(sessions.devices.values())):
        return Situation("Welcome to livevc", "Speak, and come out in another voice.")
    hint = "Mute is on." if sessions.muted else "Press Start and talk."
    return Situation(f"Ready to speak as {name}", hint)
