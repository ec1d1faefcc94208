"""The guard against loudspeakers that feed the new voice back into the microphone.

The output is made from pulses and noise of its own, so its waveform matches the input only where
the microphone has heard it. The guard correlates the two, and finds for the kernel the echo's power
at each delay, g.
"""

import numpy as np

from livevc.constants import FRAME_RATE
from livevc.dsp.fft import fft_layout, prepare_fft, transform
from livevc.native import allocate
from livevc.stream.echo import PATH_FRAMES, SKETCH
from livevc.stream.engine import Engine

LOOK_FRAMES = FRAME_RATE // 2
POINTS = 8192
BAND = slice(150 * POINTS // (SKETCH * FRAME_RATE), 1700 * POINTS // (SKETCH * FRAME_RATE))
LONGEST_DELAY = 130 * SKETCH
QUIETEST_OUTPUT = 1e-7
# A peak must stand this far over the correlation around it, twice at the same delay.
PROMINENCE, AROUND, SAME_DELAY = 6.0, 200, 8
FORGETTING, LOOKS_TO_FORGET = 0.25, 12
TAIL_SHARE, TAIL_FRAMES = 0.5, 12  # what a room adds, under the noise of the measurement


def _smooth(power: np.ndarray, width: int) -> np.ndarray:
    sums = np.cumsum(np.pad(power, (width + 1, width), "edge"), dtype=np.float64)
    return (sums[2 * width + 1 :] - sums[: -2 * width - 1]) / (2 * width + 1) + 1e-20


class _Fourier:
    """Transforms of POINTS. NumPy's plans each one anew, and takes three times as long."""

    def __init__(self) -> None:
        self._fft = allocate(fft_layout(POINTS))
        prepare_fft(self._fft, POINTS)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Fourier, ()

    def _forward(self, signal: np.ndarray, start: int = 0) -> np.ndarray:
        values = np.zeros((2, POINTS), np.float32)
        values[:, start : start + len(signal)] = signal.real, signal.imag
        transform(self._fft, values)
        return values

    def band(self, samples: np.ndarray, start: int = 0) -> np.ndarray:
        real, imaginary = self._forward(samples, start)[:, BAND]
        return real + 1j * imaginary

    def lags(self, spectrum: np.ndarray) -> np.ndarray:
        """A cross-spectrum over BAND, as power at each delay. If it is flat, they sum to 1."""
        real, imaginary = self._forward(spectrum.conj())
        return (real**2 + imaginary**2) / (POINTS * len(spectrum))


def _path(
    fourier: _Fourier, cross: np.ndarray, ours: np.ndarray, spoken: np.ndarray, delay: int
) -> np.ndarray:
    """The echo's power over the output's, for each number of frames less one."""
    played = spoken[LONGEST_DELAY - delay : len(spoken) - delay]
    share = max(played @ played / (spoken @ spoken), 0.2)
    power = _smooth(np.abs(ours) ** 2, 60)
    response = fourier.lags(cross / (share * (power + power.mean() / 100)))
    frames = response[: PATH_FRAMES * SKETCH].reshape(PATH_FRAMES, SKETCH).sum(axis=1)
    first = delay // SKETCH
    direct = frames[max(0, first - 1) : first + 3].sum()
    after = np.arange(PATH_FRAMES) - (first - 2)
    shape = (after >= 0) * ((after < 4) / 3 + TAIL_SHARE * np.exp(-abs(after) / TAIL_FRAMES) / 6)
    return direct * shape


class FeedbackGuard:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._fourier = _Fourier()
        self.frames = 0  # that it has looked at
        self._spoken = np.zeros(LONGEST_DELAY, np.float32)
        self._gains = np.zeros(PATH_FRAMES)  # g, the shortest delay first
        self._delay = -np.inf
        self._misses = 0

    @property
    def is_heard(self) -> bool:
        return bool(self._gains.any())

    def listen(self, frames: int) -> bool:
        """Go on to that count of the engine's frames, and say whether an echo has just shown."""
        was_heard = self.is_heard
        while self.frames + LOOK_FRAMES <= frames:
            new = self._engine.frames_between(self.frames, self.frames + LOOK_FRAMES)
            self.frames += LOOK_FRAMES
            self._spoken = np.concatenate([self._spoken[-LONGEST_DELAY:], new["spoken"].ravel()])
            self._look(new["heard"].ravel(), self._spoken)
        return self.is_heard and not was_heard

    def _look(self, heard: np.ndarray, spoken: np.ndarray) -> None:
        if spoken @ spoken < QUIETEST_OUTPUT * len(spoken):
            return
        ours = self._fourier.band(spoken)
        cross = self._fourier.band(heard - heard.mean(), LONGEST_DELAY) * ours.conj()
        likeness = self._fourier.lags(cross / (np.abs(cross) + np.float32(1e-20)))
        delay = int(likeness[:LONGEST_DELAY].argmax())
        around = likeness.take(np.arange(delay - AROUND, delay + AROUND), mode="wrap").mean()
        # Two held notes match as well before as after, and an echo never comes before.
        clear = likeness[delay] > max(
            PROMINENCE**2 / 2 * around, 2 * likeness[-LONGEST_DELAY:].max()
        )
        if clear and abs(delay - self._delay) <= SAME_DELAY:
            gains = _path(self._fourier, cross, ours, spoken, delay)
            self._gains += (FORGETTING if self.is_heard else 1) * (gains - self._gains)
            self._misses = 0
        else:
            self._misses += 1
            self._gains *= self._misses < LOOKS_TO_FORGET
        self._delay = delay if clear else self._delay if self.is_heard else -np.inf
        self._engine.set_echo_path(self._gains)
