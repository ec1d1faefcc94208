"""Pseudo-parallel labels: what each target would have sounded like, saying what anyone said.

A frame's label is the mean sound of the target's frames that the teacher finds most like it.
"""

import numpy as np
import torch
from scipy.ndimage import maximum_filter1d

from livevc.constants import APERIODICITY, ENERGY, SOUND, SPEECH, VOICING
from livevc.training.corpus import TEACHER_STRIDE
from livevc.training.encoder.teacher import FRAME, WINDOW
from livevc.training.loop import fast_precision
from livevc.training.world import QUIETEST

COMPONENTS = 256
NEIGHBOURS = 6
WHITENING = 0.25  # the power of each component's variance that divides it
SPEECH_MARGIN = 41  # frames; the gate's label stays open through stops and word onsets


def content(features: list[np.ndarray]) -> list[np.ndarray]:
    """Each speaker's teacher features as (frames, COMPONENTS) that say only what was said.

    Besides the speaker's mean, the mean at each place in the teacher's window is taken away:
    left in, it makes frames match by position, which costs over 1 dB.
    """
    places, width = WINDOW // FRAME, features[0].shape[1]
    totals, counts = np.zeros((places, width), np.float32), np.zeros((places, 1), np.float32)
    for speaker in features:
        centred = speaker - speaker.mean(axis=0, dtype=np.float32)
        for window in np.split(centred, range(places, len(centred), places)):
            totals[: len(window)] += window
            counts[: len(window)] += 1
    by_place = totals / (counts + 1)

    def centre(speaker: np.ndarray) -> np.ndarray:
        placeless = speaker - np.resize(by_place, speaker.shape)
        return placeless - placeless.mean(axis=0)

    sample = np.vstack([centre(speaker)[:3000:5] for speaker in features])
    spread = sample.std(axis=0)
    # A few dimensions spike to a hundred times their spread.
    sample = np.clip(sample / spread, -5, 5)
    variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    variances, axes = variances[::-1][:COMPONENTS], axes[:, ::-1][:, :COMPONENTS]
    axes = axes / variances**WHITENING / np.sqrt(np.mean(variances ** (1 - 2 * WHITENING)))
    return [(np.clip(centre(each) / spread, -5, 5) @ axes).astype(np.float16) for each in features]


def _nearest(queries: np.ndarray, pool: np.ndarray) -> np.ndarray:
    keys = torch.nn.functional.normalize(torch.tensor(pool).float())
    # Ranking the best of each group of neighbouring frames is far quicker than ranking all, and
    # keeps the neighbours from all being the same moment.
    group = 4
    keys = keys[: len(keys) // group * group].reshape(-1, group, keys.shape[1]).transpose(0, 1)
    found = []
    for batch in torch.tensor(queries).float().split(256):
        with fast_precision():
            scores = batch @ keys.transpose(1, 2)
        groups = scores.amax(dim=0).float().topk(NEIGHBOURS).indices
        within = scores.gather(2, groups.expand(group, -1, -1)).argmax(dim=0)
        found.append(groups * group + within)
    return torch.cat(found).numpy(force=True)


def pseudo_parallel(
    source: np.ndarray, source_energy: np.ndarray, target: np.ndarray, target_sounds: np.ndarray
) -> np.ndarray:
    """Labels, (frames, SOUND) float16, from both sides' content and levelled sounds."""
    nearest = _nearest(source, target)
    sounds = target_sounds.copy()
    # Aperiodicity means something only where there is a voice.
    sounds[:, APERIODICITY] *= sounds[:, VOICING]
    labels = np.zeros((len(source) + 2, TEACHER_STRIDE, SOUND), np.float32).reshape(-1, SOUND)
    for offset in range(1 - TEACHER_STRIDE, TEACHER_STRIDE):
        frames = np.clip(nearest * TEACHER_STRIDE + offset, 0, len(sounds) - 1)
        fade = 1 - abs(offset) / TEACHER_STRIDE
        labels[TEACHER_STRIDE + offset :: TEACHER_STRIDE][: len(source)] += fade * sounds[
            frames
        ].mean(axis=1)
    labels = labels[TEACHER_STRIDE:-TEACHER_STRIDE]
    labels[:, APERIODICITY] /= np.maximum(labels[:, VOICING], 0.1)
    # The teacher's frames are 20 ms apart; the source's own energy keeps onsets in place.
    lowest = np.where(source_energy > -3, source_energy - 3, QUIETEST)
    labels[:, ENERGY] = np.clip(labels[:, ENERGY], lowest, source_energy + 2)
    spoken = (labels[:, SPEECH] > 0.6) & (labels[:, ENERGY] > -5.5)
    labels[:, SPEECH] = maximum_filter1d(spoken, SPEECH_MARGIN, origin=SPEECH_MARGIN // 2 - 4)
    return labels.astype(np.float16)
