"""The chosen voice's controls, and the two that belong to the room."""

from functools import partial
from typing import Any

from livevc.ui.sliders import Slider, SliderSpec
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
from livevc.voice.controls import RANGES, ROOM, Controls

SLIDERS = {
    "pitch": SliderSpec("Pitch", 2, "{:+.1f} st", "Semitones from the voice's own pitch."),
    "formant": SliderSpec(
        "Formant shift", 10, "{:+.1f} st", "Higher sounds like a smaller person."
    ),
    "expressiveness": SliderSpec(
        "Expressiveness",
        20,
        "{:.0%}",
        "Global variance: 0 is smooth, and 100% is natural.",
    ),
    "dynamics": SliderSpec(
        "Dynamics", 20, "{:.0%}", "100% follows your loudness, and 0 holds it level."
    ),
    "gate": SliderSpec(
        "Noise gate, for all voices",
        1,
        "{:.0f} dB",
        "How far over the room's noise a sound must be. 0 is off.",
    ),
    "level": SliderSpec("Output level", 1, "{:+.0f} dB", "Makes the output louder or quieter."),
}
DEFAULTS = "Back to the tuning that this voice came with."
DELAYS = {"lowest": "Lowest", "default": "Balanced", "best": "Best sound"}


class SoundPanel(Card):
    def __init__(self, library: VoiceLibrary) -> None:
        super().__init__()
        self._library = library
        self.defaults = button(
            "Defaults", lambda: library.set_controls(**self._own_tuning()), "link", DEFAULTS
        )
        self.sliders = {
            name: Slider(spec, RANGES[name], partial(self._move, name))
            for name, spec in SLIDERS.items()
        }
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
        tuning = (slider.group for name, slider in self.sliders.items() if name not in ROOM)
        room = self.sliders["gate"].group, delay
        self.fill(column(heading, *tuning, *room, STRETCH, gap=4), "Sound")
        library.controls_changed.connect(self._refresh)
        self._refresh()

    def _own_tuning(self) -> dict[str, Any]:
        voice = self._library.voice
        return (voice.tuning if voice else Controls()).tuning

    def _move(self, name: str, value: float) -> None:
        self._library.set_controls(**{name: value})

    def _refresh(self) -> None:
        controls = self._library.controls
        for name, slider in self.sliders.items():
            slider.show_value(getattr(controls, name))
        self.delay.setCurrentIndex(self.delay.findData(controls.delay))
        self.sing.setChecked(controls.sing)
        self.defaults.setEnabled(controls.tuning != self._own_tuning())
