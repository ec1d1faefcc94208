"""The controls of the chosen voice."""

from dataclasses import asdict
from functools import partial
from typing import NamedTuple

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QSlider

from livevc.stream.controls import RANGES, Controls
from livevc.ui.state.voice_library import VoiceLibrary
from livevc.ui.widgets import (
    STRETCH,
    Card,
    button,
    chooser,
    column,
    label,
    offer,
    row,
    switch,
    tooltip,
)


class SliderSpec(NamedTuple):
    title: str
    steps: int  # for each unit
    form: str
    tip: str


SLIDERS = {
    "pitch": SliderSpec("Pitch", 2, "{:+.1f} st", "Semitones from the voice's own pitch."),
    "formant": SliderSpec(
        "Formant shift", 10, "{:+.1f} st", "Higher sounds like a smaller person."
    ),
    "expressiveness": SliderSpec(
        "Expressiveness",
        20,
        "{:.0%}",
        "Global variance: 0 is smooth, 100% as varied as the target.",
    ),
    "dynamics": SliderSpec(
        "Dynamics", 20, "{:.0%}", "100% follows your loudness, and 0 holds it level."
    ),
    "gate": SliderSpec(
        "Noise gate", 1, "{:.0f} dB", "How far over the room's noise a sound must be. 0 is off."
    ),
    "level": SliderSpec("Output level", 1, "{:+.0f} dB", "Makes the output louder or quieter."),
}
DELAYS = {"lowest": "Lowest", "default": "Balanced", "best": "Best sound"}


class SoundPanel(Card):
    def __init__(self, library: VoiceLibrary) -> None:
        super().__init__()
        self._library = library
        self.defaults = button(
            "Defaults", lambda: library.set_controls(**asdict(Controls())), "link"
        )
        self.sliders = {}
        self._values = {}
        groups = []
        for name, spec in SLIDERS.items():
            self.sliders[name] = slider = QSlider(Qt.Orientation.Horizontal)
            slider.setRange(*(round(spec.steps * end) for end in RANGES[name]))
            slider.setPageStep(4)
            slider.setAccessibleName(spec.title)
            slider.setToolTip(tooltip(spec.tip))
            slider.valueChanged.connect(partial(self._move, name))
            self._values[name] = label()
            title = row(label(spec.title, "muted"), STRETCH, self._values[name])
            groups.append(column(title, slider, gap=0))
        self.delay = chooser("Delay", lambda delay: library.set_controls(delay=delay))
        self.delay.setToolTip(tooltip("The converter's own delay. The devices add theirs."))
        delays = {
            name: f"{words}, {1000 * Controls(delay=name).delay_seconds:.0f} ms"
            for name, words in DELAYS.items()
        }
        offer(self.delay, delays, None)
        self.sing = switch(
            "Sing",
            lambda on: library.set_controls(sing=on),
            tip="Keep your tune and key, moved by whole octaves.",
        )
        heading = row(label("Sound", "heading"), STRETCH, self.defaults, self.sing)
        delay = row(label("Delay", "muted"), self.delay, gap=14, grow=self.delay)
        self.fill(column(heading, *groups, delay, STRETCH, gap=7), "Sound")
        library.controls_changed.connect(self._refresh)
        self._refresh()

    def _move(self, name: str, position: int) -> None:
        self._library.set_controls(**{name: position / SLIDERS[name].steps})

    def _refresh(self) -> None:
        controls = self._library.controls
        for name, spec in SLIDERS.items():
            slider = self.sliders[name]
            value = getattr(controls, name)
            slider.blockSignals(True)
            slider.setValue(round(value * spec.steps))
            slider.blockSignals(False)
            text = spec.form.format(value)
            self._values[name].setText(text if value else text.removeprefix("+"))
        self.delay.setCurrentIndex(self.delay.findData(controls.delay))
        self.sing.setChecked(controls.sing)
        self.defaults.setEnabled(controls != Controls())
