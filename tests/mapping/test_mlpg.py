import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from livevc.mapping.gv import generate_with_gv, global_variance
from livevc.mapping.mlpg import advance, generate, recursion_layout, with_deltas
from livevc.native import allocate

SIZE, LONGEST_LAG = 3, 40


def problem(seed, frames):
    random = np.random.default_rng(seed)
    precisions = np.exp(random.normal(size=(frames, 2 * SIZE))) * np.repeat([1, 10], SIZE)
    return random.normal(size=precisions.shape).astype(np.float32), precisions.astype(np.float32)


def dense_solve(means, precisions):
    frames = len(means)
    windows = np.vstack([np.eye(frames), np.diff(np.eye(frames), axis=0)])
    columns = []
    for index in range(SIZE):
        mean, precision = (
            np.r_[each[:, index], each[1:, SIZE + index]] for each in (means, precisions)
        )
        columns.append(
            np.linalg.solve(windows.T * precision @ windows, windows.T * precision @ mean)
        )
    return np.transpose(columns)


def streamed(means, precisions, lag):
    state, out = (
        allocate(recursion_layout(SIZE, LONGEST_LAG)),
        np.zeros((len(means), SIZE), np.float32),
    )
    for frame in range(len(means)):
        advance(state, means[frame], precisions[frame], lag, out[frame])
    return out[lag:]


@given(st.integers(0, 1000), st.integers(1, 50))
def test_batch_generation_is_the_dense_solve(seed, frames):
    means, precisions = problem(seed, frames)
    np.testing.assert_allclose(
        generate(means, precisions), dense_solve(means, precisions), atol=1e-4
    )


@given(st.integers(0, 1000))
def test_the_recursion_converges_on_the_dense_solve_as_its_lag_grows(seed):
    means, precisions = problem(seed, 120)
    exact = dense_solve(means, precisions)[:80]
    errors = [
        np.std(streamed(means, precisions, lag)[:80] - exact) for lag in (0, 2, 6, 15, LONGEST_LAG)
    ]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 1e-3 < errors[1]


@given(st.integers(0, 1000), st.integers(0, 6))
def test_the_recursion_is_exact_for_what_it_has_heard(seed, lag):
    means, precisions = problem(seed, 20)
    np.testing.assert_allclose(
        streamed(means, precisions, lag)[-1], dense_solve(means, precisions)[-1 - lag], atol=1e-4
    )


def test_gv_generation_reaches_a_general_optimisers_objective():
    means, precisions = problem(0, 30)
    plain = generate(means, precisions)
    gv_mean, gv_variance = global_variance([1.3 * plain, 1.6 * plain, 1.9 * plain])

    def cost(flat):
        trajectory = flat.reshape(plain.shape).astype(np.float64)
        squares = precisions * (with_deltas(trajectory) - means) ** 2
        fit = (squares.sum() - squares[0, SIZE:].sum()) / (2 * len(means))
        return (fit + np.sum((trajectory.var(axis=0) - gv_mean) ** 2 / gv_variance)) / 2

    ours = generate_with_gv(means, precisions, gv_mean, gv_variance)
    assert cost(ours) < minimize(cost, ours.ravel()).fun + 1e-3
    # The objective has several optima, and another start finds another.
    assert cost(ours) < 1.005 * minimize(cost, plain.ravel()).fun
    assert np.all(ours.var(axis=0) > 1.1 * plain.var(axis=0))
