"""The memory of one stream, which `Engine` owns and the kernels work in.

Two things cross threads, each with one writer and one reader:
  - Models come in through two slots. The writer fills the spare one and raises `published`; the
    kernel takes it up between frames and raises `adopted`.
  - Frames go out through a ring. When it is full they are dropped and counted; audio never waits.
"""

import numpy as np

from livevc.constants import (
    FEATURES,
    FRAME_RATE,
    HIGHEST_RATE,
    HOP,
    LAGS,
    MAPPED,
    OBSERVATION,
    SOUND,
)
from livevc.dsp.analyser import ANALYSER
from livevc.dsp.limiter import LIMITER
from livevc.dsp.resample import PHASES
from livevc.dsp.running_means import SPEAKER
from livevc.encoders.encoder import ENCODER_PORTS
from livevc.encoders.speaker_model import SPEAKER_MODEL
from livevc.mapping.mlpg import recursion_layout
from livevc.native import COUNTER, floats, structure
from livevc.native.stage import STAGE
from livevc.stream.echo import ECHO, SKETCH
from livevc.stream.gmm_mapping import MAPPING, MAPPING_STATE
from livevc.stream.postfilter import TIMBRE
from livevc.stream.prosody import PROSODY
from livevc.stream.talkers import TALKERS
from livevc.vocoders.vocoder import ACOUSTIC, VOCODER_PORTS
from livevc.voice.controls import RESAMPLER_SECONDS

LONGEST_HOP = HIGHEST_RATE // FRAME_RATE + 1
MOST_TAPS = 2 * round(RESAMPLER_SECONDS * HIGHEST_RATE)
LONGEST_LAG = max(LAGS.values())
LONGEST_STEP = 2  # of an encoder
RING_FRAMES = 1024

CONTROLS = structure(
    pitch=np.float64,
    formant=np.float64,
    expressiveness=np.float64,
    gate=np.float64,
    level=np.float64,
    dynamics=np.float64,
    lag=np.int64,
    sing=np.bool_,
    mute=np.bool_,
    bypass=np.bool_,
    only_me=np.bool_,
    has_one_talker=np.bool_,
    levels_everyone=np.bool_,
)
VOICE = structure(
    encoder=STAGE,
    vocoder=STAGE,
    timbre=TIMBRE,
    step=np.int64,
    spends_lag=np.bool_,
    number=np.int64,  # changes with the voice, so that its frames can be told from the last one's
)
MODEL = structure(
    voice=VOICE,
    mapping=MAPPING,
    speaker_models=(SPEAKER_MODEL, (2,)),
    speaker=SPEAKER,
    replaces_speaker=np.bool_,
)
# What the adaptation thread and the window are told of each frame.
FRAME = structure(
    observation=floats(OBSERVATION),
    features=floats(FEATURES),
    cepstrum=floats(MAPPED),  # as mapped, before GV
    heard=floats(SKETCH),  # these two are for the feedback guard
    spoken=floats(SKETCH),
    predicted_error=np.float32,
    over_noise=np.float32,
    input_pitch=np.float32,  # Hz, or 0 where unvoiced
    output_pitch=np.float32,
    voice=np.int64,
    talker=np.int64,  # OWNER, GUEST or UNSURE
    is_step=np.bool_,  # it ends one of the encoder's steps
    is_speech=np.bool_,
)
INPUT = structure(
    sinc=floats(PHASES + 1, MOST_TAPS),
    gathered=floats(MOST_TAPS + LONGEST_HOP + 1),  # the resampler's past, then the frame so far
    hop=floats(HOP),  # the frame at the analysis rate
    taps=np.int64,
    filled=np.int64,
)
TRAJECTORY = structure(
    gmm=MAPPING_STATE,
    mlpg=(recursion_layout(MAPPED, LONGEST_LAG), (LONGEST_STEP,)),
    sounds=floats(LONGEST_LAG + 1, SOUND),  # the encoder's, waiting for MLPG's lag
    errors=floats(LONGEST_LAG + 1),
    goal=floats(SOUND),  # at the end of this step
    goal_error=np.float32,
    predicted=floats(SOUND),  # at this frame
)
OUTPUT = structure(
    vocoder=VOCODER_PORTS,
    limiter=LIMITER,
    ready=floats(LONGEST_HOP),  # the frame that is being played
    converted_gain=np.float64,
    bypass_gain=np.float64,
)
ENGINE = structure(
    models=(MODEL, (2,)),
    published=COUNTER,
    adopted=COUNTER,
    ring=(FRAME, (RING_FRAMES,)),
    written=COUNTER,
    read=COUNTER,
    controls=CONTROLS,
    voice=VOICE,  # the adopted model's
    # The stages, in the order that a frame takes them.
    input=INPUT,
    analyser=ANALYSER,
    talkers=TALKERS,
    encoder=ENCODER_PORTS,
    excitation=STAGE,
    trajectory=TRAJECTORY,
    prosody=PROSODY,
    acoustic=ACOUSTIC,
    frame=FRAME,
    output=OUTPUT,
    echo=ECHO,
    # The addresses of the frame's two halves, and of the real-time loop that runs both.
    analyse=np.int64,
    synthesise=np.int64,
    process=np.int64,
    rate=np.int64,
    frames=np.int64,
    dropped=np.int64,
    speech_frames=np.int64,
    # For a caller that adapts between calls. The kernel stops early at either count, and leaves it
    # to that caller to take a model up.
    has_caller=np.bool_,
    stopping_frame=np.int64,
    stopping_speech=np.int64,
)
