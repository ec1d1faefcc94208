"""The whole training of the vocoder: one for all voices, then tuned for some. All of it resumes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch

from livevc.progress import Progress, in_parallel, quiet
from livevc.training.corpus import folder_for
from livevc.training.loop import on_best_device
from livevc.training.vocoder.critics import Critics
from livevc.training.vocoder.fitting import Schedule, Speakers, train_vocoder
from livevc.training.vocoder.generator import Generator
from livevc.training.vocoder.speakers import VocoderSpeaker, speaker_examples
from livevc.vocoders.high_band import HighBand
from livevc.vocoders.learned import LearnedVocoder
from livevc.voice.voice import Voice

NEW_VOICE = 0  # the code that stands for any speaker who was not trained on
SHARED = Schedule(9000, 1e-3, spectral_steps=1000, new_voice_share=0.3)
TUNING = Schedule(1000, 5e-4)


@dataclass(frozen=True)
class VocoderRecipe:
    units: int = 192
    critic_channels: int = 48
    shared: Schedule = SHARED
    tuning: Schedule = TUNING
    seed: int = 0


class VocoderTraining:
    """`bases` are voices on the encoder that the vocoder is for."""

    def __init__(
        self,
        bases: Sequence[Voice],
        speakers: Sequence[VocoderSpeaker],
        set_aside: Sequence[VocoderSpeaker],
        work: Path,
        recipe: VocoderRecipe,
        *,
        jobs: int = -1,
        progress: Progress = quiet,
    ) -> None:
        self._speakers = list(speakers)
        self._recipe = recipe
        self._progress = progress
        self._hidden_units = bases[0].encoder.hidden_units
        make = partial(speaker_examples, list(bases), work / "examples", recipe.seed)
        paths = in_parallel(make, [*speakers, *set_aside], jobs, progress, "Making examples")
        examples = [np.load(path, mmap_mode="r") for path in paths]
        count, unheard = len(speakers), len(set_aside)
        weights = [speaker.weight for speaker in speakers]
        self._training = Speakers(examples[:count], range(1, 1 + count), weights)
        self._validation = Speakers(examples[count:], [NEW_VOICE] * unheard, [1] * unheard)
        sizes = recipe.units, recipe.critic_channels
        self.folder = folder_for(
            work, "vocoder", [path.name for path in paths], weights, sizes, recipe.shared
        )

    def _train(
        self,
        networks: tuple[Generator, Critics],
        speakers: Speakers,
        schedule: Schedule,
        path: Path,
    ) -> None:
        train_vocoder(
            *networks, speakers, self._validation, schedule, self._recipe.seed, path, self._progress
        )

    def _shared(self) -> tuple[Generator, Critics]:
        torch.manual_seed(self._recipe.seed)
        generator = Generator(self._hidden_units, self._recipe.units, len(self._speakers))
        networks = generator, Critics(self._recipe.critic_channels)
        self._train(networks, self._training, self._recipe.shared, self.folder / "vocoder.pt")
        return networks

    def for_new_voices(self, high_band: HighBand) -> LearnedVocoder:
        with on_best_device():
            return self._shared()[0].export(NEW_VOICE, high_band)

    def tuned_for(self, speaker: VocoderSpeaker, high_band: HighBand) -> LearnedVocoder:
        index = self._speakers.index(speaker)
        code = self._training.codes[index]
        own = Speakers([self._training.examples[index]], [code], [1])
        folder = folder_for(self.folder, "tuned", self._recipe.tuning)
        with on_best_device():
            networks = self._shared()
            self._train(
                networks, own, self._recipe.tuning, folder / f"vocoder for {speaker.name}.pt"
            )
        return networks[0].export(code, high_band)
