"""The per-block kernel. Live sessions, files and training all run their audio through `process`.

It gathers input until a 5 ms frame is whole, converts that frame, and plays it while it gathers
the next. So the samples do not depend on how the input is cut into blocks.

Two things cross threads, each with one writer and one reader:
  - Models come in through two slots. The writer fills the spare one and raises `published`; the
    kernel takes it up between frames and raises `adopted`.
  - Frames go out through a ring. When it is full they are dropped and counted; audio never waits.
"""

from functools import cache
from typing import Any

import numpy as np
from numba import types

from livevc.constants import (
    ANALYSIS_RATE,
    DOUBT,
    FEATURES,
    FRAME_RATE,
    HIGHEST_RATE,
    HOP,
    LAGS,
    MAPPED,
    NETWORK_OUTPUTS,
    NETWORK_STEP,
    OBSERVATION,
    SPEECH,
)
from livevc.dsp.analyser import ANALYSER, observe
from livevc.dsp.limiter import LIMITER, limit
from livevc.dsp.resample import PHASES, interpolate
from livevc.dsp.speaker import SPEAKER
from livevc.dsp.vocoder import VOCODER, shape_high_band, shift_formants, synthesise, take_samples
from livevc.mapping.mlpg import advance, recursion_layout
from livevc.native import (
    Structure,
    c_function,
    call_at,
    floats,
    floats_at,
    kernel,
    load_acquire,
    spliced,
    store_release,
    structure,
    structure_at,
)
from livevc.stream.controls import RESAMPLER_SECONDS
from livevc.stream.feedback import ECHO, SKETCH, expected_echo, note_output, sketch
from livevc.stream.front_end import FRONT_END, FRONT_END_STATE, run_front_end
from livevc.stream.mapper import MAPPING, MAPPING_STATE, map_frame
from livevc.stream.performer import CONTROLS, NOTE, PERFORMER, TIMBRE, is_voiced, perform
from livevc.vectors import copy, fill

LONGEST_HOP = HIGHEST_RATE // FRAME_RATE + 1
MOST_TAPS = 2 * round(RESAMPLER_SECONDS * HIGHEST_RATE)
LONGEST_LAG = max(LAGS.values())
RING_FRAMES = 1024
LOUDEST_INPUT = 1e3
SURELY_SPEECH = 1.5  # the front end's log odds, above which a frame may teach the adapter
FADE_SECONDS = 0.015
NOTE_BYTES = NOTE.itemsize
COUNTER = (np.int64, (1,))

MODEL = structure(
    mapping=MAPPING,
    timbre=TIMBRE,
    speaker=SPEAKER,
    replaces_speaker=np.bool_,
    front_end=np.int64,  # which of the two slots
    voice=np.int64,  # changes with the voice, so that its frames can be told from the last one's
)
FRAME = structure(
    observation=floats(OBSERVATION),
    features=floats(FEATURES),
    cepstrum=floats(MAPPED),  # as mapped, before GV
    heard=floats(SKETCH),
    spoken=floats(SKETCH),
    doubt=np.float32,
    over_noise=np.float32,
    input_pitch=np.float32,  # Hz, or 0 where unvoiced
    output_pitch=np.float32,
    voice=np.int64,
    is_step=np.bool_,  # the front end renewed the features
    is_speech=np.bool_,
)
# Cepstra, (frames, MAPPED), that stand in for the GMM's from the frame `first` on.
SCRIPT = structure(address=np.int64, first=np.int64, frames=np.int64)
# The same for NOTEs. One engine writes them in place of making sound, and another only plays them.
SCORE = structure(address=np.int64, first=np.int64, is_played=np.bool_)
ENGINE = structure(
    script=SCRIPT,
    score=SCORE,
    front_ends=(FRONT_END, (2,)),
    models=(MODEL, (2,)),
    published=COUNTER,
    adopted=COUNTER,
    ring=(FRAME, (RING_FRAMES,)),
    written=COUNTER,
    read=COUNTER,
    controls=CONTROLS,
    analyser=ANALYSER,
    front_end=FRONT_END_STATE,
    mapping=MAPPING_STATE,
    mlpg=(recursion_layout(MAPPED, LONGEST_LAG), (NETWORK_STEP,)),
    performer=PERFORMER,
    vocoder=VOCODER,
    limiter=LIMITER,
    echo=ECHO,
    sinc=floats(PHASES + 1, MOST_TAPS),
    gathered=floats(MOST_TAPS + LONGEST_HOP + 1),
    hop=floats(HOP),
    ready=floats(LONGEST_HOP),
    sounds=floats(LONGEST_LAG + 1, NETWORK_OUTPUTS),
    goal=floats(NETWORK_OUTPUTS),
    predicted=floats(NETWORK_OUTPUTS),
    process=np.int64,  # the address of `compiled_process`
    rate=np.int64,
    taps=np.int64,
    frames=np.int64,
    filled=np.int64,
    dropped=np.int64,
    speech_frames=np.int64,
    converted_gain=np.float64,
    bypass_gain=np.float64,
)


@kernel
def _frame_start(engine: Structure, frame: int) -> int:
    return -(-frame * engine.rate // FRAME_RATE)


@kernel
def adopt(engine: Structure) -> None:
    """Take up the newest model, if there is one."""
    published = load_acquire(engine.published)
    if published == engine.adopted[0]:
        return
    model = engine.models[published % 2]
    if model.voice != engine.models[engine.adopted[0] % 2].voice:
        shape_high_band(engine.vocoder, model.timbre.high_band)
    if model.replaces_speaker:
        engine.analyser.speaker = model.speaker
    store_release(engine.adopted, published)


@kernel
def adopt_now(address: int) -> None:
    """For an engine that no other thread is running."""
    adopt(structure_at(address, ENGINE))


@spliced
def _map_step(engine: Structure, model: Structure, phase: int, lag: int) -> None:
    """Set `goal` from the front end's newest outputs, as of `lag` steps ago."""
    outputs, mlpg, mapped = engine.front_end.outputs, engine.mlpg[phase], engine.goal[:MAPPED]
    copy(
        outputs[FEATURES : FEATURES + NETWORK_OUTPUTS],
        engine.sounds[mlpg.frames % len(engine.sounds)],
    )
    sound = engine.sounds[(mlpg.frames - lag) % len(engine.sounds)]
    copy(sound, engine.goal)
    script = engine.script
    if script.frames:
        row = min(max(mlpg.frames - lag - script.first, 0), script.frames - 1)
        copy(floats_at(script.address + 4 * MAPPED * row, MAPPED), mapped)
        mlpg.frames += 1
    elif model.mapping.mixtures:
        map_frame(model.mapping, engine.mapping, outputs)
        advance(mlpg, engine.mapping.means, engine.mapping.precisions, lag, mapped)
    total = np.float32(0)
    for index in range(NETWORK_OUTPUTS):
        engine.goal[index] += sound[index] if index < MAPPED else np.float32(0)
        total += engine.goal[index]
    if not np.isfinite(total):
        fill(mlpg.best, 0.0)
        fill(mlpg.precision, 0.0)
        copy(engine.predicted, engine.goal)


@spliced
def _predict(engine: Structure, model: Structure, lag: int) -> bool:
    """Move `predicted` on by a frame, and say whether it ended one of the front end's steps."""
    front_end, state = engine.front_ends[model.front_end], engine.front_end
    renewed = run_front_end(front_end, state, engine.analyser.observation, lag)
    phase = state.frames % front_end.step
    if renewed:
        _map_step(engine, model, phase, lag if front_end.step == 1 else 0)
    # A step of two frames reaches its goal on the second.
    share = np.float32(1 / (front_end.step - phase) if lag else 1)
    for index in range(NETWORK_OUTPUTS):
        engine.predicted[index] += share * (engine.goal[index] - engine.predicted[index])
    return phase == 0


@spliced
def _report(engine: Structure, model: Structure, out: np.ndarray, is_step: bool) -> None:
    analyser, performer, written = engine.analyser, engine.performer, engine.written[0]
    is_speech = analyser.is_speech and engine.predicted[SPEECH] > SURELY_SPEECH
    engine.speech_frames += is_speech
    if written - load_acquire(engine.read) >= RING_FRAMES:
        engine.dropped += 1
        return
    frame = engine.ring[written % RING_FRAMES]
    copy(analyser.observation, frame.observation)
    copy(engine.front_end.outputs[:FEATURES], frame.features)
    copy(engine.predicted[:MAPPED], frame.cepstrum)
    sketch(engine.hop, frame.heard)
    sketch(out, frame.spoken)
    frame.doubt, frame.over_noise = engine.goal[DOUBT], analyser.over_noise
    voiced = performer.note.is_audible and is_voiced(performer)
    frame.input_pitch = np.exp(analyser.pitch.log_pitch) if voiced else 0.0
    frame.output_pitch = performer.note.pitch if voiced else 0.0
    frame.voice, frame.is_step, frame.is_speech = model.voice, is_step, is_speech
    store_release(engine.written, written + 1)


@kernel
def _mix(engine: Structure, heard: np.ndarray, out: np.ndarray) -> None:
    """Fade to the level, mute and bypass that the controls ask for."""
    controls = engine.controls
    level = 0.0 if controls.mute else 10 ** (controls.level / 20)
    converted, bypass = (0.0, level * engine.performer.clear) if controls.bypass else (level, 0.0)
    most = len(out) / (FADE_SECONDS * engine.rate)
    first, change = engine.converted_gain, min(max(converted - engine.converted_gain, -most), most)
    for index in range(len(out)):
        out[index] *= np.float32(first) + np.float32(index) * np.float32(change / len(out))
    engine.converted_gain += change
    first, change = engine.bypass_gain, min(max(bypass - engine.bypass_gain, -most), most)
    if first or change:
        for index in range(len(out)):
            out[index] += (first + index * change / len(out)) * heard[index]
    engine.bypass_gain += change


@spliced
def _hear(engine: Structure, model: Structure, start: int) -> bool:
    """Set the performer's note from the gathered input, and say whether a step ended."""
    step = engine.rate / ANALYSIS_RATE
    first = (engine.frames * engine.rate - start * FRAME_RATE) / FRAME_RATE + 1
    interpolate(engine.sinc, engine.taps, engine.gathered, first, step, engine.hop)
    engine.analyser.echo = expected_echo(engine.echo)
    observe(engine.analyser, engine.hop)
    is_step = _predict(engine, model, engine.controls.lag)
    perform(engine.performer, engine.analyser, engine.predicted, model.timbre, engine.controls)
    engine.analyser.doubted = engine.predicted[SPEECH] < 0
    return is_step


@spliced
def _speak(engine: Structure, note: Structure, out: np.ndarray) -> None:
    controls, vocoder = engine.controls, engine.vocoder
    if note.is_audible and (engine.converted_gain or not controls.mute):
        shift_formants(vocoder, 2 ** (controls.formant / 12))
        synthesise(vocoder, note.sound, note.pitch, len(out))
    take_samples(vocoder, out)
    _mix(engine, engine.gathered[engine.taps // 2 :], out)
    limit(engine.limiter, out, engine.rate)
    note_output(engine.echo, out)


@spliced
def _convert_frame(engine: Structure) -> None:
    adopt(engine)
    model, score, note = engine.models[engine.adopted[0] % 2], engine.score, engine.performer.note
    start, end = _frame_start(engine, engine.frames), _frame_start(engine, engine.frames + 1)
    out, is_step = engine.ready[: _frame_start(engine, engine.frames + 2) - end], False
    scored = structure_at(score.address + NOTE_BYTES * (engine.frames - score.first), NOTE)
    if not score.is_played:
        is_step = _hear(engine, model, start)
    if score.address and not score.is_played:
        copy(note.sound, scored.sound)
        scored.pitch, scored.is_audible = note.pitch, note.is_audible
    else:
        _speak(engine, scored if score.is_played else note, out)
    if not score.is_played:
        _report(engine, model, out, is_step)
    engine.frames += 1
    copy(engine.gathered[end - start : end - start + engine.taps], engine.gathered)


def _process(address: int, heard: int, spoken: int, total: int, speech_due: int) -> int:
    engine, done = structure_at(address, ENGINE), 0
    samples, out = floats_at(heard, total), floats_at(spoken, total)
    while done < len(samples):
        full = engine.written[0] - engine.read[0] >= RING_FRAMES
        if speech_due and (full or engine.speech_frames >= speech_due):
            break
        hop = _frame_start(engine, engine.frames + 1) - _frame_start(engine, engine.frames)
        count = min(hop - engine.filled, len(samples) - done)
        incoming, gathered = (
            samples[done : done + count],
            engine.gathered[engine.taps + engine.filled :],
        )
        for index in range(count):
            usable = abs(incoming[index]) < np.float32(LOUDEST_INPUT)
            gathered[index] = incoming[index] if usable else np.float32(0)
        copy(engine.ready[engine.filled : engine.filled + count], out[done:])
        done += count
        engine.filled += count
        if engine.filled == hop:
            engine.filled = 0
            _convert_frame(engine)
    return done


@cache
def compiled_process() -> Any:
    """For ENGINE's `process`. Called by its address, it is compiled once for all its callers."""
    return c_function(types.int64(*[types.int64] * 5), _process)


@kernel
def process(address: int, samples: np.ndarray, out: np.ndarray, speech_due: int) -> int:
    """Convert contiguous `samples` into `out`, and return how many were done.

    It takes the ENGINE's address, since numba needs 25 microseconds to recognise the record itself.
    A live stream passes a `speech_due` of 0, and all are done. Otherwise it stops early, for the
    caller to adapt, when the count of speech frames reaches `speech_due` or the ring is full.
    """
    arguments = address, samples.ctypes.data, out.ctypes.data, len(samples), speech_due
    return call_at(structure_at(address, ENGINE).process, arguments)
