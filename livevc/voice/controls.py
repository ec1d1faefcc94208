"""What the user can turn while speaking."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from livevc.constants import ANALYSIS_RATE, FRAME_RATE, LAGS, LOOK_AHEAD
from livevc.errors import LivevcError

RESAMPLER_SECONDS = 0.001
# The vocoder's lead and the usual group delay of its minimum-phase filter.
VOCODER_SECONDS = 0.0025
RANGES = {
    "pitch": (-24.0, 24.0),
    "formant": (-6.0, 6.0),
    "expressiveness": (0.0, 1.5),
    "gate": (0.0, 40.0),
    "level": (-40.0, 12.0),
    "dynamics": (0.0, 1.0),
}
ROOM = ("gate", "delay")  # the others tune a voice, and go with it
MONITOR_LEVELS = (-40.0, 0.0)


def check_range(name: str, value: float, limits: tuple[float, float]) -> float:
    if not limits[0] <= value <= limits[1]:
        raise LivevcError(f"{name} cannot be {value}; use {limits[0]:g} to {limits[1]:g}.")
    return value


def check_monitor_level(decibels: float) -> float:
    return check_range("The monitor's level", decibels, MONITOR_LEVELS)


@dataclass(frozen=True)
class Controls:
    """How a voice is played. Keywords of the same names set them at the start."""

    pitch: float = 0.0  # semitones from the voice's own
    formant: float = 0.0  # semitones; higher sounds smaller
    expressiveness: float = 1.0  # 0 is no GV, and 1 the target's own variance
    gate: float = 6.0  # dB over the noise floor that opens the gate; 0 leaves it open
    level: float = 0.0  # dB
    delay: str = "default"
    dynamics: float = 1.0  # 1 follows the speaker's loudness, and 0 holds it level
    sing: bool = False  # keeps the tune, moved by whole octaves

    def __post_init__(self) -> None:
        for name, limits in RANGES.items():
            check_range(name, getattr(self, name), limits)
        if not isinstance(self.sing, bool):
            raise LivevcError(f"sing cannot be {self.sing!r}; use true or false.")
        if self.delay not in LAGS:
            raise LivevcError(f"delay cannot be {self.delay!r}; choose from {', '.join(LAGS)}.")

    @property
    def tuning(self) -> dict[str, Any]:
        """Those that go with a voice."""
        return {name: value for name, value in asdict(self).items() if name not in ROOM}

    def for_next_voice(self, before: "Controls", after: "Controls") -> "Controls":
        """What was left at the tuning of the voice `before` goes to that of the one `after`."""
        left = [name for name, value in before.tuning.items() if getattr(self, name) == value]
        return replace(self, **{name: getattr(after, name) for name in left})

    @property
    def delay_seconds(self) -> float:
        """From a sound going into the engine to its coming out."""
        frames = 0.5 + LAGS[self.delay]
        return (
            RESAMPLER_SECONDS + LOOK_AHEAD / ANALYSIS_RATE + frames / FRAME_RATE + VOCODER_SECONDS
        )
