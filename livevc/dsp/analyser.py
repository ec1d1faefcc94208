"""The causal analysis: one hop of input at the analysis rate in, one observation out.

An observation does not depend on the microphone's gain. It holds the bands less the speaker's
long-term spectrum, the bands over the noise floor, the periodicity, pitch and energy, and then
the finer detail of `dsp.detail`.
"""

import numpy as np

from livevc.constants import (
    ANALYSIS_RATE,
    BANDS,
    BANDS_OVER_NOISE,
    HOP,
    OBSERVATION,
    PERIODICITY,
    RELATIVE_ENERGY,
    RELATIVE_PITCH,
    SPEAKER_PITCH,
)
from livevc.dsp.detail import DETAIL, describe_detail, prepare_detail
from livevc.dsp.noise import (
    FLOOR,
    PITCH_BAND,
    TRACKS,
    WHOLE,
    follow_floor,
    is_provisional,
    restart_floor,
)
from livevc.dsp.pitch import PITCH, prepare_pitch, track_pitch
from livevc.dsp.running_means import (
    SPEAKER,
    USUAL_PITCH,
    certainty,
    forget_speaker,
    hear_level,
    hear_pitch,
    hear_spectrum,
)
from livevc.dsp.spectrum import SILENCE, SPECTRUM, measure_bands, prepare_spectrum
from livevc.native import Structure, allocate, floats, kernel, kernel_floats, spliced, structure
from livevc.native.vectors import copy, dot

RUMBLE_POLE = 1 - 2 * np.pi * 40 / ANALYSIS_RATE
NEPERS_PER_UNIT = 4.0  # observations are log powers over this, to be of order one
VOICED_PERIODICITY = 0.7
VOICED_OVER_NOISE, SPEECH_OVER_NOISE = 2.0, 1.4  # 9 and 6 dB
SPEECH_RANGE = 7.0  # 30 dB: the first guess at the speech level is this far over the noise
QUIET_SPEECH = -10.5  # -45 dB: a stream that starts far under this starts with its noise
CONFIRMING_FRAMES, TRAILING_FRAMES = 5, 24
# Only the start of a held note moves the mean pitch, or singing would drift out of tune.
NOTE_START_FRAMES = 16
# A pitch that stays dead level teaches nothing, and after two seconds it is a machine's.
TOO_STEADY_FRAMES, DRONE_FRAMES = 30, 400
# The tracker listens about the mean pitch, so a mean that hum had taught would never be left.
MAINS = np.log(70)
SPEECH_OVER_ECHO = 2.3  # 10 dB
SURELY_NOT_NOISE = 5.5  # 24 dB over the noise

ANALYSER = structure(
    spectrum=SPECTRUM,
    pitch=PITCH,
    detail=DETAIL,
    floor=FLOOR,
    speaker=SPEAKER,
    hop=floats(HOP),
    powers=floats(TRACKS),
    observation=floats(OBSERVATION),
    rumble=np.float64,
    last_power=np.float64,
    peak=np.float64,
    energy=np.float64,  # log power of the last 10 ms
    over_noise=np.float64,
    echo=np.float64,  # set by the caller: the power of its own output that it expects to hear
    over_echo=np.float64,
    voiced_run=np.int64,
    trailing=np.int64,
    is_speech=np.bool_,
    is_rejected=np.bool_,  # set by a caller that has reason to think that nobody is speaking
    is_unsure=np.bool_,  # likewise, that it may be someone else
    frozen=np.bool_,  # holds the speaker's long-term spectrum
)


def prepare_analyser(analyser: Structure) -> None:
    prepare_spectrum(analyser["spectrum"])
    prepare_pitch(analyser["pitch"])
    prepare_detail(analyser["detail"])
    forget_speaker(analyser["speaker"])
    analyser["peak"] = np.log(SILENCE)


def new_analyser() -> Structure:
    analyser = allocate(ANALYSER)
    prepare_analyser(analyser)
    return analyser


@kernel
def _remove_rumble(analyser: Structure, hop: np.ndarray) -> None:
    # Starting at the first sample keeps a DC offset from arriving as a thump.
    rumble = analyser.rumble if analyser.floor.frames else hop[0]
    for index in range(HOP):
        # The faint alternating term keeps every later filter clear of denormals in silence.
        analyser.hop[index] = hop[index] - rumble + (1e-12 if index & 16 else -1e-12)
        rumble = RUMBLE_POLE * rumble + (1 - RUMBLE_POLE) * hop[index]
    analyser.rumble = rumble if abs(rumble) > 1e-20 else 0.0


@kernel
def _follow_speaker(analyser: Structure) -> None:
    speaker, pitch = analyser.speaker, analyser.pitch
    voiced = pitch.periodicity > VOICED_PERIODICITY and analyser.over_noise > VOICED_OVER_NOISE
    is_drone = pitch.steady.frames > DRONE_FRAMES
    analyser.voiced_run = analyser.voiced_run + 1 if voiced and not is_drone else 0
    confirmed = analyser.voiced_run >= CONFIRMING_FRAMES
    analyser.trailing = TRAILING_FRAMES if confirmed else max(0, analyser.trailing - 1)
    analyser.is_speech = analyser.trailing > 0 and analyser.over_noise > SPEECH_OVER_NOISE
    if (
        pitch.steady.frames > TOO_STEADY_FRAMES
        or (analyser.is_rejected and analyser.over_noise < SURELY_NOT_NOISE)
        or analyser.over_echo < SPEECH_OVER_ECHO
    ):
        analyser.is_speech = confirmed = False
    if speaker.level_frames == 0:
        speaker.level = max(analyser.peak, analyser.energy - analyser.over_noise + SPEECH_RANGE)
    if analyser.is_unsure:
        return
    if analyser.is_speech:
        hear_level(speaker, analyser.energy)
        if not analyser.frozen:
            hear_spectrum(speaker, analyser.spectrum.bands, analyser.energy)
    if confirmed and pitch.note.frames < NOTE_START_FRAMES and pitch.log_pitch > MAINS:
        hear_pitch(speaker, pitch.log_pitch)


@kernel
def _describe(analyser: Structure) -> None:
    speaker, pitch, observation = analyser.speaker, analyser.pitch, analyser.observation
    scale, level = np.float32(1 / NEPERS_PER_UNIT), np.float32(speaker.level)
    for band in range(BANDS):
        power = analyser.spectrum.bands[band]
        relative = (power - level - speaker.spectrum[band]) * scale
        observation[band] = min(max(relative, np.float32(-2.5)), np.float32(2.5))
        over_noise = (power - analyser.floor.level[band]) * scale
        observation[BANDS_OVER_NOISE + band] = min(max(over_noise, np.float32(0)), np.float32(1.5))
    observation[PERIODICITY] = pitch.periodicity
    observation[RELATIVE_PITCH] = (pitch.log_pitch - speaker.log_pitch) * pitch.periodicity**2
    observation[RELATIVE_ENERGY] = min(max((analyser.energy - level) * scale, -3.0), 2.0)
    observation[SPEAKER_PITCH] = speaker.log_pitch - np.log(USUAL_PITCH)


@spliced
def observe(analyser: Structure, hop: np.ndarray) -> None:
    """Take in HOP samples and set `analyser.observation`."""
    _remove_rumble(analyser, hop)
    speaker = analyser.speaker
    measure_bands(analyser.spectrum, analyser.hop)
    known, noise = certainty(speaker.pitch_frames), np.exp(analyser.floor.level[PITCH_BAND])
    track_pitch(analyser.pitch, analyser.hop, speaker.log_pitch, known, noise)
    power = dot(analyser.hop, analyser.hop) / HOP
    analyser.energy = np.log((power + analyser.last_power) / 2 + SILENCE)
    analyser.last_power = power
    copy(analyser.spectrum.bands, analyser.powers)
    analyser.powers[WHOLE] = analyser.energy
    analyser.powers[PITCH_BAND] = np.log(analyser.pitch.power)
    analyser.peak = max(analyser.peak - 0.02, analyser.energy)
    level = speaker.level if speaker.level_frames else max(analyser.peak, QUIET_SPEECH)
    # A hum that is there from the start must not keep the floor under its ceiling.
    is_hum = analyser.pitch.steady.frames > TOO_STEADY_FRAMES and is_provisional(analyser.floor)
    if is_hum and speaker.level_frames <= analyser.pitch.steady.frames:
        speaker.level_frames = 0  # the hum is all that it was learned from
    voiced = analyser.voiced_run >= CONFIRMING_FRAMES and not is_hum
    follow_floor(analyser.floor, analyser.powers, voiced, level - SPEECH_RANGE)
    if analyser.pitch.steady.frames == DRONE_FRAMES + 1:
        restart_floor(analyser.floor, analyser.powers)
    # The best quarter of the spectrum decides, so that a hiss is heard over a rumble.
    best = 0.0
    for first in range(0, BANDS, BANDS // 4):
        total = 0.0
        for band in range(first, first + BANDS // 4):
            total += analyser.powers[band] - analyser.floor.level[band]
        best = max(best, total / (BANDS // 4) - 1.0)
    analyser.over_noise = max(best, analyser.energy - analyser.floor.level[WHOLE])
    analyser.over_echo = analyser.energy - np.log(analyser.echo) if analyser.echo else np.inf
    _follow_speaker(analyser)
    _describe(analyser)
    describe_detail(analyser.detail, analyser.spectrum, analyser.pitch, analyser.observation)


@kernel
def _observe_all(
    analyser: Structure, samples: np.ndarray, observations: np.ndarray, is_speech: np.ndarray
) -> None:
    for frame in range(len(observations)):
        analyser.is_rejected = not is_speech[frame]
        observe(analyser, samples[frame * HOP : (frame + 1) * HOP])
        copy(analyser.observation, observations[frame])
        is_speech[frame] = analyser.is_speech


def observe_recording(
    analyser: Structure, samples: np.ndarray, may_be_speech: np.ndarray | bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """Observations, (frames, OBSERVATION), and which are speech. Frame t ends at (t + 1) * HOP.

    `may_be_speech`, for each frame, stands in for an encoder's judgement.
    """
    observations = np.empty((len(samples) // HOP, OBSERVATION), np.float32)
    is_speech = np.full(len(observations), may_be_speech, np.bool_)
    _observe_all(analyser, kernel_floats(samples), observations, is_speech)
    return observations, is_speech
