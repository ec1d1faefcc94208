"""Maps any feature sequence to any other, with GMMs, HMMs and their trajectory forms.

Arrays in and out; knows no audio. docs/mapping.md is the manual.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from livevc.mapping.banded import most_likely_trajectory
    from livevc.mapping.models import (
        MODELS,
        CompleteGmm,
        DynamicGmm,
        DynamicHmm,
        Mapper,
        StaticGmm,
        TrajectoryGmm,
        TrajectoryHmm,
        from_arrays,
    )
    from livevc.mapping.trajectory import train_regression
    from livevc.mapping.windows import BACKWARD_DELTA, DELTA, DELTA_DELTA, with_dynamics

__all__ = [
    "BACKWARD_DELTA",
    "DELTA",
    "DELTA_DELTA",
    "MODELS",
    "CompleteGmm",
    "DynamicGmm",
    "DynamicHmm",
    "Mapper",
    "StaticGmm",
    "TrajectoryGmm",
    "TrajectoryHmm",
    "from_arrays",
    "most_likely_trajectory",
    "train_regression",
    "with_dynamics",
]
# They load on first use, so that reading a voice's GMM does not wait for numba.
_HOMES = ("windows", "banded", "trajectory", "models")


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'livevc.mapping' has no attribute {name!r}")
    homes = (import_module(f"{__name__}.{home}") for home in _HOMES)
    return next(getattr(home, name) for home in homes if hasattr(home, name))
