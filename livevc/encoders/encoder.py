"""What every encoder takes and gives, and running one over a whole recording."""

from typing import ClassVar

import numpy as np

from livevc.constants import FEATURES, OBSERVATION, SOUND
from livevc.encoders.speaker_model import SpeakerModel
from livevc.native import Structure, address_of, allocate, floats, kernel, kernel_floats, structure
from livevc.native.network import MOST_INPUTS
from livevc.native.stage import STAGE, Stage, run_stage
from livevc.native.vectors import copy

HISTORY = 16  # frames

ENCODED = structure(
    features=floats(FEATURES),  # for the GMM
    sound=floats(SOUND),  # its c1 to c24 are added to the GMM's, and the rest is used as it is
    predicted_error=np.float32,  # how far the encoder expects its cepstrum to be from the truth
    hidden=floats(MOST_INPUTS),  # what a network's last layer read; zeros beyond that
)
# What the excitation network hears.
EXCITATION = structure(
    log_pitch=np.float64,  # log Hz
    goal=np.float64,  # the newest step's, which it moves towards
    speech=np.float64,  # the log odds that someone is speaking
    whisper=np.float64,  # and that they whisper
)
ENCODER_PORTS = structure(
    observations=floats(HISTORY, OBSERVATION),  # frame t is at t % HISTORY
    frames=np.int64,
    lag=np.int64,
    encoded=ENCODED,
    excitation=EXCITATION,
)


class Encoder(Stage):
    """Its `run` takes ENCODER_PORTS for each frame, and says whether it renewed `encoded`."""

    step: ClassVar[int]  # frames from one renewal to the next, and between the features' deltas
    # Whether it spends the lag itself, by describing an earlier moment, or leaves it to MLPG.
    spends_lag: ClassVar[bool]
    speaker_model: SpeakerModel | None = None

    @property
    def hidden_units(self) -> int:
        """How many it gives."""
        return 0

    def encode(self, observations: np.ndarray, lag: int) -> np.ndarray:
        """An ENCODED record for each step, from (frames, OBSERVATION)."""
        stage = allocate(STAGE)
        state = allocate(self.STATE)
        self.link(stage, state)
        out = np.empty(len(observations) // self.step, ENCODED)
        _encode_all(
            stage, allocate(ENCODER_PORTS), kernel_floats(observations), lag, self.step, out
        )
        return out

    def at_steps(self, per_frame: np.ndarray) -> np.ndarray:
        """The rows of a per-frame array at which steps end."""
        return per_frame[self.step - 1 :: self.step]

    def moments(self, frames: int, lag: int) -> np.ndarray:
        """For each step in that many frames, the frame that its outputs describe."""
        # Such a step is played in the frame after it ends.
        return self.at_steps(np.arange(frames)) + (1 - lag if self.spends_lag else 0)


@kernel
def row_before(ports: Structure, frames: int) -> int:
    """The row of `observations` from that many frames ago; 0 is the newest."""
    return (ports.frames - 1 - frames) % HISTORY


@kernel
def encode_frame(stage: Structure, ports: Structure, observation: np.ndarray, lag: int) -> bool:
    """Take one observation, and say whether that renewed `ports.encoded`."""
    copy(observation, ports.observations[ports.frames % HISTORY])
    ports.frames += 1
    ports.lag = lag
    return run_stage(stage, address_of(ports)) != 0


@kernel
def _encode_all(
    stage: Structure,
    ports: Structure,
    observations: np.ndarray,
    lag: int,
    step: int,
    out: np.ndarray,
) -> None:
    for frame in range(len(observations)):
        encode_frame(stage, ports, observations[frame], lag)
        if ports.frames % step == 0:
            out[frame // step] = ports.encoded
