"""What the vocoder learns from: the engine's frames for a speaker's speech, beside that speech.

In use the input is a stranger's. So the engine hears each piece faster or slower, which moves its
pitch and formants, and through a random room and microphone. Its frames are then put back on the
piece's own times, with the piece's own pitch.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from livevc.constants import ANALYSIS_RATE, FRAME_RATE, HOP, LAGS, ORDER
from livevc.dsp.resample import resample
from livevc.native import kernel
from livevc.stream.converter import BaseConverter
from livevc.stream.prosody import OUTPUT_LEVEL
from livevc.training.augmentation import background, degrade
from livevc.training.speech import frame_power
from livevc.vocoders.learned import FIRST_HIDDEN, STEP, set_inputs
from livevc.vocoders.vocoder import ACOUSTIC
from livevc.voice.voice import Voice

PIECE_FRAMES = 20 * FRAME_RATE
DELAY_SHARES = (0.2, 0.65, 0.15)
SPEED_SPREAD, MOST_SPEED = 0.1, 0.2  # of the log speed
SEVERITY = 0.15
LOUD = -2.5  # log power relative to speech
LEVELLING_FRAMES = FRAME_RATE  # the standard deviation of the window that levels the speech


def example_layout(hidden_units: int) -> np.dtype:
    """One step of the network."""
    return np.dtype(
        [
            ("inputs", np.float16, (FIRST_HIDDEN + hidden_units,)),
            ("cepstrum", np.float16, (STEP, ORDER)),
            ("energy", np.float32, (STEP,)),
            ("pitch", np.float32, (STEP,)),
            ("samples", np.float16, (STEP * HOP,)),  # what its frames should sound like
        ]
    )


@kernel
def _set_all_inputs(acoustics: np.ndarray, inputs: np.ndarray) -> None:
    for step in range(len(inputs)):
        set_inputs(acoustics[STEP * step], inputs[step])


def examples_of(acoustics: np.ndarray, hidden_units: int) -> np.ndarray:
    """From ACOUSTIC frames, the first of which ends a step. Their samples are left at zero."""
    examples = np.zeros(len(acoustics) // STEP, example_layout(hidden_units))
    inputs = np.zeros(examples["inputs"].shape, np.float32)
    _set_all_inputs(np.ascontiguousarray(acoustics), inputs)
    examples["inputs"] = inputs
    for name in ("cepstrum", "energy", "pitch"):
        examples[name] = acoustics[name][: STEP * len(examples)].reshape(examples[name].shape)
    return examples


def _between(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The rows of `values` at fractional places."""
    places = np.clip(places, 0, len(values) - 1.001)
    below = places.astype(int)
    shares = (places - below).astype(np.float32)
    return (values[below].T * (1 - shares) + values[below + 1].T * shares).T


def _retimed(acoustics: np.ndarray, places: np.ndarray, hidden_units: int) -> np.ndarray:
    frames = np.zeros(len(places), ACOUSTIC)
    for name in ACOUSTIC.names or ():
        if name != "hidden" and ACOUSTIC[name].base.kind == "f":
            frames[name] = _between(acoustics[name], places)
    frames["lag"] = acoustics["lag"][0]
    hidden = acoustics["hidden"][STEP - 1 :: STEP, :hidden_units]
    frames["hidden"][::STEP, :hidden_units] = _between(hidden, (places[::STEP] + 1) / STEP - 1)
    return frames


def _levelled(samples: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """The speech, as loud as the frames on the whole, and through their gate."""
    loud = (frames["relative_energy"] > LOUD) * frames["gate"] + 1e-6
    wanted, own = (
        gaussian_filter1d(loud * power, LEVELLING_FRAMES)
        for power in (np.exp(frames["energy"]), frame_power(samples) + 1e-12)
    )
    gains = np.sqrt(wanted / own) * frames["gate"]
    return samples * np.interp(np.arange(len(samples)) / HOP - 0.5, np.arange(len(gains)), gains)


def _piece(
    random: np.random.Generator,
    voice: Voice,
    samples: np.ndarray,
    pitch: np.ndarray,
    noise: np.ndarray,
) -> np.ndarray:
    speed = np.exp(np.clip(random.normal(0, SPEED_SPREAD), -MOST_SPEED, MOST_SPEED))
    heard = resample(samples, ANALYSIS_RATE * speed, ANALYSIS_RATE)
    noise = np.resize(np.roll(noise, random.integers(len(noise))), len(heard))
    heard = degrade(random, heard, noise, SEVERITY)
    delay = str(random.choice(list(LAGS), p=DELAY_SHARES))
    first_pass = BaseConverter(voice, ANALYSIS_RATE, delay=delay)
    first_pass.adapt_to([heard[-len(heard) // 3 :]])
    converter = BaseConverter(voice, ANALYSIS_RATE, delay=delay, profile=first_pass.profile)
    acoustics = converter.analyse(heard)
    # A frame is played during the next, and what it sounds is the engine's delay old by then.
    late = converter.delay * FRAME_RATE - 1
    middles = np.arange(len(samples) // (STEP * HOP) * STEP) + 0.5
    frames = _retimed(acoustics, middles / speed + late - 0.5, voice.encoder.hidden_units)
    frames["energy"] = frames["relative_energy"] + OUTPUT_LEVEL + 2 * np.log(frames["gate"] + 1e-9)
    voiced = np.flatnonzero(pitch)
    frames["pitch"] = np.exp(np.interp(middles + 0.5, voiced, np.log(pitch[voiced])))
    examples = examples_of(frames, voice.encoder.hidden_units)
    examples["samples"] = _levelled(samples[: len(frames) * HOP], frames).reshape(len(examples), -1)
    return examples


def make_examples(
    voice: Voice, samples: np.ndarray, pitch: np.ndarray, passes: int, seed: Sequence[int]
) -> np.ndarray:
    """`voice` is the speaker's own, and `pitch` is theirs for each frame, with 0 for unvoiced."""
    random = np.random.default_rng(seed)
    noises = [background(random, 10 * ANALYSIS_RATE, [samples]) for _ in range(4)]

    def pieces() -> Iterator[np.ndarray]:
        for frames in passes * np.array_split(
            np.arange(len(pitch)), 1 + len(pitch) // PIECE_FRAMES
        ):
            if pitch[frames].any():
                piece = samples[frames[0] * HOP : frames[-1] * HOP]
                yield _piece(
                    random, voice, piece, pitch[frames], noises[random.integers(len(noises))]
                )

    return np.concatenate(list(pieces()))
