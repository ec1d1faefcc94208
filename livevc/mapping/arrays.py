"""A fitted model as a flat dict of numeric arrays, which any array file can hold without pickle."""

import json
from collections.abc import Mapping
from dataclasses import asdict

import numpy as np

from livevc.errors import LivevcError
from livevc.mapping.estimates import Fitted
from livevc.mapping.gmm import Gmm
from livevc.mapping.hmm import STATES, PhoneHmm, topology
from livevc.mapping.models import MODELS, DynamicHmm, Mapper
from livevc.mapping.regression import Regression
from livevc.mapping.states import Mixtures
from livevc.mapping.windows import frozen


def to_arrays(model: Mapper, fitted: Fitted) -> dict[str, np.ndarray]:
    """`header` is JSON as UTF-8 bytes; the rest are float64."""
    gmm, settings = fitted.states.gmm, model.get_params()
    if "windows" in settings:
        settings["windows"] = fitted.windows
    header: dict[str, object] = {"model": model.name, "settings": settings}
    arrays = {"weights": gmm.weights, "means": gmm.means, "covariances": gmm.covariances}
    arrays |= asdict(fitted.regression)
    if isinstance(fitted.states, PhoneHmm):
        header["phones"], arrays["transitions"] = fitted.states.names, fitted.states.transitions
    text = json.dumps(header, default=np.generic.item).encode()
    arrays = {name: np.array(array, np.float64, order="C") for name, array in arrays.items()}
    return arrays | {"header": np.frombuffer(text, np.uint8).copy()}


def _rebuild(arrays: Mapping[str, np.ndarray]) -> Mapper:
    def take(name: str, *shape: int, positive: bool = False) -> np.ndarray:
        array = np.array(arrays[name], np.float64)
        if array.shape != shape or not array.size:
            raise ValueError(f"{name} has the shape {array.shape}, not {shape}")
        if not np.isfinite(array).all() or (positive and array.min() <= 0):
            raise ValueError(f"{name} holds numbers out of range")
        return array

    header = json.loads(arrays["header"].tobytes())
    model = MODELS[header["model"]](**header["settings"])
    model.check_settings()
    model.windows = frozen(model.windows)
    mixtures, groups, rows, members = arrays["slopes"].shape
    if groups * rows % len(model.windows) or groups * members % len(model.windows):
        raise ValueError("its sizes do not fit its windows")
    gmm = Gmm(
        take("weights", mixtures, positive=True),
        take("means", mixtures, groups * members),
        take("covariances", mixtures, groups, members, members),
    )
    np.linalg.cholesky(gmm.covariances)  # raises unless they are positive definite
    states = Mixtures(gmm)
    if isinstance(model, DynamicHmm):
        names, transitions = (
            tuple(map(str, header["phones"])),
            take("transitions", mixtures, mixtures),
        )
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
    model.fitted_ = Fitted(states, regression, model.windows)
    return model


def from_arrays(arrays: Mapping[str, np.ndarray]) -> Mapper:
    """The fitted model whose `to_arrays` gave these."""
    try:
        return _rebuild(arrays)
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise LivevcError(f"The mapping model is damaged ({reason}); train it again.") from error
