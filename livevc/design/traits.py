"""What an invented voice is made from: a seed, and a few traits that the seed also suggests."""

import random
from dataclasses import dataclass

from livevc.errors import LivevcError
from livevc.voice.controls import check_range

LARGEST_SEED = 10**9 - 1
TRAITS = {
    "pitch": (70.0, 340.0),
    "size": (-1.0, 1.0),
    "brightness": (-1.0, 1.0),
    "breath": (-1.0, 1.0),
}
USUAL_PITCHES = ((85, 150), (165, 260))  # men's and women's


@dataclass(frozen=True)
class Traits:
    """A seed, a pitch of 70 to 340 Hz, and three traits from -1 to 1, for `invent`."""

    seed: int  # chooses the voice's character: its vowels and its colour
    pitch: float  # Hz
    size: float = 0.0  # against what is usual at that pitch; 1 is a vocal tract a tenth longer
    brightness: float = 0.0
    breath: float = 0.0

    def __post_init__(self) -> None:
        if type(self.seed) is not int or not 0 <= self.seed <= LARGEST_SEED:
            raise LivevcError(f"The seed cannot be {self.seed!r}; use 0 to {LARGEST_SEED}.")
        for name, limits in TRAITS.items():
            check_range(name, getattr(self, name), limits)

    @classmethod
    def drawn(cls, seed: int) -> "Traits":
        """Those that a seed suggests."""
        draws = random.Random(seed)
        pitch = round(draws.uniform(*USUAL_PITCHES[draws.random() < 0.5]))
        return cls(seed, pitch, *(round(draws.uniform(-0.6, 0.6), 2) for _ in range(3)))

    @property
    def description(self) -> str:
        return f"Nobody's voice, at about {self.pitch:.0f} Hz, from seed {self.seed}."
