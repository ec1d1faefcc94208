"""The kernel's last decisions on a frame: GV, loudness, voicing and pitch."""

import numpy as np

from livevc.constants import (
    APERIODICITY,
    ENERGY,
    HIGH_BAND_HERTZ,
    NEPERS_PER_DECIBEL,
    ORDER,
    SOUND,
    SPEECH,
    VOICING,
)
from livevc.dsp.analyser import BEYOND_DOUBT, VOICED_PERIODICITY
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

TIMBRE = structure(
    mapped_mean=floats(ORDER),
    target_mean=floats(ORDER),
    gv_scales=floats(ORDER),
    pitch=floats(2),
    high_band=floats(len(HIGH_BAND_HERTZ)),
)
CONTROLS = structure(
    pitch=np.float64,
    formant=np.float64,
    expressiveness=np.float64,
    gate=np.float64,
    level=np.float64,
    lag=np.int64,
    mute=np.bool_,
    bypass=np.bool_,
)
NOTE = structure(sound=floats(SOUND), pitch=np.float64, is_audible=np.bool_)  # for the vocoder
PERFORMER = structure(
    gate=GATE,
    energies=floats(RECENT),
    log_pitches=floats(RECENT),
    note=NOTE,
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
def is_voiced(performer: Structure) -> bool:
    return performer.note.sound[VOICING] > 0.5 and performer.presence > 0.5


@kernel
def _choose_pitch(
    performer: Structure, analyser: Structure, timbre: Structure, controls: Structure
) -> None:
    speaker = analyser.speaker
    heard = performer.log_pitches[(performer.frames - max(0, controls.lag - PITCH_AGE)) % RECENT]
    ratio = timbre.pitch[1] / np.sqrt(speaker.pitch_variance + 1e-6)
    ratio = min(max(ratio, SPREAD_RATIOS[0]), SPREAD_RATIOS[1])
    # Until the speaker's range is known, a leap from the usual pitch means nothing.
    known = speaker.pitch_frames / (speaker.pitch_frames + 8)
    if is_voiced(performer):
        aperiodic = analyser.pitch.periodicity < VOICED_PERIODICITY
        performer.whispered += (aperiodic - performer.whispered) / WHISPER_FRAMES
    known *= 1 - _ramp(performer.whispered, *WHISPERED_SHARES)
    log_pitch = timbre.pitch[0] + known * ratio * (heard - speaker.log_pitch)
    performer.note.pitch = min(
        max(np.exp(log_pitch) * 2 ** (controls.pitch / 12), LOWEST_PITCH), HIGHEST_PITCH
    )


@kernel
def _choose_energy(
    performer: Structure, analyser: Structure, predicted: np.ndarray, controls: Structure
) -> float:
    """The frame's log power, relative to the speaker's level."""
    speaker = analyser.speaker
    heard = -100.0
    for back in range(controls.lag + 3):
        heard = max(heard, performer.energies[(performer.frames - back) % RECENT] - speaker.level)
    lead = ENERGY_LEAD * (predicted[ENERGY] - performer.last_energy) if controls.lag else 0.0
    performer.last_energy = predicted[ENERGY]
    energy = min(predicted[ENERGY] + lead, heard + MOST_OVER_INPUT, LOUDEST)
    presence = _ramp(predicted[SPEECH], -1.0, 1.5)
    # The encoder may take a stream's first word for noise, having nothing to compare it with.
    moment = performer.frames - controls.lag
    is_first_sound = 0 < moment < CEILING_FRAMES and analyser.over_noise > FIRST_OVER_NOISE
    is_first_vowel = speaker.level_frames < LEVEL_KNOWN_FRAMES and analyser.is_speech
    if is_first_sound or (is_first_vowel and moment > 0 and analyser.over_noise > BEYOND_DOUBT):
        energy = max(energy, performer.energies[moment % RECENT] - speaker.level - FIRST_WORD_RANGE)
        presence = 1.0
    performer.presence = max(presence, 0.85 * performer.presence - 1e-3)
    return energy


@kernel
def perform(
    performer: Structure,
    analyser: Structure,
    predicted: np.ndarray,
    timbre: Structure,
    controls: Structure,
) -> None:
    """Set `note` from the predicted sound."""
    performer.frames += 1
    performer.energies[performer.frames % RECENT] = analyser.energy
    performer.log_pitches[performer.frames % RECENT] = analyser.pitch.log_pitch
    threshold = controls.gate * NEPERS_PER_DECIBEL
    follow_gate(performer.gate, analyser.over_noise > threshold or threshold == 0)
    performer.clear = max(_ramp(analyser.over_echo, *OVER_ECHO), 0.8 * performer.clear - 0.02)
    energy = _choose_energy(performer, analyser, predicted, controls)
    _choose_pitch(performer, analyser, timbre, controls)
    speaker, sound = analyser.speaker, performer.note.sound
    gain = performer.gate.gain * performer.presence * performer.clear
    boost = _ramp(speaker.level_frames, 0, LEVEL_KNOWN_FRAMES) * min(
        OUTPUT_LEVEL - speaker.level, MOST_BOOST
    )
    level = min(speaker.level + boost, OUTPUT_LEVEL + 1)
    sound[ENERGY] = energy + level + 2 * np.log(gain + 1e-9)
    amount = np.float32(controls.expressiveness)
    for index in range(ORDER):
        scale = np.float32(1) + amount * (timbre.gv_scales[index] - np.float32(1))
        sound[index] = timbre.target_mean[index] + scale * (
            predicted[index] - timbre.mapped_mean[index]
        )
    sound[APERIODICITY] = min(max(predicted[APERIODICITY], -10.0), 0.0)
    sound[VOICING] = _ramp(predicted[VOICING], 0.3, 0.55)
    performer.note.is_audible = sound[ENERGY] > -28
