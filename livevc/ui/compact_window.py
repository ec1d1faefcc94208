"""The compact window: what is needed during a game or a call, and no plots."""

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QCheckBox, QWidget

from livevc.ui.panels.banners import NoticeBanner
from livevc.ui.panels.switches import Switches
from livevc.ui.portrait import Portrait
from livevc.ui.state.app_state import AppState
from livevc.ui.widgets import STRETCH, button, chooser, column, font, offer, row


class CompactWindow(QWidget):
    expand_asked = pyqtSignal()

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self.switches = switches = Switches(state, self)
        switches.headline.setFont(font(1.1, bold=True))
        self.portrait = Portrait(2 * self.fontMetrics().height())
        self.voice = chooser("Voice", state.library.choose)
        self.on_top = QCheckBox("Stay on top")
        self.on_top.setChecked(state.settings.current.on_top)
        self.on_top.clicked.connect(self._stay_on_top)
        self.expand = button("Full window", self.expand_asked.emit, "link")
        self.notice = NoticeBanner(state.notices, stacked=True)
        layout = column(
            row(self.portrait, switches.headline, grow=switches.headline),
            row(switches.start, self.voice, switches.mute, switches.bypass, gap=6, grow=self.voice),
            row(self.on_top, STRETCH, self.expand),
            self.notice,
        )
        layout.setContentsMargins(12, 10, 12, 8)
        layout.setSizeConstraint(layout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        self.setWindowFlag(Qt.WindowType.WindowStaysOnTopHint, self.on_top.isChecked())
        state.library.chosen.connect(self._show_voice)
        self.notice.refresh()

    def _stay_on_top(self, on: bool) -> None:
        self._state.settings.change(on_top=on)
        self.setWindowFlag(Qt.WindowType.WindowStaysOnTopHint, on)
        self.show()  # a change of flags hides it

    def _show_voice(self) -> None:
        library = self._state.library
        offer(self.voice, {name: name for name in library.live_names}, library.name)
        self.portrait.show_timbre(library.voice.timbre if library.voice else None)
