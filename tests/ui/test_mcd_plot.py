from dataclasses import replace

import numpy as np

from livevc.speaker.talker import Talker
from livevc.ui.panels.mcd_plot import MOST_POINTS, McdPlot
from livevc.voice.profile import Profile


def test_a_long_history_stays_small_and_evenly_spread(qtbot, cedar):
    plot = McdPlot()
    status = Talker(cedar, Profile()).status()
    qtbot.addWidget(plot)
    for seconds in range(1, 1001):
        plot.add(replace(status, speech_seconds=seconds, mcd_estimate=6.0, mcd_unadapted=6.2))
    times = [point[0] for point in plot.points]
    assert len(times) <= MOST_POINTS
    assert (times[0], times[-1]) == (1, 1000) and np.diff(times).max() < 20
