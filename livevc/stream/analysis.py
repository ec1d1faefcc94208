"""The first half of a frame: from input samples to the ACOUSTIC frame that the vocoder takes.

Input is gathered until a 5 ms frame is whole, so nothing depends on how it is cut into blocks.
"""

import numpy as np

from livevc.constants import ANALYSIS_RATE, FRAME_RATE, MAPPED, SOUND
from livevc.dsp.analyser import observe
from livevc.dsp.noise import is_provisional
from livevc.dsp.resample import interpolate
from livevc.encoders.encoder import encode_frame
from livevc.mapping.mlpg import advance
from livevc.native import (
    Structure,
    address_of,
    kernel,
    load_acquire,
    spliced,
    store_release,
    structure_at,
)
from livevc.native.stage import run_stage
from livevc.native.vectors import copy, fill
from livevc.stream.gmm_mapping import map_frame
from livevc.stream.layout import ENGINE, RING_FRAMES
from livevc.stream.postfilter import restore_variance
from livevc.stream.prosody import is_voiced, set_prosody
from livevc.stream.talkers import follow_talkers, restart_talkers

LOUDEST_INPUT = 1e3
LEVEL_PITCH_FRAMES = 8
SURELY_SPEECH = 1.5  # the log odds, above which a frame may teach the adapter


@kernel
def frame_start(engine: Structure, frame: int) -> int:
    """The number of a frame's first sample. At some rates, frames differ in length by one."""
    return -(-frame * engine.rate // FRAME_RATE)


@kernel
def frame_length(engine: Structure, frame: int) -> int:
    return frame_start(engine, frame + 1) - frame_start(engine, frame)


@kernel
def gather(engine: Structure, samples: np.ndarray) -> int:
    """Take what the frame still lacks from `samples`, and return how many that was."""
    count = min(frame_length(engine, engine.frames) - engine.input.filled, len(samples))
    gathered = engine.input.gathered[engine.input.taps + engine.input.filled :]
    for index in range(count):
        usable = abs(samples[index]) < np.float32(LOUDEST_INPUT)
        gathered[index] = samples[index] if usable else np.float32(0)
    engine.input.filled += count
    return count


@kernel
def is_gathered(engine: Structure) -> bool:
    return engine.input.filled == frame_length(engine, engine.frames)


@kernel
def must_stop(engine: Structure) -> bool:
    return engine.has_caller and (
        engine.frames >= engine.stopping_frame or engine.speech_frames >= engine.stopping_speech
    )


@kernel
def adopt(address: int) -> None:
    """Take up the newest model, if there is one. Only the thread that runs the kernel may."""
    engine = structure_at(address, ENGINE)
    published = load_acquire(engine.published)
    if published == engine.adopted[0]:
        return
    model = engine.models[published % 2]
    if model.voice.number != engine.voice.number:
        engine.voice = model.voice
    if model.replaces_speaker:
        engine.analyser.speaker = model.speaker
        restart_talkers(engine.talkers, model.speaker)
    store_release(engine.adopted, published)


@spliced
def _map_step(engine: Structure, phase: int, lag: int) -> None:
    """Set the trajectory's goal from the encoder's newest outputs, as of `lag` steps ago."""
    trajectory, encoded = engine.trajectory, engine.encoder.encoded
    mapping = engine.models[engine.adopted[0] % 2].mapping
    mlpg, goal = trajectory.mlpg[phase], trajectory.goal
    newest = mlpg.frames % len(trajectory.sounds)
    lagged = (mlpg.frames - lag) % len(trajectory.sounds)
    copy(encoded.sound, trajectory.sounds[newest])
    trajectory.errors[newest] = encoded.predicted_error
    trajectory.goal_error = trajectory.errors[lagged]
    copy(trajectory.sounds[lagged], goal)
    map_frame(mapping, trajectory.gmm, encoded.features)
    advance(mlpg, trajectory.gmm.means, trajectory.gmm.precisions, lag, goal[:MAPPED])
    total = trajectory.goal_error
    for index in range(SOUND):
        goal[index] += trajectory.sounds[lagged, index] if index < MAPPED else np.float32(0)
        total += goal[index]
    if not np.isfinite(total):
        fill(mlpg.best, 0.0)
        fill(mlpg.precision, 0.0)
        copy(trajectory.predicted, goal)
        trajectory.goal_error = 0.0


@spliced
def _predict(engine: Structure) -> None:
    """Move the trajectory on by a frame."""
    voice, trajectory, lag = engine.voice, engine.trajectory, engine.controls.lag
    is_due = not lag or (engine.encoder.frames + 1) % voice.step == 0
    follow_talkers(engine, engine.models[engine.adopted[0] % 2].speaker_models, is_due)
    is_renewed = encode_frame(voice.encoder, engine.encoder, engine.analyser.observation, lag)
    phase = engine.encoder.frames % voice.step
    if is_renewed:
        _map_step(engine, phase, 0 if voice.spends_lag else lag)
    # A step of two frames reaches its goal on the second.
    share = np.float32(1 / (voice.step - phase) if lag else 1)
    for index in range(SOUND):
        trajectory.predicted[index] += share * (
            trajectory.goal[index] - trajectory.predicted[index]
        )
    run_stage(engine.excitation, address_of(engine.encoder))
    engine.frame.is_step = engine.acoustic.is_step = phase == 0
    engine.acoustic.lag = lag
    if is_renewed:
        copy(engine.encoder.encoded.hidden, engine.acoustic.hidden)


@spliced
def _describe(engine: Structure) -> None:
    analyser, acoustic, frame = engine.analyser, engine.acoustic, engine.frame
    predicted = engine.trajectory.predicted
    copy(analyser.observation, frame.observation)
    copy(engine.encoder.encoded.features, frame.features)
    copy(predicted[:MAPPED], frame.cepstrum)
    frame.predicted_error = engine.trajectory.goal_error
    frame.over_noise = analyser.over_noise
    voiced = acoustic.is_audible and is_voiced(engine.prosody, acoustic)
    frame.input_pitch = np.exp(engine.prosody.log_pitch) if voiced else 0.0
    frame.output_pitch = acoustic.pitch if voiced else 0.0
    frame.voice = engine.voice.number
    frame.talker = engine.talkers.sure
    # Until the noise is known, a level pitch is more likely its hum than a vowel.
    may_be_hum = (
        is_provisional(analyser.floor) and analyser.pitch.steady.frames > LEVEL_PITCH_FRAMES
    )
    is_sure = engine.prosody.speech > SURELY_SPEECH
    frame.is_speech = analyser.is_speech and is_sure and not may_be_hum


def analyse_frame(address: int) -> int:
    """Set an ENGINE's `acoustic` and `frame` from its gathered input."""
    engine = structure_at(address, ENGINE)
    if not engine.has_caller:
        adopt(address)
    source, analyser, acoustic = engine.input, engine.analyser, engine.acoustic
    timbre, controls, predicted = engine.voice.timbre, engine.controls, engine.trajectory.predicted
    start = frame_start(engine, engine.frames)
    first = (engine.frames * engine.rate - start * FRAME_RATE) / FRAME_RATE + 1
    step = engine.rate / ANALYSIS_RATE
    interpolate(source.sinc, source.taps, source.gathered, first, step, source.hop)
    observe(analyser, source.hop)
    _predict(engine)
    restore_variance(timbre, controls.expressiveness, predicted, acoustic)
    set_prosody(engine)
    analyser.is_rejected = engine.prosody.speech < 0
    # It is played while the next frame is gathered.
    acoustic.samples = frame_length(engine, engine.frames + 1)
    _describe(engine)
    return 0


@kernel
def end_frame(engine: Structure) -> None:
    """Send `frame` out through the ring, and start to gather the next."""
    source, written = engine.input, engine.written[0]
    engine.speech_frames += engine.frame.is_speech
    if written - load_acquire(engine.read) < RING_FRAMES:
        engine.ring[written % RING_FRAMES] = engine.frame
        store_release(engine.written, written + 1)
    else:
        engine.dropped += 1
    copy(source.gathered[source.filled : source.filled + source.taps], source.gathered)
    source.filled = 0
    engine.frames += 1
