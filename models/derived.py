"""The shipped voices that are built on the others: from a few minutes of speech, or invented."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from livevc.design.inventing import invented_from
from livevc.design.traits import Traits
from livevc.training.solo import train_from_speech
from livevc.vocoders.learned import EMPHASIS, LearnedVocoder
from livevc.voice.shared_networks import COLOURS, VOCODER, read_network
from livevc.voice.voice import SUFFIX, About, Voice

# Invented voices as high as these sound less natural.
FROM_SPEECH = {
    "p239": (
        "aspen",
        "A young woman with a clear voice, about 195 Hz.",
        "the CSTR VCTK Corpus (Veaux, Yamagishi, MacDonald; CC BY 4.0)",
    ),
    "SF2": ("holly", "A woman with a very high, light voice, about 250 Hz.", "VCC 2016"),
}
RECORDINGS = 30
# Pitch, size, brightness and breath.
INVENTED = {
    "sequoia": ((80, 0.7, 0.0, -0.3), "A huge man with a very deep voice"),
    "alder": ((122, 1.0, -0.5, 0.4), "An old man with a worn voice"),
    "birch": ((140, -0.7, 0.3, -0.3), "A young man with a light voice"),
    "rowan": ((162, 0.3, 0.3, -0.3), "Between a man and a woman"),
    "linden": ((196, 1.0, -0.5, 0.1), "An old woman with a soft voice"),
}
SEEDS, USUAL_SEEDS = 120, 30
PITCH_WEIGHT = 4.0  # of a difference in log pitch, against one in the weighted mean cepstrum


def _distance(first: Voice, second: Voice) -> float:
    colour = EMPHASIS * (first.timbre.target_mean - second.timbre.target_mean)
    pitch = PITCH_WEIGHT * (first.timbre.pitch[0] - second.timbre.pitch[0])
    return float(np.hypot(np.linalg.norm(colour), pitch))


def save_derived(real: list[Voice], recordings: Mapping[str, Sequence[Path]], folder: Path) -> None:
    """Of the seeds with a usual colour, an invented voice takes the farthest from the others."""
    vocoder = LearnedVocoder.from_tensors(read_network(folder / VOCODER))
    bases = [voice for voice in real if not voice.about.base]
    for speaker, (name, description, corpus) in FROM_SPEECH.items():
        credits = f"The voice of speaker {speaker} of {corpus}."
        about = About(name, description, credits, bases[0].about.licence)
        voice = train_from_speech(recordings[speaker][:RECORDINGS], about, bases=bases).voice
        replace(voice, vocoder=vocoder).save_without(folder / f"{name}{SUFFIX}")
    make = partial(invented_from, bases, vocoder, read_network(folder / COLOURS))
    voices = list(real)
    for name, (traits, words) in INVENTED.items():
        drawn = [make(Traits(seed, *traits), name) for seed in range(SEEDS)]
        centre = np.mean([voice.timbre.target_mean for voice in drawn], axis=0)
        drawn.sort(key=lambda voice: np.linalg.norm(voice.timbre.target_mean - centre))
        voice = max(
            drawn[:USUAL_SEEDS], key=lambda voice: min(_distance(voice, each) for each in voices)
        )
        about = replace(voice.about, description=f"{words}, about {traits[0]} Hz. Nobody's.")
        voices.append(replace(voice, about=about))
        voices[-1].save_without(folder / f"{name}{SUFFIX}")
