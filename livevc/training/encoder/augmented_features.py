"""Scenes as the live analysis and the speaker model observe them, with the truth of each frame."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from scipy.ndimage import maximum_filter1d

from livevc.constants import (
    FIRST_SPEAKER_CEPSTRUM,
    FRAME_RATE,
    HOP,
    LOOK_AHEAD,
    LOWEST_PITCH_BIN,
    PITCH_BIN,
)
from livevc.dsp.analyser import new_analyser, observe_recording
from livevc.encoders.learned import STEP
from livevc.encoders.speaker_model import AdaptedSpeaker, SpeakerModel
from livevc.speaker.input_model import adapt_along
from livevc.training.corpus import LEVEL, LOUD_UNDER_MEAN
from livevc.training.revoicing import unbroken
from livevc.training.scenes import NO_SPEECH, Sources, Speech, recorded, restyled, with_pauses

SEVERITY = 0.4
SCENE_FRAMES = (8 * FRAME_RATE, 70 * FRAME_RATE)
HEARD_BEFORE = 8 * FRAME_RATE * HOP
# How a scene starts. With another's, the speaker model has been adapted to someone else.
STARTS = {"cold": 0.4, "known": 0.42, "another's": 0.05, "not adapting": 0.13}
NOISE_ALONE, RECORDED_ALONE = 0.3, 0.85  # of scenes, and of those
# In use, the analysis is told who speaks by the network itself, which may be wrong. If it were
# always told the truth, the network would read that from the running means.
UNGUIDED = 0.5
# The pitch that is drawn across a gap counts a little, so that the network glides through creak.
GAP_WEIGHT, GAP_FRAMES = 0.1, 41
FAINTEST = 1e-4  # power, relative to speech
# The truth is of the moment that the lowest delay setting must sound when this observation is the
# newest of a two-frame step.
TRUTH_AHEAD = 2 - LOOK_AHEAD / HOP

AUGMENTED = np.dtype(
    [
        ("observation", np.float16, (FIRST_SPEAKER_CEPSTRUM,)),
        ("pitch_bin", np.float16),
        ("pitch_weight", np.float16),
        ("whispered", np.float16),  # 1 or 0 where the speech had a voice, and otherwise -1
        ("speech", np.float16),  # 1 or 0
        ("energy", np.float16),  # of the speech alone, before any change of gain
        ("moment", np.int32),  # the frame of the corpus, or NO_SPEECH
        ("frames", np.int32),  # since the scene began
    ]
)


def scenes(random: np.random.Generator, sources: Sources) -> Iterator[tuple[Speech, np.ndarray]]:
    """Speech, and the samples that were recorded of it, without end."""
    while True:
        made_up = [sources.made_up_noise(random) for _ in range(3)]
        for _ in range(20):
            speech = sources.draw(random, int(random.integers(*SCENE_FRAMES)))
            speech = with_pauses(random, restyled(random, speech))
            noise = sources.noise(random, made_up, len(speech.samples))
            yield speech, recorded(random, speech, noise, SEVERITY)
            if random.random() < NOISE_ALONE:
                moments = np.full(min(len(speech.pitch), SCENE_FRAMES[0]), NO_SPEECH)
                alone = sources.noise(random, made_up, len(moments) * HOP, RECORDED_ALONE)
                alone *= 10 ** random.uniform(-3.5, -1.3)
                yield Speech(0 * alone, moments, np.zeros(len(moments))), alone


def observed(
    random: np.random.Generator,
    samples: np.ndarray,
    may_be_speech: np.ndarray,
    speaker: AdaptedSpeaker,
) -> tuple[np.ndarray, AdaptedSpeaker]:
    """Observations at some stage of adaptation, and the model after. `speaker` is another's."""
    start = random.choice(list(STARTS), p=list(STARTS.values()))
    may_be_speech = may_be_speech | (random.random() < UNGUIDED)
    analyser = new_analyser()
    analyser["frozen"] = start == "not adapting"
    if start == "known" or (start == "not adapting" and random.random() < 0.6):
        before = samples[-HEARD_BEFORE:]
        observe_recording(analyser, before, may_be_speech[-len(before) // HOP :])
    observations, is_speech = observe_recording(analyser, samples, may_be_speech)
    if start == "not adapting":
        return observations, speaker
    if start != "another's":
        speaker = speaker.model.unadapted
    if start == "known":
        speaker = speaker.updated(observations[is_speech, FIRST_SPEAKER_CEPSTRUM:][::STEP])
    return observations, adapt_along(speaker, observations, is_speech, 2 * FRAME_RATE)


def _with_truth(observations: np.ndarray, speech: Speech) -> np.ndarray:
    piece = np.empty(len(observations), AUGMENTED)
    frames = piece["frames"] = np.arange(len(piece))
    rows = np.minimum(frames + round(TRUTH_AHEAD), len(piece) - 1)
    log_pitch = np.interp(frames + TRUTH_AHEAD, frames, unbroken(speech.pitch))
    voiced = speech.pitch[rows] > 0
    weights = np.maximum(voiced, GAP_WEIGHT * maximum_filter1d(voiced, GAP_FRAMES))
    piece["observation"] = observations[:, :FIRST_SPEAKER_CEPSTRUM]
    piece["pitch_bin"] = (log_pitch - np.log(LOWEST_PITCH_BIN)) / PITCH_BIN
    piece["pitch_weight"] = weights * (not speech.is_whispered)
    piece["whispered"] = np.where(voiced, speech.is_whispered, -1)
    piece["speech"] = speech.is_spoken[rows]
    power = np.interp(frames + TRUTH_AHEAD - 0.5, frames, speech.power) * piece["speech"]
    piece["energy"] = np.log(np.maximum(power / LEVEL**2, FAINTEST)) + LOUD_UNDER_MEAN
    piece["moment"] = speech.moments[rows]
    return piece


def pieces(
    random: np.random.Generator, sources: Sources, model: SpeakerModel
) -> Iterator[np.ndarray]:
    """An array of AUGMENTED for each scene, without end."""
    speaker = model.unadapted
    for speech, samples in scenes(random, sources):
        observations, speaker = observed(random, samples, speech.is_spoken, speaker)
        yield _with_truth(observations, speech)


def augmented_chunk(
    sources: Sources, model: SpeakerModel, frames: int, seed: int, number: int
) -> np.ndarray:
    """That many frames of AUGMENTED."""
    chunk, filled = np.empty(frames, AUGMENTED), 0
    for piece in pieces(np.random.default_rng((seed, number)), sources, model):
        chunk[filled : filled + len(piece)] = piece[: frames - filled]
        filled += len(piece)
        if filled >= frames:
            break
    return chunk


def speaker_cepstra(sources: Sources, count: int, seed: Sequence[int]) -> list[np.ndarray]:
    """What the speaker model reads of the speech in each of that many scenes."""
    found = []
    for speech, samples in islice(scenes(np.random.default_rng(seed), sources), count):
        observations, is_speech = observe_recording(new_analyser(), samples, speech.is_spoken)
        found.append(observations[is_speech, FIRST_SPEAKER_CEPSTRUM:][::STEP])
    return found
