"""The MCD estimate against speech time, with its error band and the unadapted level."""

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QWidget

from livevc.speaker.status import AdaptationStatus
from livevc.ui.panels.plot_style import colour_plot, new_plot
from livevc.ui.theme import colours
from livevc.ui.widgets import STRETCH, column, label, row, tooltip

MEANING = (
    "Mel-cepstral distortion (MCD) is how far the converted voice is from the target speaker "
    "saying the same words. Lower is closer.\n\nLive speech has no such recording to compare "
    "with, so this is an estimate, predicted from how well the model fits your voice. The band "
    "is its mean error on speakers it was not fitted on. The dashed line is the estimate for the "
    "same speech without adaptation. A gap between the two that is smaller than "
    "the band does not show a gain.\n\nA voice made from a minute of speech was never measured "
    "against its own speaker, so the estimate is its base voice's."
)
MOST_POINTS = 300
SHORTEST_SECONDS = 20.0
USUAL_RANGE = (5.5, 6.5)


class McdPlot(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.points: list[tuple[float, float, float]] = []  # seconds, estimate, unadapted
        self.plot = new_plot("Estimated MCD against seconds of speech")
        self.plot.setMinimumHeight(70)
        self.plot.setAntialiasing(True)
        self.plot.getAxis("bottom").tickStrings = lambda ticks, *_: [f"{at:.0f} s" for at in ticks]
        self.plot.getAxis("left").tickStrings = lambda ticks, *_: [f"{at:.1f}" for at in ticks]
        self.plot.getAxis("left").setTickDensity(0.7)
        self.plot.getAxis("left").setStyle(hideOverlappingLabels=True)
        self.estimate, self.unadapted = (pg.PlotCurveItem(antialias=True) for _ in range(2))
        self._edges = (pg.PlotCurveItem(), pg.PlotCurveItem())
        self._band = pg.FillBetweenItem(*self._edges)
        self._newest = pg.ScatterPlotItem(size=7)
        for item in (self._band, self.unadapted, self.estimate, self._newest):
            self.plot.addItem(item, ignoreBounds=True)
        self.reading = label(style="accent")
        self._level = label(style="muted")
        self._level.setMinimumWidth(1)
        self.setLayout(column(row(self.reading, self._level, STRETCH, gap=14), self.plot, gap=4))
        for widget in (self, self.plot.getPlotItem()):
            widget.setToolTip(tooltip(MEANING))
        self.setAccessibleDescription(MEANING)
        self.clear()

    def recolour(self) -> None:
        theme = colours()
        band = QColor(colours().accent)
        ratio = self.devicePixelRatioF()  # pyqtgraph measures pens in device pixels
        band.setAlphaF(0.16)
        colour_plot(self.plot)
        self._band.setBrush(band)
        self.estimate.setPen(theme.accent, width=2 * ratio)
        self.unadapted.setPen(theme.muted, width=1.5 * ratio, style=Qt.PenStyle.DashLine)
        self._newest.setBrush(theme.accent)
        self._newest.setPen(None)

    def clear(self) -> None:
        self.points = []
        self._draw(0.0)
        self.reading.setText("— MCD estimate, once you speak")
        self._level.setText("")

    def add(self, status: AdaptationStatus, name: str = "MCD estimate") -> None:
        if status.mcd_estimate is None or status.mcd_unadapted is None:
            if self.points:
                self.clear()
            return
        point = (status.speech_seconds, status.mcd_estimate, status.mcd_unadapted)
        if self.points[-1:] == [point]:
            return
        self.points = [each for each in self.points if each[0] < point[0]]
        if len(self.points) >= MOST_POINTS:
            # Thinned evenly in time, so that a day costs no more than five minutes.
            times = [each[0] for each in self.points]
            kept = np.searchsorted(times, np.linspace(times[0], times[-1], MOST_POINTS // 2))
            self.points = [self.points[index] for index in np.unique(kept)]
        self.points.append(point)
        self._draw(status.mcd_error)
        self.reading.setText(f"— {name} {point[1]:.2f} ± {status.mcd_error:.2f} dB")
        self._level.setText(f"╌ unadapted {point[2]:.2f}")

    def _draw(self, error: float) -> None:
        # The first point is drawn out a little, so that even one has a band and a level.
        lead = [(max(0, seconds - 1), *levels) for seconds, *levels in self.points[:1]]
        seconds, estimates, unadapted = np.reshape([*lead, *self.points], (-1, 3)).T
        self.estimate.setData(seconds, estimates)
        self.unadapted.setData(seconds, unadapted)
        self._edges[0].setData(seconds, estimates - error)
        self._edges[1].setData(seconds, estimates + error)
        self._newest.setData(seconds[-1:], estimates[-1:])
        first, last = (seconds[0], seconds[-1]) if self.points else (0, 0)
        values = np.concatenate([estimates - error, estimates + error, unadapted])
        low, high = (values.min() - 0.1, values.max() + 0.1) if self.points else USUAL_RANGE
        span = max(SHORTEST_SECONDS, 1.05 * (last - first))
        self.plot.setRange(xRange=(first, first + span), yRange=(low, high), padding=0)
