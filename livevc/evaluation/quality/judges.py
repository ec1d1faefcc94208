"""The pretrained models that stand in for listeners. Each takes mono samples at 16 kHz."""

import io
import sys
import warnings
from collections.abc import Iterable
from contextlib import redirect_stdout
from importlib import import_module, metadata
from types import ModuleType
from typing import Any

import numpy as np

from livevc.constants import ANALYSIS_RATE
from livevc.errors import LivevcError

RECOGNISER = "facebook/wav2vec2-base-960h"
SHORTEST_INPUT = 400  # samples in one of the recogniser's frames


def _import_without(name: str, needless: str, **stand_ins: Any) -> ModuleType:
    """Import a package that imports `needless`, which may not load, and makes no real use of it."""
    if needless in sys.modules:
        return import_module(name)
    sys.modules[needless] = ModuleType(needless)
    vars(sys.modules[needless]).update(stand_ins)
    try:
        return import_module(name)
    finally:
        del sys.modules[needless]


class Recogniser:
    """Its first use downloads it from huggingface.co."""

    def __init__(self) -> None:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            self._processor = transformers.Wav2Vec2Processor.from_pretrained(RECOGNISER)
            self._model = transformers.Wav2Vec2ForCTC.from_pretrained(RECOGNISER).eval()
        except OSError as error:
            raise LivevcError(
                f"Cannot get {RECOGNISER} from huggingface.co; connect to the internet once, "
                "or leave out word errors with --only."
            ) from error

    def transcribe(self, samples: np.ndarray) -> str:
        import torch

        samples = np.pad(samples, (0, max(0, SHORTEST_INPUT - len(samples))))
        inputs = self._processor(samples, sampling_rate=ANALYSIS_RATE, return_tensors="pt")
        with torch.inference_mode():
            letters = self._model(**inputs).logits[0].argmax(dim=1)
        return self._processor.decode(letters)


class SpeakerEncoder:
    """Resemblyzer. The cosine of two of its embeddings, which have length 1, is a similarity."""

    def __init__(self) -> None:
        # webrtcvad only looks up its own version, through a module that setuptools has dropped.
        _import_without("webrtcvad", "pkg_resources", get_distribution=metadata.distribution)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            import resemblyzer

        self._trim_and_level = resemblyzer.preprocess_wav
        self._encoder = resemblyzer.VoiceEncoder("cpu", verbose=False)

    def embed(self, recordings: Iterable[np.ndarray]) -> np.ndarray:
        """One speaker's recordings."""
        return self._encoder.embed_speaker([self._speech_in(each) for each in recordings])

    def _speech_in(self, samples: np.ndarray) -> np.ndarray:
        samples = samples.astype(np.float32)
        can_be_levelled = len(samples) > ANALYSIS_RATE // 4 and samples.any()
        return self._trim_and_level(samples) if can_be_levelled else samples


class OpinionPredictor:
    """Distill-MOS: the mean opinion score, from 1 to 5, that listeners are expected to give."""

    def __init__(self) -> None:
        # Only its own command reads files with torchaudio, which loads with few builds of torch.
        distillmos = _import_without("distillmos.sqa", "torchaudio")
        self._piece_length = distillmos.SEQ_LEN
        with redirect_stdout(io.StringIO()):  # it announces its weights
            self._model = distillmos.ConvTransformerSQAModel().eval()

    def predict(self, recordings: Iterable[np.ndarray]) -> float:
        """The mean over the whole pieces of 7.68 s in the recordings, levelled and joined.

        Less than one piece is repeated to fill it, since the model would judge padding too.
        """
        import torch

        speech = np.concatenate([each / max(each.std(), 1e-9) for each in recordings])
        count = max(1, len(speech) // self._piece_length)
        pieces = np.resize(speech, (count, 1, self._piece_length)).astype(np.float32)
        with torch.inference_mode():
            return float(np.mean([self._model(torch.from_numpy(each)).item() for each in pieces]))
