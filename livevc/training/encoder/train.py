"""The whole training of voices with the adaptive encoder. Every stage resumes from `work`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path

import numpy as np

from livevc.constants import FRAME_RATE
from livevc.encoders.adaptive import AdaptiveEncoder
from livevc.encoders.excitation import Excitation
from livevc.encoders.speaker_model import SpeakerModel
from livevc.progress import Progress, in_parallel, quiet, track
from livevc.training.analysis import Analysis
from livevc.training.corpus import Speaker, cached, folder_for, read_corpus, target_sounds
from livevc.training.encoder.assembly import assemble
from livevc.training.encoder.augmented_features import augmented_chunk, pieces, speaker_cepstra
from livevc.training.encoder.fitting import train_excitation, train_listener, train_sound
from livevc.training.encoder.labels import Labels
from livevc.training.encoder.lanes import places
from livevc.training.encoder.recipe import Recipe
from livevc.training.encoder.speaker_model import fit_speaker_model
from livevc.training.encoder.teacher import Teacher
from livevc.training.listener import Listener
from livevc.training.loop import on_best_device
from livevc.training.pool import Pool
from livevc.training.scenes import Sources, noise_file
from livevc.voice.shared_networks import read_network, write_network
from livevc.voice.voice import About, Voice

SCENES_IN_A_JOB = 40
PRESTORED_SPEAKERS, PRESTORED_FRAMES = 60, 16 * FRAME_RATE
VALIDATION_CHUNK = 1 << 30


class EncoderTraining:
    """One trunk, with a head for each of the `targets`, who are among the `speakers`.

    The losses are validated on those who are `set_aside`. Each of `noises` is a set of recordings.
    """

    def __init__(
        self,
        speakers: Sequence[Speaker],
        set_aside: Sequence[Speaker],
        targets: Sequence[str],
        noises: Sequence[Sequence[Path]],
        work: Path,
        recipe: Recipe,
        *,
        jobs: int = -1,
        progress: Progress = quiet,
    ) -> None:
        everyone = [*speakers, *set_aside]
        self._recipe = recipe
        self._jobs = jobs
        self._progress = progress
        self._targets = {name: [each.name for each in speakers].index(name) for name in targets}
        self.corpus = read_corpus(everyone, work, jobs, progress)
        self._validation_start = int(self.corpus.starts[len(speakers)])
        files = [noise_file(recordings, work) for recordings in noises]
        self.sources = Sources.of(self.corpus, everyone, range(len(speakers)), files)
        # Else the few who have much speech would be all of the validation.
        lengths = np.maximum(np.diff(self.corpus.starts), PRESTORED_FRAMES)
        everyone = [
            replace(each, weight=1 / length) for each, length in zip(everyone, lengths, strict=True)
        ]
        self._unheard = Sources.of(
            self.corpus, everyone, range(len(speakers), len(everyone)), files
        )
        self._cache = self.corpus.path.parent
        self._taught = folder_for(self._cache, "teacher", recipe.teacher, recipe.teacher_layer)
        self.folder = folder_for(self._cache, "run", recipe, targets)

    @cached_property
    def speaker_model(self) -> SpeakerModel:
        recipe = self._recipe
        path = folder_for(self._cache, "speaker-model", recipe.speaker_scenes, recipe.seed)
        if not path.exists():
            seeds = [
                (recipe.seed, job, 0) for job in range(0, recipe.speaker_scenes, SCENES_IN_A_JOB)
            ]
            hear = partial(speaker_cepstra, self.sources, SCENES_IN_A_JOB)
            heard = in_parallel(
                hear, seeds, self._jobs, self._progress, "Fitting the speaker model"
            )
            write_network(path, fit_speaker_model(list(chain(*heard)), recipe.seed).tensors())
        return SpeakerModel.from_tensors(read_network(path))

    @cached_property
    def analyses(self) -> dict[int, Analysis]:
        return {
            speaker: target_sounds(self.corpus, speaker, self._jobs)
            for speaker in track(self._progress, "Analysing", list(self._targets.values()))
        }

    @cached_property
    def _labels(self) -> Labels:
        teacher = Teacher(self._recipe.teacher, self._recipe.teacher_layer, self.corpus)
        content = teacher.content(self._taught / "content", self._progress)
        return Labels(self.corpus, content, self.analyses, self._taught / "labels", self._progress)

    @cached_property
    def listener(self) -> Listener:
        recipe = self._recipe
        choices = recipe.listener_units, recipe.listener_runs, recipe.descent
        path = folder_for(self._taught, "listener", *choices)
        with on_best_device():
            return train_listener(
                self._labels, self._validation_start, recipe, path / "listener.pt", self._progress
            )

    def pool(self) -> Pool:
        recipe = self._recipe
        training, unheard = (
            partial(augmented_chunk, each, self.speaker_model, recipe.chunk_frames, recipe.seed)
            for each in (self.sources, self._unheard)
        )
        return Pool(training, places, unheard(VALIDATION_CHUNK), recipe.slots, self._jobs)

    @cached_property
    def excitation(self) -> Excitation:
        """It needs no teacher."""
        recipe = self._recipe
        choices = recipe.excitation_units, recipe.excitation_runs, recipe.descent
        path = folder_for(self._cache, "excitation", *choices)
        with on_best_device(), self.pool() as pool:
            return train_excitation(pool, recipe, path / "excitation.pt", self._progress).export()

    @cached_property
    def encoders(self) -> dict[str, AdaptiveEncoder]:
        recipe, progress = self._recipe, self._progress
        with on_best_device(), self.pool() as pool:
            sound = train_sound(
                pool, self._labels, self.listener, recipe, self.folder / "encoder.pt", progress
            )
        return {
            name: AdaptiveEncoder(sound.export(voice), self.speaker_model)
            for voice, name in enumerate(self._targets)
        }

    @cached_property
    def prestored(self) -> list[np.ndarray]:
        """Arrays of AUGMENTED, which each voice's GMM is fitted to."""
        random = np.random.default_rng((self._recipe.seed, VALIDATION_CHUNK + 1))
        scenes = islice(pieces(random, self.sources, self.speaker_model), PRESTORED_SPEAKERS)
        return [piece[:PRESTORED_FRAMES] for piece in scenes]

    def labels_of(self, target: str) -> np.ndarray:
        """(frames, SOUND), for the `prestored` pieces end to end."""

        def make() -> np.ndarray:
            moments = np.concatenate([piece["moment"] for piece in self.prestored])
            with on_best_device():
                return self._labels.of_voice(moments, list(self._targets).index(target))

        return cached(self.folder / f"prestored-{target}.npy", make)

    def voice(self, target: str) -> Voice:
        """Still with the plain vocoder, and uncalibrated."""
        speaker = self._targets[target]
        return assemble(
            About(target),
            self.encoders[target],
            self.prestored,
            self.labels_of(target),
            self.analyses[speaker],
            self._recipe.mixtures,
            self._recipe.seed,
            self._progress,
        )
