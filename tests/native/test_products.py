import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from livevc.native.network import INPUT_RANGE, MOST_INPUTS, _sum_products
from livevc.native.vectors import ROWS_AT_ONCE, interleaved


@given(st.integers(0, 1000), st.sampled_from([4, 100, MOST_INPUTS]))
def test_the_integer_products_are_exact_even_at_their_limits(seed, columns):
    random = np.random.default_rng(seed)
    weights = random.integers(-128, 128, (2 * ROWS_AT_ONCE, columns), np.int8)
    weights[:2] = [[127], [-128]]
    inputs = random.integers(-INPUT_RANGE, INPUT_RANGE, columns, np.int16)
    for each in (inputs, np.full_like(inputs, INPUT_RANGE)):
        sums = np.zeros(len(weights), np.int32)
        _sum_products(interleaved(weights), each, sums)
        np.testing.assert_array_equal(sums, weights.astype(np.int64) @ each)
