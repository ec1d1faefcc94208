"""What the vocoder learns from: the engine's frames for some speech, beside that speech.

Most pieces are a target's own speech, which the vocoder must give back. In use the input is a
stranger's, so the engine hears it with its pitch and formants moved, and through a random room and
microphone; only the pitch that is played is the true one. The other pieces are real strangers,
converted just as in use. Nothing says how those should sound, so only the critics and the listener
judge them.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from livevc.constants import ANALYSIS_RATE, FRAME_RATE, HOP, LAGS, ORDER
from livevc.dsp.synthesis import (
    PULSE_TAPS,
    SYNTHESISER,
    make_sources,
    prepare_synthesiser,
)
from livevc.native import Structure, allocate, kernel
from livevc.stream.converter import BaseConverter
from livevc.stream.loudness import OUTPUT_LEVEL
from livevc.training.revoicing import intonation, unbroken
from livevc.training.scenes import Sources, Speech, faster, random_speed, recorded, repitched
from livevc.training.speech import frame_power
from livevc.training.vocoder.speakers import Target
from livevc.vocoders.learned import FIRST_HIDDEN, set_inputs
from livevc.voice.voice import Voice

PIECE_FRAMES = 12 * FRAME_RATE
HEARD_BEFORE = 4 * ANALYSIS_RATE
DELAY_SHARES = (0.65, 0.35)  # of the default and the best, among the pieces with a lag
SEVERITY = 0.15
UNMOVED, COLD_STARTS = 0.25, 0.2
LOUD = -2.5  # log power relative to speech
LEVELLING_FRAMES = FRAME_RATE  # the standard deviation of the window that levels the speech
# A frame's pulses and noise, from this many samples before it starts.
EARLY, SOURCE_SAMPLES = 2, HOP + PULSE_TAPS
# The kinds of piece come round in this order: whether it is the target's own, and whether it lags.
KINDS = ((True, True), (False, True), (True, False), (True, True), (False, False), (True, True))

PIECE = np.dtype([("row", np.int64), ("code", np.int64), ("is_own", np.bool_), ("lags", np.bool_)])


def example_layout(hidden_units: int) -> np.dtype:
    """One frame."""
    return np.dtype(
        [
            ("code", np.int32),
            ("is_own", np.int32),
            ("lag", np.int32),
            ("inputs", np.float16, (FIRST_HIDDEN + hidden_units,)),
            ("cepstrum", np.float16, (ORDER,)),
            ("energy", np.float16),
            ("sources", np.float16, (2, SOURCE_SAMPLES)),
            ("pitch", np.float16),  # that is played
            # The speech that the frame stands for, and its pitch, which is 0 where unvoiced.
            ("samples", np.float16, (HOP,)),
            ("true_pitch", np.float16),
        ]
    )


@kernel
def _describe(
    synthesiser: Structure, acoustics: np.ndarray, inputs: np.ndarray, sources: np.ndarray
) -> None:
    last = synthesiser.fft.points - 1
    for frame in range(len(inputs)):
        set_inputs(acoustics[frame], inputs[frame])
        if acoustics[frame].is_audible:
            make_sources(synthesiser, acoustics[frame].pitch, HOP)
            for source in range(2):
                for index in range(SOURCE_SAMPLES):
                    value = synthesiser.values[source, (index - EARLY) & last]
                    sources[frame, source, index] = value


def examples_of(acoustics: np.ndarray, hidden_units: int, seed: int = 0) -> np.ndarray:
    """From ACOUSTIC frames, with the kernel's own pulses and noise. The speech is left at zero."""
    synthesiser = allocate(SYNTHESISER)
    prepare_synthesiser(synthesiser, ANALYSIS_RATE)
    synthesiser["seed"] = seed
    examples = np.zeros(len(acoustics), example_layout(hidden_units))
    inputs, sources = (np.zeros(examples[name].shape, np.float32) for name in ("inputs", "sources"))
    _describe(synthesiser, np.ascontiguousarray(acoustics), inputs, sources)
    examples["inputs"], examples["sources"] = inputs, sources
    for name in ("lag", "cepstrum", "energy", "pitch"):
        examples[name] = acoustics[name]
    return examples


def _levelled(samples: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """The speech, as loud as the frames on the whole, and through their gate."""
    loud = (frames["relative_energy"] > LOUD) * frames["gate"] + 1e-6
    wanted, own = (
        gaussian_filter1d(loud * power, LEVELLING_FRAMES)
        for power in (np.exp(frames["energy"]), frame_power(samples) + 1e-12)
    )
    gains = np.sqrt(wanted / own) * frames["gate"]
    return samples * np.interp(np.arange(len(samples)) / HOP - 0.5, np.arange(len(gains)), gains)


def _disguised(random: np.random.Generator, speech: Speech) -> Speech:
    """With other formants and another pitch, and the same timing."""
    speed = random_speed(random)
    pitch = intonation(random, unbroken(speech.pitch) - 0.25)
    return repitched(faster(speech, speed), np.arange(len(pitch)) / speed, pitch)


def make_piece(
    random: np.random.Generator,
    voice: Voice,
    speech: Speech,
    noise: np.ndarray,
    is_own: bool,
    delay: str,
) -> np.ndarray:
    """An example for each frame of the speech but the first, so that it starts with a step."""
    is_moved = is_own and random.random() > UNMOVED
    heard = recorded(random, _disguised(random, speech) if is_moved else speech, noise, SEVERITY)
    first_pass = BaseConverter(voice, ANALYSIS_RATE, delay=delay)
    if random.random() > COLD_STARTS:
        first_pass.adapt_to([heard[-HEARD_BEFORE:]])
    converter = BaseConverter(voice, ANALYSIS_RATE, delay=delay, profile=first_pass.profile)
    frames = converter.analyse(heard)
    frames["energy"] = frames["relative_energy"] + OUTPUT_LEVEL + 2 * np.log(frames["gate"] + 1e-9)
    # A frame is played during the next, and what it sounds is the engine's delay old by then.
    late = converter.delay * FRAME_RATE - 1
    times = np.arange(len(frames)) - late
    if is_own:
        frames["pitch"] = np.exp(
            np.interp(times + 1, np.arange(len(times)), unbroken(speech.pitch))
        )
    examples = examples_of(frames, voice.encoder.hidden_units, int(random.integers(1 << 30)))
    examples["is_own"] = is_own
    examples["true_pitch"] = speech.pitch[np.maximum(times, 0).round().astype(int)]
    samples = np.pad(speech.samples, (round(late * HOP), 0))[: len(frames) * HOP]
    examples["samples"] = _levelled(samples, frames).reshape(-1, HOP)
    return examples[1:]


def example_chunk(
    targets: Sequence[Target], strangers: Sources, pieces: int, seed: int, number: int
) -> np.ndarray:
    """That many pieces of PIECE_FRAMES, end to end."""
    random = np.random.default_rng((seed, number))
    made_up = [strangers.made_up_noise(random) for _ in range(2)]
    weights = np.array([target.weight for target in targets])
    chunk = []
    for piece in range(pieces):
        is_own, lags = KINDS[piece % len(KINDS)]
        target = targets[random.choice(len(targets), p=weights / weights.sum())]
        if is_own:
            speech = target.speech(random.random(), PIECE_FRAMES + 1)
        else:
            speech = strangers.draw(random, PIECE_FRAMES + 1, most_repeats=PIECE_FRAMES)
        lowest, *others = LAGS
        delay = str(random.choice(others, p=DELAY_SHARES)) if lags else lowest
        noise = strangers.noise(random, made_up, len(speech.samples))
        chunk.append(make_piece(random, target.voice, speech, noise, is_own, delay))
        chunk[-1]["code"] = target.code
    return np.concatenate(chunk)


def pieces_in(chunk: np.ndarray) -> np.ndarray:
    """A PIECE record for each."""
    first = chunk[::PIECE_FRAMES]
    columns = range(0, len(chunk), PIECE_FRAMES), first["code"], first["is_own"], first["lag"] > 0
    return np.array(list(zip(*columns, strict=True)), PIECE)
