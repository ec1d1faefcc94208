"""A voice's picture. Its pitch gives the hue, and its mean spectrum the outline."""

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent, QPolygonF
from PyQt6.QtWidgets import QWidget

from livevc.voice.voice import Timbre

PITCHES, HUES = (80, 115, 150, 175, 210, 290), (275, 205, 160, 90, 25, -45)
# The lower cepstra are much the same for everyone. Two of these make each lobe.
ORDERS, LOBES = np.arange(11, 21), np.arange(2, 7)
ANGLES = np.linspace(0, 2 * np.pi, 120)


def paint_portrait(painter: QPainter, area: QRectF, timbre: Timbre) -> None:
    log_pitch = float(timbre.pitch[0])
    hue = round(np.interp(log_pitch, np.log(PITCHES), HUES))
    colour = timbre.target_mean[ORDERS] / (np.linalg.norm(timbre.target_mean[ORDERS]) + 1e-6)
    # Cubing lets the strongest lobe stand out.
    weights = (colour[::2] + 1j * colour[1::2]) ** 3
    lobes = (weights @ np.exp(1j * np.outer(LOBES, ANGLES))).real
    radii = area.width() * (0.28 + 0.1 * lobes / (np.abs(lobes).max() + 1e-6))
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor.fromHsv(hue % 360, 160, 175))
    painter.drawRoundedRect(area, area.width() / 4, area.width() / 4)
    centre = QColor.fromHsv(round(hue + 250 * colour[0]) % 360, 190, 150)
    for share, fill in ((1.0, QColor.fromHsv(hue % 360, 45, 252)), (0.4, centre)):
        points = share * radii * np.exp(1j * ANGLES)
        painter.setBrush(fill)
        painter.drawPolygon(QPolygonF([area.center() + QPointF(z.real, z.imag) for z in points]))
    painter.restore()


class Portrait(QWidget):
    def __init__(self, size: int) -> None:
        super().__init__()
        self._timbre: Timbre | None = None
        self.setFixedSize(size, size)

    def show_timbre(self, timbre: Timbre | None) -> None:
        self._timbre = timbre
        self.update()

    def paintEvent(self, _event: QPaintEvent | None) -> None:
        if self._timbre:
            paint_portrait(QPainter(self), QRectF(self.rect()), self._timbre)
