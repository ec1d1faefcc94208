"""A stage of the kernel that a voice chooses, such as its encoder or its vocoder.

The kernel calls a stage by its address, so it knows nothing of the kinds that there are.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar, Self
from weakref import WeakKeyDictionary

import numpy as np

from livevc.native.compiling import entry_point, kernel
from livevc.native.network import (
    NETWORK,
    Layer,
    Shape,
    check_layers,
    layer_tensors,
    load_network,
    read_layers,
)
from livevc.native.structures import Structure, address, allocate, call_at, structure

STAGE = structure(run=np.int64, weights=np.int64, state=np.int64)  # addresses

_loaded: WeakKeyDictionary["Stage", Structure] = WeakKeyDictionary()


class Stage(ABC):
    """The weights of one kind of stage. Making one checks them, and raises ValueError."""

    kind: ClassVar[str]  # its name in a voice's file
    WEIGHTS: ClassVar[np.dtype]  # constant, and shared by all streams
    STATE: ClassVar[np.dtype]  # one for each stream
    # From the addresses of its WEIGHTS, its STATE, and the structure with its inputs and outputs.
    run: ClassVar[Callable[[int, int, int], int]]

    @classmethod
    @abstractmethod
    def from_tensors(cls, tensors: Mapping[str, np.ndarray]) -> Self: ...

    @abstractmethod
    def tensors(self) -> dict[str, np.ndarray]: ...

    @abstractmethod
    def load(self, weights: Structure) -> None:
        """Fill in zeroed WEIGHTS."""

    def link(self, stage: Structure, state: Structure) -> None:
        """Point a STAGE at this. The caller keeps this and `state` alive while that is in use."""
        if self not in _loaded:
            weights = allocate(self.WEIGHTS)
            self.load(weights)
            _loaded.setdefault(self, weights)  # another thread may be using its own by now
        stage["run"] = entry_point(type(self).run)
        stage["weights"] = address(_loaded[self])
        stage["state"] = address(state)


@dataclass(frozen=True, eq=False)
class NetworkStage(Stage):
    """One whose weights are a network's layers."""

    layers: tuple[Layer, ...]

    WEIGHTS = NETWORK

    def __post_init__(self) -> None:
        check_layers(self.layers, self.shape)

    @property
    @abstractmethod
    def shape(self) -> Shape: ...

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, np.ndarray]) -> Self:
        return cls(read_layers(tensors))

    def tensors(self) -> dict[str, np.ndarray]:
        return layer_tensors(self.layers)

    def load(self, weights: Structure) -> None:
        load_network(weights, self.layers, self.shape)


@kernel
def run_stage(stage: Structure, ports: int) -> int:
    """`ports` is the address of the stage's inputs and outputs."""
    return call_at(stage.run, (stage.weights, stage.state, ports))
