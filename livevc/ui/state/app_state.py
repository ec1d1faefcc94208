"""All of the window's state, and the order in which it opens and closes."""

import time
from collections.abc import Callable

from PyQt6.QtCore import QCoreApplication, QEventLoop

from livevc.ui.state.background_tasks import Tasks, ignore
from livevc.ui.state.file_jobs import FileJobs
from livevc.ui.state.hotkeys import Hotkeys
from livevc.ui.state.notices import Notice, Notices
from livevc.ui.state.own_clip import OwnClip
from livevc.ui.state.profiles import Profiles
from livevc.ui.state.remote_commands import RemoteCommands
from livevc.ui.state.running_session import Request, SessionKind
from livevc.ui.state.session_manager import SessionManager
from livevc.ui.state.settings_store import SettingsStore
from livevc.ui.state.virtual_microphone import VirtualMicSwitch
from livevc.ui.state.voice_library import VoiceLibrary

CLOSING_SECONDS = 15.0


class AppState:
    def __init__(self) -> None:
        self.tasks = tasks = Tasks()
        self.notices = notices = Notices()
        tasks.failed.connect(lambda text: notices.show("failure", Notice(text)))
        self.settings = settings = SettingsStore(tasks, notices)
        self.library = VoiceLibrary(tasks, notices, settings)
        self.profiles = Profiles(tasks, notices, settings, self.library)
        self.sessions = SessionManager(tasks, notices, settings, self.library, self.profiles)
        self.files = FileJobs(tasks, notices, self.library, self.sessions)
        self.virtual_mic = VirtualMicSwitch(tasks, notices, settings, self.sessions)
        self.own_clip = OwnClip(tasks, notices, self.library, self.sessions)
        self.commands = RemoteCommands(
            notices, self.library, self.sessions, self.files, self.virtual_mic
        )
        self.hotkeys = Hotkeys(tasks, notices, settings, self.sessions)
        for signal in (self.library.listed, self.library.starred):
            signal.connect(self.hotkeys.follow_settings)

    def open(self) -> None:
        """Begin loading. It all arrives later, by signals."""
        self.library.reload()
        self.profiles.choose(self.settings.current.profile)
        self.sessions.list_devices()
        self.virtual_mic.open()
        self.commands.open()
        self.hotkeys.open()
        if self.settings.current.starts_at_launch:
            # Tasks end in order, so the voices and the profile are there by then.
            self.tasks.run(ignore, lambda _: self.sessions.start(Request(SessionKind.LIVE)))

    def close(self) -> bool:
        """Stop, and wait until all is saved. False if a thread is still busy."""
        sessions = self.sessions
        tasks = self.tasks
        self.hotkeys.close()
        self.commands.close()
        self.virtual_mic.close()
        self.files.cancel()
        sessions.stop()
        self.profiles.save()
        self.settings.save_now()
        # A first compile is not waited for.
        if not _wait_for(lambda: tasks.pending <= sessions.warming):
            # A sound system that hangs holds up the task thread, and the saves behind it.
            self.profiles.active.save()
            self.settings.write(self.settings.current)
        tasks.close()
        return not tasks.pending


def _wait_for(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + CLOSING_SECONDS
    while not condition() and time.monotonic() < deadline:
        QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        time.sleep(0.01)
    return condition()
