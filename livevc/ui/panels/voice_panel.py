"""The list of voices, with their previews and credits."""

from pathlib import Path

from PyQt6.QtCore import QModelIndex, QPointF, QRect, QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPolygonF
from PyQt6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from livevc.ui.dialogs import questions
from livevc.ui.state.app_state import AppState
from livevc.ui.state.running_session import SessionKind
from livevc.ui.state.session_manager import Request
from livevc.ui.theme import colours
from livevc.ui.widgets import Card, button, column, font, label, page, row, tooltip
from livevc.voice.catalogue import PAPERS_VOICE
from livevc.voice.voice import SUFFIX, About

DESCRIPTION = Qt.ItemDataRole.AccessibleDescriptionRole
PLAY_SIZE = 28
PADDING = 9
HEADING_LINES = 2  # over the papers' voice


def _play_area(item: QRect) -> QRect:
    left, top = item.right() - PLAY_SIZE - PADDING, item.center().y() - PLAY_SIZE // 2
    return QRect(left, top, PLAY_SIZE, PLAY_SIZE)


class VoiceList(QListWidget):
    """Each row has a play button, which does not choose the voice."""

    preview_asked = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self.playing = ""
        self.can_preview = True
        self.setAccessibleName("Voices")
        self.setItemDelegate(VoiceRow(self))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)

    def play_button(self, item: QListWidgetItem) -> QRect:
        heading = HEADING_LINES * self.fontMetrics().lineSpacing() * (item.text() == PAPERS_VOICE)
        return _play_area(self.visualItemRect(item).adjusted(0, heading, 0, 0))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        item = self.itemAt(event.pos()) if event else None
        if event and item and self.can_preview and self.play_button(item).contains(event.pos()):
            self.preview_asked.emit(item.text())
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, _event: QMouseEvent | None) -> None:
        """Dragging would choose the voice under a pressed play button."""


class VoiceRow(QStyledItemDelegate):
    def __init__(self, voices: VoiceList) -> None:
        super().__init__(voices)
        self._list = voices

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        lines = 3 + HEADING_LINES * (index.data() == PAPERS_VOICE)
        return QSize(1, lines * option.fontMetrics.lineSpacing() + 2 * PADDING + 4)

    def paint(
        self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> None:
        assert painter
        theme = colours()
        area = option.rect
        line = option.fontMetrics.lineSpacing()
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if index.data() == PAPERS_VOICE:
            heading = QRect(
                area.left() + PADDING,
                area.top() + line // 2,
                area.width() - 2 * PADDING,
                line * 3 // 2,
            )
            painter.setPen(QColor(theme.line))
            painter.drawLine(heading.topLeft(), heading.topRight())
            painter.setPen(QColor(theme.muted))
            painter.drawText(heading, Qt.AlignmentFlag.AlignBottom, "The papers' voice")
            area = area.adjusted(0, HEADING_LINES * line, 0, 0)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(QColor(theme.accent if self._list.hasFocus() else theme.tint))
            painter.setBrush(QColor(theme.tint))
            painter.drawRoundedRect(QRectF(area).adjusted(0.5, 1.5, -0.5, -1.5), 8, 8)
        if self._list.can_preview:
            self._paint_play(painter, QRectF(_play_area(area)), index.data() == self._list.playing)
        words = area.adjusted(PADDING, PADDING, -PLAY_SIZE - 2 * PADDING, 0)
        painter.setFont(font(1.1, bold=True))
        painter.setPen(QColor(theme.text))
        elide = Qt.TextElideMode.ElideRight
        painter.drawText(
            words, 0, painter.fontMetrics().elidedText(index.data(), elide, words.width())
        )
        painter.setFont(font())
        painter.setPen(QColor(theme.muted))
        # A little under two lines' worth, as wrapping leaves gaps.
        text = option.fontMetrics.elidedText(index.data(DESCRIPTION), elide, words.width() * 7 // 4)
        below = QRect(words.left(), words.top() + line + 4, words.width(), 2 * line)
        painter.drawText(below, Qt.TextFlag.TextWordWrap, text)
        painter.restore()

    def _paint_play(self, painter: QPainter, area: QRectF, playing: bool) -> None:
        theme = colours()
        centre = area.center()
        painter.setPen(QColor(theme.edge))
        painter.setBrush(QColor(theme.card))
        painter.drawEllipse(area)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.accent))
        corners = [(-4, -4), (4, -4), (4, 4), (-4, 4)] if playing else [(-3, -5), (6, 0), (-3, 5)]
        painter.drawPolygon(QPolygonF([centre + QPointF(*corner) for corner in corners]))


def _credits(about: About) -> str:
    base = f"Its MCD estimate keeps the calibration of {about.base}." if about.base else ""
    licence = f"Licence: {about.licence}" if about.licence else ""
    return "\n".join(filter(None, (about.credits, licence, base))) or "This voice names no credits."


class VoicePanel(Card):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._library = state.library
        self._sessions = state.sessions
        self.list = VoiceList()
        self.credits = page("Credits of the chosen voice", style="credits")
        self.credits.setFont(font(0.9))
        self.credits.setFixedHeight(5 * self.credits.fontMetrics().lineSpacing() + 8)
        if document := self.credits.document():
            document.setDocumentMargin(0)
        self.new = button("New voice…", None)
        self.open = button("Open…", self.open_files, tip="Add a voice file, or drop one here.")
        parts = (
            label("Voices", "heading"),
            self.list,
            label("Credits", "heading"),
            self.credits,
            row(self.new, self.open),
        )
        self.fill(column(*parts, grow=self.list), "Voices")
        self.list.currentTextChanged.connect(self._library.choose)
        self.list.preview_asked.connect(self.preview)
        self._library.listed.connect(self._fill_list)
        self._library.chosen.connect(self._show_choice)
        self._sessions.changed.connect(self._show_previews)

    def _fill_list(self) -> None:
        self.list.blockSignals(True)
        self.list.clear()
        for name, voice in self._library.voices.items():
            item = QListWidgetItem(name, self.list)
            item.setData(DESCRIPTION, " ".join(voice.about.description.split()))
            item.setToolTip(
                tooltip(f"{name}\n{voice.about.description}\n\n{_credits(voice.about)}")
            )
        self.list.blockSignals(False)

    def _show_choice(self) -> None:
        library = self._library
        self.credits.setPlainText(_credits(library.voice.about) if library.voice else "")
        if library.voice:
            self.list.setCurrentRow(list(library.voices).index(library.name))

    def _show_previews(self) -> None:
        wanted = self._sessions.wanted
        self.list.can_preview = not wanted or wanted.kind is SessionKind.PREVIEW
        self.list.playing = wanted.name if wanted else ""
        if viewport := self.list.viewport():
            viewport.update()

    def preview(self, name: str) -> None:
        if name and name == self.list.playing:
            self._sessions.stop()
        elif name and self.list.can_preview:
            self._sessions.start(Request(SessionKind.PREVIEW, self._library.voices[name], name))

    def step(self, rows: int) -> None:
        if self.list.count():
            self.list.setCurrentRow((self.list.currentRow() + rows) % self.list.count())

    def open_files(self) -> None:
        for path in questions.ask_to_open(self, "Open a voice", questions.VOICES):
            self._library.install(path)

    def export(self) -> None:
        name = self._library.name
        if path := questions.ask_to_save(
            self, "Export the voice", Path(name + SUFFIX), questions.VOICES
        ):
            self._library.export(name, path)

    def remove(self) -> None:
        name = self._library.name
        if questions.confirm(self, "Remove", f"Remove the voice “{name}”? This cannot be undone."):
            self._library.remove(name)
