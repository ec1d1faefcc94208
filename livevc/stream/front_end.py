"""The front end's stage of the kernel: observations in; features and a sound out."""

import numpy as np

from livevc.constants import (
    FEATURES,
    LAGS,
    LINEAR_CUES,
    LINEAR_TAPS,
    MAPPED,
    NETWORK_OUTPUTS,
    NETWORK_STEP,
    OBSERVATION,
)
from livevc.native import Structure, allocate, floats, kernel, kernel_floats, spliced, structure
from livevc.stream.network import NETWORK, NETWORK_STATE, load_network, run_network
from livevc.vectors import add_rows, copy
from livevc.voice.front_ends import LearnedFrontEnd, LinearFrontEnd

HISTORY = max(LINEAR_TAPS) + 1
SPLICE = len(LINEAR_TAPS) * len(LINEAR_CUES)
OUTPUTS = FEATURES + NETWORK_OUTPUTS
TAPS, CUES, SETTINGS = np.array(LINEAR_TAPS), np.array(LINEAR_CUES), np.array(list(LAGS.values()))

FRONT_END = structure(
    network=NETWORK,
    projection=floats(SPLICE, OUTPUTS + -OUTPUTS % 16),
    biases=floats(OUTPUTS),
    step=np.int64,
)
FRONT_END_STATE = structure(
    networks=(NETWORK_STATE, (NETWORK_STEP,)),
    history=floats(HISTORY, OBSERVATION),
    splice=floats(SPLICE),
    outputs=floats(OUTPUTS + -OUTPUTS % 16),  # the features, then a sound and its doubt
    frames=np.int64,
)


def load_front_end(loaded: Structure, front_end: LinearFrontEnd | LearnedFrontEnd) -> None:
    loaded["step"] = front_end.step
    if isinstance(front_end, LearnedFrontEnd):
        load_network(loaded["network"], front_end)
    else:
        loaded["projection"][:, :OUTPUTS], loaded["biases"] = front_end.weights, front_end.biases


def splice(observations: np.ndarray) -> np.ndarray:
    """What the linear front end projects, (frames, SPLICE)."""
    padded = np.pad(observations[:, CUES], [(HISTORY, 0), (0, 0)])
    return np.hstack([padded[HISTORY - tap : len(padded) - tap] for tap in LINEAR_TAPS])


@spliced
def _project(front_end: Structure, state: Structure) -> None:
    for tap in range(len(TAPS)):
        observation = state.history[(state.frames - 1 - TAPS[tap]) % HISTORY]
        for cue in range(len(CUES)):
            state.splice[tap * len(CUES) + cue] = observation[CUES[cue]]
    copy(front_end.biases, state.outputs)
    add_rows(state.splice, front_end.projection, state.outputs)


@spliced
def _infer(front_end: Structure, state: Structure, lag: int) -> None:
    network = state.networks[state.frames % NETWORK_STEP]
    inputs, outputs = network.inputs, network.outputs
    for index in range(MAPPED):
        state.outputs[MAPPED + index] = -outputs[index]
    for frame in range(NETWORK_STEP):
        observation = state.history[(state.frames - NETWORK_STEP + frame) % HISTORY]
        copy(observation, inputs[frame * OBSERVATION :])
    for setting in range(len(SETTINGS)):
        inputs[NETWORK_STEP * OBSERVATION + setting] = SETTINGS[setting] == lag
    run_network(front_end.network, network)
    for index in range(MAPPED):
        state.outputs[MAPPED + index] += outputs[index]
        state.outputs[index] = outputs[index]
    copy(outputs[MAPPED:], state.outputs[FEATURES:])


@spliced
def run_front_end(
    front_end: Structure, state: Structure, observation: np.ndarray, lag: int
) -> bool:
    """Take one observation, and say whether that renewed `state.outputs`.

    The network spends the lag itself, by describing an earlier moment. The projection always
    describes the newest, and leaves the lag to MLPG. With no lag there is no time to wait for a
    step's end, so a second copy of the network's state steps on the frames between.
    """
    copy(observation, state.history[state.frames % HISTORY])
    state.frames += 1
    if state.frames % front_end.step and lag:
        return False
    if front_end.step == NETWORK_STEP:
        _infer(front_end, state, lag)
    else:
        _project(front_end, state)
    return True


@kernel
def _run_all(
    front_end: Structure,
    state: Structure,
    observations: np.ndarray,
    lag: int,
    out: np.ndarray,
    hidden: np.ndarray,
) -> None:
    for frame in range(len(observations)):
        run_front_end(front_end, state, observations[frame], lag)
        if state.frames % front_end.step == 0:
            copy(state.outputs[:OUTPUTS], out[frame // front_end.step])
            copy(state.networks[0].hidden[: hidden.shape[1]], hidden[frame // front_end.step])


class FrontEndRunner:
    """A front end outside the stream, for training and for adapting to what was already heard."""

    def __init__(self, front_end: LinearFrontEnd | LearnedFrontEnd) -> None:
        self._loaded, self.step = allocate(FRONT_END), front_end.step
        load_front_end(self._loaded, front_end)

    def run(self, observations: np.ndarray, lag: int) -> tuple[np.ndarray, np.ndarray]:
        """Each step's outputs, (steps, OUTPUTS), and what a network's head read to give them."""
        steps, width = len(observations) // self.step, 2 * self._loaded["network"]["units"]
        out, hidden = np.empty((steps, OUTPUTS), np.float32), np.empty((steps, width), np.float32)
        observations = kernel_floats(observations)
        _run_all(self._loaded, allocate(FRONT_END_STATE), observations, lag, out, hidden)
        return out, hidden

    def at_steps(self, per_frame: np.ndarray) -> np.ndarray:
        """The rows of a per-frame array at which steps end."""
        return per_frame[self.step - 1 :: self.step]

    def moments(self, frames: int, lag: int) -> np.ndarray:
        """For each step in that many frames, the frame that its outputs describe."""
        # A network's step is played in the frame after it ends.
        return self.at_steps(np.arange(frames)) + (1 - lag if self.step > 1 else 0)
