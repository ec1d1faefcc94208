"""Each frame's loudness, voicing and pitch, from the predicted sound and what was heard."""

import numpy as np

from livevc.constants import APERIODICITY, ENERGY, NEPERS_PER_DECIBEL, SPEECH, VOICING
from livevc.dsp.analyser import TOO_STEADY_FRAMES
from livevc.dsp.noise import GATE, follow_gate
from livevc.native import Structure, floats, kernel, spliced, structure
from livevc.stream.first_words import cautious_level, is_first_word
from livevc.stream.loudness import LOUDNESS, follow_gain, follow_loudness, output_level, ramp
from livevc.stream.talkers import GUEST, sets_the_level

MOST_OVER_INPUT = 12 * NEPERS_PER_DECIBEL
LOUDEST = 12 * NEPERS_PER_DECIBEL
# Sharp formants ring on, which delays the loudness, so the energy runs this many frames ahead.
ENERGY_LEAD = 0.35
# An encoder may take part of a sung note for a consonant. While the note is clear, the energy may
# lie only this far under what is heard.
MOST_UNDER_SUNG, SUNG_PERIODICITY = 0.5, 0.85
# Without `sing`, this is taken off a note's odds of being a voice, as it may be an instrument's.
MUSIC_ODDS = 2.0
RECENT = 16
PITCH_AGE = 2  # frames by which the tracker's estimate is already old
# The tracker's pitch is the finer, and is taken where the network's is this near, or partly so.
AGREEMENT = (0.05, 0.02)
CLEAR_PERIODICITY = (0.75, 0.9)
LOWEST_PITCH, HIGHEST_PITCH = 45.0, 1200.0
SPREAD_RATIOS = (0.9, 1.25)  # near 1, so that speech keeps its tune
OCTAVE_KNOWN_FRAMES = 6
OVER_ECHO = (1.1, 2.0)  # from 5 to 9 dB over its expected echo, the input is let through
SURE_ODDS = (-1.0, 1.5)  # the log odds of speech from which it is let through, and fully
SURE_OVER_NOISE = 10 * NEPERS_PER_DECIBEL  # what the networks' certainty is worth to the gate
WHISPER_ODDS, WHISPER_FRAMES = (-2.0, -0.5), 8
FADE_FRAMES = 4
FAINTEST = -28.0  # log power

PROSODY = structure(
    gate=GATE,
    loudness=LOUDNESS,
    energies=floats(RECENT),
    log_pitches=floats(RECENT),
    periodicities=floats(RECENT),
    frames=np.int64,
    last_energy=np.float64,
    log_pitch=np.float64,  # the speaker's, in the frame that is being played
    speech=np.float64,  # the log odds that someone is speaking
    whisper_odds=np.float64,
    whisper=np.float64,  # from 0 to 1
    is_level_known=np.bool_,  # the stream began with a profile
    octaves=np.float64,  # of a song's transposition
    octaves_for=np.float64,  # the voice's mean log pitch, once they are fixed
    silenced=np.float64,  # by `only_me`, from 0 to 1
    clear=np.float64,  # how sure it is that the input is not its own echo
    presence=np.float64,  # how sure it is that someone is speaking, from 0 to 1
)


@kernel
def is_voiced(prosody: Structure, frame: Structure) -> bool:
    return frame.voicing > 0.5 and prosody.presence > 0.5


@kernel
def _is_song(engine: Structure) -> bool:
    is_hum = engine.analyser.pitch.steady.frames > TOO_STEADY_FRAMES
    return engine.controls.sing or (engine.talkers.song_frames > 0 and not is_hum)


@kernel
def _speech_odds(engine: Structure) -> float:
    """The two networks make different mistakes, so their mean makes fewer."""
    first, second = engine.encoder.excitation.speech, engine.trajectory.predicted[SPEECH]
    mean = (first + second) / 2
    if _is_song(engine) or engine.prosody.whisper > 0.5:
        return max(mean, max(first, second) - (0.0 if engine.controls.sing else MUSIC_ODDS))
    return mean


@kernel
def _follow_excitation(prosody: Structure, engine: Structure) -> None:
    row = (prosody.frames - max(0, engine.controls.lag - PITCH_AGE)) % RECENT
    excitation, tracked = engine.encoder.excitation, prosody.log_pitches[row]
    estimate = excitation.log_pitch if excitation.log_pitch else tracked
    share = ramp(abs(tracked - estimate), *AGREEMENT)
    share *= ramp(prosody.periodicities[row], *CLEAR_PERIODICITY)
    prosody.log_pitch = estimate + share * (tracked - estimate)
    prosody.speech = _speech_odds(engine)
    prosody.whisper_odds += (excitation.whisper - prosody.whisper_odds) / WHISPER_FRAMES
    # The network has heard nothing yet, and most people do not whisper.
    prosody.whisper_odds = min(prosody.whisper_odds, prosody.frames / WHISPER_FRAMES - 4.0)
    prosody.whisper = ramp(prosody.whisper_odds, *WHISPER_ODDS)


@kernel
def _sung(prosody: Structure, speaker: Structure, target: np.ndarray) -> float:
    """The log pitch, moved by the whole octaves that first brought the singer nearest the voice."""
    if prosody.octaves_for != target[0]:
        usual = (
            speaker.log_pitch if speaker.pitch_frames > OCTAVE_KNOWN_FRAMES else prosody.log_pitch
        )
        prosody.octaves = np.rint((target[0] - usual) / np.log(2))
        if speaker.pitch_frames > OCTAVE_KNOWN_FRAMES:
            prosody.octaves_for = target[0]
    return prosody.log_pitch + prosody.octaves * np.log(2)


@kernel
def _choose_pitch(prosody: Structure, engine: Structure) -> float:
    """In Hz."""
    analyser, controls, target = engine.analyser, engine.controls, engine.voice.timbre.pitch
    speaker = analyser.speaker
    if controls.sing:
        log_pitch = _sung(prosody, speaker, target)
    else:
        prosody.octaves_for = 0.0
        ratio = target[1] / np.sqrt(speaker.pitch_variance + 1e-6)
        ratio = min(max(ratio, SPREAD_RATIOS[0]), SPREAD_RATIOS[1])
        # Until the speaker's range is known, a leap from the usual pitch means nothing.
        known = speaker.pitch_frames / (speaker.pitch_frames + 8)
        known *= 1 - prosody.whisper
        log_pitch = target[0] + known * ratio * (prosody.log_pitch - speaker.log_pitch)
    return min(max(np.exp(log_pitch) * 2 ** (controls.pitch / 12), LOWEST_PITCH), HIGHEST_PITCH)


@kernel
def _choose_energy(prosody: Structure, engine: Structure) -> float:
    """Set the frame's relative energy and the presence, and return its log power."""
    analyser, frame, lag = engine.analyser, engine.acoustic, engine.controls.lag
    speaker, predicted = analyser.speaker, engine.trajectory.predicted
    # The heard energy is a frame old when it is measured.
    heard = prosody.energies[(prosody.frames - max(0, lag - 1)) % RECENT]
    before = min(prosody.last_energy, LOUDEST)
    lead = ENERGY_LEAD * (predicted[ENERGY] - prosody.last_energy) if lag else 0.0
    prosody.last_energy = predicted[ENERGY]
    energy = min(predicted[ENERGY] + lead, LOUDEST)
    presence = ramp(prosody.speech, *SURE_ODDS)
    least = -np.inf
    if _is_song(engine) and analyser.pitch.periodicity > SUNG_PERIODICITY:
        least = min(heard - prosody.loudness.now, 0.0) - MOST_UNDER_SUNG
    if is_first_word(analyser, prosody.frames - lag):
        least, presence = min(heard - speaker.level, 0.0), 1.0
    frame.keeps_energy = energy < least
    energy = max(energy, least)
    prosody.presence = max(presence, 0.85 * prosody.presence - 1e-3)
    frame.relative_energy = energy
    loudness = prosody.loudness
    weight = follow_loudness(
        loudness,
        speaker,
        heard,
        energy if lag or frame.keeps_energy else before,
        presence * prosody.clear * (prosody.frames > lag),
    )
    teaches = not (analyser.is_unsure or analyser.pitch.steady.frames > TOO_STEADY_FRAMES)
    follow_gain(loudness, speaker, weight * teaches, prosody.whisper)
    talker = sets_the_level(engine.talkers, engine.controls)
    usual = speaker if talker == engine.talkers.current else engine.talkers.speakers[talker]
    level = output_level(loudness, usual, engine.controls.dynamics)
    # Nothing comes out that is far louder than what went in, such as speech from a silence.
    loudest = -100.0
    for back in range(lag + 3):
        loudest = max(loudest, prosody.energies[(prosody.frames - back) % RECENT])
    reference = loudness.now if speaker.loudness_frames > 1 else min(speaker.level, loudest)
    energy = min(energy, loudest - reference + MOST_OVER_INPUT)
    return energy + cautious_level(level, prosody, speaker)


@spliced
def set_prosody(engine: Structure) -> None:
    """Fill in all of an ENGINE's ACOUSTIC frame that is not its spectral envelope."""
    prosody, analyser, frame = engine.prosody, engine.analyser, engine.acoustic
    predicted = engine.trajectory.predicted
    prosody.frames += 1
    prosody.energies[prosody.frames % RECENT] = analyser.energy
    prosody.log_pitches[prosody.frames % RECENT] = analyser.pitch.log_pitch
    prosody.periodicities[prosody.frames % RECENT] = analyser.pitch.periodicity
    prosody.clear = max(ramp(analyser.over_echo, *OVER_ECHO), 0.8 * prosody.clear - 0.02)
    _follow_excitation(prosody, engine)
    energy = _choose_energy(prosody, engine)
    threshold = engine.controls.gate * NEPERS_PER_DECIBEL
    sure = SURE_OVER_NOISE * prosody.presence
    follow_gate(prosody.gate, analyser.over_noise + sure > threshold)
    gain = prosody.clear * (prosody.gate.gain * prosody.presence if threshold else 1.0)
    is_unwanted = engine.controls.only_me and engine.talkers.current == GUEST
    prosody.silenced += min(max(is_unwanted - prosody.silenced, -1 / FADE_FRAMES), 1 / FADE_FRAMES)
    gain *= 1 - prosody.silenced
    frame.pitch = _choose_pitch(prosody, engine)
    frame.energy = energy + 2 * np.log(gain + 1e-9)
    frame.aperiodicity = min(max(predicted[APERIODICITY], -10.0), 0.0)
    frame.voicing = ramp(predicted[VOICING], 0.3, 0.55) * (1 - prosody.whisper)
    frame.whisper = prosody.whisper
    frame.is_audible = frame.energy > FAINTEST
    frame.heard_energy = analyser.energy - analyser.speaker.level
    frame.periodicity = analyser.pitch.periodicity
    frame.predicted_voicing = predicted[VOICING]
    frame.speech_odds = predicted[SPEECH]
    frame.gate = gain
