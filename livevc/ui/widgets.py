"""Small parts that the panels are built from. Text given to them is never read as markup."""

import html
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from PyQt6.QtCore import QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QFont, QPainter, QPaintEvent
from PyQt6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QComboBox,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QStyledItemDelegate,
    QVBoxLayout,
    QWidget,
)

from livevc.live.scope import Picture
from livevc.ui.theme import colours

Box = TypeVar("Box", bound=QBoxLayout)
STRETCH = None
Part = QWidget | QLayout | None


def font(scale: float = 1.0, bold: bool = False) -> QFont:
    made = QApplication.font()
    made.setPointSizeF(made.pointSizeF() * scale)
    made.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return made


def clock(seconds: float) -> str:
    return f"{int(seconds // 60)}:{int(seconds % 60):02}"


def tooltip(text: str) -> str:
    """Escaped, and marked as rich text, which is the only kind that Qt wraps."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>"


def label(text: str = "", style: str = "", wrap: bool = False) -> QLabel:
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setObjectName(style)
    made.setWordWrap(wrap)
    if wrap:
        made.setMinimumWidth(1)  # a long path must not widen the window
    return made


def button(text: str, act: Callable[[], Any] | None, style: str = "", tip: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setObjectName(style)
    made.setAutoDefault(False)
    if tip:
        made.setToolTip(tooltip(tip))
    if act:
        made.clicked.connect(lambda: act())
    return made


def switch(text: str, act: Callable[[bool], Any], style: str = "", tip: str = "") -> QPushButton:
    made = button(text, None, style, tip)
    made.setCheckable(True)
    made.clicked.connect(act)
    return made


def chooser(name: str, choose: Callable[[Any], Any]) -> QComboBox:
    """`choose` is given the data of what the user picks."""
    made = QComboBox()
    made.setAccessibleName(name)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    made.setMinimumContentsLength(8)
    made.setItemDelegate(QStyledItemDelegate(made))  # the default one ignores the style sheet
    made.setIconSize(QSize(0, 0))
    made.activated.connect(lambda index: choose(made.itemData(index)))
    return made


def offer(box: QComboBox, choices: Mapping[Any, str], chosen: object) -> None:
    """Fill a chooser from data to words."""
    box.clear()
    for data, words in choices.items():
        box.addItem(words, data)
    box.setCurrentIndex(list(choices).index(chosen) if chosen in choices else -1)
    if view := box.view():
        # Devices' names often differ only at their ends.
        view.setMinimumWidth(view.sizeHintForColumn(0) + 24)


def page(name: str, text: str = "", style: str = "page") -> QPlainTextEdit:
    """Text to read, which scrolls."""
    made = QPlainTextEdit(text)
    made.setReadOnly(True)
    made.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    made.setAccessibleName(name)
    made.setObjectName(style)
    return made


def progress_bar(name: str) -> QProgressBar:
    made = QProgressBar()
    made.setAccessibleName(name)
    made.setTextVisible(False)
    made.setValue(0)
    return made


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the style sheet reads."""
    if widget.property(name) != value and (style := widget.style()):
        widget.setProperty(name, value)
        style.unpolish(widget)
        style.polish(widget)


def _filled(box: Box, parts: tuple[Part, ...], gap: int, grow: Part) -> Box:
    box.setContentsMargins(0, 0, 0, 0)
    box.setSpacing(gap)
    for part in parts:
        if part is STRETCH:
            box.addStretch(1)
        elif isinstance(part, QWidget):
            box.addWidget(part, part is grow)
        else:
            box.addLayout(part, part is grow)
    return box


def row(*parts: Part, gap: int = 8, grow: Part = None) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, gap, grow)


def column(*parts: Part, gap: int = 8, grow: Part = None) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, gap, grow)


def dialog_layout(title: str, *parts: Part, grow: Part = None) -> QVBoxLayout:
    heading = label(title)
    heading.setFont(font(1.3, bold=True))
    layout = column(heading, *parts, gap=10, grow=grow)
    layout.setContentsMargins(20, 18, 20, 16)
    return layout


def form(fields: Mapping[str, QWidget | QLayout]) -> QGridLayout:
    """Each field, level with its title."""
    grid = QGridLayout()
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setColumnStretch(1, 1)
    for place, (title, field) in enumerate(fields.items()):
        grid.addWidget(label(title), place, 0)
        grid.addLayout(row(field), place, 1)
    return grid


def holder(layout: QLayout) -> QWidget:
    made = QWidget()
    made.setLayout(layout)
    return made


class Card(QFrame):
    def fill(self, layout: QLayout, name: str) -> None:
        self.setObjectName("card")
        self.setAccessibleName(name)
        layout.setContentsMargins(14, 12, 14, 12)
        self.setLayout(layout)


class ScrollingColumn(QScrollArea):
    """It scrolls up and down only, and so is never narrower than what it holds."""

    def __init__(self, layout: QLayout) -> None:
        super().__init__()
        self._content = holder(layout)
        self.setWidget(self._content)
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def minimumSizeHint(self) -> QSize:
        bar = self.verticalScrollBar()
        width = self._content.minimumSizeHint().width() + (bar.sizeHint().width() if bar else 0)
        return QSize(width, super().minimumSizeHint().height())


class Meter(QWidget):
    """A peak level, with a mark at its end that lights after clipping."""

    MARK = 14

    def __init__(self, name: str) -> None:
        super().__init__()
        self.level = 0.0
        self.clipped = False
        self.setAccessibleName(name)
        self.setToolTip(tooltip(f"{name}. The mark at the end turns red if the sound clips."))
        self.setFixedHeight(6)
        # Painting all of it spares the card behind it 20 repaints a second.
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def show_level(self, picture: Picture | None) -> None:
        reading = (round(picture.level, 2), picture.clipped) if picture else (0.0, False)
        if reading != (self.level, self.clipped):
            self.level, self.clipped = reading
            self.update()

    def paintEvent(self, _event: QPaintEvent | None) -> None:
        theme = colours()
        width = self.width() - self.MARK - 3
        height = self.height()
        painter = QPainter(self)
        painter.fillRect(self.rect(), QColor(theme.card))
        painter.fillRect(QRectF(0, 0, width, height), QColor(theme.line))
        painter.fillRect(QRectF(0, 0, width * self.level, height), QColor(theme.accent))
        mark = QColor(theme.danger if self.clipped else theme.line)
        painter.fillRect(QRectF(width + 3, 0, self.MARK, height), mark)
