"""What a live session looks like: the last seconds' spectrograms, pitch tracks and levels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from livevc.constants import FRAME_RATE
from livevc.live.recorder import Reader

SECONDS = 5
COLUMN_RATE = 100
COLUMNS, ROWS = SECONDS * COLUMN_RATE, 128
WINDOW_SECONDS = 0.032
# The frequency axis is linear under the knee and logarithmic over it, which leaves pitch room.
KNEE_HERTZ = 300.0
TOP_HERTZ = 8000.0
DARKEST_DB = -85.0
BRIGHTEST_DB = -25.0
# A snapshot after a long pause draws only this many columns; a ring holds them at any rate.
MOST_NEW_COLUMNS = COLUMN_RATE // 2
QUIETEST_DB = -60.0
FALL_DB_PER_SECOND = 40.0
CLIPPING = 0.99
CLIP_MARK_SECONDS = 2.0


def row_of(hertz: Any) -> Any:
    """The height of a frequency in a spectrogram."""
    return ROWS * np.log1p(hertz / KNEE_HERTZ) / np.log1p(TOP_HERTZ / KNEE_HERTZ)


@dataclass(frozen=True)
class Picture:
    spectrogram: np.ndarray  # (ROWS, COLUMNS) of uint8, the newest column last
    pitch: np.ndarray  # (COLUMNS,) in rows; NaN where there is none
    level: float  # the recent peak, from 0 at QUIETEST_DB to 1 at full scale
    clipped: bool


class Scope:
    """Follows one side of a session. One thread may take snapshots while another adds pitch."""

    def __init__(self, read: Reader, sample_rate: int) -> None:
        self._read = read
        self._rate = sample_rate
        window = np.hanning(round(WINDOW_SECONDS * sample_rate))
        self._window = (2 * window / window.sum()).astype(np.float32)
        self._size = 1 << len(window).bit_length()
        heights = row_of(np.fft.rfftfreq(self._size, 1 / sample_rate))
        heights = heights[heights < ROWS]
        # Each row is a triangle over the bins, at least as wide as the gap between two.
        reach = np.maximum(1, np.gradient(heights))
        weights = np.maximum(0, 1 - np.abs(heights - np.arange(0.5, ROWS)[:, None]) / reach)
        self._rows = (weights / (weights.sum(axis=1, keepdims=True) + 1e-9)).astype(np.float32)
        self._image = np.zeros((ROWS, COLUMNS), np.uint8)
        self._pitch = np.full(COLUMNS, np.nan)  # circular, by column number
        self._columns = self._pitch_columns = self._seen = 0
        self._peak = QUIETEST_DB
        self._clipped_until = 0.0

    def add_pitch(self, hertz: np.ndarray, seconds: float) -> None:
        """The pitch of the frames that end `seconds` into the session, with 0 for unvoiced."""
        end = round(seconds * FRAME_RATE)
        # A frame more than there are, since `seconds` is only good to a device's block.
        hertz = np.concatenate([hertz[:1], hertz])
        columns = np.arange(end - len(hertz), end) * COLUMN_RATE // FRAME_RATE
        self._pitch[columns % COLUMNS] = np.where(hertz > 0, row_of(hertz), np.nan)
        self._pitch_columns = end * COLUMN_RATE // FRAME_RATE

    def snapshot(self) -> Picture:
        length = len(self._window)
        samples, written = self._read(self._columns * self._rate // COLUMN_RATE - length)
        samples = np.where(np.isfinite(samples), samples, 0)
        columns = written * COLUMN_RATE // self._rate
        if passed := min(columns - self._columns, COLUMNS):
            ends = np.arange(columns - min(passed, MOST_NEW_COLUMNS), columns) + 1
            ends = ends * self._rate // COLUMN_RATE - (written - len(samples))
            new = self._shades(samples[ends[:, None] + np.arange(-length, 0)])
            missed = np.zeros((ROWS, passed - len(ends)), np.uint8)
            self._image = np.hstack([self._image[:, passed:], missed, new])
        self._meter(samples[max(0, len(samples) - (written - self._seen)) :], written)
        self._columns = columns
        numbers = np.arange(columns - COLUMNS, columns)
        # The engine has a pitch even while it is muted.
        is_heard = (numbers < self._pitch_columns) & self._image.any(axis=0)
        pitch = np.where(is_heard, self._pitch[numbers % COLUMNS], np.nan)
        level = min(1.0, 1 - self._peak / QUIETEST_DB)
        return Picture(self._image, pitch, level, written < self._clipped_until)

    def _shades(self, frames: np.ndarray) -> np.ndarray:
        spectra = np.fft.rfft(frames * self._window, self._size)[:, : self._rows.shape[1]]
        decibels = 20 * np.log10(self._rows @ np.abs(spectra).T + 1e-9)
        shades = (decibels - DARKEST_DB) * (255 / (BRIGHTEST_DB - DARKEST_DB))
        return shades.clip(0, 255).astype(np.uint8)

    def _meter(self, samples: np.ndarray, written: int) -> None:
        peak = float(np.abs(samples).max(initial=1e-9))
        fallen = self._peak - FALL_DB_PER_SECOND * (written - self._seen) / self._rate
        self._peak = max(float(20 * np.log10(peak)), fallen, QUIETEST_DB)
        self._seen = written
        if peak >= CLIPPING:
            self._clipped_until = written + CLIP_MARK_SECONDS * self._rate
