"""The mel-cepstral distortion between converted recordings and the target's own."""

from pathlib import Path

import numpy as np

from livevc.audio.files import find_recordings
from livevc.errors import LivevcError
from livevc.mapping.dtw import distortion
from livevc.progress import Progress, in_parallel, quiet
from livevc.training.speech import read_sentence
from livevc.training.world import analyse


def _speech_cepstra(samples: np.ndarray) -> np.ndarray:
    """WORLD's c1 to c24 of the frames within 20 dB of the mean power."""
    return analyse(samples, with_aperiodicity=False).loud_cepstra


def mcd_between(converted: np.ndarray, target: Path) -> float:
    """In dB, between samples at the analysis rate and the target's recording of the sentence."""
    return distortion(_speech_cepstra(converted), _speech_cepstra(read_sentence(target)))


def _score(pair: tuple[Path, Path]) -> float:
    converted, target = pair
    return mcd_between(read_sentence(converted), target)


def score_recordings(
    converted: Path, target: Path, progress: Progress = quiet, jobs: int = 1
) -> dict[Path, float]:
    """The MCD in dB of one file, or of each in a folder against the target's of the same name."""
    ours = find_recordings(converted) if converted.is_dir() else [converted]
    theirs = (
        {path.stem: path for path in find_recordings(target)}
        if target.is_dir()
        else {converted.stem: target}
    )
    for path in ours:
        if path.stem not in theirs:
            raise LivevcError(
                f"{path} has no recording of the same name in {target}; add one, or move it."
            )
    pairs = [(path.absolute(), theirs[path.stem].absolute()) for path in ours]
    scores = in_parallel(_score, pairs, jobs if len(pairs) > 1 else 1, progress, "Scoring")
    return dict(zip(ours, scores, strict=True))
