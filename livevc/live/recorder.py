"""Taking a live session's input or output off its ring, for a file or for training."""

import threading
import time
import wave
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeAlias

import numpy as np

from livevc.errors import LivevcError

# A session's `read_input` or `read_output`.
Reader: TypeAlias = Callable[[int], tuple[np.ndarray, int]]

POLL_SECONDS = 0.1
MOST_WAV_SAMPLES = 2**31 - 2**20


def dated_name() -> Path:
    return Path(time.strftime("livevc %Y-%m-%d %H.%M.%S.wav"))


def check_wav(path: Path) -> Path:
    if path.suffix.lower() != ".wav":
        raise LivevcError(f"Cannot record to {path}; end its name with .wav.")
    return path


class _Source:
    """One session's share of a recording, at the recording's rate."""

    def __init__(self, read: Reader, rate: int, recording_rate: int) -> None:
        self._read = read
        self._rate = rate
        self._next = read(0)[1]
        self._resampler = None
        if rate != recording_rate:
            import av  # slow to load, and the window is drawn first

            self._resampler = av.AudioResampler("flt", "mono", recording_rate)

    def take(self, last: bool) -> np.ndarray:
        since = self._next
        samples, self._next = self._read(since)
        # What a stalled reader missed becomes silence, so that the rest keeps its time.
        samples = np.pad(samples, (self._next - since - len(samples), 0))
        if not self._resampler:
            return samples
        import av

        frames = []
        if len(samples):
            frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
            frame.sample_rate = self._rate
            frames += self._resampler.resample(frame)
        if last:
            frames += self._resampler.resample(None)
        return np.concatenate([samples[:0], *(frame.to_ndarray()[0] for frame in frames)])


class Recorder:
    """Every sample from when it is made until `stop`. Any thread may stop or switch it."""

    def __init__(self, read: Reader, sample_rate: int) -> None:
        self.sample_rate = sample_rate
        self._sources = deque([_Source(read, sample_rate, sample_rate)])
        self._recorded = 0
        self._stopped = threading.Event()

    @property
    def seconds(self) -> float:
        return self._recorded / self.sample_rate

    @property
    def is_stopped(self) -> bool:
        return self._stopped.is_set()

    def switch_to(self, read: Reader, sample_rate: int) -> None:
        """Go on from another session, whose rate may differ."""
        self._sources.append(_Source(read, sample_rate, self.sample_rate))

    def stop(self) -> None:
        self._stopped.set()

    def blocks(self) -> Iterator[np.ndarray]:
        """Waits for the audio as it comes, so it needs a thread of its own."""
        last = False
        while not last:
            last = self._stopped.wait(POLL_SECONDS)
            parts = []
            while len(self._sources) > 1:
                parts.append(self._sources.popleft().take(last=True))
            block = np.concatenate([*parts, self._sources[0].take(last)])
            self._recorded += len(block)
            yield block

    def write(self, path: Path) -> None:
        """As a WAV file that is whole after every block, so that a crash loses one at most."""
        check_wav(path)
        try:
            with path.open("wb") as file, wave.open(file, "wb") as wav:
                wav.setparams((1, 2, self.sample_rate, 0, "NONE", ""))
                for block in self.blocks():
                    if wav.tell() + len(block) > MOST_WAV_SAMPLES:
                        raise LivevcError(f"{path} is full, at 4 GB; record to another file.")
                    wav.writeframes(np.round(32767 * np.clip(block, -1, 1)).astype("h").tobytes())
                    file.flush()
        except OSError as error:
            raise LivevcError(
                f"The recording stopped ({error.strerror}); what came before is in {path}."
            ) from error

    def gather(self) -> tuple[np.ndarray, int]:
        """All of it in memory, with its sample rate."""
        return np.concatenate(list(self.blocks())), self.sample_rate
