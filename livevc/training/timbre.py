"""The target's own statistics: GV, pitch range and high band."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from scipy.signal import welch

from livevc.adaptation import Adapted
from livevc.audio.files import AudioFile
from livevc.constants import HIGH_BAND_HERTZ, MAPPED, ORDER
from livevc.dsp.synthesis import EDGE_HERTZ
from livevc.mapping import Mapper
from livevc.training.analysis import Analysis
from livevc.voice.voice import Timbre, map_sequence

MOST_GV_SCALE = 2.5
# For recordings that stop at 8 kHz: speech falls by about 2 dB for each kHz above that.
USUAL_HIGH_BAND = np.array([-0.4, -1.1, -2.0, -3.0, -4.2, -5.6, -7.2])
MISSING_BAND = -6.0  # a band this far under the usual was never recorded
HIGH_BAND_BLOCKS = 200


def mapped_cepstra(encoded: np.ndarray, adapted: Adapted, hmm: Mapper | None = None) -> np.ndarray:
    """c1 to c40 before GV, from a run of an encoder's records."""
    cepstra = encoded["sound"][:, :ORDER].copy()
    cepstra[:, :MAPPED] += map_sequence(np.ascontiguousarray(encoded["features"]), adapted, hmm)
    return cepstra


def measure_high_band(recordings: Iterable[tuple[Iterable[np.ndarray], int]]) -> np.ndarray:
    """From the first minutes of the (blocks, sample rate) that hold one; otherwise the usual."""
    wide = ((block, rate) for blocks, rate in recordings if rate >= 32_000 for block in blocks)
    powers = []
    for block, rate in islice(wide, HIGH_BAND_BLOCKS):
        if len(block) >= 1024:
            hertz, power = welch(np.nan_to_num(block), rate, nperseg=256)
            edge = power[(hertz > EDGE_HERTZ[0]) & (hertz < EDGE_HERTZ[1])].mean()
            powers.append(np.r_[edge, np.interp(HIGH_BAND_HERTZ, hertz, power, right=0)])
    totals = np.sum([np.full(1 + len(HIGH_BAND_HERTZ), 1e-30), *powers], axis=0)
    levels = np.log(totals[1:] / totals[0])
    if not powers or levels[1] < USUAL_HIGH_BAND[1] + MISSING_BAND:
        return USUAL_HIGH_BAND
    return np.clip(levels, USUAL_HIGH_BAND + MISSING_BAND, 1.0)


def high_band_of_files(paths: Iterable[Path]) -> np.ndarray:
    return measure_high_band((file.blocks(), file.sample_rate) for file in map(AudioFile, paths))


def measure_timbre(target: Sequence[Analysis], mapped: np.ndarray) -> Timbre:
    """`mapped` is the loud frames of converted speech, (frames, ORDER), before GV."""
    cepstra = np.vstack([analysis.sounds[analysis.loud, :ORDER] for analysis in target])
    pitch = np.concatenate([analysis.pitch[analysis.loud] for analysis in target])
    log_pitch = np.log(pitch[pitch > 0])
    # Octave errors and creak lie far from the median.
    log_pitch = log_pitch[np.abs(log_pitch - np.median(log_pitch)) < 0.6]
    return Timbre(
        mapped_mean=mapped.mean(axis=0),
        target_mean=cepstra.mean(axis=0),
        gv_scales=np.minimum(cepstra.std(axis=0) / (mapped.std(axis=0) + 1e-6), MOST_GV_SCALE),
        pitch=np.array([log_pitch.mean(), log_pitch.std()]),
    )
