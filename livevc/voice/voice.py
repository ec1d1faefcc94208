"""A voice: everything needed to sound like one person, and its file."""

from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import livevc.mapping as mapping
from livevc.adaptation import AdaptableGmm, Adapted, Method
from livevc.adaptation.training import check_speaker_count
from livevc.adaptation.transforms import Prior
from livevc.constants import FEATURES, MAPPED, MOST_MIXTURES, ORDER
from livevc.mapping.gmm import Gmm
from livevc.mapping.regression import Regression
from livevc.tensors import prefixed, require_shape, under
from livevc.voice.container import checksum, read_container, write_container
from livevc.voice.controls import Controls
from livevc.voice.limits import check_hmm, check_hmm_size, check_model_limits, check_voice_tensors
from livevc.voice.shared_networks import read_shared, without_shared
from livevc.voice.stages import stage_class

if TYPE_CHECKING:
    from livevc.encoders.encoder import Encoder
    from livevc.mapping import Mapper
    from livevc.vocoders.vocoder import Vocoder

VERSION = 2
SUFFIX = ".voice"
# Stored voices and profiles have a fifth column, which measures nothing and is never read.
CUES = ("log likelihood", "entropy", "predicted error", "speech over noise", "unused")


@dataclass(frozen=True)
class About:
    """What a voice says of itself. Its file keeps all of it."""

    name: str
    description: str = ""
    credits: str = ""
    licence: str = ""
    base: str = ""  # the voice that it was made from, whose MCD calibration it keeps

    def __post_init__(self) -> None:
        if not all(isinstance(text, str) for text in asdict(self).values()):
            raise ValueError("its name, description, credits and licence must be text")


@dataclass(frozen=True)
class Timbre:
    """GV takes a cepstrum c to target_mean + gv_scales * (c - mapped_mean)."""

    mapped_mean: np.ndarray
    target_mean: np.ndarray
    gv_scales: np.ndarray
    pitch: np.ndarray  # the mean and standard deviation of log Hz

    def __post_init__(self) -> None:
        for name in ("mapped_mean", "target_mean", "gv_scales"):
            require_shape(name, getattr(self, name), ORDER)
        require_shape("pitch", self.pitch, 2)


@dataclass(frozen=True)
class Calibration:
    """A regression from the adapter's CUES to the MCD that a parallel recording would show."""

    weights: np.ndarray  # a constant, then one for each cue
    error: np.ndarray  # its mean error in dB, on speakers left out of the fit
    # For two more cues, of the long-term spectrum's error, which only adaptation takes away.
    spectrum_weights: np.ndarray = field(default_factory=lambda: np.zeros(2))

    def __post_init__(self) -> None:
        require_shape("the calibration", self.weights, 1 + len(CUES))
        require_shape("the calibration's error", self.error)
        require_shape("the calibration's last weights", self.spectrum_weights, 2)

    def estimate(self, cues: np.ndarray, spectrum_cues: np.ndarray) -> float:
        of_spectrum = self.spectrum_weights @ spectrum_cues
        return float(self.weights[0] + self.weights[1:-1] @ cues[:-1] + of_spectrum)


def map_sequence(features: np.ndarray, adapted: Adapted, hmm: "Mapper | None") -> np.ndarray:
    """c1 to c24 for a whole sequence of features."""
    return hmm.predict([features[:, :MAPPED]])[0] if hmm else adapted.convert(features)


def _check_model(model: AdaptableGmm) -> None:
    gmm, mixtures = model.gmm, len(model.gmm.weights)
    if not 1 <= mixtures <= MOST_MIXTURES:
        raise ValueError(f"a voice has from 1 to {MOST_MIXTURES} mixtures")
    blocks = (1, 2 * FEATURES, 2 * FEATURES) if gmm.groups == 1 else (FEATURES, 2, 2)
    require_shape("the weights", gmm.weights, mixtures)
    require_shape("the means", gmm.means, mixtures, 2 * FEATURES)
    require_shape("the covariances", gmm.covariances, mixtures, *blocks)
    require_shape("the prior", model.prior.centre, FEATURES, 1 + FEATURES)
    require_shape("the prior's precision", model.prior.precisions, FEATURES, 1 + FEATURES)
    require_shape("the prestored speakers", model.speakers, len(model.speakers), mixtures, FEATURES)
    require_shape("the offsets", model.regression.offsets, mixtures, FEATURES)
    require_shape("the slopes", model.regression.slopes, *model.source.covariances.shape)
    require_shape("the precisions", model.regression.precisions, mixtures, FEATURES)
    check_speaker_count(model.method, len(model.speakers))
    np.linalg.cholesky(gmm.covariances)
    positive = (gmm.weights, model.prior.precisions, model.regression.precisions)
    if min(each.min() for each in positive) <= 0:
        raise ValueError("a weight or precision is not positive")


@dataclass(frozen=True, eq=False)
class Voice:
    """All that is needed to sound like one speaker. `load_voice` gives one."""

    about: About
    encoder: "Encoder"
    model: AdaptableGmm  # of [features, the target's c1 to c24 and their deltas]
    timbre: Timbre
    vocoder: "Vocoder"
    calibration: Calibration
    hmm: "Mapper | None" = None  # if there is one, it maps in place of the GMM
    tuning: Controls = field(default_factory=Controls)  # its gate and delay are not used

    def __post_init__(self) -> None:
        _check_model(self.model)
        if self.files_only and self.encoder.spends_lag:
            raise ValueError(f"a voice with {self.files_only} needs the linear encoder")
        if self.vocoder.hidden_units not in (0, self.encoder.hidden_units):
            raise ValueError("its vocoder was trained for another encoder")

    @property
    def name(self) -> str:
        return self.about.name

    def controls(self, **chosen: Any) -> Controls:
        """Its tuning, but for what is chosen."""
        return Controls(**self.tuning.tuning | chosen)

    @property
    def adapts(self) -> bool:
        return self.model.method.name != "none"

    @cached_property
    def fingerprint(self) -> str:
        """Names the model that a profile's statistics belong to."""
        tensors = self._tensors()
        model = {
            name: tensors[name]
            for name in tensors
            if not name.startswith(("timbre", "vocoder", "calibration"))
        }
        return checksum(model | {self.model.method.name: np.zeros(0)})[:16]

    @property
    def files_only(self) -> str | None:
        """What keeps this voice out of the live kernel, if anything does."""
        if self.hmm:
            return "an HMM"
        if self.model.gmm.groups == 1:
            return "full covariance blocks"
        if self.model.method.is_constrained and self.model.method.min_occupancy:
            return "several feature transforms"
        return None

    def _tensors(self) -> dict[str, np.ndarray]:
        model = self.model
        parts: dict[str, Any] = {
            "gmm": model.gmm,
            "prior": model.prior,
            "timbre": self.timbre,
            "calibration": self.calibration,
        }
        if model.trained_regression:
            parts["regression"] = model.trained_regression
        tensors = self.encoder.tensors() | prefixed("vocoder", self.vocoder.tensors())
        tensors["speakers"] = model.speakers
        for name, part in parts.items():
            tensors |= prefixed(
                name, {each.name: getattr(part, each.name) for each in fields(part)}
            )
        compact = {
            name: each if each.dtype == np.int8 else each.astype(np.float32)
            for name, each in tensors.items()
        }
        return compact | prefixed("hmm", self.hmm.to_arrays() if self.hmm else {})

    def _header(self) -> dict[str, Any]:
        return {
            "about": asdict(self.about),
            "encoder": self.encoder.kind,
            "method": asdict(self.model.method),
            "tuning": {name: np.array(each).item() for name, each in self.tuning.tuning.items()},
            "vocoder": self.vocoder.kind,
        }

    def save(self, path: Path | str) -> None:
        """Write the voice atomically, replacing any file there."""
        write_container(Path(path), "voice", VERSION, self._header(), self._tensors())

    def save_without(self, path: Path) -> None:
        """For shipping: without what the shared networks beside `path` hold."""
        references, own = without_shared(path.parent, self._tensors())
        write_container(path, "voice", VERSION, self._header() | references, own)


def _migrate(header: dict[str, Any], tensors: dict[str, np.ndarray]) -> None:
    """Bring a file's contents up to this version, in place."""
    if header["version"] == 1:
        header["encoder"] = "learned" if "layer0.weights" in tensors else "linear"
        header["vocoder"] = "plain"
        tensors["vocoder.high_band"] = tensors.pop("timbre.high_band")


def _read_hmm(arrays: dict[str, np.ndarray]) -> "Mapper | None":
    if not arrays:
        return None
    check_hmm_size(arrays)
    hmm = mapping.from_arrays(arrays)
    check_hmm(hmm)
    return hmm


def read_voice(path: Path) -> Voice:
    with read_container(path, "voice", VERSION) as (header, tensors):
        _migrate(header, tensors)
        tensors = read_shared(path, header) | tensors
        check_voice_tensors(tensors)
        regression = under("regression", tensors)
        model = AdaptableGmm(
            Gmm(**under("gmm", tensors)),
            Method(**header["method"]),
            Prior(**under("prior", tensors)),
            tensors["speakers"],
            Regression(**regression) if regression else None,
        )
        voice = Voice(
            About(**header["about"]),
            stage_class("encoder", header["encoder"]).from_tensors(tensors),
            model,
            Timbre(**under("timbre", tensors)),
            stage_class("vocoder", header["vocoder"]).from_tensors(under("vocoder", tensors)),
            Calibration(**under("calibration", tensors)),
            _read_hmm(under("hmm", tensors)),
            Controls(**header.get("tuning", {})),
        )
        check_model_limits(model, voice.timbre.pitch)
        return voice


def read_about(path: Path) -> About:
    """Of a file that is whole. It is much quicker than `read_voice`, which loads the kernels."""
    with read_container(path, "voice", VERSION) as (header, _):
        return About(**header["about"])
