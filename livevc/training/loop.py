"""The loop that trains every network. It logs losses, validates, checkpoints and resumes.

NAME.pt is the checkpoint. NAME.jsonl beside it gets a line at each checkpoint, with the mean of
every training loss since the last, and the same losses on the validation set.
"""

import json
import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from operator import call
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from livevc.progress import Progress, track
from livevc.storage import atomic_write

Batch: TypeAlias = Mapping[str, np.ndarray]
# For one batch: each learner's losses, by name and already weighted. It descends on their sum.
Losses: TypeAlias = Mapping[str, Mapping[str, Tensor]]
LossFunction: TypeAlias = Callable[[Mapping[str, Tensor]], Losses]
logger = logging.getLogger(__name__)


def on_best_device() -> AbstractContextManager[object]:
    """Inside, tensors are made on the GPU if there is one. Otherwise torch uses every core."""
    if not torch.cuda.is_available():
        return nullcontext()
    torch.set_float32_matmul_precision("high")
    return torch.device("cuda")


def fast_precision() -> torch.autocast:
    """bfloat16 where the processor has instructions for it, which doubles the speed."""
    if torch.cuda.is_available():
        device, is_quick = "cuda", torch.cuda.is_bf16_supported()
    else:
        device, is_quick = "cpu", torch.cpu._is_avx512_bf16_supported()
    # The shards' threads would share the cache, and their results would depend on who came first.
    return torch.autocast(device, torch.bfloat16, is_quick, cache_enabled=False)


@dataclass(frozen=True)
class Learner:
    """A network that has losses of its own, such as a vocoder or its critics."""

    network: nn.Module
    optimisers: Sequence[torch.optim.Optimizer]
    largest_gradient: float


@dataclass(frozen=True)
class Task:
    """A batch is cut along its first axis into a shard for each of the `losses`.

    On a CPU each shard has a thread, which is a quarter quicker than sharing every product, so
    there must be no random draws in several shards. On a GPU they are recorded once for each set of
    a batch's names, and replayed, so they must do the same work each time and read no value back.
    """

    learners: Mapping[str, Learner]
    steps: int
    rate: Callable[[int], float]  # the learning rate at a step
    batches: Callable[[int], Iterable[Batch]]  # of a step; they depend on the step alone
    validation: Callable[[], Iterable[Batch]]
    losses: Sequence[LossFunction]
    steps_between_checkpoints: int
    seed: int


def _tensors(batch: Batch) -> dict[str, Tensor]:
    return {name: torch.tensor(values) for name, values in batch.items()}


def _shards(task: Task, batch: Mapping[str, Tensor]) -> list[dict[str, Tensor]]:
    count = len(task.losses)
    return [
        {name: each.chunk(count)[shard] if each.ndim else each for name, each in batch.items()}
        for shard in range(count)
    ]


def _weights(learner: Learner) -> list[Tensor]:
    return [each for each in learner.network.parameters() if each.requires_grad]


def _gradients(
    task: Task, find_losses: LossFunction, shard: Mapping[str, Tensor]
) -> tuple[Losses, dict[str, Sequence[Tensor]]]:
    losses = find_losses(shard)
    return losses, {
        name: torch.autograd.grad(
            torch.stack(list(named.values())).sum(),
            _weights(task.learners[name]),
            retain_graph=index < len(losses),
            materialize_grads=True,
        )
        for index, (name, named) in enumerate(losses.items(), 1)
    }


def _set_gradients(
    task: Task, batch: Mapping[str, Tensor], apply: Callable[..., Iterator[Any]] = map
) -> Sequence[Losses]:
    """It gives each shard's losses."""
    found = apply(partial(_gradients, task), task.losses, _shards(task, batch))
    losses, gradients = zip(*found, strict=True)
    for name in gradients[0]:
        weights = _weights(task.learners[name])
        for weight, *shares in zip(weights, *(each[name] for each in gradients), strict=True):
            weight.grad = torch.stack(shares).mean(dim=0)
        nn.utils.clip_grad_norm_(weights, task.learners[name].largest_gradient)
    return losses


class _Replay:
    """`_set_gradients` as a CUDA graph. Launched singly, its kernels would leave a GPU idle."""

    def __init__(self, task: Task, batch: Batch) -> None:
        self.batch = _tensors(batch)
        self._graph = torch.cuda.CUDAGraph()
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            _set_gradients(task, self.batch)  # the libraries plan and allocate on a first call
        torch.cuda.synchronize()
        with torch.cuda.graph(self._graph, stream=stream):
            self._losses = _set_gradients(task, self.batch)

    def __call__(self, batch: Batch) -> Sequence[Losses]:
        for name, values in batch.items():
            self.batch[name].copy_(torch.from_numpy(values).pin_memory(), non_blocking=True)
        self._graph.replay()
        return self._losses


class _Descent:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._replay: _Replay | None = None
        shards, threads = len(task.losses), torch.get_num_threads()
        self._threads = ThreadPoolExecutor(
            shards, "livevc shard", torch.set_num_threads, (max(1, threads // shards),)
        )

    def __call__(self, batch: Batch) -> Sequence[Losses]:
        if torch.get_default_device().type == "cuda":
            if not self._replay or self._replay.batch.keys() != batch.keys():
                self._replay = _Replay(self._task, batch)
            losses = self._replay(batch)
        else:
            losses = _set_gradients(self._task, _tensors(batch), self._threads.map)
        for name in losses[0]:
            for optimiser in self._task.learners[name].optimisers:
                optimiser.step()
        return losses


class _Means:
    def __init__(self) -> None:
        self._totals: dict[tuple[str, ...], tuple[Tensor, int]] = {}

    def add(self, shards: Iterable[Losses]) -> None:
        for losses in shards:
            flat = {name: loss for named in losses.values() for name, loss in named.items()}
            total, count = self._totals.get(tuple(flat), (0, 0))
            self._totals[tuple(flat)] = total + torch.stack(list(flat.values())).detach(), count + 1

    def result(self) -> dict[str, float]:
        """Of a loss that was in batches of several kinds, the mean in the last kind."""
        return {
            name: round(total / count, 5)
            for names, (totals, count) in self._totals.items()
            for name, total in zip(names, totals.tolist(), strict=True)
        }


def _validate(task: Task) -> dict[str, float]:
    means = _Means()
    for learner in task.learners.values():
        learner.network.eval()
    torch.manual_seed(task.seed)
    with torch.no_grad():
        for batch in task.validation():
            means.add(map(call, task.losses, _shards(task, _tensors(batch))))
    return means.result()


def _parts(task: Task) -> Iterator[nn.Module | torch.optim.Optimizer]:
    for learner in task.learners.values():
        yield learner.network
        yield from learner.optimisers


def _resume(task: Task, checkpoint: Path) -> int:
    """The steps that are done."""
    if not checkpoint.exists():
        return 0
    done, *states = torch.load(checkpoint, map_location="cpu", weights_only=True)
    for part, state in zip(_parts(task), states, strict=True):
        part.load_state_dict(state)
    return int(done)


def train(task: Task, checkpoint: Path, progress: Progress) -> None:
    """Go on from the checkpoint, if there is one, to the last step."""
    descend = _Descent(task)
    means, started = _Means(), time.monotonic()
    steps = range(_resume(task, checkpoint), task.steps)
    for step in track(progress, f"Training the {checkpoint.stem}", steps):
        torch.manual_seed(task.seed * 1_000_003 + step)
        for learner in task.learners.values():
            learner.network.train()
            for optimiser in learner.optimisers:
                optimiser.param_groups[0]["lr"] = task.rate(step)
        for batch in task.batches(step):
            means.add(descend(batch))
        done = step + 1
        if done % task.steps_between_checkpoints and done < task.steps:
            continue
        if not np.isfinite(list(means.result().values())).all():
            raise FloatingPointError(f"a loss was not finite before step {done}")
        seconds = round(time.monotonic() - started, 1)
        line = json.dumps(
            {
                "step": done,
                "seconds": seconds,
                "training": means.result(),
                "validation": _validate(task),
            }
        )
        with atomic_write(checkpoint) as draft:
            torch.save([done, *(part.state_dict() for part in _parts(task))], draft)
        with checkpoint.with_suffix(".jsonl").open("a") as log:
            print(line, file=log)
        logger.info("%s: %s", checkpoint.stem, line)
        means, started = _Means(), time.monotonic()
    for learner in task.learners.values():
        learner.network.eval()
