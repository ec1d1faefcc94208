"""Conversion of whole recordings, also by voices whose model does not fit the live kernel."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from livevc.audio import BLOCK
from livevc.constants import FEATURES, FRAME_RATE
from livevc.native import kernel_floats
from livevc.stream.converter import Converter, checked_samples
from livevc.stream.performer import NOTE
from livevc.voice.catalogue import DEFAULT_VOICE, load_voice
from livevc.voice.voice import Voice, map_sequence

# Adapting to more of a recording than this, before converting it, gains nothing.
REHEARSAL_SECONDS = 20
HELD_BLOCKS = 16  # a recording with fewer is decoded only once, and converted on one core
PASSAGE_SECONDS = 30
CONTEXT_FRAMES = FRAME_RATE


class _Scout(Converter):
    _needs_live_voice = False


class ScriptedConverter(_Scout):
    """For a voice that converts files only. Its samples depend on the blocks, so give it long ones.

    A silent converter goes ahead to find each block's features. They are mapped as one sequence,
    and the kernel reads the cepstra from that script in place of its own GMM's.
    """

    def __init__(self, voice: Voice, sample_rate: int, **options: Any) -> None:
        super().__init__(voice, sample_rate, **options)
        self._voice, self._scout = voice, _Scout(voice, sample_rate, **options)
        self._features, self._first = np.zeros((0, FEATURES), np.float32), 0

    def process(self, block: np.ndarray) -> np.ndarray:
        self._first += max(0, len(self._features) - CONTEXT_FRAMES)
        found = [self._features[-CONTEXT_FRAMES:]]
        self._scout.on_frames = lambda frames: found.append(frames["features"])
        self._scout.rehearse([block])
        self._features = np.vstack(found)
        if len(self._features):
            self._script = kernel_floats(
                map_sequence(self._features, self._scout._learner.adapter.adapted, self._voice.hmm)
            )
            script = self._engine["script"]
            script["address"], script["first"], script["frames"] = (
                self._script.ctypes.data,
                self._first,
                len(self._script),
            )
        return super().process(block)


class TwoCoreConverter(Converter):
    """`aligned` gives `Converter`'s samples, with a second thread hearing a block ahead."""

    def __init__(self, voice: Voice, sample_rate: int, **options: Any) -> None:
        super().__init__(voice, sample_rate, **options)
        self._player = Converter(voice, sample_rate, **options)
        self._player._engine["score"]["is_played"] = True

    def _write_notes(self, block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        notes = np.empty(len(block) * FRAME_RATE // self._pipeline.sample_rate + 2, NOTE)
        _follow_score(self, block, notes)
        return block, notes

    def _process_each(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        with ThreadPoolExecutor(1, "livevc hearing") as thread:
            hearing = (thread.submit(self._write_notes, block) for block in blocks)
            for heard, _ in pairwise(chain(hearing, [None])):
                assert heard
                yield _follow_score(self._player, *heard.result())


def _follow_score(converter: Converter, block: np.ndarray, notes: np.ndarray) -> np.ndarray:
    score = converter._engine["score"]
    score["address"], score["first"] = notes.ctypes.data, converter._engine["frames"]
    return converter.process(block)


def converter_for(voice: Voice, sample_rate: int, **options: Any) -> Converter:
    """The converter that can take a file through this voice."""
    return (ScriptedConverter if voice.files_only else Converter)(voice, sample_rate, **options)


def in_blocks(samples: np.ndarray) -> list[np.ndarray]:
    """Samples in memory, cut as a file's would be read."""
    return np.split(samples, range(BLOCK, len(samples), BLOCK))


def in_passages(blocks: Iterable[np.ndarray], samples: int) -> Iterator[np.ndarray]:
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
        return Converter(voice, sample_rate, **options).aligned(read())
    options.setdefault("delay", "best")
    # Even without adaptation, this pass finds the speaker's level and mean pitch.
    rehearsal = _Scout(voice, sample_rate, **options)
    rest = iter(read())
    first = list(islice(rest, HELD_BLOCKS))
    rehearsal.rehearse(chain(first, rest), REHEARSAL_SECONDS)
    is_short, options["profile"] = len(first) < HELD_BLOCKS, rehearsal.profile
    blocks = first if is_short else read()
    if voice.files_only:
        passages = in_passages(blocks, PASSAGE_SECONDS * sample_rate)
        return ScriptedConverter(voice, sample_rate, **options).aligned(passages)
    kind = Converter if is_short else TwoCoreConverter
    return kind(voice, sample_rate, **options).aligned(blocks)


def convert(
    samples: np.ndarray, sample_rate: int, voice: Voice | str | Path = DEFAULT_VOICE, **options: Any
) -> np.ndarray:
    """Convert a whole mono recording. The result has its length and lines up with it.

    It adapts to the recording first, unless `streaming=True` asks for what a live listener would
    hear. The other options are `Converter`'s.
    """
    blocks = in_blocks(checked_samples(samples))
    return np.concatenate(
        list(convert_blocks(lambda: blocks, sample_rate, load_voice(voice), **options))
    )
