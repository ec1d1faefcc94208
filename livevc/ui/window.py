"""The main window: it lays the panels out, and redraws them from the engine's snapshots."""

from itertools import pairwise
from pathlib import Path

from PyQt6.QtCore import QEvent, QMimeData, Qt, QTimer
from PyQt6.QtGui import QDragEnterEvent, QDropEvent, QIcon
from PyQt6.QtWidgets import QApplication, QDialog, QMainWindow, QScrollArea, QStatusBar, QWidget

from livevc.storage import shipped_folder
from livevc.ui import dialogs
from livevc.ui.about import AboutBox
from livevc.ui.adaptation_panel import AdaptationPanel
from livevc.ui.banners import ConversionBanner, NoticeBanner
from livevc.ui.context import Notice
from livevc.ui.control_panel import ControlPanel
from livevc.ui.device_panel import DevicePanel
from livevc.ui.header import Header
from livevc.ui.menus import Menus
from livevc.ui.new_voice import NewVoiceDialog
from livevc.ui.spectrograms import BLANK, SpectrogramPanel
from livevc.ui.studio import Studio
from livevc.ui.takes import Kind
from livevc.ui.theme import apply_theme
from livevc.ui.voice_panel import VoicePanel
from livevc.ui.widgets import column, holder, label, row, tooltip
from livevc.voice.voice import SUFFIX

FRAME_MS = 33
GAP = 10
SIDE_WIDTHS = (15, 20)  # the least and the most for a side column, in line heights
STATUS_TIPS = (
    "From the microphone to the output, with the devices' share as they report it.",
    "The share of one processor core that converting and adapting take.",
    "Gaps in the sound. If they keep coming, choose a larger device buffer in the Speak menu.",
)


def _local_files(data: QMimeData | None) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()] if data else []


class Window(QMainWindow):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.studio, transport = studio, studio.transport
        self.setWindowIcon(QIcon(str(shipped_folder("assets") / "icon.svg")))
        self.setAcceptDrops(True)
        self.header = Header(studio)
        self.notice, self.conversion = NoticeBanner(studio.context), ConversionBanner(studio.files)
        self.voices, self.spectrograms = VoicePanel(studio), SpectrogramPanel()
        self.adaptation = AdaptationPanel(studio)
        self.devices, self.controls = DevicePanel(studio), ControlPanel(studio.library)
        self.readings = [label() for _ in STATUS_TIPS]
        self._lay_out()
        self.menus = Menus(self)
        self.setMenuBar(self.menus)
        self._frames = QTimer(self)
        self._frames.setTimerType(Qt.TimerType.PreciseTimer)
        self._frames.timeout.connect(self._draw_frame)
        self.voices.new.clicked.connect(self.new_voice)
        transport.changed.connect(self._follow_transport)
        studio.calls.alarm_changed.connect(self._raise_alarm)
        transport.polled.connect(self._show_status)
        if hints := QApplication.styleHints():
            hints.colorSchemeChanged.connect(self._recolour)
        self._recolour()
        self._follow_transport()
        self.notice.refresh()
        self.header.start.setFocus()

    def _lay_out(self) -> None:
        side = QScrollArea()
        side.setWidget(holder(column(self.devices, self.controls, gap=GAP, grow=self.controls)))
        side.setWidgetResizable(True)
        side.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        side.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        middle = column(self.spectrograms, self.adaptation, gap=GAP)
        middle.setStretch(0, 1)
        middle.setStretch(1, 1)
        body = row(self.voices, middle, side, gap=GAP)
        for place, share in enumerate((1, 3, 1)):
            body.setStretch(place, share)
        for each in (self.voices, side):
            each.setMinimumWidth(SIDE_WIDTHS[0] * self.fontMetrics().height())
            each.setMaximumWidth(SIDE_WIDTHS[1] * self.fontMetrics().height())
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
            for widget in panel.findChildren(
                QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly
            )
            if widget.focusPolicy() & Qt.FocusPolicy.TabFocus
        ]
        for before, after in pairwise(stops):
            self.setTabOrder(before, after)

    def choose_theme(self, theme: str) -> None:
        self.studio.context.remember(theme=theme)
        self._recolour()

    def _recolour(self) -> None:
        apply_theme(self.studio.context.settings.theme)
        for plot in (self.spectrograms.input, self.spectrograms.output, self.adaptation.plot):
            plot.recolour()

    def changeEvent(self, event: QEvent | None) -> None:
        super().changeEvent(event)
        if event and event.type() == QEvent.Type.WindowStateChange:
            self._follow_transport()

    def _show_title(self) -> None:
        if self.studio.calls.exposure:
            self.setWindowTitle("livevc: ALARM, a call has your real microphone")
        elif self.studio.transport.bypassed:
            self.setWindowTitle("livevc: BYPASS, your real voice")
        else:
            self.setWindowTitle("livevc")

    def _raise_alarm(self) -> None:
        """In a call, the window is seldom in front."""
        self._show_title()
        QApplication.alert(self)

    def _follow_transport(self) -> None:
        transport = self.studio.transport
        self._show_title()
        if transport.kind not in (None, Kind.CAPTURE) and not self.isMinimized():
            self._frames.start(FRAME_MS)
        else:
            self._frames.stop()
            for meter in self.devices.meters.values():
                meter.show_level(BLANK)
        self._show_status()

    def _draw_frame(self) -> None:
        # Not every desktop says that a window is minimised.
        surface, take = self.windowHandle(), self.studio.transport.take
        if take and surface and surface.isExposed():
            for side, meter in self.devices.meters.items():
                picture = getattr(take, side).look()
                getattr(self.spectrograms, side).draw(picture)
                meter.show_level(picture)

    def _show_status(self) -> None:
        if self.isMinimized():
            return
        self.adaptation.refresh()
        texts = ("Stopped", "", "")
        status = self.studio.transport.status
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
        self.open_files(dialogs.ask_to_open(self, "Convert a file", dialogs.audio_filter()))

    def open_files(self, paths: list[Path]) -> None:
        """Add the voices among them, and convert the recording."""
        recordings = [path for path in paths if path.suffix.lower() != SUFFIX]
        for path in paths:
            if path not in recordings:
                self.studio.library.install(path)
        if len(recordings) + bool(self.studio.files.conversion) > 1 or any(map(Path.is_dir, paths)):
            text = "The window converts one file at a time. `livevc convert` takes a whole folder."
            self.studio.context.tell("saved", Notice(text, "warning"))
        elif recordings:
            source, kinds = recordings[0], dialogs.audio_filter(writing=True)
            suggestion = source.with_name(f"{source.stem} as {self.studio.library.name}.wav")
            if to := dialogs.ask_to_save(self, "Save the converted file", suggestion, kinds):
                self.studio.files.convert(source, to)

    def new_voice(self) -> None:
        _present(NewVoiceDialog(self, self.studio))

    def show_about(self) -> None:
        _present(AboutBox(self, self.studio.library.voices))


def _present(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()
