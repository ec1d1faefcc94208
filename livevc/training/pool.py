"""A pool of examples that other processes keep renewing, so that none can be learned by heart.

Chunk n takes slot n % slots. What the pool holds depends only on how many chunks have come, so a
resumed run meets the same examples.
"""

from collections.abc import Callable, Generator, Mapping
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import numpy as np
import torch
from torch import Tensor

from livevc.progress import ahead_in_parallel
from livevc.training.corpus import save_chunk

TYPES = {np.float16: torch.float16, np.float32: torch.float32, np.int32: torch.int32}


class Pool:
    """`make` gives chunk n: `rows` records. `index` gives what the caller needs to choose rows.

    One more slot, the last, holds the `validation` chunk.
    """

    def __init__(
        self,
        make: Callable[[int], np.ndarray],
        index: Callable[[np.ndarray], np.ndarray],
        validation: np.ndarray,
        slots: int,
        jobs: int,
    ) -> None:
        self._make = make
        self._index = index
        self._slots = slots
        self._jobs = jobs
        self._layout = validation.dtype
        self.rows = len(validation)
        self._words = torch.zeros(
            (slots + 1) * self.rows, validation.itemsize // 2, dtype=torch.int16
        )
        self._folder = TemporaryDirectory(prefix="livevc-")
        self._chunks: Generator[Path, None, None] | None = None
        self._taken = 0
        self._indices: dict[int, np.ndarray] = {}
        self._put(slots, validation)
        self.validation = self._indices.pop(slots)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        if self._chunks:
            self._chunks.close()
        self._folder.cleanup()

    def _put(self, slot: int, chunk: np.ndarray) -> None:
        words = torch.from_numpy(chunk.view(np.int16).reshape(self.rows, -1))
        self._words[slot * self.rows : (slot + 1) * self.rows].copy_(words)
        index = self._index(chunk)
        index["row"] += slot * self.rows
        self._indices[slot] = index

    def fill(self, chunks: int) -> np.ndarray:
        """Take in chunks up to that many in all, and give the index of the whole pool."""
        if not self._chunks:
            self._taken = max(0, chunks - self._slots)
            save = partial(save_chunk, self._make, Path(self._folder.name))
            ahead = max(2, self._slots // 4)
            self._chunks = ahead_in_parallel(save, count(self._taken), self._jobs, ahead)
        while self._taken < chunks:
            path = next(self._chunks)
            self._put(self._taken % self._slots, np.load(path))
            path.unlink()
            self._taken += 1
            self._whole = np.concatenate([each for _, each in sorted(self._indices.items())])
        return self._whole

    def take(self, rows: Tensor) -> Mapping[str, Tensor]:
        """Each field of the records in those rows. Floats come as float32."""
        words = self._words[rows]
        fields = {}
        for name, (kind, offset, *_) in (self._layout.fields or {}).items():
            own = words[..., offset // 2 : (offset + kind.itemsize) // 2].contiguous()
            own = own.view(TYPES[kind.base.type]).reshape(*rows.shape, *kind.shape)
            fields[name] = own.float() if own.is_floating_point() else own.long()
        return fields
