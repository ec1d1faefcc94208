"""How `livevc live` carries out `livevc control`'s commands."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from livevc.errors import LivevcError
from livevc.live.commands import Command, State, state_after
from livevc.live.recorder import Recorder
from livevc.live.session import LiveSession
from livevc.voice.catalogue import load_voice, spelling_among, voice_files
from livevc.voice.controls import Controls


class CommandHandler:
    def __init__(
        self, session: LiveSession, voice: str, stop: threading.Event, say: Callable[[str], None]
    ) -> None:
        self._session = session
        self._stop = stop
        self._say = say
        self._state = State(spelling_among(voice_files(), voice) or voice, False, False)
        self._recording: tuple[Recorder, threading.Thread] | None = None

    def __call__(self, command: Command) -> State:
        session, voices = self._session, {}
        for name in voice_files() if command.name in ("next", "previous", "voice") else ():
            with suppress(LivevcError):
                voices[name] = load_voice(name)
        live = [name for name, voice in voices.items() if not voice.files_only]
        before = replace(self._state, controls=asdict(session.controls))
        self._state = state = state_after(command, before, live)
        session.controls = Controls(**state.controls)
        if state.voice != before.voice:
            session.set_voice(voices[state.voice])
        session.set_mute(state.muted or not state.running)
        session.set_bypass(state.bypassed)
        if state.bypassed != before.bypassed:
            self._say(
                "BYPASS: your real voice is going out." if state.bypassed else "Bypass is off."
            )
        if state.recording != before.recording:
            self.stop_recording()
            if state.recording:
                self._record(Path(state.recording))
        if not state.running:
            self._stop.set()
        return replace(state, controls=asdict(session.controls)).with_alarm_of(session.listeners)

    def _record(self, path: Path) -> None:
        recorder = Recorder(self._session.read_output, self._session.sample_rate)

        def write() -> None:
            self._say(f"Recording to {path}.")
            try:
                recorder.write(path)
            except LivevcError as error:
                self._state = replace(self._state, recording=None)
                self._say(str(error))

        self._recording = recorder, threading.Thread(target=write, daemon=True)
        self._recording[1].start()

    def stop_recording(self) -> None:
        if self._recording:
            recorder, writer = self._recording
            recorder.stop()
            writer.join()
