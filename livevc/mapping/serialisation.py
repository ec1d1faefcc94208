"""A fitted model as a flat dict of numeric arrays, which any array file can hold without pickle."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from livevc.mapping.estimates import Fitted
from livevc.mapping.gmm import Gmm
from livevc.mapping.hmm import STATES, PhoneHmm, topology
from livevc.mapping.regression import Regression
from livevc.mapping.states import Mixtures
from livevc.mapping.windows import Windows, frozen


def pack(name: str, settings: Mapping[str, Any], fitted: Fitted) -> dict[str, np.ndarray]:
    """`header` is JSON as UTF-8 bytes; the rest are float64."""
    if "windows" in settings:
        settings = {**settings, "windows": fitted.windows}
    header: dict[str, object] = {"model": name, "settings": settings}
    gmm = fitted.states.gmm
    arrays = {"weights": gmm.weights, "means": gmm.means, "covariances": gmm.covariances}
    arrays |= asdict(fitted.regression)
    if isinstance(fitted.states, PhoneHmm):
        header["phones"] = fitted.states.names
        arrays["transitions"] = fitted.states.transitions
    text = json.dumps(header, default=np.generic.item).encode()
    arrays = {key: np.array(array, np.float64, order="C") for key, array in arrays.items()}
    return arrays | {"header": np.frombuffer(text, np.uint8).copy()}


def read_header(arrays: Mapping[str, np.ndarray]) -> dict[str, Any]:
    return json.loads(arrays["header"].tobytes())


def unpack(arrays: Mapping[str, np.ndarray], kind: type[Mixtures], windows: Windows) -> Fitted:
    """Damaged arrays raise whatever Python or NumPy makes of them, or a ValueError."""

    def take(name: str, *shape: int, positive: bool = False) -> np.ndarray:
        array = np.array(arrays[name], np.float64)
        if array.shape != shape or not array.size:
            raise ValueError(f"{name} has the shape {array.shape}, not {shape}")
        if not np.isfinite(array).all() or (positive and array.min() <= 0):
            raise ValueError(f"{name} holds numbers out of range")
        return array

    mixtures, groups, rows, members = arrays["slopes"].shape
    if groups * rows % len(windows) or groups * members % len(windows):
        raise ValueError("its sizes do not fit its windows")
    gmm = Gmm(
        take("weights", mixtures, positive=True),
        take("means", mixtures, groups * members),
        take("covariances", mixtures, groups, members, members),
    )
    np.linalg.cholesky(gmm.covariances)  # raises unless they are positive definite
    states = Mixtures(gmm)
    if kind is PhoneHmm:
        names = tuple(map(str, read_header(arrays)["phones"]))
        transitions = take("transitions", mixtures, mixtures)
        if STATES * len(names) != mixtures or (np.sign(transitions) != topology(len(names))).any():
            raise ValueError("its transitions do not fit its phones")
        if not np.allclose(transitions.sum(axis=1), 1):
            raise ValueError("its transitions are not probabilities")
        states = PhoneHmm(gmm, names, transitions)
    regression = Regression(
        take("offsets", mixtures, groups * rows),
        take("slopes", mixtures, groups, rows, members),
        take("precisions", mixtures, groups * rows, positive=True),
    )
    return Fitted(states, regression, frozen(windows))
