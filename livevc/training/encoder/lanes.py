"""Batches for the encoder: lanes that each read on through the pool, with a lag each."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from livevc.constants import BANDS, BANDS_OVER_NOISE, OUTLINE
from livevc.encoders.learned import STEP
from livevc.native.network import SETTINGS
from livevc.training.loop import Batch, fast_precision
from livevc.training.pool import Pool

STEPS = 160
# A lane keeps its place, settings and network state for this many batches.
RUN = 8
LAG_SHARES = (0.2, 0.6, 0.2)
TEMPO_SPREAD, MOST_TEMPO = 0.08, 1.25
WARP_BANDS = 0.35
FROM_THE_START = 0.35  # of a scene, as a stream starts
RUN_FRAMES = int(MOST_TEMPO * RUN * STEPS * STEP)
STRETCH_FRAMES = 500  # between the places that an index offers

PLACE = np.dtype([("row", np.int64), ("is_start", np.bool_)])


def places(chunk: np.ndarray) -> np.ndarray:
    """Where in a chunk of AUGMENTED a run may start."""
    room = len(chunk) - RUN_FRAMES - STRETCH_FRAMES
    starts = np.flatnonzero(chunk["frames"][:room] == 0)
    found = [(row, True) for row in starts] + [
        (row, False) for row in range(0, room, STRETCH_FRAMES)
    ]
    return np.array(found, PLACE)


def run_of_batches(random: np.random.Generator, index: np.ndarray, lanes: int) -> Iterator[Batch]:
    """RUN consecutive batches, from some PLACE records."""
    is_start = random.random(lanes) < FROM_THE_START
    starts, others = (
        random.choice(index["row"][index["is_start"] == kind], lanes) for kind in (1, 0)
    )
    rows = np.where(is_start, starts, others + random.integers(STRETCH_FRAMES, size=lanes))
    tempo = np.exp(random.normal(0, TEMPO_SPREAD, lanes) * random.integers(2, size=lanes))
    tempo = np.minimum(tempo, MOST_TEMPO)
    bands, knots = np.arange(BANDS), np.linspace(0, BANDS, 5)
    bends = random.normal(0, WARP_BANDS, (lanes, 5)) * [0.3, 1, 1, 1, 1]
    to_bands = np.array([np.interp(bands, knots, each) for each in np.eye(5)])
    warped = np.clip(bands + bends @ to_bands, 0, BANDS - 1)
    first_hidden = random.integers(BANDS, size=(lanes, 1))
    hidden_bands = random.integers(1, 5, (lanes, 1)) * (random.random((lanes, 1)) < 0.2)
    is_hidden = (bands >= first_hidden) & (bands < first_hidden + hidden_bands)
    fixed = {
        "tempo": tempo,
        "setting": random.choice(len(SETTINGS), lanes, p=LAG_SHARES),
        # A band is read from this place on the frequency axis; a hidden one, from nowhere.
        "bands": np.where(is_hidden, -BANDS, warped).astype(np.float32),
        "offsets": random.normal(0, 0.03, (lanes, BANDS)).astype(np.float32),
    }
    for batch in range(RUN):
        yield fixed | {"row": rows + tempo * batch * STEPS * STEP, "follows": np.array(batch > 0)}


class Lanes:
    """It reads a batch from the pool, and carries a network's state to the next."""

    def __init__(self, pool: Pool, network: Callable[..., tuple[Any, ...]]) -> None:
        self._pool = pool
        self._network = network
        self._lags = torch.tensor(SETTINGS)
        self._states: list[Tensor] = []

    def _inputs(self, batch: Mapping[str, Tensor], observations: Tensor) -> Tensor:
        """From (lanes, frames, observation) to (STEPS, lanes, inputs)."""
        mixers = (1 - (torch.arange(BANDS)[:, None] - batch["bands"][:, None]).abs()).clamp(min=0)
        for first in (0, BANDS_OVER_NOISE):
            bands = observations[..., first : first + BANDS]
            bands[:] = bands @ mixers
        observations[..., :BANDS] += batch["offsets"][:, None]
        flags = torch.eye(len(SETTINGS))[batch["setting"]][:, None].expand(-1, STEPS, -1)
        parts = flags, observations[:, 0::STEP, :OUTLINE], observations[:, 1::STEP]
        return torch.cat([each.transpose(0, 1) for each in parts], dim=-1)

    def run(self, batch: Mapping[str, Tensor]) -> tuple[list[Tensor], Mapping[str, Tensor]]:
        """The network's outputs, and the AUGMENTED truth for them, as (STEPS, lanes, ...)."""
        frames, tempo = torch.arange(STEPS * STEP), batch["tempo"][:, None]
        rows = batch["row"][:, None] + tempo * frames
        late = rows[:, STEP - 1 :: STEP] - tempo * self._lags[batch["setting"]][:, None]
        inputs = self._inputs(batch, self._pool.take(rows.round().long())["observation"])
        before = [each * batch["follows"] for each in self._states]
        with fast_precision():
            *outputs, states = self._network(inputs, before)
        # They are kept in place, so that a replayed graph finds them.
        self._states = self._states or [each.clone() for each in states]
        for kept, state in zip(self._states, states, strict=True):
            kept.copy_(state)
        return outputs, self._pool.take(late.T.round().long().clamp(min=0))
