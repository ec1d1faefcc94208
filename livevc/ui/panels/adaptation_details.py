"""The researcher's pane: the likelihood gain, the mixtures heard so far and the transform."""

import math

import numpy as np
import pyqtgraph as pg
from PyQt6.QtGui import QImage, QPainter, QPaintEvent
from PyQt6.QtWidgets import QGridLayout, QWidget

from livevc.speaker.status import AdaptationStatus
from livevc.ui.theme import colours
from livevc.ui.widgets import column, label, tooltip

CELL = np.pad(np.ones((7, 7)), (0, 1), constant_values=np.nan)  # a square, and a gap
STRONGEST_CHANGE = 0.25


class Heatmap(QWidget):
    """A matrix of values from -1 to 1, in square cells. NaN is left blank."""

    def __init__(self, name: str, meaning: str) -> None:
        super().__init__()
        self.values = np.zeros((1, 1))
        self.setAccessibleName(name)
        self.setToolTip(tooltip(meaning))
        self.setMinimumSize(96, 40)

    def draw(self, values: np.ndarray) -> None:
        self.values = values
        self.update()

    def paintEvent(self, _event: QPaintEvent | None) -> None:
        theme = colours()
        (rows, columns) = self.values.shape
        shades = pg.ColorMap([-1, 0, 1], [theme.pitch, theme.line, theme.accent])
        shaded = shades.map(np.nan_to_num(self.values))
        shaded[np.isnan(self.values)] = 0
        pixels = shaded.tobytes()
        cell = min(self.width() / columns, self.height() / rows)
        painter = QPainter(self)
        painter.scale(cell, cell)
        painter.drawImage(0, 0, QImage(pixels, columns, rows, QImage.Format.Format_RGBA8888))


class AdaptationDetails(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.gain = label()
        self.count = label(style="muted")
        self.gain.setToolTip(
            tooltip("How much better the adapted model fits your speech, in nats for each frame.")
        )
        self.mixtures = Heatmap(
            "Mixtures heard",
            "One cell for each Gaussian of the adapted model; lit once you have used it.",
        )
        self.transform = Heatmap(
            "Transform",
            "The MAPLR matrix that moves the model's means towards you, less the identity. "
            f"Green is positive and orange negative, in full at {STRONGEST_CHANGE}.",
        )
        grid = QGridLayout()
        grid.addWidget(self.count, 0, 0)
        grid.addWidget(self.mixtures, 1, 0)
        grid.addWidget(label("Transform", "muted"), 0, 1)
        grid.addWidget(self.transform, 1, 1)
        grid.setHorizontalSpacing(12)
        grid.setRowStretch(1, 1)
        self.setLayout(column(self.gain, grid, gap=4, grow=grid))

    def show_status(self, status: AdaptationStatus) -> None:
        heard = status.mixtures_heard
        transform = status.transform
        self.gain.setText(f"Likelihood gain {status.likelihood_gain:+.2f} a frame")
        self.count.setText(f"Mixtures {heard.sum()}/{len(heard)}")
        side = math.ceil(math.sqrt(len(heard)))
        cells = np.pad(heard.astype(float), (0, side**2 - len(heard)), constant_values=np.nan)
        self.mixtures.draw(np.kron(cells.reshape(side, side), CELL))
        self.transform.draw((transform - np.eye(len(transform))) / STRONGEST_CHANGE)
