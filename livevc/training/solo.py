"""A voice from anything that the target says: a new head on a shipped voice's network.

The base's encoder is run on the target's speech, also played faster and slower, as if by other
speakers. A ridge regression from what it gives to the target's own sounds corrects its head. The
GMM, prior and calibration stay the base's.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from livevc.constants import (
    ANALYSIS_RATE,
    APERIODICITY,
    ENERGY,
    LAGS,
    MAPPED,
    ORDER,
    RELATIVE_ENERGY,
    SPEECH,
    VOICING,
)
from livevc.dsp.analyser import NEPERS_PER_UNIT
from livevc.dsp.resample import resample
from livevc.encoders.learned import FIRST_SOUND_ROW, LearnedEncoder
from livevc.native.network import Layer
from livevc.progress import Progress, in_parallel, quiet, track
from livevc.speaker.input_model import after_hearing, describe
from livevc.storage import shipped_folder
from livevc.training.analysis import Analysis, analyse
from livevc.training.high_band import band_levels, fit_high_band
from livevc.training.screening import LEAST_SECONDS, Recording, screen, sources_of
from livevc.training.several_speakers import has_several_speakers
from livevc.training.speech import observe_speaker
from livevc.training.timbre import (
    mapped_cepstra,
    measure_timbre,
)
from livevc.vocoders.learned import LearnedVocoder
from livevc.voice.catalogue import base_voices
from livevc.voice.controls import Controls
from livevc.voice.shared_networks import VOCODER, read_network
from livevc.voice.voice import About, Voice

__all__ = ["LEAST_SECONDS", "NewVoice", "train_from_speech"]

SPEEDS = (0.86, 1.0, 1.16)
PIECE_SECONDS = 12
AUDIBLE, LOUD = -5.5, -3.5  # log power relative to speech
# In seconds of speech: how much it takes to outweigh the base, for a map of the base's own sounds
# and for one of all its hidden units.
SOUND_RIDGE, HIDDEN_RIDGE = 5.0, 60.0
FITTED = APERIODICITY + 1  # the cepstrum, energy and aperiodicity
GV_FRAMES = 20_000
SEVERAL_SPEAKERS = (
    "The recordings seem to hold more than one person, or very different microphones, so the "
    "voice may be a mix of them; use recordings of one person alone."
)


@dataclass(frozen=True)
class NewVoice:
    """A voice, and sentences for the user on what was found in its recordings."""

    voice: Voice
    findings: list[str]


@dataclass(frozen=True)
class _Examples:
    hidden: np.ndarray  # (steps, units): what the head reads
    given: np.ndarray  # (steps, FITTED): the base's sounds
    wanted: np.ndarray  # (steps, FITTED): the target's


def _pieces(samples: np.ndarray) -> list[np.ndarray]:
    return np.array_split(samples, max(1, len(samples) // (PIECE_SECONDS * ANALYSIS_RATE)))


def _most_alike(voices: Sequence[Voice], target: Sequence[Analysis]) -> Voice:
    cepstra = np.vstack([analysis.sounds[analysis.loud, :ORDER] for analysis in target])
    own = measure_timbre(target, cepstra)

    def distance(voice: Voice) -> float:
        # The first cepstra say more of the microphone than of the speaker.
        colour = np.linalg.norm((voice.timbre.target_mean - own.target_mean)[4:])
        return float(colour + abs(voice.timbre.pitch[0] - own.pitch[0]))

    return min(voices, key=distance)


def _examples(
    base: Voice, units: int, samples: np.ndarray, analysis: Analysis
) -> Iterator[_Examples]:
    lag = LAGS["default"]
    sounds = analysis.levelled()
    for speed in SPEEDS:
        observations = observe_speaker([resample(samples, ANALYSIS_RATE * speed, ANALYSIS_RATE)])[0]
        if model := base.encoder.speaker_model:
            loud = observations[observations[:, RELATIVE_ENERGY] > LOUD / NEPERS_PER_UNIT]
            describe(after_hearing(model.unadapted, base.encoder.at_steps(loud)), observations)
        encoded = base.encoder.encode(observations, lag)
        moments = base.encoder.moments(len(observations), lag) * speed
        wanted = sounds[np.clip(np.round(moments).astype(int), 0, len(sounds) - 1)]
        given = encoded["sound"].copy()
        given[:, :ORDER] = mapped_cepstra(encoded, base.model.unadapted)
        unvoiced = wanted[:, VOICING] == 0
        wanted[unvoiced, APERIODICITY] = given[unvoiced, APERIODICITY]
        usable = (
            (given[:, SPEECH] > 0) & (given[:, ENERGY] > AUDIBLE) & (wanted[:, ENERGY] > AUDIBLE)
        )
        yield _Examples(
            encoded["hidden"][usable, :units], given[usable, :FITTED], wanted[usable, :FITTED]
        )


def _correction(head: Layer, normal: np.ndarray, pulls: np.ndarray, seconds: float) -> np.ndarray:
    """(units + 1, FITTED), from the sums of [hidden, 1] times itself and times the residuals."""
    count = normal[-1, -1]
    centre, residual = normal[-1, :-1] / count, pulls[-1] / count
    covariance = normal[:-1, :-1] / count - np.outer(centre, centre)
    sounds = head.matrix[FIRST_SOUND_ROW : FIRST_SOUND_ROW + SPEECH].astype(np.float64)
    sounds[:MAPPED] += head.matrix[:MAPPED]
    sounds /= np.sqrt(np.einsum("ij,jk,ik->i", sounds, covariance, sounds) + 1e-12)[:, None]
    prior = sounds.T @ sounds / SOUND_RIDGE
    prior += np.eye(len(centre)) / (HIDDEN_RIDGE * covariance.diagonal().mean())
    cross = pulls[:-1] / count - np.outer(centre, residual)
    slopes = np.linalg.solve(covariance + np.linalg.inv(prior) / seconds, cross)
    correction = np.vstack([slopes, residual - centre @ slopes])
    # Energy stays the base's, which also knows silence and noise.
    correction[:, ENERGY] = 0
    return correction


def _corrected(encoder: LearnedEncoder, correction: np.ndarray) -> LearnedEncoder:
    *trunk, head = encoder.layers
    weights, biases = head.matrix, head.biases.copy()
    weights[FIRST_SOUND_ROW : FIRST_SOUND_ROW + FITTED] += correction[:-1].T
    biases[FIRST_SOUND_ROW : FIRST_SOUND_ROW + FITTED] += correction[-1]
    return replace(encoder, layers=(*trunk, Layer.quantised(weights, biases)))


def _fit_encoder(
    pieces: Sequence[np.ndarray],
    analyses: Sequence[Analysis],
    seconds: float,
    bases: Sequence[Voice],
    progress: Progress,
) -> Voice:
    """The most alike of `bases`, with the speaker's own head and timbre."""
    base = _most_alike(bases, analyses)
    encoder = base.encoder
    assert isinstance(encoder, LearnedEncoder)
    width = encoder.hidden_units + 1
    normal = np.zeros((width, width))
    pulls = np.zeros((width, FITTED))
    sample = []
    for index, piece in enumerate(track(progress, "Fitting the voice", pieces)):
        for examples in _examples(base, encoder.hidden_units, piece, analyses[index]):
            hidden = np.pad(examples.hidden, [(0, 0), (0, 1)], constant_values=1)
            normal += hidden.T @ hidden
            pulls += hidden.T @ (examples.wanted - examples.given)
            loud = np.hstack([hidden, examples.given])[examples.given[:, ENERGY] > LOUD]
            sample.append(loud[:: 1 + int(seconds * 250) // GV_FRAMES].copy())
    correction = _correction(encoder.layers[-1], normal, pulls, seconds)
    hidden, given = np.hsplit(np.vstack(sample), [width])
    timbre = measure_timbre(analyses, (given + hidden @ correction)[:, :ORDER])
    return replace(base, encoder=_corrected(encoder, correction), timbre=timbre)


def fit_encoder_to(samples: np.ndarray, bases: Sequence[Voice]) -> Voice:
    """All of a voice but its vocoder, from clean speech at the analysis rate."""
    pieces = _pieces(samples)
    return _fit_encoder(
        pieces,
        [analyse(piece) for piece in pieces],
        len(samples) / ANALYSIS_RATE,
        bases,
        quiet,
    )


def train_from_speech(
    recordings: Sequence[Recording],
    about: About,
    *,
    bases: Sequence[Voice] = (),
    jobs: int = 1,
    progress: Progress = quiet,
) -> NewVoice:
    """A voice from files, folders, or (samples, sample rate) pairs of one person talking.

    It is built on the most alike of the shipped voices that the encoder was trained for, and gets
    the vocoder for new voices. With `bases`, it is built on one of those, and keeps its vocoder.
    """
    sources = sources_of(recordings)
    stretches, findings = screen(sources, progress)
    samples = np.concatenate([stretch.samples for stretch in stretches])
    pieces = _pieces(samples)
    seconds = sum(stretch.speech_seconds for stretch in stretches)
    analyses = in_parallel(analyse, pieces, jobs, progress, "Analysing the voice")
    voice = _fit_encoder(pieces, analyses, seconds, bases or base_voices(), progress)
    cepstra = np.vstack([stretch.speaker_cepstra for stretch in stretches])
    if has_several_speakers(cepstra):
        findings.insert(0, SEVERAL_SPEAKERS)
    if not bases:
        vocoder = LearnedVocoder.from_tensors(read_network(shipped_folder("models") / VOCODER))
        used = {id(stretch.source): stretch.source for stretch in stretches}.values()
        levels = band_levels((source.blocks(), source.sample_rate) for source in used)
        high_band = fit_high_band(levels, vocoder.high_band)
        voice = replace(voice, vocoder=replace(vocoder, high_band=high_band))
    credits = f"{about.credits} Built on the livevc voice {voice.name}: {voice.about.credits}"
    about = replace(about, credits=credits.strip(), base=voice.name)
    return NewVoice(replace(voice, about=about, tuning=Controls()), findings)
