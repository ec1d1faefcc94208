"""The scrolling spectrograms of input and output, with their pitch tracks."""

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QRect, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QWidget

from livevc.live.scope import COLUMNS, ROWS, SECONDS, Picture, row_of
from livevc.ui.panels.plot_style import AXIS_WIDTH
from livevc.ui.theme import colours
from livevc.ui.widgets import STRETCH, Card, column, font, label, row

TICKS = {100: "100 Hz", 500: "500", 2000: "2 k", 6000: "6 k"}
PITCH_WIDTH = 2
TIMES = np.arange(0.5, COLUMNS) / COLUMNS
BLANK = Picture(np.zeros((ROWS, COLUMNS), np.uint8), np.full(COLUMNS, np.nan), 0.0, False)


class Spectrogram(QWidget):
    """It paints itself, at a fraction of the cost of pyqtgraph's images, curves and axes."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.picture = BLANK
        self._shades: list[int] = []
        self.setAccessibleName(f"{name}: spectrogram and pitch")
        self.setMinimumHeight(52)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def _area(self) -> QRect:
        return self.rect().adjusted(AXIS_WIDTH, 0, 0, 0)

    def draw(self, picture: Picture) -> None:
        self.picture = picture
        self.update(self._area())

    def recolour(self) -> None:
        theme = colours()
        shades = pg.ColorMap([0, 0.65, 1], [theme.window, theme.accent, theme.text])
        self._shades = [each.rgb() for each in shades.getLookupTable(nPts=256, mode="qcolor")]
        self.update()

    def _paint_axis(self, painter: QPainter) -> None:
        painter.fillRect(0, 0, AXIS_WIDTH, self.height(), QColor(colours().card))
        painter.setPen(QColor(colours().muted))
        painter.setFont(font(0.85))
        line, free_from = painter.fontMetrics().height(), self.height()
        for hertz, text in TICKS.items():
            middle = round(self.height() * (1 - row_of(hertz) / ROWS))
            top = min(max(middle - line // 2, 0), self.height() - line)
            if top + line <= free_from:
                painter.drawText(0, top, AXIS_WIDTH - 5, line, Qt.AlignmentFlag.AlignRight, text)
                free_from = top

    def paintEvent(self, event: QPaintEvent | None) -> None:
        painter, area = QPainter(self), self._area()
        if not event or event.rect().left() < AXIS_WIDTH:
            self._paint_axis(painter)
        pixels = self.picture.spectrogram[::-1].tobytes()
        image = QImage(pixels, COLUMNS, ROWS, COLUMNS, QImage.Format.Format_Indexed8)
        image.setColorTable(self._shades)
        # Only for this format has Qt a quick way to scale.
        painter.drawImage(area, image.convertToFormat(QImage.Format.Format_RGB32))
        voiced = np.flatnonzero(np.isfinite(self.picture.pitch))
        heights = (1 - self.picture.pitch[voiced] / ROWS) * area.height()
        # Left to find the gaps itself, pyqtgraph would take as long as all the painting.
        joins = np.append(np.diff(voiced) == 1, False)
        track = pg.arrayToQPath(area.left() + TIMES[voiced] * area.width(), heights, joins, False)
        # Qt draws hairlines many times faster than wide lines, so a few are stacked.
        painter.setPen(QPen(QColor(colours().pitch), 0))
        for _ in range(round(PITCH_WIDTH * self.devicePixelRatioF())):
            painter.drawPath(track)
            painter.translate(0, -1 / self.devicePixelRatioF())


class SpectrogramPanel(Card):
    def __init__(self) -> None:
        super().__init__()
        self.input = Spectrogram("What comes in")
        self.output = Spectrogram("What goes out")

        first = row(
            label("What comes in", "heading"),
            STRETCH,
            label("— pitch", "pitch"),
            label(f"last {SECONDS} seconds", "muted"),
            gap=14,
        )
        layout = column(first, self.input, label("What goes out", "heading"), self.output, gap=4)
        layout.setStretch(1, 1)
        layout.setStretch(3, 1)
        self.fill(layout, "Spectrograms")
