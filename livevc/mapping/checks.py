"""What the library asks of its callers, with the message for each mistake."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import fields, is_dataclass
from functools import wraps
from numbers import Integral, Real
from typing import ParamSpec, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from livevc.errors import LivevcError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

OUT_OF_RANGE = (
    "These numbers are too large, too small or too far apart to compute with; "
    "look for marker values, and give the features the units that they had in training."
)


def _is_finite(value: object) -> bool:
    if isinstance(value, np.ndarray | float):
        return bool(np.isfinite(value).all())
    if is_dataclass(value):
        return all(_is_finite(getattr(value, each.name)) for each in fields(value))
    return not isinstance(value, list | tuple) or all(map(_is_finite, value))


def finite_result(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Refuse input that passes every check and still overflows, or makes a matrix singular."""

    @wraps(function)
    def checked(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        try:
            with np.errstate(all="ignore"):
                result = function(*arguments, **keywords)
        except np.linalg.LinAlgError as error:
            raise LivevcError(OUT_OF_RANGE) from error
        if not _is_finite(result):
            raise LivevcError(OUT_OF_RANGE)
        return result

    return checked


def at_least(least: float, **settings: float) -> None:
    for name, value in settings.items():
        if not (isinstance(value, Real) and least <= value < np.inf):
            raise LivevcError(f"{name} cannot be {value}; use {least} or more.")


def whole_numbers(least: int, **settings: int) -> None:
    at_least(least, **settings)
    for name, value in settings.items():
        if not isinstance(value, Integral):
            raise LivevcError(f"{name} cannot be {value}; use a whole number.")


def one_of(choices: Collection[str], **settings: str) -> None:
    for name, value in settings.items():
        if value not in choices:
            raise LivevcError(f"There is no {name} {value!r}; use one of {', '.join(choices)}.")


def frames(
    name: str, given: ArrayLike, size: int | None = None, count: int | None = None
) -> np.ndarray:
    """A finite array of (count, size), float32 if it was and otherwise float64."""
    try:
        array = np.asarray(given)
    except ValueError:
        raise LivevcError(f"{name} is ragged; give every frame one size.") from None
    if array.ndim != 2 or not array.shape[1] or array.dtype.kind not in "fiub":
        raise LivevcError(
            f"{name} is {array.dtype} of shape {array.shape}; pass real numbers as (frames, size)."
        )
    if size not in (None, array.shape[1]):
        raise LivevcError(f"{name} has {array.shape[1]} values a frame; it needs {size}.")
    if count not in (None, len(array)):
        raise LivevcError(f"{name} has {len(array)} frames; it needs {count}.")
    array = array if array.dtype == np.float32 else array.astype(np.float64, copy=False)
    if not (finite := np.isfinite(array)).all():
        raise LivevcError(
            f"{name} has NaN or infinity in frame {finite.all(axis=1).argmin()}; "
            "fill in or remove such frames."
        )
    return array


def sequences(name: str, given: Sequence[np.ndarray], size: int | None = None) -> list[np.ndarray]:
    """Finite arrays of one size, each (frames, size). `name` is what a message calls them."""
    arrays = []
    for index, each in enumerate(given):
        if isinstance(each, np.ndarray) and each.ndim == 1:
            raise LivevcError(
                f"{name}[{index}] has the shape {each.shape}; "
                "pass a list of real arrays, each (frames, size)."
            )
        array = frames(f"{name}[{index}]", each, size)
        if not len(array):
            raise LivevcError(f"{name}[{index}] has no frames; leave it out.")
        size = array.shape[1]
        arrays.append(array)
    if not arrays:
        raise LivevcError(f"There are no {name}; pass at least one sequence.")
    return arrays


def no_outliers(name: str, array: np.ndarray, outliers: np.ndarray, reason: str) -> None:
    """Name the first value of `array`, (frames, size), that `outliers` marks."""
    if outliers.any():
        frame, feature = np.argwhere(outliers)[0]
        raise LivevcError(
            f"{name} has {array[frame, feature]:.6g} in frame {frame}, feature {feature}, "
            f"{reason}; fill in or remove such frames, or check the units."
        )


def same_count(name: str, given: Sequence[object], sources: Sequence[np.ndarray]) -> None:
    if len(given) != len(sources):
        raise LivevcError(
            f"There are {len(sources)} sources but {len(given)} {name}; give one for each source."
        )


def same_lengths(
    name: str,
    given: Sequence[np.ndarray],
    sources: Sequence[np.ndarray],
    advice: str = "give one for each frame",
) -> None:
    same_count(name, given, sources)
    for index, (each, source) in enumerate(zip(given, sources, strict=True)):
        if len(each) != len(source):
            raise LivevcError(
                f"{name}[{index}] has {len(each)} frames but its source has {len(source)}; "
                f"{advice}."
            )


def labels(given: Sequence[Collection[str]], sources: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Each sequence's phones as an array of strings, (frames,)."""
    for index, each in enumerate(given):
        if np.asarray(each).ndim != 1 or any(phone in (None, "") for phone in each):
            raise LivevcError(f"labels[{index}] is missing phones; give one for each frame.")
    arrays = [np.asarray(each, str) for each in given]
    same_lengths("labels", arrays, sources)
    return arrays


def posteriors(name: str, given: np.ndarray, mixtures: int, count: int) -> np.ndarray:
    array = frames(name, given, mixtures, count)
    if (array < 0).any() or (np.abs(array.sum(axis=1) - 1) > 0.01).any():
        raise LivevcError(f"{name} are not probabilities; make each row sum to 1.")
    return array


def gaussians(
    means: np.ndarray, precisions: np.ndarray, windows: int
) -> tuple[np.ndarray, np.ndarray]:
    """What MLPG takes: two arrays of (frames, windows * size)."""
    means = frames("means", means)
    precisions = frames("precisions", precisions, means.shape[1], len(means))
    if means.shape[1] % windows:
        raise LivevcError(
            f"means has {means.shape[1]} values a frame; {windows} windows need a multiple of that."
        )
    no_outliers("precisions", precisions, precisions < 0, "which is negative")
    return means, precisions
