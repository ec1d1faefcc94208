"""The list of voices. Each row has a picture, a star and a play button."""

from PyQt6.QtCore import QModelIndex, QPointF, QRect, QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPolygonF
from PyQt6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from livevc.ui.portrait import paint_portrait
from livevc.ui.state.voice_library import VoiceLibrary
from livevc.ui.theme import colours
from livevc.ui.widgets import font
from livevc.voice.catalogue import PAPERS_VOICE

DESCRIPTION = Qt.ItemDataRole.AccessibleDescriptionRole
BUTTON = 24
PADDING = 6
HEADING_LINES = 2  # over the papers' voice


def _button_area(item: QRect, place: int) -> QRect:
    """Counted from the right."""
    left, top = item.right() - (place + 1) * BUTTON - PADDING, item.center().y() - BUTTON // 2
    return QRect(left, top, BUTTON, BUTTON)


class VoiceList(QListWidget):
    """The buttons do not choose the voice."""

    preview_asked = pyqtSignal(str)

    def __init__(self, library: VoiceLibrary) -> None:
        super().__init__()
        self.library = library
        self.playing = ""
        self.can_preview = True
        self.setAccessibleName("Voices")
        self.setItemDelegate(VoiceRow(self))
        self.setMouseTracking(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)

    def _row_area(self, item: QListWidgetItem) -> QRect:
        heading = HEADING_LINES * self.fontMetrics().lineSpacing() * (item.text() == PAPERS_VOICE)
        return self.visualItemRect(item).adjusted(0, heading, 0, 0)

    def play_button(self, item: QListWidgetItem) -> QRect:
        return _button_area(self._row_area(item), 0)

    def star_button(self, item: QListWidgetItem) -> QRect:
        return _button_area(self._row_area(item), int(self.can_preview))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        item = self.itemAt(event.pos()) if event else None
        if event and item and self.can_preview and self.play_button(item).contains(event.pos()):
            self.preview_asked.emit(item.text())
        elif event and item and self.star_button(item).contains(event.pos()):
            self.library.toggle_favourite(item.text())
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, _event: QMouseEvent | None) -> None:
        """Dragging would choose the voice under a pressed play button."""


class VoiceRow(QStyledItemDelegate):
    def __init__(self, voices: VoiceList) -> None:
        super().__init__(voices)
        self._list = voices

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        lines = 2 + HEADING_LINES * (index.data() == PAPERS_VOICE)
        return QSize(1, lines * option.fontMetrics.lineSpacing() + 2 * PADDING + 2)

    def paint(
        self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> None:
        assert painter
        theme, name, area = colours(), index.data(), option.rect
        line = option.fontMetrics.lineSpacing()
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if name == PAPERS_VOICE:
            self._paint_heading(painter, area, line)
            area = area.adjusted(0, HEADING_LINES * line, 0, 0)
        is_selected = option.state & QStyle.StateFlag.State_Selected
        if is_selected:
            painter.setPen(QColor(theme.accent if self._list.hasFocus() else theme.tint))
            painter.setBrush(QColor(theme.tint))
            painter.drawRoundedRect(QRectF(area).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
        side = area.height() - 2 * PADDING
        if voice := self._list.library.voices.get(name):
            picture = QRectF(area.left() + PADDING, area.top() + PADDING, side, side)
            paint_portrait(painter, picture, voice.timbre)
        buttons = 0
        if self._list.can_preview:
            self._paint_play(painter, QRectF(_button_area(area, 0)), name == self._list.playing)
            buttons += 1
        is_favourite = name in self._list.library.favourites
        if is_favourite or is_selected or option.state & QStyle.StateFlag.State_MouseOver:
            painter.setFont(font(1.3))
            painter.setPen(QColor(theme.star if is_favourite else theme.muted))
            star = "★" if is_favourite else "☆"
            painter.drawText(_button_area(area, buttons), Qt.AlignmentFlag.AlignCenter, star)
            buttons += 1
        words = area.adjusted(side + 2 * PADDING + 3, PADDING, -buttons * BUTTON - PADDING - 2, 0)
        for text, own, colour in (
            (name, font(1.05, bold=True), theme.text),
            (index.data(DESCRIPTION), font(0.92), theme.muted),
        ):
            painter.setFont(own)
            painter.setPen(QColor(colour))
            fitted = painter.fontMetrics().elidedText(
                text, Qt.TextElideMode.ElideRight, words.width()
            )
            painter.drawText(words, 0, fitted)
            words = words.adjusted(0, line + 2, 0, 0)
        painter.restore()

    def _paint_heading(self, painter: QPainter, area: QRect, line: int) -> None:
        width = area.width() - 2 * PADDING
        heading = QRect(area.left() + PADDING, area.top() + line // 2, width, line * 4 // 3)
        painter.setPen(QColor(colours().line))
        painter.drawLine(heading.topLeft(), heading.topRight())
        painter.setPen(QColor(colours().muted))
        painter.drawText(heading, Qt.AlignmentFlag.AlignBottom, "The papers' voice")

    def _paint_play(self, painter: QPainter, area: QRectF, playing: bool) -> None:
        theme = colours()
        centre = area.center()
        painter.setPen(QColor(theme.edge))
        painter.setBrush(QColor(theme.card))
        painter.drawEllipse(area)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.accent))
        corners = [(-4, -4), (4, -4), (4, 4), (-4, 4)] if playing else [(-3, -5), (5, 0), (-3, 5)]
        painter.drawPolygon(QPolygonF([centre + QPointF(*corner) for corner in corners]))
