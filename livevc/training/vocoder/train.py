"""The whole training of the vocoder: one for all voices, then tuned for some. All of it resumes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch

from livevc.progress import Progress, in_parallel, quiet
from livevc.training.corpus import folder_for, read_corpus
from livevc.training.listener import Listener
from livevc.training.loop import on_best_device
from livevc.training.pool import Pool
from livevc.training.scenes import Sources
from livevc.training.vocoder.critics import Critics
from livevc.training.vocoder.examples import example_chunk, pieces_in
from livevc.training.vocoder.fitting import Schedule, train_vocoder
from livevc.training.vocoder.generator import Generator
from livevc.training.vocoder.speakers import Target, VocoderSpeaker, make_voice, voice_file
from livevc.vocoders.high_band import HighBand
from livevc.vocoders.learned import LearnedVocoder

NEW_VOICE = 0  # the code that stands for any speaker who was not trained on
VALIDATION_CHUNK = 1 << 30
STAGES = (
    Schedule(900, 1e-3, 8, 0, spectral_steps=120, new_voice_share=0.35, chunks_for_each_step=0.1),
    Schedule(600, 6e-4, 6, 3, new_voice_share=0.35, chunks_for_each_step=0.1),
)
TUNING = Schedule(50, 3e-4, 6, 3)


@dataclass(frozen=True)
class VocoderRecipe:
    units: int = 192
    critic_channels: int = 64
    stages: tuple[Schedule, ...] = STAGES
    tuning: Schedule = TUNING
    # The pool of examples: a piece is 12 s, and takes 5 MB.
    pieces_in_a_chunk: int = 18
    slots: int = 80
    first_chunks: int = 30
    seed: int = 0


class VocoderTraining:
    """The speakers' own voices are the bases of the others'. `strangers` are converted to all."""

    def __init__(
        self,
        speakers: Sequence[VocoderSpeaker],
        set_aside: Sequence[VocoderSpeaker],
        strangers: Sources,
        listener: Listener,
        work: Path,
        recipe: VocoderRecipe,
        *,
        jobs: int = -1,
        progress: Progress = quiet,
    ) -> None:
        self._speakers = list(speakers)
        self._strangers = strangers
        self._listener = listener
        self._recipe = recipe
        self._jobs = jobs
        self._progress = progress
        everyone = [*speakers, *set_aside]
        people = list(dict.fromkeys(each.speaker for each in everyone))
        corpus = read_corpus(people, work, jobs, progress)
        bases = [each.voice for each in speakers if each.voice]
        self._hidden_units = bases[0].encoder.hidden_units
        self._targets, base_files = [], []
        for index, each in enumerate(everyone):
            path = voice_file(work / "voices", each, bases)
            code = 1 + index if index < len(speakers) else NEW_VOICE
            number = people.index(each.speaker)
            self._targets.append(Target(corpus, number, each.speed, path, code, each.weight))
            if each.voice:
                each.voice.save(path)
                base_files.append(path)
        in_parallel(partial(make_voice, base_files), self._targets, jobs, progress, "Making voices")
        choices = [(target.voice_file.name, target.weight) for target in self._targets]
        self.folder = folder_for(work, "vocoder", choices, recipe)

    def _pool(self) -> Pool:
        recipe, count = self._recipe, len(self._speakers)
        training, unheard = (
            partial(example_chunk, targets, self._strangers, recipe.pieces_in_a_chunk, recipe.seed)
            for targets in (self._targets[:count], self._targets[count:])
        )
        return Pool(training, pieces_in, unheard(VALIDATION_CHUNK), recipe.slots, self._jobs)

    def vocoders(self, tuned: Sequence[str], high_band: HighBand) -> list[LearnedVocoder]:
        """The one for new voices, and one for each named speaker, who must have a voice."""
        recipe = self._recipe
        with on_best_device(), self._pool() as pool:
            torch.manual_seed(recipe.seed)
            generator = Generator(self._hidden_units, recipe.units, len(self._speakers))
            critics = Critics(recipe.critic_channels, len(self._speakers))
            train = partial(train_vocoder, generator, critics, self._listener, pool)
            chunks = recipe.first_chunks
            for number, stage in enumerate(recipe.stages, 1):
                shared = self.folder / f"vocoder {number}.pt"
                train(chunks, None, stage, recipe.seed, shared, self._progress)
                chunks += int(stage.steps * stage.chunks_for_each_step)
            vocoders = [generator.export(NEW_VOICE, high_band)]
            names = [each.voice and each.speaker.name for each in self._speakers]
            for name in tuned:
                code, path = 1 + names.index(name), self.folder / f"vocoder for {name}.pt"
                train(
                    chunks, None, stage, recipe.seed, shared, quiet
                )  # it is done, so this loads it
                train(chunks, code, recipe.tuning, recipe.seed, path, self._progress)
                vocoders.append(generator.export(code, high_band))
        return vocoders
