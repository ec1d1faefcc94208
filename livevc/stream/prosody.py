"""Each frame's loudness, voicing and pitch, from the predicted sound and what was heard."""

import numpy as np

from livevc.constants import APERIODICITY, ENERGY, NEPERS_PER_DECIBEL, SPEECH, VOICING
from livevc.dsp.analyser import SURELY_NOT_NOISE, VOICED_PERIODICITY
from livevc.dsp.noise import CEILING_FRAMES, GATE, follow_gate
from livevc.native import Structure, floats, kernel, structure

# Every voice speaks at this mean log power, about -22 dB RMS, however loud the microphone is.
OUTPUT_LEVEL = -22.5 * NEPERS_PER_DECIBEL
MOST_BOOST = 40 * NEPERS_PER_DECIBEL
MOST_OVER_INPUT = 12 * NEPERS_PER_DECIBEL
LOUDEST = 12 * NEPERS_PER_DECIBEL
# Sharp formants ring on, which delays the loudness, so the energy runs this many frames ahead.
ENERGY_LEAD = 0.35
RECENT = 16
PITCH_AGE = 2  # frames by which the tracker's estimate is already old
LOWEST_PITCH, HIGHEST_PITCH = 45.0, 1000.0
SPREAD_RATIOS = (0.9, 1.25)  # near 1, so that a melody keeps its intervals
OVER_ECHO = (1.1, 2.0)  # from 5 to 9 dB over its expected echo, the input is let through
LEVEL_KNOWN_FRAMES = 60
FIRST_OVER_NOISE = 15 * NEPERS_PER_DECIBEL
FIRST_WORD_RANGE = 6 * NEPERS_PER_DECIBEL
# A whisper comes out voiced, and has no pitch to follow. Speech has one in most voiced frames.
WHISPERED_SHARES, WHISPER_FRAMES = (0.65, 0.85), 100
FAINTEST = -28.0  # log power

PROSODY = structure(
    gate=GATE,
    energies=floats(RECENT),
    log_pitches=floats(RECENT),
    frames=np.int64,
    last_energy=np.float64,
    whispered=np.float64,  # the share of recent voiced frames whose input was not periodic
    clear=np.float64,  # how sure it is that the input is not its own echo
    presence=np.float64,  # how sure it is that someone is speaking, from 0 to 1
)


@kernel
def _ramp(value: float, start: float, end: float) -> float:
    return min(max((value - start) / (end - start), 0.0), 1.0)


@kernel
def is_voiced(prosody: Structure, frame: Structure) -> bool:
    return frame.voicing > 0.5 and prosody.presence > 0.5


@kernel
def _choose_pitch(
    prosody: Structure, analyser: Structure, target: np.ndarray, controls: Structure, voiced: bool
) -> float:
    """In Hz. `target` is the mean and standard deviation of the voice's log pitch."""
    speaker = analyser.speaker
    heard = prosody.log_pitches[(prosody.frames - max(0, controls.lag - PITCH_AGE)) % RECENT]
    ratio = target[1] / np.sqrt(speaker.pitch_variance + 1e-6)
    ratio = min(max(ratio, SPREAD_RATIOS[0]), SPREAD_RATIOS[1])
    # Until the speaker's range is known, a leap from the usual pitch means nothing.
    known = speaker.pitch_frames / (speaker.pitch_frames + 8)
    if voiced:
        aperiodic = analyser.pitch.periodicity < VOICED_PERIODICITY
        prosody.whispered += (aperiodic - prosody.whispered) / WHISPER_FRAMES
    known *= 1 - _ramp(prosody.whispered, *WHISPERED_SHARES)
    log_pitch = target[0] + known * ratio * (heard - speaker.log_pitch)
    return min(max(np.exp(log_pitch) * 2 ** (controls.pitch / 12), LOWEST_PITCH), HIGHEST_PITCH)


@kernel
def _is_first_word(prosody: Structure, analyser: Structure, lag: int) -> bool:
    """The encoder may take that for noise, having nothing to compare it with."""
    moment = prosody.frames - lag
    is_first_sound = moment < CEILING_FRAMES and analyser.over_noise > FIRST_OVER_NOISE
    is_first_vowel = analyser.speaker.level_frames < LEVEL_KNOWN_FRAMES and analyser.is_speech
    is_plain = analyser.over_noise > SURELY_NOT_NOISE
    return moment > 0 and (is_first_sound or (is_first_vowel and is_plain))


@kernel
def _choose_energy(
    prosody: Structure, analyser: Structure, predicted: np.ndarray, controls: Structure
) -> float:
    """The frame's log power, relative to the speaker's level."""
    speaker = analyser.speaker
    heard = -100.0
    for back in range(controls.lag + 3):
        heard = max(heard, prosody.energies[(prosody.frames - back) % RECENT] - speaker.level)
    lead = ENERGY_LEAD * (predicted[ENERGY] - prosody.last_energy) if controls.lag else 0.0
    prosody.last_energy = predicted[ENERGY]
    energy = min(predicted[ENERGY] + lead, heard + MOST_OVER_INPUT, LOUDEST)
    presence = _ramp(predicted[SPEECH], -1.0, 1.5)
    if _is_first_word(prosody, analyser, controls.lag):
        late = prosody.energies[(prosody.frames - controls.lag) % RECENT]
        energy = max(energy, late - speaker.level - FIRST_WORD_RANGE)
        presence = 1.0
    prosody.presence = max(presence, 0.85 * prosody.presence - 1e-3)
    return energy


@kernel
def _output_level(speaker: Structure) -> float:
    """The speaker's level, raised to the voice's as it becomes known."""
    known = _ramp(speaker.level_frames, 0, LEVEL_KNOWN_FRAMES)
    boost = known * min(OUTPUT_LEVEL - speaker.level, MOST_BOOST)
    return min(speaker.level + boost, OUTPUT_LEVEL + 1)


@kernel
def set_prosody(
    prosody: Structure,
    analyser: Structure,
    predicted: np.ndarray,
    target_pitch: np.ndarray,
    controls: Structure,
    frame: Structure,
) -> None:
    """Fill in all of an ACOUSTIC frame that is not its spectral envelope."""
    prosody.frames += 1
    prosody.energies[prosody.frames % RECENT] = analyser.energy
    prosody.log_pitches[prosody.frames % RECENT] = analyser.pitch.log_pitch
    threshold = controls.gate * NEPERS_PER_DECIBEL
    follow_gate(prosody.gate, analyser.over_noise > threshold or threshold == 0)
    prosody.clear = max(_ramp(analyser.over_echo, *OVER_ECHO), 0.8 * prosody.clear - 0.02)
    energy = _choose_energy(prosody, analyser, predicted, controls)
    frame.pitch = _choose_pitch(
        prosody, analyser, target_pitch, controls, is_voiced(prosody, frame)
    )
    gain = prosody.gate.gain * prosody.presence * prosody.clear
    frame.energy = energy + _output_level(analyser.speaker) + 2 * np.log(gain + 1e-9)
    frame.aperiodicity = min(max(predicted[APERIODICITY], -10.0), 0.0)
    frame.voicing = _ramp(predicted[VOICING], 0.3, 0.55)
    frame.is_audible = frame.energy > FAINTEST
    frame.keeps_energy = (
        _is_first_word(prosody, analyser, controls.lag)
        and predicted[ENERGY] < energy - FIRST_WORD_RANGE
    )
    frame.relative_energy = energy
    frame.heard_energy = analyser.energy - analyser.speaker.level
    frame.periodicity = analyser.pitch.periodicity
    frame.predicted_voicing = predicted[VOICING]
    frame.speech_odds = predicted[SPEECH]
    frame.gate = gain
