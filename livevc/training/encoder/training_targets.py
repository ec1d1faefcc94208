"""Everything that the networks learn from, as tables over the speakers' frames end to end."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from livevc.constants import ENERGY, ORDER, SOUND
from livevc.progress import Progress, track
from livevc.training.corpus import TEACHER_STRIDE, Speaker, cached
from livevc.training.encoder.labels import content, pseudo_parallel
from livevc.training.encoder.networks import HEARD_COMPONENTS
from livevc.training.encoder.teacher import Teacher
from livevc.training.world import QUIETEST


@dataclass(frozen=True)
class TrainingTargets:
    """Each table ends with one row for silence, which the index -1 picks."""

    sounds: Tensor  # (frames, SOUND): the real ones, less each speaker's mean cepstrum
    labels: Tensor  # (frames, voices, SOUND)
    contents: Tensor  # (frames / TEACHER_STRIDE, HEARD_COMPONENTS)
    centres: Tensor  # (voices, SOUND): the mean of each target's loud frames
    covariances: Tensor  # (voices, ORDER, ORDER), likewise
    # The frames of the speakers that are trained on, and of those that are set aside.
    training_frames: range
    validation_frames: range

    def content_at(self, moments: Tensor) -> Tensor:
        frames = (moments + TEACHER_STRIDE // 2) // TEACHER_STRIDE
        return self.contents[torch.where(moments < 0, -1, frames)].float()


def gather_targets(
    training: list[Speaker],
    set_aside: list[Speaker],
    targets: list[Speaker],
    teacher: Teacher,
    cache: Path,
    progress: Progress,
) -> TrainingTargets:
    """`targets` are among `training`. `cache` is a folder for this choice of speakers."""
    speakers = training + set_aside
    voices = [speakers.index(target) for target in targets]
    analyses = [
        speaker.analysis(with_aperiodicity=index in voices)
        for index, speaker in track(progress, "Analysing the speech", list(enumerate(speakers)))
    ]
    features = [teacher.features(each) for each in track(progress, "Asking the teacher", speakers)]
    contents = cached(cache / "content.npy", lambda: np.vstack(content(features)))
    own_contents = np.split(contents, np.cumsum([len(each) for each in features]))
    sounds = [analysis.levelled() for analysis in analyses]
    energy = np.concatenate([each[:, ENERGY] for each in sounds])

    def labels_for(voice: int) -> np.ndarray:
        return cached(
            cache / f"labels-{speakers[voice].cache.name}.npy",
            lambda: pseudo_parallel(contents, energy, own_contents[voice], sounds[voice]),
        )

    labels = np.stack([labels_for(voice) for voice in track(progress, "Labelling", voices)], axis=1)
    loud = [sounds[voice][analyses[voice].loud] for voice in voices]
    for own, analysis in zip(sounds, analyses, strict=True):
        own[:, :ORDER] -= own[analysis.loud, :ORDER].mean(axis=0)
    silence = np.zeros((1, SOUND), np.float16)
    silence[:, ENERGY] = QUIETEST
    heard = contents[:, :HEARD_COMPONENTS]
    split = sum(map(len, sounds[: len(training)]))
    return TrainingTargets(
        sounds=torch.tensor(np.vstack([*sounds, silence], dtype=np.float16)),
        labels=torch.tensor(np.vstack([labels, np.tile(silence, (1, len(voices), 1))])),
        contents=torch.tensor(
            np.vstack([heard, heard[:1] * 0]) / heard[::16].std(dtype=np.float32)
        ),
        centres=torch.tensor(np.array([each.mean(axis=0) for each in loud])),
        covariances=torch.tensor(np.array([np.cov(each[:, :ORDER].T) for each in loud])).float(),
        training_frames=range(split),
        validation_frames=range(split, len(energy)),
    )
