"""A voice that is nobody's.

Its vowels are a random mix of the shipped heads', moved to the vocal tract that its pitch and size
imply. Its mean cepstrum is drawn from a Gaussian that was fitted to many speakers.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from livevc.constants import NEPERS_PER_DECIBEL, ORDER
from livevc.design.heads import Head, mixed, with_head
from livevc.design.traits import Traits
from livevc.dsp.cepstrum import warp_matrix
from livevc.storage import shipped_folder
from livevc.vocoders.learned import FRAME_OUTPUTS, PULSE_ORDER, LearnedVocoder
from livevc.voice.catalogue import base_voices
from livevc.voice.shared_networks import COLOURS, VOCODER, read_network
from livevc.voice.voice import About, Timbre, Voice

MIDDLE_PITCH = np.log(150.0)
PITCH_REACH = 0.3  # a head counts most for pitches within this of its own
# All-pass warping, of which 0.05 moves the low formants by a tenth.
WARP_FOR_PITCH, WARP_FOR_SIZE = 0.1, -0.05
TILT = -0.25  # of c1, for a brightness of 1
BREATH = 6 * NEPERS_PER_DECIBEL
COLOUR_AXES = 20
# Most of what varies in the first cepstra is the speakers' microphones, and the vocoder makes
# the rarer colours badly.
COLOUR_SCALES = np.interp(np.arange(ORDER), [0, 5], [0.25, 0.7])


def fit_colours(timbres: Sequence[Timbre]) -> dict[str, np.ndarray]:
    """The Gaussian of speakers' mean cepstra, given their pitch."""
    means = np.array([each.target_mean for each in timbres])
    given = np.array([[1, each.pitch[0] - MIDDLE_PITCH] for each in timbres])
    line = np.linalg.lstsq(given, means)[0]
    _, sizes, axes = np.linalg.svd((means - given @ line) / np.sqrt(len(means)), False)
    colours = {"line": line, "axes": (sizes[:, None] * axes)[:COLOUR_AXES]}
    return {name: each.astype(np.float32) for name, each in colours.items()}


@cache
def _shipped() -> tuple[list[Voice], LearnedVocoder, dict[str, np.ndarray]]:
    vocoder, colours = (read_network(shipped_folder("models") / n) for n in (VOCODER, COLOURS))
    return base_voices(), LearnedVocoder.from_tensors(vocoder), colours


def _breathier(vocoder: LearnedVocoder, breath: float) -> LearnedVocoder:
    """It raises the noise's gain against the pulses'."""
    *trunk, head = vocoder.layers
    biases = head.biases.copy()
    biases[::FRAME_OUTPUTS] -= breath * BREATH / 4
    biases[1 + PULSE_ORDER :: FRAME_OUTPUTS] += breath * BREATH * 3 / 4
    return replace(vocoder, layers=(*trunk, replace(head, biases=biases)))


def invented_from(
    bases: Sequence[Voice],
    vocoder: LearnedVocoder,
    colours: Mapping[str, np.ndarray],
    traits: Traits,
    name: str,
) -> Voice:
    draws, log_pitch = np.random.default_rng(traits.seed), np.log(traits.pitch)
    colour = COLOUR_SCALES * (draws.standard_normal(len(colours["axes"])) @ colours["axes"])
    distances = np.array([each.timbre.pitch[0] - log_pitch for each in bases]) / PITCH_REACH
    weights = draws.uniform(0.2, 1, len(bases)) * np.exp(-(distances**2) / 2)
    weights /= weights.sum()
    head = mixed(bases, weights)
    of_size = WARP_FOR_SIZE * traits.size
    sounds = head.sounds
    sounds[:ORDER] = (
        warp_matrix(WARP_FOR_PITCH * (log_pitch - head.pitch[0]) + of_size) @ sounds[:ORDER]
    )
    mean = warp_matrix(of_size) @ ([1, log_pitch - MIDDLE_PITCH] @ colours["line"] + colour)
    mean[0] += TILT * traits.brightness
    base = bases[weights.argmax()]
    voice = with_head(base, Head(sounds, mean, head.gv_scales, np.r_[log_pitch, head.pitch[1]]))
    # What follows the base's first sentence credits the data that all the bases share.
    data = base.about.credits.partition(". ")[2]
    credits = f"Invented from the livevc voices {', '.join(each.name for each in bases)}. {data}"
    about = About(name, traits.description, credits, base.about.licence, base.name)
    return replace(voice, about=about, vocoder=_breathier(vocoder, traits.breath))


def invent(traits: Traits | int, name: str = "invented") -> Voice:
    """The same traits, or the same seed, give the same voice."""
    traits = traits if isinstance(traits, Traits) else Traits.drawn(traits)
    return invented_from(*_shipped(), traits, name)
