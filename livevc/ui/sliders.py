"""A slider with its title and its value in words."""

from collections.abc import Callable
from typing import Any, NamedTuple

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QSlider

from livevc.ui.widgets import STRETCH, column, label, row, tooltip


class SliderSpec(NamedTuple):
    title: str
    steps: int  # for each unit
    form: str
    tip: str


class Slider(QSlider):
    """Put its `group` in a layout. `act` is given each value that the user moves it to."""

    def __init__(
        self, spec: SliderSpec, limits: tuple[float, float], act: Callable[[float], Any]
    ) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._spec = spec
        self._words = label()
        self.setRange(*(round(spec.steps * end) for end in limits))
        self.setPageStep(4)
        self.setAccessibleName(spec.title)
        self.setToolTip(tooltip(spec.tip))
        self.valueChanged.connect(lambda position: act(position / spec.steps))
        self.group = column(row(label(spec.title, "muted"), STRETCH, self._words), self, gap=0)

    def show_value(self, value: float) -> None:
        self.blockSignals(True)
        self.setValue(round(value * self._spec.steps))
        self.blockSignals(False)
        text = self._spec.form.format(value)
        self._words.setText(text if value else text.removeprefix("+"))
