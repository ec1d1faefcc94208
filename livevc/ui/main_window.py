"""The main window: it lays the panels out, and redraws them from the engine's snapshots."""

from itertools import pairwise
from pathlib import Path

from PyQt6.QtCore import QEvent, QMimeData, Qt, QTimer
from PyQt6.QtGui import QDragEnterEvent, QDropEvent, QIcon, QResizeEvent
from PyQt6.QtWidgets import QApplication, QDialog, QMainWindow, QStatusBar, QWidget

from livevc.storage import shipped_folder
from livevc.ui.compact_window import CompactWindow
from livevc.ui.dialogs import questions
from livevc.ui.dialogs.about import AboutBox
from livevc.ui.dialogs.designer import DesignerDialog
from livevc.ui.dialogs.hotkeys import HotkeysDialog
from livevc.ui.dialogs.new_voice import NewVoiceDialog
from livevc.ui.menus import Menus
from livevc.ui.panels.adaptation_panel import AdaptationPanel
from livevc.ui.panels.banners import ConversionBanner, NoticeBanner
from livevc.ui.panels.device_panel import DevicePanel
from livevc.ui.panels.header import Header
from livevc.ui.panels.sound_panel import SoundPanel
from livevc.ui.panels.spectrogram_panel import BLANK, SpectrogramPanel
from livevc.ui.panels.voice_panel import VoicePanel
from livevc.ui.state.app_state import AppState
from livevc.ui.state.notices import Notice
from livevc.ui.theme import apply_theme
from livevc.ui.tray import Tray
from livevc.ui.widgets import ScrollingColumn, column, holder, label, row, tooltip
from livevc.voice.voice import SUFFIX

FRAME_MS, BEHIND_FRAME_MS = 50, 100  # the second is while a game or a call has the focus
GAP = 10
SIDE_WIDTH = 26  # the most for a side column, in line heights
STATUS_TIPS = (
    "From the microphone to the output, with the devices' share as they report it.",
    "The share of one processor core that converting and adapting take.",
    "Gaps in the sound. If they keep coming, choose a larger device buffer in the Speak menu.",
)


def _local_files(data: QMimeData | None) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()] if data else []


class MainWindow(QMainWindow):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.state = state
        sessions = state.sessions
        self.setWindowIcon(QIcon(str(shipped_folder("assets") / "icon.svg")))
        self.setAcceptDrops(True)
        self.header = Header(state)
        self.notice = NoticeBanner(state.notices)
        self.conversion = ConversionBanner(state.files)
        self.voices = VoicePanel(state)
        self.spectrograms = SpectrogramPanel()
        self.adaptation = AdaptationPanel(state)
        self.devices = DevicePanel(state)
        self.controls = SoundPanel(state.library)
        self.readings = [label() for _ in STATUS_TIPS]
        self._lay_out()
        self.menus = Menus(state, self.header, self.voices, self.adaptation, self.devices)
        self.menus.convert_asked.connect(self.choose_file_to_convert)
        self.menus.quit_asked.connect(self.close)
        self.menus.about_asked.connect(self.show_about)
        self.menus.theme_chosen.connect(self.choose_theme)
        self.menus.hotkeys_asked.connect(lambda: _present(HotkeysDialog(self, state)))
        self.menus.compact_asked.connect(lambda: self.show_as(compact=True))
        self.setMenuBar(self.menus)
        self.compact = CompactWindow(state)
        self.compact.setWindowIcon(self.windowIcon())
        self.compact.expand_asked.connect(lambda: self.show_as(compact=False))
        self.destroyed.connect(self.compact.deleteLater)
        self.tray = Tray(self, state)
        self.tray.show_asked.connect(lambda: self.show_as(state.settings.current.compact))
        self.tray.quit_asked.connect(QApplication.quit)
        self.tray.show()
        self._frames = QTimer(self)
        self._frames.setTimerType(Qt.TimerType.PreciseTimer)
        self._frames.timeout.connect(self._draw_frame)
        self.voices.new.clicked.connect(self.new_voice)
        self.voices.design.clicked.connect(lambda: _present(DesignerDialog(self, state)))
        sessions.changed.connect(self._follow_sessions)
        state.virtual_mic.alarm_changed.connect(self._raise_alarm)
        sessions.polled.connect(self._show_status)
        if hints := QApplication.styleHints():
            hints.colorSchemeChanged.connect(self._recolour)
        self._recolour()
        self._follow_sessions()
        self.notice.refresh()
        self.header.start.setFocus()

    def _lay_out(self) -> None:
        self.side = side = ScrollingColumn(
            column(self.devices, self.controls, gap=GAP, grow=self.controls)
        )
        middle = column(self.spectrograms, self.adaptation, gap=GAP)
        middle.setStretch(0, 1)
        middle.setStretch(1, 1)
        body = row(self.voices, middle, side, gap=GAP)
        for place, share in enumerate((5, 11, 4)):
            body.setStretch(place, share)
        for each in (self.voices, side):
            each.setMaximumWidth(SIDE_WIDTH * self.fontMetrics().height())
        whole = column(self.header, self.notice, self.conversion, body, gap=GAP, grow=body)
        whole.setContentsMargins(GAP, 4, GAP, 2)
        self.setCentralWidget(holder(whole))
        bar = QStatusBar()
        bar.setSizeGripEnabled(False)
        for reading, tip in zip(self.readings, STATUS_TIPS, strict=True):
            reading.setToolTip(tooltip(tip))
            bar.addWidget(reading)
        self.setStatusBar(bar)
        panels = (self.header, self.notice, self.conversion, self.voices, self.adaptation)
        stops = [
            widget
            for panel in (*panels, self.devices, self.controls)
            for widget in panel.findChildren(QWidget)
            if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and widget.window() is self
        ]
        for before, after in pairwise(stops):
            self.setTabOrder(before, after)

    def show_as(self, compact: bool) -> None:
        """Show this window or the compact one, in front, and hide the other."""
        if compact != self.state.settings.current.compact:
            self.state.settings.change(compact=compact)
        shown, hidden = (self.compact, self) if compact else (self, self.compact)
        shown.setWindowState(shown.windowState() & ~Qt.WindowState.WindowMinimized)
        shown.show()
        shown.raise_()
        shown.activateWindow()
        hidden.hide()
        self._follow_sessions()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if self.isVisible() and self.windowState() == Qt.WindowState.WindowNoState:
            self.state.settings.change(width=self.width(), height=self.height())

    def choose_theme(self, theme: str) -> None:
        self.state.settings.change(theme=theme)
        self._recolour()

    def _recolour(self) -> None:
        apply_theme(self.state.settings.current.theme)
        for plot in (self.spectrograms.input, self.spectrograms.output, self.adaptation.plot):
            plot.recolour()

    def changeEvent(self, event: QEvent | None) -> None:
        super().changeEvent(event)
        if event and event.type() in (QEvent.Type.WindowStateChange, QEvent.Type.ActivationChange):
            self._follow_sessions()

    def _show_title(self) -> None:
        if self.state.virtual_mic.exposure:
            self.setWindowTitle("livevc: ALARM, a call has your real microphone")
        elif self.state.sessions.bypassed:
            self.setWindowTitle("livevc: BYPASS, your real voice")
        else:
            self.setWindowTitle("livevc")
        self.compact.setWindowTitle(self.windowTitle())

    def _raise_alarm(self) -> None:
        """In a call, the window is seldom in front."""
        self._show_title()
        QApplication.alert(self if self.isVisible() else self.compact)

    @property
    def _is_shown(self) -> bool:
        return self.isVisible() and not self.isMinimized()

    def _follow_sessions(self) -> None:
        sessions = self.state.sessions
        self._show_title()
        if sessions.running:
            sessions.running.is_watched = self._is_shown
        if sessions.kind and self._is_shown:
            self._frames.start(FRAME_MS if self.isActiveWindow() else BEHIND_FRAME_MS)
        else:
            self._frames.stop()
            for meter in self.devices.meters.values():
                meter.show_level(BLANK)
        self._show_status()

    def _draw_frame(self) -> None:
        # Not every desktop says that a window is minimised.
        surface = self.windowHandle()
        running = self.state.sessions.running
        if running and surface and surface.isExposed():
            for side, meter in self.devices.meters.items():
                picture = getattr(running, side).snapshot()
                getattr(self.spectrograms, side).draw(picture)
                meter.show_level(picture)

    def _show_status(self) -> None:
        if not self._is_shown:
            return
        self.adaptation.refresh()
        texts = ("Stopped", "", "")
        status = self.state.sessions.status
        if status and (status.waiting_for or not status.seconds):
            texts = ("Waiting for sound", "", "")
        elif status:
            texts = (
                f"Delay {1000 * status.delay:.0f} ms",
                f"CPU load {status.load:.0%}",
                f"Dropouts {status.dropouts}",
            )
        for reading, text in zip(self.readings, texts, strict=True):
            reading.setText(text)

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and _local_files(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event:
            paths = _local_files(event.mimeData())
            event.acceptProposedAction()
            # Later, as the program that was dragged from waits until this returns.
            QTimer.singleShot(0, lambda: self.open_files(paths))

    def choose_file_to_convert(self) -> None:
        self.open_files(questions.ask_to_open(self, "Convert a file", questions.audio_filter()))

    def open_files(self, paths: list[Path]) -> None:
        """Add the voices among them, and convert the recording."""
        recordings = [path for path in paths if path.suffix.lower() != SUFFIX]
        for path in paths:
            if path not in recordings:
                self.state.library.install(path)
        if len(recordings) + bool(self.state.files.conversion) > 1 or any(map(Path.is_dir, paths)):
            text = "The window converts one file at a time. `livevc convert` takes a whole folder."
            self.state.notices.show("saved", Notice(text, "warning"))
        elif recordings:
            # FFmpeg need not load before the first paint.
            from livevc.audio.files import AudioFile
            from livevc.ui.dialogs.convert_file import ConvertDialog

            self.state.tasks.start_job(
                lambda _: AudioFile(recordings[0]),
                lambda file: _present(ConvertDialog(self, self.state, file)),
                lambda problem: self.state.notices.show("saved", Notice(problem)),
            )

    def new_voice(self) -> None:
        _present(NewVoiceDialog(self, self.state))

    def show_about(self) -> None:
        _present(AboutBox(self, self.state.library.voices))


def _present(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()
