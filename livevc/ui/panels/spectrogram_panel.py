"""The scrolling spectrograms of input and output, with their pitch tracks."""

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QColor, QImage, QPainter, QPen
from PyQt6.QtWidgets import QGraphicsItem, QWidget

from livevc.live.scope import COLUMNS, ROWS, SECONDS, Picture, row_of
from livevc.ui.panels.plot_style import colour_plot, new_plot
from livevc.ui.theme import colours
from livevc.ui.widgets import STRETCH, Card, column, label, row

TICKS = {100: "100 Hz", 500: "500", 2000: "2 k", 6000: "6 k"}
PITCH_WIDTH = 2
TIMES = np.arange(0.5, COLUMNS)
BLANK = Picture(np.zeros((ROWS, COLUMNS), np.uint8), np.full(COLUMNS, np.nan), 0.0, False)


class PictureItem(pg.GraphicsObject):
    """Draws a picture at a fraction of the cost of pyqtgraph's ImageItem and PlotCurveItem.

    They work out their colour table and their bounds again for every frame.
    """

    def __init__(self) -> None:
        super().__init__()
        self.picture = BLANK
        self.shades: list[int] = []
        self.pen = QPen()

    def boundingRect(self) -> QRectF:
        return QRectF(0, 0, COLUMNS, ROWS)

    def paint(self, painter: QPainter, *_options: object) -> None:
        pixels = self.picture.spectrogram.tobytes()
        image = QImage(pixels, COLUMNS, ROWS, COLUMNS, QImage.Format.Format_Indexed8)
        image.setColorTable(self.shades)
        painter.drawImage(0, 0, image)
        track = pg.arrayToQPath(TIMES, self.picture.pitch, connect="finite")
        # Qt draws hairlines many times faster than wide lines, so a few are stacked.
        painter.setPen(self.pen)
        pixel = 1 / painter.deviceTransform().m22()
        for _ in range(round(PITCH_WIDTH * self.getViewWidget().devicePixelRatioF())):
            painter.drawPath(track)
            painter.translate(0, pixel)


class Spectrogram(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.plot = new_plot(f"{name}: spectrogram and pitch")
        self.plot.hideAxis("bottom")
        axis = self.plot.getAxis("left")
        axis.setTicks([[(row_of(hertz), text) for hertz, text in TICKS.items()]])
        axis.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        # Qt keeps the old labels in that cache when the axis shrinks.
        axis.geometryChanged.connect(axis.update)
        self.plot.setRange(xRange=(0, COLUMNS), yRange=(0, ROWS), padding=0)
        self.plot.setMinimumHeight(52)
        self.item = PictureItem()
        self.plot.addItem(self.item, ignoreBounds=True)
        self.setLayout(column(self.plot))

    def draw(self, picture: Picture) -> None:
        self.item.picture = picture
        self.item.update()

    def recolour(self) -> None:
        theme = colours()
        colour_plot(self.plot)
        shades = pg.ColorMap([0, 0.65, 1], [theme.window, theme.accent, theme.text])
        self.item.shades = [each.rgb() for each in shades.getLookupTable(nPts=256, mode="qcolor")]
        self.item.pen = QPen(QColor(theme.pitch), 0)
        self.item.update()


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
