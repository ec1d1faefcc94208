"""The choices for a voice that is trained on parallel recordings."""

from dataclasses import dataclass, field

from livevc.adaptation import Method
from livevc.constants import MODEL_KINDS, MOST_MIXTURES
from livevc.errors import LivevcError


@dataclass(frozen=True)
class Options:
    method: Method = field(default_factory=Method)
    kind: str = "gmm"
    mixtures: int = 128  # at most: little speech gets fewer
    full: bool = False  # full covariance blocks
    seed: int = 0

    def __post_init__(self) -> None:
        if not 1 <= self.mixtures <= MOST_MIXTURES:
            raise LivevcError(
                f"There cannot be {self.mixtures} mixtures; use 1 to {MOST_MIXTURES}."
            )
        if self.kind not in MODEL_KINDS:
            raise LivevcError(
                f"There is no model {self.kind!r}; choose from {', '.join(MODEL_KINDS)}."
            )
        if self.is_hmm and self.method.name != "none":
            raise LivevcError(
                f"{self.method.name} adapts a GMM, not an HMM; use the adaptation none."
            )
        if self.is_trajectory and self.method.is_constrained and self.method.min_occupancy:
            raise LivevcError(
                "Several feature transforms would replace what trajectory training sets; "
                "leave out the tree, or use maplr."
            )

    @property
    def is_hmm(self) -> bool:
        return self.kind.endswith("hmm")

    @property
    def is_trajectory(self) -> bool:
        return self.kind.startswith("trajectory")
