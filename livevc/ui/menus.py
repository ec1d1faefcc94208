"""The menu bar, which also holds every keyboard shortcut."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtGui import QAction, QActionGroup
from PyQt6.QtWidgets import QMenu, QMenuBar, QPushButton

from livevc.ui.panels.adaptation_panel import AdaptationPanel
from livevc.ui.panels.device_panel import DevicePanel
from livevc.ui.panels.header import Header
from livevc.ui.panels.voice_panel import VoicePanel
from livevc.ui.state.app_state import AppState
from livevc.voice.settings import BLOCKS, THEMES


class Menus(QMenuBar):
    """What only the main window can do, it asks for by a signal."""

    convert_asked = pyqtSignal()
    quit_asked = pyqtSignal()
    about_asked = pyqtSignal()
    hotkeys_asked = pyqtSignal()
    compact_asked = pyqtSignal()
    theme_chosen = pyqtSignal(str)

    def __init__(
        self,
        state: AppState,
        header: Header,
        voices: VoicePanel,
        adaptation: AdaptationPanel,
        devices: DevicePanel,
    ) -> None:
        super().__init__()
        self.by_text: dict[str, QAction] = {}
        self._state = state
        self._conditions: dict[QAction, Callable[[], object]] = {}
        self._keys: dict[QAction, str] = {}
        self._switches: dict[QAction, QPushButton] = {}
        self._add_file_menu(header)
        self._add_speak_menu(header, devices)
        self._add_voice_menu(voices)
        self._add_profile_menu(adaptation)
        self._add_view_menu(adaptation)
        self._begin("&Help")
        self._add("&About livevc", self.about_asked.emit, "F1")
        for part in (state.sessions, state.profiles, state.files, state.hotkeys):
            part.changed.connect(self._refresh)
        self._refresh()

    def _add_file_menu(self, header: Header) -> None:
        self._begin("&File")
        self._add("&Convert a file…", self.convert_asked.emit, "Ctrl+O")
        self._mirror("&Record the output…", header.record, "Ctrl+R")
        self._add("&Quit", self.quit_asked.emit, "Ctrl+Q")

    def _add_speak_menu(self, header: Header, devices: DevicePanel) -> None:
        state = self._state
        self._begin("&Speak")
        self._mirror("&Start or stop", header.start, "Ctrl+Return")
        self._mirror("&Try it without a microphone", header.demo, "Ctrl+T")
        self._mirror("&Mute", header.mute, "Ctrl+M")
        self._mirror("&Bypass: send out my real voice", header.bypass, "Ctrl+Shift+B")
        self._add("&Hotkeys…", self.hotkeys_asked.emit, "Ctrl+K")
        self._menu.addSeparator()
        at_launch = self._add(
            "Start when livevc &opens",
            lambda: state.settings.change(starts_at_launch=at_launch.isChecked()),
        )
        at_launch.setCheckable(True)
        at_launch.setChecked(state.settings.current.starts_at_launch)
        self._mirror("&Virtual microphone", devices.virtual)
        if sys.platform == "linux":
            self._add("&Remove the livevc microphone", state.virtual_mic.remove)
        self._begin("Device b&uffer", inside=self._menu)
        blocks = {block: f"{block} samples" if block else "Automatic" for block in BLOCKS}
        self._one_of(
            blocks,
            state.settings.current.block,
            lambda block: state.sessions.change_devices(block=block),
        )

    def _add_voice_menu(self, voices: VoicePanel) -> None:
        library = self._state.library
        self._begin("V&oice")
        self._add("Ne&xt", partial(voices.step, 1), "Ctrl+Down")
        self._add("Pre&vious", partial(voices.step, -1), "Ctrl+Up")
        self._add(
            "&Preview",
            lambda: voices.preview(library.name),
            "Ctrl+P",
            lambda: voices.list.can_preview,
        )
        self._mirror("&Hear myself in any voice", voices.hear_me)
        self._add(
            "Give or take a s&tar",
            lambda: library.toggle_favourite(library.name),
            when=lambda: library.voice,
        )
        self._menu.addSeparator()
        self._mirror("&Design a voice…", voices.design, "Ctrl+Shift+N")
        self._mirror("&New voice…", voices.new, "Ctrl+N")
        self._mirror("&Open a voice…", voices.open, "Ctrl+Shift+O")
        self._menu.addSeparator()
        self._add("&Save with these controls as…", voices.save_as, "Ctrl+S", lambda: library.voice)
        self._add("D&uplicate the voice", library.duplicate, when=lambda: library.voice)
        self._add(
            "Rena&me the voice…", voices.rename, when=lambda: library.name in library.installed
        )
        self._add("&Export the voice…", voices.export, when=lambda: library.voice)
        self._add(
            "&Remove the voice…", voices.remove, when=lambda: library.name in library.installed
        )

    def _add_profile_menu(self, adaptation: AdaptationPanel) -> None:
        profiles = self._state.profiles
        self._begin("&Profile")
        manage = QMenu(adaptation.manage)
        adaptation.manage.setMenu(manage)
        self._add("&New profile…", adaptation.new_profile)
        self._add("Rena&me the profile…", adaptation.rename_profile, when=lambda: profiles.name)
        self._add("&Export the profile…", adaptation.export_profile, when=lambda: profiles.name)
        self._add("&Delete the profile…", adaptation.delete_profile, when=lambda: profiles.name)
        manage.addActions(self._menu.actions())
        self._menu.addSeparator()
        self._mirror("&Freeze the adaptation", adaptation.freeze, "Ctrl+F")
        self._mirror("&Only me", adaptation.only_me)
        self._mirror("&Reset the adaptation", adaptation.reset)
        self._add(
            "&Undo reset", adaptation.undo.click, "Ctrl+Z", lambda: not adaptation.undo.isHidden()
        )

    def _add_view_menu(self, adaptation: AdaptationPanel) -> None:
        self._begin("&View")
        self._add("&Compact window", self.compact_asked.emit, "Ctrl+Shift+C")
        self._mirror("&Fold the adaptation away", adaptation.fold)
        self._mirror("De&tails", adaptation.more, "Ctrl+D")
        self._menu.addSeparator()
        themes = {theme: f"&{theme.capitalize()} colours" for theme in THEMES}
        self._one_of(themes, self._state.settings.current.theme, self.theme_chosen.emit)

    def _begin(self, title: str, inside: QMenu | None = None) -> None:
        self._menu = QMenu(title, self)
        self._menu.aboutToShow.connect(self._refresh)
        (inside or self).addMenu(self._menu)

    def _add(
        self,
        text: str,
        act: Callable[[], Any],
        keys: str = "",
        when: Callable[[], object] = lambda: True,
    ) -> QAction:
        action = QAction(text, self)
        self._keys[action] = keys
        action.triggered.connect(lambda: act())
        self._menu.addAction(action)
        self.by_text[text.replace("&", "")] = action
        self._conditions[action] = when
        return action

    def _mirror(self, text: str, button: QPushButton, keys: str = "") -> None:
        """An entry that presses a button."""
        action = self._add(text, button.click, keys, button.isEnabled)
        action.setAutoRepeat(False)
        if button.isCheckable():
            action.setCheckable(True)
            self._switches[action] = button

    def _one_of(self, choices: dict[Any, str], chosen: object, act: Callable[[Any], Any]) -> None:
        group = QActionGroup(self)
        for value, text in choices.items():
            action = self._add(text, partial(act, value))
            action.setCheckable(True)
            action.setChecked(value == chosen)
            group.addAction(action)

    def _refresh(self) -> None:
        for action, condition in self._conditions.items():
            action.setEnabled(bool(condition()))
            # A key that is also a hotkey would act twice.
            is_hotkey = self._keys[action] in self._state.hotkeys.active.values()
            action.setShortcut("" if is_hotkey else self._keys[action])
        for action, button in self._switches.items():
            action.setChecked(button.isChecked())
