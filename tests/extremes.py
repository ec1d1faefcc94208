"""Strategies for odd units and extreme finite numbers, and the outcome that they may have."""

import warnings

import numpy as np
from hypothesis import strategies as st

from livevc import LivevcError

EXTREMES = (0.0, 5e-324, 1e-300, 1e-40, 1e-20, 1e-6, 1e3, 1e6, 1e10, 1e20, 3e38, 1e150, 1.7e308)


def units(size):
    """A unit for each feature, from 1e-40 to 1e40."""
    return st.lists(st.floats(-40, 40), min_size=size, max_size=size).map(
        lambda exponents: 10.0 ** np.array(exponents)
    )


@st.composite
def damages(draw):
    """A function that puts an extreme number into a copy of (frames, size), and keeps it finite."""
    number = draw(st.sampled_from(EXTREMES)) * draw(st.sampled_from([1, -1]))
    frames = draw(st.sampled_from([slice(1), slice(-1, None), slice(0, None, 3), slice(None)]))
    features = draw(st.sampled_from([slice(1), slice(-1, None), slice(None)]))
    operation = draw(st.sampled_from([np.add, np.multiply, lambda _, new: new]))
    precision = draw(st.sampled_from([np.float64, np.float32]))

    def damage(array):
        array = np.array(array, np.float64)
        with np.errstate(all="ignore"):
            array[frames, features] = operation(array[frames, features], number)
            return np.nan_to_num(array.astype(precision))

    return damage


def assert_finite_or_refused(work):
    """`work` gives a sequence of arrays. It may not even warn."""
    with warnings.catch_warnings(action="error"):
        try:
            results = work()
        except LivevcError:
            return
    assert all(np.isfinite(each).all() for each in results)
