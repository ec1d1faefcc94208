"""The teacher: a middle layer of Whisper's encoder, which hears what is said more than by whom."""

from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from livevc.constants import ANALYSIS_RATE, HOP
from livevc.progress import Progress, track
from livevc.storage import atomic_write
from livevc.training.corpus import TEACHER_STRIDE, Corpus, cached
from livevc.training.loop import fast_precision

WINDOW = 30 * ANALYSIS_RATE // HOP  # our frames
PLACES = WINDOW // TEACHER_STRIDE
WINDOWS_AT_ONCE, WINDOWS_IN_A_PART, SAMPLED_WINDOWS = 8, 120, 200
COMPONENTS = 256
WHITENING = 0.25  # the power of each component's variance that divides it
# A few dimensions spike to a hundred times their spread.
LARGEST = 5
# A short clip's mean says as much of its words as of its speaker.
MEAN_PRIOR = 40  # of the teacher's frames


def _less_speakers(features: Tensor, speakers: Tensor) -> Tensor:
    _, counts = speakers.unique_consecutive(return_counts=True)
    for own in features.split(counts.tolist()):
        own -= own.sum(dim=0, dtype=torch.float32) / (len(own) + MEAN_PRIOR)
    return features


class Teacher:
    def __init__(self, model: str, layer: int, corpus: Corpus) -> None:
        self._model = model
        self._layer = layer
        self._frames = corpus.frames
        self._windows = range(-(-len(corpus.frames) // WINDOW))

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        import transformers

        with torch.device("cpu"):
            encoder = transformers.WhisperModel.from_pretrained(self._model).encoder.eval()
        encoder.layers = encoder.layers[: self._layer]
        encoder.layer_norm = torch.nn.Identity()
        extractor = transformers.WhisperFeatureExtractor.from_pretrained(self._model)
        return torch.tensor(extractor.mel_filters).float(), encoder.to(torch.get_default_device())

    def _rows(self, windows: range) -> np.ndarray:
        """The last window goes round to the start."""
        return (WINDOW * np.array(windows)[:, None] + np.arange(WINDOW)) % len(self._frames)

    def _listen(self, windows: range) -> Tensor:
        """(windows, PLACES, width). Place t is centred on the start of frame t * TEACHER_STRIDE."""
        mels, encoder = self._parts
        heard = []
        for start in range(0, len(windows), WINDOWS_AT_ONCE):
            frames = self._frames.take(self._rows(windows[start : start + WINDOWS_AT_ONCE]))
            samples = torch.tensor(np.ascontiguousarray(frames["samples"])).float().flatten(1)
            # Whisper's own spectrogram, made here so that it stays on the GPU.
            spectra = torch.stft(
                samples, 400, 160, window=torch.hann_window(400), return_complex=True
            )
            logs = (mels.T @ spectra[..., :-1].abs().square()).clamp(min=1e-10).log10()
            logs = torch.maximum(logs, logs.amax(dim=(1, 2), keepdim=True) - 8)
            with torch.no_grad(), fast_precision():
                heard.append(encoder((logs + 4) / 4).last_hidden_state.float())
        return torch.cat(heard)

    def _fit_projection(self) -> tuple[Tensor, Tensor, Tensor]:
        """The mean at each place, the spread, and the axes, from a sample of the windows.

        Left in, the mean at each place makes frames match by position, which costs over 1 dB.
        """
        windows = self._windows[:: 1 + len(self._windows) // SAMPLED_WINDOWS]
        heard = self._listen(windows)
        mean = heard.mean(dim=(0, 1))
        by_place = mean + (heard - mean).sum(dim=0) / (len(heard) + 1)
        sample = (heard - by_place).flatten(0, 1)
        spread = sample.std(dim=0)
        speakers = self._frames["speaker"][self._rows(windows).ravel()[::TEACHER_STRIDE]]
        sample = _less_speakers((sample / spread).clamp(-LARGEST, LARGEST), torch.tensor(speakers))
        variances, axes = torch.linalg.eigh((sample.T @ sample / len(sample)).cpu())
        variances, axes = variances.flip(0)[:COMPONENTS], axes.flip(1)[:, :COMPONENTS]
        axes = axes / variances**WHITENING / (variances ** (1 - 2 * WHITENING)).mean().sqrt()
        return by_place, spread, axes.to(spread.device)

    def _projection(self, path: Path) -> tuple[Tensor, Tensor, Tensor]:
        """It is kept: fitted again on another processor, its axes could have other signs."""
        if not path.exists():
            projection = self._fit_projection()
            with atomic_write(path) as draft:
                torch.save(projection, draft)
        by_place, spread, axes = torch.load(path, torch.get_default_device(), weights_only=True)
        return by_place, spread, axes

    def _projected(self, windows: range, cache: Path) -> np.ndarray:
        by_place, spread, axes = self._projection(cache / "projection.pt")
        units = ((self._listen(windows) - by_place) / spread).clamp(-LARGEST, LARGEST)
        return (units @ axes).flatten(0, 1).half().numpy(force=True)

    def content(self, cache: Path, progress: Progress) -> Tensor:
        """(the corpus's frames / TEACHER_STRIDE, COMPONENTS) float16, of what was said alone."""
        parts = []
        for start in track(progress, "Asking the teacher", self._windows[::WINDOWS_IN_A_PART]):
            make = partial(self._projected, self._windows[start : start + WINDOWS_IN_A_PART], cache)
            parts.append(torch.tensor(cached(cache / f"{start}.npy", make)))
        speakers = torch.tensor(np.array(self._frames["speaker"][::TEACHER_STRIDE]))
        return _less_speakers(torch.cat(parts)[: len(speakers)], speakers)
