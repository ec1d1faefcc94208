"""Named arrays, as files hold them, and checks on them. Each check raises ValueError."""

from collections.abc import Mapping
from typing import Any

import numpy as np


def require_type(name: str, array: np.ndarray, *types: type) -> None:
    if array.dtype not in types:
        raise ValueError(f"{name} cannot be {array.dtype}")


def require_range(name: str, array: np.ndarray | float, lowest: float, highest: float) -> None:
    """NaN is in no range."""
    if np.size(array) and not lowest <= float(np.min(array)) <= float(np.max(array)) <= highest:
        raise ValueError(f"{name} holds numbers outside {lowest:g} to {highest:g}")


def require_shape(name: str, array: np.ndarray, *shape: int) -> None:
    if np.shape(array) != shape:
        raise ValueError(f"{name} has the shape {np.shape(array)}, not {shape}")


def prefixed(prefix: str, tensors: Mapping[str, Any]) -> dict[str, np.ndarray]:
    return {f"{prefix}.{name}": np.asarray(tensor) for name, tensor in tensors.items()}


def under(prefix: str, tensors: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The inverse of `prefixed`."""
    start = f"{prefix}."
    return {
        name.removeprefix(start): each for name, each in tensors.items() if name.startswith(start)
    }
