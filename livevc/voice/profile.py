"""A profile: what livevc has learned of one speaker. It holds statistics, never audio."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from livevc.adaptation.statistics import Statistics
from livevc.constants import BANDS, FEATURES, MOST_MIXTURES, SPEAKER_CEPSTRA, SPEAKER_MIXTURES
from livevc.storage import check_name, data_folder
from livevc.tensors import prefixed, require_range, require_shape, require_type, under
from livevc.voice.container import LARGEST_VALUE, read_container, write_container
from livevc.voice.limits import LARGEST_NUMBER, LOG_PITCHES
from livevc.voice.voice import CUES, Voice

VERSION = 2
SUFFIX = ".profile"
LARGEST_LOG = 100  # the speaker's estimates are logarithms, but for the counts of frames
MOST_FRAMES = 1e10  # more than a year of speech


def _check_statistics(statistics: Statistics) -> None:
    require_range("a count", statistics.counts, 0, MOST_FRAMES)
    means = statistics.sums / (statistics.counts[:, None, None] + 1e-6)
    require_range("a mean", means[..., 0], -LARGEST_NUMBER, LARGEST_NUMBER)
    require_range("a mean square", means, -(LARGEST_NUMBER**2), LARGEST_NUMBER**2)


@dataclass(frozen=True)
class Adaptation:
    """The part of a profile that holds for one voice's model only."""

    heard: Statistics  # without supervision; slowly forgotten
    cues: np.ndarray  # (2, CUES): recent means under the adapted and the unadapted model
    seconds: float  # of speech heard
    paired: Statistics | None = None  # with supervision; never forgotten
    movement: np.ndarray | None = None  # version 1 measured progress by it; it is only kept

    def __post_init__(self) -> None:
        mixtures, _, width = self.heard.sums.shape
        require_shape("the statistics", self.heard.sums, mixtures, 1 + FEATURES, width)
        if self.paired:
            require_shape(
                "the pairs' statistics", self.paired.sums, mixtures, 1 + 2 * FEATURES, width
            )
        require_shape("the cues", self.cues, 2, len(CUES))
        if min(*(each.counts.min() for each in self.statistics), self.seconds) < 0:
            raise ValueError("a count is negative")

    @property
    def statistics(self) -> list[Statistics]:
        return [self.heard, self.paired] if self.paired else [self.heard]

    def check_limits(self) -> None:
        """Raise ValueError unless speech could have given this."""
        mixtures, _, width = self.heard.sums.shape
        if mixtures > MOST_MIXTURES or width not in (1, 1 + FEATURES):
            raise ValueError("its statistics fit no voice")
        for each in self.statistics:
            _check_statistics(each)
        rest = np.hstack([self.cues.ravel(), self.seconds])
        require_range("a cue", rest, -LARGEST_VALUE, LARGEST_VALUE)


@dataclass(frozen=True)
class Likeness:
    """What one speaker model has learned of the speaker."""

    heard: Statistics  # slowly forgotten
    ratios: np.ndarray  # (2,): its recent log likelihood ratios, before and after an update

    def __post_init__(self) -> None:
        shape = SPEAKER_MIXTURES, 1 + SPEAKER_CEPSTRA, 1
        require_shape("the speaker model's statistics", self.heard.sums, *shape)
        require_shape("the speaker model's ratios", self.ratios, 2)
        _check_statistics(self.heard)
        require_range("a likelihood ratio", self.ratios, -LARGEST_VALUE, LARGEST_VALUE)


@dataclass(frozen=True)
class Profile:
    """`Profile()` knows nothing yet."""

    # Level, pitch range and long-term spectrum, which hold for any voice.
    speaker: dict[str, np.ndarray] = field(default_factory=dict)
    # By the voice's fingerprint.
    adaptations: dict[str, Adaptation] = field(default_factory=dict)
    # By the speaker model's fingerprint, so voices that share an encoder share them.
    likenesses: dict[str, Likeness] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, value in self.speaker.items():
            require_shape(name, value, *([BANDS] if name == "spectrum" else []))
            if name.endswith(("frames", "variance")) and value < 0:
                raise ValueError(f"{name} is negative")

    def seconds(self, voice: Voice) -> float:
        """How much speech that voice's model has been adapted to."""
        adaptation = self.adaptations.get(voice.fingerprint)
        return adaptation.seconds if adaptation else 0.0

    def save(self, profile: Path | str) -> None:
        """Write atomically to a file, or under a name, replacing what is there."""
        tensors, kept = prefixed("speaker", self.speaker), {}
        for fingerprint, adaptation in self.adaptations.items():
            # What an absurd voice has learned must not cost the speaker the whole profile.
            with suppress(ValueError):
                adaptation.check_limits()
                kept[fingerprint] = adaptation
        for fingerprint, part in [*kept.items(), *self.likenesses.items()]:
            values = {name: each for name, each in vars(part).items() if each is not None}
            tensors |= prefixed(
                fingerprint, {name: getattr(each, "sums", each) for name, each in values.items()}
            )
        header = {"fingerprints": list(kept), "speaker models": list(self.likenesses)}
        write_container(find_profile(profile), "profile", VERSION, header, tensors)


def profile_folder() -> Path:
    return data_folder() / "profiles"


def find_profile(profile: Path | str) -> Path:
    """Where a profile is, or would be. Text is a name, unless it looks like a file or is one."""
    path = Path(profile)
    if isinstance(profile, Path) or path.name != profile or path.is_file():
        return path
    named = profile_folder() / f"{check_name(profile)}{SUFFIX}"
    return path if path.suffix[1:].isalnum() and not named.exists() else named


def _adaptation(values: dict[str, np.ndarray]) -> Adaptation:
    paired = Statistics(values["paired"]) if "paired" in values else None
    require_shape("the seconds", values["seconds"])
    adaptation = Adaptation(
        Statistics(values["heard"]),
        values["cues"],
        float(values["seconds"]),
        paired,
        values.get("movement"),
    )
    adaptation.check_limits()
    return adaptation


def _speaker(values: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    for name, value in values.items():
        largest = MOST_FRAMES if name.endswith("frames") else LARGEST_LOG
        require_range(name, value, *(LOG_PITCHES if name == "log_pitch" else (-largest, largest)))
    return values


def load_profile(profile: Profile | Path | str | None) -> Profile:
    """A profile, from its name or its file. None gives a new one."""
    if profile is None or isinstance(profile, Profile):
        return profile or Profile()
    with read_container(find_profile(profile), "profile", VERSION) as (header, tensors):
        for name, tensor in tensors.items():
            require_type(name, tensor, np.float32, np.float64)
        # Once each, or a long list of one name would take minutes.
        names = dict.fromkeys(header["fingerprints"])
        adaptations = {str(name): _adaptation(under(name, tensors)) for name in names}
        likenesses = {
            str(name): Likeness(Statistics(tensors[f"{name}.heard"]), tensors[f"{name}.ratios"])
            for name in dict.fromkeys(header.get("speaker models", ()))
        }
        return Profile(_speaker(under("speaker", tensors)), adaptations, likenesses)
