from functools import partial
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from livevc.mapping import BACKWARD_DELTA, DELTA, DELTA_DELTA, most_likely_trajectory, with_dynamics
from livevc.mapping.likelihood import conditional_likelihood, joint_likelihood
from livevc.mapping.regression import Rows
from livevc.mapping.sparse_posteriors import SparsePosteriors
from livevc.mapping.trajectory import Coordinates
from tests.mapping import dense

MIXTURES = 3
WINDOWS = st.sampled_from(
    [[[1]], BACKWARD_DELTA, DELTA, DELTA_DELTA, [[1], [-0.2, -0.1, 0, 0.1, 0.2]]]
)
SEEDS = st.integers(0, 1000)


@pytest.fixture(autouse=True, scope="module")
def short_spans():
    """So that these few frames cross the joins between spans."""
    with patch("livevc.mapping.windows.SPAN", 3):
        yield


@st.composite
def cases(draw):
    windows, frames = draw(WINDOWS), draw(st.integers(1, 8))
    groups, source_size, target_size = draw(
        st.sampled_from([(1, 3, 2), (1, 1, 2), (2, 2, 2), (2 * len(windows), 2, 2)])
    )
    random = np.random.default_rng(draw(SEEDS))
    source, regression = dense.random_model(
        random, MIXTURES, groups, source_size * len(windows), target_size * len(windows)
    )
    x, y = random.normal(size=(frames, source_size)), random.normal(size=(frames, target_size))
    path = random.integers(MIXTURES, size=frames)
    features = with_dynamics(x, windows)
    return SimpleNamespace(
        windows=windows,
        source=source,
        regression=regression,
        x=x,
        y=y,
        path=path,
        features=features,
        random=random,
        weightings=[SparsePosteriors.of(features, np.eye(MIXTURES)[path])],
    )


@given(WINDOWS, st.integers(1, 12), st.integers(1, 30), SEEDS)
def test_deltas_and_mlpg_match_dense_algebra(windows, frames, size, seed):
    random, matrix = np.random.default_rng(seed), dense.window_matrix(frames, size, windows)
    statics = random.normal(size=(frames, size))
    assert np.allclose(with_dynamics(statics, windows).ravel(), matrix @ statics.ravel())
    means, precisions = random.uniform(0.1, 9, (2, frames, len(windows) * size))
    weighted = matrix.T * precisions.ravel()
    expected = np.linalg.solve(weighted @ matrix, weighted @ means.ravel())
    assert np.allclose(most_likely_trajectory(means, precisions, windows).ravel(), expected)


@given(cases())
def test_the_joint_likelihood_is_the_papers(case):
    normal = dense.joint_trajectory(case.source, case.regression, case.path, case.windows)
    rows = Rows.of(case.regression).after(case.source)
    total, _ = joint_likelihood(rows, case.weightings, [case.y], case.windows)
    assert total == pytest.approx(
        multivariate_normal(*normal).logpdf(np.r_[case.x.flat, case.y.flat])
    )


@given(cases())
def test_the_conditional_likelihood_is_the_joint_one_given_the_source(case):
    normal = dense.conditional_trajectory(
        case.source, case.regression, case.path, case.windows, case.x
    )
    total, _ = conditional_likelihood(
        Rows.of(case.regression), case.weightings, [case.y], case.windows
    )
    assert total == pytest.approx(multivariate_normal(*normal).logpdf(case.y.ravel()))


@given(cases())
def test_soft_posteriors_weigh_as_the_live_regression_does(case):
    posteriors = case.random.dirichlet(np.full(MIXTURES, 5.0), len(case.x))
    means, precisions = case.regression.predict(case.features, posteriors)
    matrix = dense.window_matrix(*case.y.shape, case.windows)
    normal = multivariate_normal(
        most_likely_trajectory(means, precisions, case.windows).ravel(),
        np.linalg.inv(matrix.T * precisions.ravel() @ matrix),
    )
    weightings = [SparsePosteriors.of(case.features, posteriors)]
    total, _ = conditional_likelihood(Rows.of(case.regression), weightings, [case.y], case.windows)
    assert total == pytest.approx(normal.logpdf(case.y.ravel()), rel=1e-5)


@pytest.mark.parametrize("joint", [False, True])
@given(cases())
def test_the_gradient_matches_finite_differences(joint, case):
    posteriors = case.random.dirichlet(np.ones(MIXTURES), (2, len(case.x)))
    weightings = [SparsePosteriors.of(case.features, each) for each in posteriors]
    rows, likelihood, source_rows = Rows.of(case.regression), conditional_likelihood, 0
    if joint:
        rows, likelihood = rows.after(case.source), joint_likelihood
        source_rows = case.regression.slopes.shape[3]
    score = partial(
        likelihood, weightings=weightings, targets=[case.y, -case.y], windows=case.windows
    )
    for changed in range(2):
        step = [
            case.random.normal(size=each.shape) * 1e-6 * (index == changed)
            for index, each in enumerate(rows)
        ]
        up, down = (
            score(Rows(*(a + sign * b for a, b in zip(rows, step, strict=True))))[0]
            for sign in (1, -1)
        )
        assert (up - down) / 2 == pytest.approx(
            (score(rows)[1][changed] * step[changed]).sum(), rel=1e-4
        )

    coordinates = Coordinates.about(
        rows, weightings, source_rows, prior_frames=3.0, precision_limit=0.05
    )
    vector, direction = case.random.normal(size=(2, coordinates.scales.size)) / 100
    up, down = (coordinates.loss(vector + sign * direction / 1e4, score)[0] for sign in (1, -1))
    assert (up - down) * 5e3 == pytest.approx(
        coordinates.loss(vector, score)[1] @ direction, rel=1e-3
    )
