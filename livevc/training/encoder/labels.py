"""Pseudo-parallel labels: what each target would have sounded like, saying what anyone said.

A frame's label is the mean sound of the target's frames that the teacher finds most like it. Only
the numbers of those frames are kept, and a batch's labels are made as it is drawn.
"""

from collections.abc import Mapping
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from livevc.constants import APERIODICITY, ENERGY, ORDER, VOICING
from livevc.progress import Progress, track
from livevc.training.analysis import QUIETEST, Analysis
from livevc.training.corpus import LEVEL, LOUD_UNDER_MEAN, TEACHER_STRIDE, Corpus, cached
from livevc.training.encoder.neighbours import clusters_of, nearest
from livevc.training.listener import HEARD_COMPONENTS
from livevc.training.revoicing import LEAST_VOICED

FRAMES_AT_ONCE = 1 << 18
TRACKED_FRAMES = 300  # on either side
VOICING_MARGIN = 41  # with no pitch in this many frames, a sound is breath and not creak


def _count_near(flags: Tensor, reach: int) -> Tensor:
    counts = nn.functional.pad(flags.int(), (reach + 1, reach)).cumsum(0)
    return counts[2 * reach + 1 :] - counts[: len(flags)]


class Labels:
    """Moments are frames of the corpus. A negative one stands for silence."""

    def __init__(
        self,
        corpus: Corpus,
        content: Tensor,
        targets: Mapping[int, Analysis],
        cache: Path,
        progress: Progress,
    ) -> None:
        """`targets` holds each voice's analysis, by its speaker's number in the corpus."""
        self.samples, self.pitch = self._speech(corpus)
        levelled = [analysis.levelled() for analysis in targets.values()]
        clusters = lru_cache(partial(clusters_of, content))

        def search(start: int, end: int) -> np.ndarray:
            return nearest(content, clusters(), content[start:end])

        neighbours, first = [], 0
        for speaker in track(progress, "Labelling", list(targets)):
            start = corpus.starts[speaker] // TEACHER_STRIDE
            end = start + len(targets[speaker].pitch) // TEACHER_STRIDE
            found = cached(cache / f"{speaker}.npy", partial(search, start, end))
            neighbours.append(first + TEACHER_STRIDE * torch.tensor(found))
            first += int(TEACHER_STRIDE * (end - start))
        self._neighbours = torch.stack(neighbours)
        self._sounds = torch.tensor(np.vstack(levelled))
        # Aperiodicity means something only where there is a voice.
        self._sounds[:, APERIODICITY] *= self._sounds[:, VOICING]
        heard = content[:, :HEARD_COMPONENTS]
        self._content = heard / heard[::16].float().std()
        loud = [
            each[analysis.loud] for each, analysis in zip(levelled, targets.values(), strict=True)
        ]
        self.centres = torch.tensor(np.array([each.mean(axis=0) for each in loud]))
        covariances = [np.cov(each[:, :ORDER].T) for each in loud]
        self.covariances = torch.tensor(np.array(covariances)).float()
        self.spreads = self.covariances.diagonal(dim1=1, dim2=2).sqrt()
        self._energy = self._source_energy()
        is_voiced = (self.pitch > 0) & (self._energy > -4)
        self._has_voice = _count_near(is_voiced, VOICING_MARGIN // 2) > 0
        # Where it finds little voice for seconds, the tracker has failed, as on a thin microphone.
        self._has_voice |= (
            _count_near(is_voiced, TRACKED_FRAMES) < 2 * LEAST_VOICED * TRACKED_FRAMES
        )

    @staticmethod
    def _speech(corpus: Corpus) -> tuple[Tensor, Tensor]:
        words = torch.as_tensor(np.load(corpus.path, mmap_mode="c").view(np.float16))
        rows = words.reshape(len(corpus.frames), -1)
        (hop,) = corpus.frames.dtype["samples"].shape
        return rows[:, :hop], rows[:, hop].float()

    def _source_energy(self) -> Tensor:
        blocks = self.samples.split(FRAMES_AT_ONCE)
        power = torch.cat([block.float().square().mean(dim=1) for block in blocks]) / LEVEL**2
        power = (3 * (power + power.roll(1)) + power.roll(-1) + power.roll(2)) / 8
        return (power.log() + LOUD_UNDER_MEAN).clamp(min=QUIETEST)

    def _mean_sounds(self, moments: Tensor, voices: Tensor) -> Tensor:
        before, offsets = moments // TEACHER_STRIDE, (moments % TEACHER_STRIDE)[..., None]
        sides = []
        for side in (0, 1):
            found = self._neighbours[voices, (before + side) % self._neighbours.shape[1]]
            frames = (found + offsets - side * TEACHER_STRIDE).clamp(0, len(self._sounds) - 1)
            sides.append(self._sounds[frames].mean(dim=-2))
        sounds = torch.lerp(*sides, offsets / TEACHER_STRIDE)
        sounds[..., APERIODICITY] /= sounds[..., VOICING].clamp(min=0.1)
        # The teacher's frames are 20 ms apart; the source's own energy keeps onsets in place.
        energy = self._energy[moments]
        lowest = torch.where(energy > -3, energy - 3, QUIETEST)
        sounds[..., ENERGY] = sounds[..., ENERGY].clamp(lowest, energy + 2)
        return sounds

    def sounds(self, moments: Tensor, voices: Tensor) -> Tensor:
        """(..., SOUND), for moments and voices' numbers of one shape."""
        is_said, moments = moments >= 0, moments.clamp(min=0)
        sounds = self._mean_sounds(moments, voices)
        sounds[..., ENERGY] = torch.where(is_said, sounds[..., ENERGY], QUIETEST)
        sounds[..., VOICING] *= self._has_voice[moments] & is_said
        return sounds

    def of_voice(self, moments: np.ndarray, voice: int) -> np.ndarray:
        wanted = torch.tensor(moments).long()
        return self.sounds(wanted, torch.full_like(wanted, voice)).half().numpy(force=True)

    def content_error(self, heard: Tensor, moments: Tensor) -> Tensor:
        frames = ((moments + TEACHER_STRIDE // 2) // TEACHER_STRIDE) % len(self._content)
        errors = (heard.float() - self._content[frames]).square().mean(dim=-1)
        return (errors * (moments >= 0)).mean()
