"""The loop that trains every network. It logs losses, validates, checkpoints and resumes.

NAME.pt is the checkpoint. NAME.jsonl beside it gets a line at each checkpoint, with the mean of
every training loss since the last, and the same losses on the validation set.
"""

import json
import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import torch
from torch import Tensor, nn

from livevc.progress import Progress, track
from livevc.storage import atomic_write

# For one batch: each learner's losses, by name and already weighted. It descends on their sum.
Losses: TypeAlias = Mapping[str, Mapping[str, Tensor]]
logger = logging.getLogger(__name__)


def on_best_device() -> AbstractContextManager[object]:
    """Inside, tensors are made on the GPU if there is one. Otherwise torch uses every core."""
    return torch.device("cuda") if torch.cuda.is_available() else nullcontext()


def fast_precision() -> torch.autocast:
    """bfloat16 where the processor has instructions for it, which doubles the speed."""
    if torch.cuda.is_available():
        return torch.autocast("cuda", torch.bfloat16, enabled=torch.cuda.is_bf16_supported())
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


@dataclass(frozen=True)
class Learner:
    """A network that has losses of its own, such as a vocoder or its critics."""

    network: nn.Module
    optimisers: Sequence[torch.optim.Optimizer]
    largest_gradient: float


@dataclass(frozen=True)
class Task:
    learners: Mapping[str, Learner]
    steps: int
    rate: Callable[[int], float]  # the learning rate at a step
    losses: Callable[[int], Iterable[Losses]]  # of a step's batches; they depend on the step alone
    validation: Callable[[], Iterable[Losses]]
    steps_between_checkpoints: int
    seed: int


def _descend(learners: Mapping[str, Learner], losses: Losses) -> None:
    # The losses may share a graph, so no weight changes until every gradient is known.
    for index, (name, named) in enumerate(losses.items(), 1):
        network = learners[name].network
        network.zero_grad()
        weights = [each for each in network.parameters() if each.requires_grad]
        torch.stack(list(named.values())).sum().backward(
            inputs=weights, retain_graph=index < len(losses)
        )
        nn.utils.clip_grad_norm_(weights, learners[name].largest_gradient, error_if_nonfinite=True)
    for name in losses:
        for optimiser in learners[name].optimisers:
            optimiser.step()


class _Means:
    def __init__(self) -> None:
        self._values: dict[str, list[Tensor]] = defaultdict(list)

    def add(self, losses: Losses) -> None:
        for named in losses.values():
            for name, loss in named.items():
                self._values[name].append(loss.detach())

    def result(self) -> dict[str, float]:
        return {
            name: round(float(torch.stack(each).mean()), 5) for name, each in self._values.items()
        }


def _validate(task: Task) -> dict[str, float]:
    means = _Means()
    for learner in task.learners.values():
        learner.network.eval()
    torch.manual_seed(task.seed)
    with torch.no_grad():
        for losses in task.validation():
            means.add(losses)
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
    means, started = _Means(), time.monotonic()
    steps = range(_resume(task, checkpoint), task.steps)
    for step in track(progress, f"Training the {checkpoint.stem}", steps):
        torch.manual_seed(task.seed * 1_000_003 + step)
        for learner in task.learners.values():
            learner.network.train()
            for optimiser in learner.optimisers:
                optimiser.param_groups[0]["lr"] = task.rate(step)
        for losses in task.losses(step):
            _descend(task.learners, losses)
            means.add(losses)
        done = step + 1
        if done % task.steps_between_checkpoints and done < task.steps:
            continue
        seconds = round(time.monotonic() - started, 1)
        line = json.dumps(
            {
                "step": done,
                "seconds": seconds,
                "training": means.result(),
                "validation": _validate(task),
            }
        )
        with atomic_write(checkpoint) as partial:
            torch.save([done, *(part.state_dict() for part in _parts(task))], partial)
        with checkpoint.with_suffix(".jsonl").open("a") as log:
            print(line, file=log)
        logger.info("%s: %s", checkpoint.stem, line)
        means, started = _Means(), time.monotonic()
    for learner in task.learners.values():
        learner.network.eval()
