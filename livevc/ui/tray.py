"""The tray icon. Its badge shows what a call hears, by shape as well as by colour."""

from functools import partial

from PyQt6.QtCore import QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QAction, QColor, QIcon, QPainter, QPen
from PyQt6.QtWidgets import QMenu, QSystemTrayIcon, QWidget

from livevc.ui.state.app_state import AppState
from livevc.ui.state.running_session import SessionKind
from livevc.ui.state.situation import situation

SIZE = 64
BADGE = QRectF(26, 26, 37, 37)
# Each one's colour, and its strokes from the badge's centre.
BADGES = {
    "live": ("#16a34a", [(-9, 1, -3, 7), (-3, 7, 9, -7)]),
    "muted": ("#d97706", [(-9, 0, 9, 0)]),
    "real": ("#dc2626", [(0, -10, 0, 1), (0, 9, 0, 10)]),
}


def badged(icon: QIcon, tone: str) -> QIcon:
    picture = icon.pixmap(SIZE, QIcon.Mode.Normal if tone in BADGES else QIcon.Mode.Disabled)
    if tone in BADGES:
        colour, strokes = BADGES[tone]
        painter = QPainter(picture)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor("white"), 2))
        painter.setBrush(QColor(colour))
        painter.drawEllipse(BADGE)
        painter.setPen(QPen(QColor("white"), 6, cap=Qt.PenCapStyle.RoundCap))
        painter.translate(BADGE.center())
        for stroke in strokes:
            painter.drawLine(*stroke)
        painter.end()
    return QIcon(picture)


class Tray(QSystemTrayIcon):
    show_asked = pyqtSignal()
    quit_asked = pyqtSignal()

    def __init__(self, window: QWidget, state: AppState) -> None:
        super().__init__(window)
        self._state = state
        self._icon = window.windowIcon()
        self.tone = ""
        sessions = state.sessions
        self.menu = QMenu(window)
        self.voices = QMenu("Voice", self.menu)
        self.start, self.mute, self.bypass, show, leave = (
            QAction(text, self.menu)
            for text in ("Start", "Mute", "Bypass: my real voice", "Show livevc", "Quit")
        )
        self.menu.addActions([self.start, self.mute, self.bypass])
        self.menu.addMenu(self.voices)
        self.menu.addSeparator()
        self.menu.addActions([show, leave])
        self.mute.setCheckable(True)
        self.bypass.setCheckable(True)
        self.start.triggered.connect(sessions.start_or_stop)
        self.mute.triggered.connect(lambda on: sessions.set_switches(muted=on))
        self.bypass.triggered.connect(lambda on: sessions.set_switches(bypassed=on))
        show.triggered.connect(self.show_asked)
        leave.triggered.connect(self.quit_asked)
        self.activated.connect(self._click)
        self.setContextMenu(self.menu)
        for signal in (sessions.changed, state.library.chosen, state.virtual_mic.alarm_changed):
            signal.connect(self._refresh)
        state.library.chosen.connect(self._list_voices)
        self._refresh()

    def _click(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason == QSystemTrayIcon.ActivationReason.Trigger:
            self.show_asked.emit()

    def _list_voices(self) -> None:
        library = self._state.library
        for old in self.voices.actions():
            self.voices.removeAction(old)
            old.deleteLater()
        for name in library.live_names:
            action = QAction(name.replace("&", "&&"), self.voices)
            action.setCheckable(True)
            action.setChecked(name == library.name)
            action.triggered.connect(partial(self._choose, name))
            self.voices.addAction(action)

    def _choose(self, name: str, _checked: bool) -> None:
        self._state.library.choose(name)
        self._list_voices()

    def _refresh(self) -> None:
        sessions, now = self._state.sessions, situation(self._state)
        if now.tone != self.tone:
            self.tone = now.tone
            self.setIcon(badged(self._icon, now.tone))
        self.setToolTip(f"livevc: {now.headline}")
        self.start.setText("Stop" if sessions.is_started else "Start")
        self.mute.setChecked(sessions.muted)
        self.bypass.setChecked(sessions.bypassed)
        self.bypass.setEnabled(sessions.kind is SessionKind.LIVE)
