"""The teacher: a middle layer of Whisper's encoder, which hears what is said more than by whom."""

from functools import cached_property
from typing import Any

import numpy as np
import torch

from livevc.constants import ANALYSIS_RATE, HOP
from livevc.training.corpus import TEACHER_STRIDE, Speaker, cached
from livevc.training.loop import fast_precision

FRAME = TEACHER_STRIDE * HOP
WINDOW = 30 * ANALYSIS_RATE


class Teacher:
    def __init__(self, model: str, layer: int) -> None:
        self.model, self.layer = model, layer

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        import transformers

        encoder = (
            transformers.WhisperModel.from_pretrained(self.model)
            .encoder.eval()
            .to(torch.get_default_device())
        )
        encoder.layers = encoder.layers[: self.layer]
        encoder.layer_norm = torch.nn.Identity()
        return transformers.WhisperFeatureExtractor.from_pretrained(self.model), encoder

    def _listen(self, samples: np.ndarray) -> np.ndarray:
        extractor, encoder = self._parts
        spectra = extractor(samples, sampling_rate=ANALYSIS_RATE, return_tensors="pt")
        with torch.inference_mode(), fast_precision():
            hidden = encoder(spectra.input_features.to(encoder.device)).last_hidden_state
        return hidden[0, : len(samples) // FRAME].half().numpy(force=True)

    def features(self, speaker: Speaker) -> np.ndarray:
        """(frames, width) float16. Frame t is centred on sample t * FRAME."""

        def make() -> np.ndarray:
            starts = range(0, len(speaker.samples), WINDOW)
            return np.vstack(
                [self._listen(np.array(speaker.samples[at : at + WINDOW])) for at in starts]
            )

        return cached(speaker.cache / f"{self.model.rpartition('/')[2]}-{self.layer}.npy", make)
