"""What the window's pyqtgraph plots have in common."""

import pyqtgraph as pg
from PyQt6.QtCore import Qt

from livevc.ui.theme import colours
from livevc.ui.widgets import font

AXIS_WIDTH = 46


def new_plot(name: str) -> pg.PlotWidget:
    """A plot to look at, which takes no mouse and no keys."""
    plot = pg.PlotWidget(enableMenu=False)
    plot.setAccessibleName(name)
    plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    plot.setMouseEnabled(False, False)
    plot.hideButtons()
    plot.getAxis("left").setWidth(AXIS_WIDTH)
    for side in ("left", "bottom"):
        plot.getAxis(side).setStyle(tickFont=font(0.85), tickLength=0, maxTickLevel=0)
    return plot


def colour_plot(plot: pg.PlotWidget) -> None:
    plot.setBackground(colours().card)
    for side in ("left", "bottom"):
        plot.getAxis(side).setPen(colours().edge)
        plot.getAxis(side).setTextPen(colours().muted)
