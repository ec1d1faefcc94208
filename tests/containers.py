"""Voices and profiles of every kind, taken apart, and put together again with a true checksum."""

import json
from dataclasses import replace

import numpy as np
import safetensors
import safetensors.numpy

import livevc
from livevc.adaptation import AdaptableGmm, Method
from livevc.adaptation.transforms import Prior, identity
from livevc.constants import FEATURES, MAPPED, SPEECH
from livevc.encoders.learned import LearnedEncoder, encoder_shape
from livevc.encoders.linear import OUTPUTS, SPLICE, LinearEncoder
from livevc.mapping import MODELS
from livevc.native.network import Layer
from livevc.training.timbre import USUAL_HIGH_BAND
from livevc.vocoders.high_band import BANDS, KNOTS, HighBand
from livevc.vocoders.learned import CODE, LearnedVocoder, vocoder_shape
from livevc.vocoders.plain import PlainVocoder
from livevc.voice.container import checksum
from tests.models import random_gmm


def contents(path):
    with safetensors.safe_open(path, "np") as file:
        tensors = {name: file.get_tensor(name) for name in file.offset_keys()}
        return json.loads(file.metadata()["livevc"]), tensors


def forge(path, header, tensors):
    """Write whatever is given, as livevc itself would refuse to."""
    tensors = {name: np.array(each, order="C") for name, each in tensors.items()}
    text = json.dumps(header | {"checksum": checksum(tensors)})
    path.write_bytes(safetensors.numpy.save(tensors, {"livevc": text}))
    return path


def _encoder(random, learned):
    """Random, but sure that it hears speech, so that the vocoder and the adapter run."""
    if not learned:
        shape = SPLICE, OUTPUTS
        return LinearEncoder(random.normal(0, 0.01, shape), 5 * np.eye(shape[1])[FEATURES + SPEECH])
    shapes = encoder_shape(4, 1).matrices()
    layers = [Layer.quantised(random.normal(0, 0.1, each), np.zeros(each[0])) for each in shapes]
    layers[-1].biases[MAPPED + SPEECH] = 5
    return LearnedEncoder(tuple(layers))


def random_vocoder(random, hidden_units, units=4, size=0.05):
    shapes = vocoder_shape(hidden_units, units).matrices()
    layers = [Layer.quantised(random.normal(0, size, each), np.zeros(each[0])) for each in shapes]
    high_band = HighBand(np.zeros((KNOTS, BANDS - 1)), np.full(KNOTS, -1.0))
    return LearnedVocoder(tuple(layers), random.normal(size=CODE), high_band)


def small_voice(kind):
    """`kind` is an adaptation method's name, "full" or "hmm"."""
    random, hmm = np.random.default_rng(0), None
    method = Method({"full": "mllr", "hmm": "none"}.get(kind, kind))
    gmm = random_gmm(random, 2, 2 * FEATURES, 1 if kind == "full" else FEATURES, spread=0.3)
    prior = Prior(identity(FEATURES), np.ones((FEATURES, 1 + FEATURES)))
    speakers = random.normal(size=(0 if method.is_linear else 3, 2, FEATURES))
    if kind == "hmm":
        frames = random.normal(size=(2, 200, MAPPED))
        hmm = MODELS["hmm-dynamic"](covariance="diagonal", iterations=1)
        hmm.fit([frames[0]], [frames[1]], [np.repeat(list("abab"), 50)])
    return replace(
        livevc.load_voice(),
        encoder=_encoder(random, learned=kind == "maplr"),
        model=AdaptableGmm(gmm, method, prior, speakers),
        vocoder=random_vocoder(random, 8) if kind == "maplr" else PlainVocoder(USUAL_HIGH_BAND),
        hmm=hmm,
    )
