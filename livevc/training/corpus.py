"""The training speech, speaker by speaker, with its costly analyses cached on disk."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from livevc.audio.files import find_recordings
from livevc.constants import HOP
from livevc.storage import atomic_write
from livevc.training.speech import read_speech
from livevc.training.world import Analysis, analyse, pitch_floor

# The teacher gives one frame for every four of ours.
TEACHER_STRIDE = 4


def cached(path: Path, make: Callable[[], np.ndarray]) -> np.ndarray:
    """The array at `path`, which is made first if it is not there. This is how training resumes."""
    if not path.exists():
        array = make()
        with atomic_write(path) as partial:
            np.save(partial, array)
    return np.load(path, mmap_mode="r")


def folder_for(parent: Path, kind: str, *choices: object) -> Path:
    """Other choices get another folder, so a resumed run never mixes in stale results."""
    return parent / f"{kind}-{hashlib.sha256(repr(choices).encode()).hexdigest()[:8]}"


@dataclass(frozen=True, eq=False)
class Speaker:
    """All of one folder's recordings, end to end."""

    name: str
    samples: np.ndarray  # a whole number of teacher frames
    cache: Path

    def analysis(self, with_aperiodicity: bool) -> Analysis:
        def make() -> np.ndarray:
            floor = pitch_floor(self.samples)
            piece = 4000 * HOP
            pieces = [
                analyse(self.samples[start : start + piece], with_aperiodicity, floor)
                for start in range(0, len(self.samples), piece)
            ]
            return np.vstack([np.column_stack([part.sounds, part.pitch])[:-1] for part in pieces])

        table = cached(self.cache / ("world.npy" if with_aperiodicity else "envelope.npy"), make)
        return Analysis(table[:, :-1], table[:, -1])


def load_speaker(folder: Path, cache: Path) -> Speaker:
    recordings = find_recordings(folder)
    listing = repr([(path.name, path.stat().st_size) for path in recordings])
    cache = cache / f"{folder.name}-{hashlib.sha256(listing.encode()).hexdigest()[:8]}"

    def make() -> np.ndarray:
        samples = np.concatenate([read_speech(path) for path in recordings])
        return np.pad(samples, (0, -len(samples) % (TEACHER_STRIDE * HOP)))

    return Speaker(folder.name, cached(cache / "samples.npy", make), cache)
