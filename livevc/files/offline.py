"""Conversion of whole recordings, also by voices whose model does not fit the live kernel."""

import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from livevc.audio import BLOCK
from livevc.constants import FEATURES, FRAME_RATE, LAGS, MAPPED
from livevc.files.editing import check_loudness
from livevc.progress import Item, Result
from livevc.stream.converter import BaseConverter
from livevc.stream.engine import check_live
from livevc.stream.samples import checked_samples
from livevc.voice.catalogue import DEFAULT_VOICE, load_voice
from livevc.voice.voice import Voice, map_sequence

# Adapting to more of a recording than this, before converting it, gains nothing.
ADAPTATION_SECONDS = 20
HELD_BLOCKS = 16  # a recording with fewer is decoded only once, and converted on one core
SEQUENCE_SECONDS = 30
CONTEXT_FRAMES = FRAME_RATE


class RecordingConverter(BaseConverter):
    """Gives `Converter`'s samples without their delay. A recording cannot hear its own output."""

    def level_everyone(self) -> None:
        self._engine.level_everyone()

    def aligned(self, blocks: Iterable[np.ndarray], threads: int = 1) -> Iterator[np.ndarray]:
        """As many samples as in `blocks`, lined up with them. A second thread analyses ahead."""
        rate = self._engine.sample_rate
        delay = round(self.delay * rate)
        # A live listener hears nothing while the first frame is gathered.
        early = delay - math.ceil(rate / FRAME_RATE)
        owed = -delay

        def analyse(block: np.ndarray) -> tuple[int, np.ndarray]:
            return len(block), self.analyse(block)

        padded = chain(blocks, [np.zeros(delay, np.float32)])
        held = np.zeros(0, np.float32)
        for count, acoustics in (
            _one_ahead(analyse, padded) if threads > 1 else map(analyse, padded)
        ):
            out = self._engine.synthesise(acoustics)
            held = np.concatenate([held, out[early:]])
            early = max(0, early - len(out))
            owed += count
            ready, held = np.split(held, [max(0, owed)])
            owed -= len(ready)
            yield ready


class SequenceConverter(RecordingConverter):
    """For a voice that converts files only. Its samples depend on the blocks, so give it long ones.

    The kernel maps nothing. Each block's features are mapped here, as one sequence, and the result
    is added to the frames' cepstra.
    """

    def __init__(self, voice: Voice, sample_rate: int, **options: Any) -> None:
        super().__init__(voice, sample_rate, **options)
        self._context = np.zeros((0, FEATURES), np.float32)

    def analyse(self, block: np.ndarray) -> np.ndarray:
        listener = self.on_frames
        heard: list[np.ndarray] = []
        self.on_frames = heard.append
        acoustics = super().analyse(block)
        self.finish()
        self.on_frames = listener
        if len(acoustics):
            frames = np.concatenate(heard)
            mapped = self._map(frames["features"])
            frames["cepstrum"] += mapped
            # GV is linear, so it can take the two parts of the cepstrum one by one.
            scales = self.voice.timbre.gv_scales[:MAPPED]
            acoustics["cepstrum"][:, :MAPPED] += mapped * (
                1 + self.controls.expressiveness * (scales - 1)
            )
            if listener:
                listener(frames)
        return acoustics

    def _map(self, features: np.ndarray) -> np.ndarray:
        """c1 to c24 for each frame, as late as the rest of its sound."""
        adapter = self._loop.talker.adapter
        sequence = np.vstack([self._context, features])
        rows = np.arange(len(self._context), len(sequence)) - LAGS[self.controls.delay]
        self._context = sequence[-CONTEXT_FRAMES:]
        return map_sequence(sequence, adapter.adapted, adapter.voice.hmm)[np.maximum(rows, 0)]

    def aligned(self, blocks: Iterable[np.ndarray], threads: int = 1) -> Iterator[np.ndarray]:
        sequences = in_long_blocks(blocks, SEQUENCE_SECONDS * self._engine.sample_rate)
        return super().aligned(sequences, threads)


def _one_ahead(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map`, with another thread at work on the next item."""
    with ThreadPoolExecutor(1, "livevc analysis") as thread:
        futures = (thread.submit(work, item) for item in items)
        for future, _ in pairwise(chain(futures, [None])):
            assert future
            yield future.result()


def converter_for(voice: Voice, sample_rate: int, **options: Any) -> RecordingConverter:
    """The converter that can take a recording through this voice."""
    kind = SequenceConverter if voice.files_only else RecordingConverter
    return kind(voice, sample_rate, **options)


def in_blocks(samples: np.ndarray) -> list[np.ndarray]:
    """Samples in memory, cut as a file's would be read."""
    return np.split(samples, range(BLOCK, len(samples), BLOCK))


def in_long_blocks(blocks: Iterable[np.ndarray], samples: int) -> Iterator[np.ndarray]:
    """The blocks joined into pieces of at least `samples`, but for the last."""
    held: list[np.ndarray] = []
    for block in blocks:
        held.append(block)
        if sum(map(len, held)) >= samples:
            yield np.concatenate(held)
            held = []
    if held:
        yield np.concatenate(held)


def convert_blocks(
    read: Callable[[], Iterable[np.ndarray]],
    sample_rate: int,
    voice: Voice,
    *,
    streaming: bool = False,
    **options: Any,
) -> Iterator[np.ndarray]:
    """Convert the recording that `read` gives; unless `streaming`, a long one is read twice."""
    if streaming:
        return converter_for(check_live(voice), sample_rate, **options).aligned(read())
    options.setdefault("delay", "best")
    # Even without adaptation, this pass finds the speaker's level and mean pitch.
    first_pass = BaseConverter(voice, sample_rate, **options)
    rest = iter(read())
    first = list(islice(rest, HELD_BLOCKS))
    first_pass.listen_to(chain(first, rest), ADAPTATION_SECONDS)
    converter = converter_for(voice, sample_rate, **options | {"profile": first_pass.profile})
    converter.level_everyone()
    if len(first) < HELD_BLOCKS:
        return converter.aligned(first)
    return converter.aligned(read(), threads=2)


def convert(
    samples: np.ndarray,
    sample_rate: int,
    voice: Voice | str | Path = DEFAULT_VOICE,
    *,
    loudness: float | str | None = None,
    **options: Any,
) -> np.ndarray:
    """Convert a whole mono recording. The result has its length and form, and lines up with it.

    It adapts to the recording first, unless `streaming=True` asks for what a live listener would
    hear. `loudness` is the result's, in LUFS, or "input".
    The other options are `Converter`'s.
    """
    samples, form = checked_samples(samples)
    blocks = convert_blocks(lambda: in_blocks(samples), sample_rate, load_voice(voice), **options)
    if loudness is not None:
        from livevc.audio import loudness as meter  # SciPy's filters are slow to load

        check_loudness(loudness)
        if isinstance(loudness, str):
            loudness = meter.loudness(in_blocks(samples), sample_rate)
        blocks = meter.at_loudness(blocks, sample_rate, loudness, BytesIO())
    return form.restore(np.concatenate([samples[:0], *blocks]))
