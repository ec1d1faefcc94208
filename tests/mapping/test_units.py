"""Results do not depend on units, and any finite input works or is refused."""

from functools import cache

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from livevc import LivevcError
from livevc.mapping import (
    BACKWARD_DELTA,
    MODELS,
    DynamicGmm,
    from_arrays,
    most_likely_trajectory,
    train_regression,
    with_dynamics,
)
from livevc.mapping.dtw import align, distortion
from livevc.mapping.gv import generate_with_gv, global_variance
from livevc.mapping.mlpg import generate_with_lag
from livevc.mapping.sparse_posteriors import SparsePosteriors
from tests.extremes import assert_finite_or_refused, damages, units
from tests.mapping.toy import error, pairs

SOURCES, TARGETS, LABELS = pairs(5, seed=1)
QUICK = {"mixtures": 3, "iterations": 3, "steps": 3, "draws": 3}
VARIANTS = {
    "full": {},
    "diagonal": {"covariance": "diagonal", "estimate": "viterbi"},
    "aligned": {"align": True, "estimate": "mmse"},
    "joint": {"covariance": "per-feature", "likelihood": "joint", "posteriors": "pair"},
}
every_model = pytest.mark.parametrize("name", MODELS)
variants = st.sampled_from(list(VARIANTS))


def new_model(name, variant="full"):
    model = MODELS[name]()
    settings = QUICK | VARIANTS[variant]
    return model.set_params(**{key: settings[key] for key in model.get_params().keys() & settings})


@cache
def fitted(name, variant="full"):
    return new_model(name, variant).fit(SOURCES, TARGETS, LABELS)


@cache
def regression_problem():
    """A regression, and its features, posteriors and targets."""
    model = DynamicGmm(mixtures=3, windows=BACKWARD_DELTA).fit(SOURCES, TARGETS).fitted
    features = with_dynamics(SOURCES[0], BACKWARD_DELTA)
    return model.regression, features, model.states.posteriors(features, None), TARGETS[0]


@every_model
@given(variants, units(3), units(3), st.sampled_from([0, 273.0, -1e9]))
@example("full", np.full(3, 1e-6), np.full(3, 1e-6), 0)
def test_a_mapping_does_not_depend_on_units_or_origins(name, variant, of_source, of_target, origin):
    sources = [(each + origin) * of_source for each in SOURCES]
    targets = [(each - origin) * of_target for each in TARGETS]
    model = from_arrays(new_model(name, variant).fit(sources, targets, LABELS).to_arrays())
    mapped = [each / of_target + origin for each in model.predict(sources)]
    assert error(mapped, fitted(name, variant).predict(SOURCES)) < 2e-3


@given(units(3))
def test_generation_does_not_depend_on_units(unit):
    regression, features, posteriors, targets = regression_problem()
    means, precisions = regression.predict(features, posteriors)
    both = np.tile(unit, 2)
    scaled = means * both, precisions / both**2
    np.testing.assert_allclose(
        generate_with_lag(*scaled, 2) / unit, generate_with_lag(means, precisions, 2), atol=1e-4
    )
    np.testing.assert_allclose(
        generate_with_gv(*scaled, *global_variance([targets * unit])) / unit,
        generate_with_gv(means, precisions, *global_variance([targets])),
        atol=1e-3,
    )


@given(units(6), units(3))
def test_training_a_regression_does_not_depend_on_units(of_features, of_targets):
    start, features, posteriors, targets = regression_problem()
    both = np.tile(of_targets, 2)
    slopes = start.slopes * both[:, None] / of_features
    scaled = type(start)(start.offsets * both, slopes, start.precisions / both**2)
    plain = train_regression(start, [features], [posteriors], [targets], steps=5)
    trained = train_regression(
        scaled, [features * of_features], [posteriors], [targets * of_targets], steps=5
    )
    np.testing.assert_allclose(trained.offsets / both, plain.offsets, atol=1e-5)


@every_model
@pytest.mark.parametrize("rounding", [0, 1e-16])
def test_a_feature_that_was_constant_in_training_is_ignored(name, rounding):
    random = np.random.default_rng(0)
    sources = [np.c_[each, random.normal(0.1, rounding / 10, len(each))] for each in SOURCES]
    model = new_model(name).fit(sources, TARGETS, LABELS)
    moved = model.predict([each * [1, 1, 1, 1.01] for each in sources])
    assert error(moved, model.predict(sources)) < 0.02


def marked(sequences, marker, frames=slice(7, 8)):
    sequences = [each.copy() for each in sequences]
    sequences[2][frames, 1] = marker
    return sequences


@every_model
@pytest.mark.parametrize("marker", [-1e10, 99999, 1e20, 1e300])
def test_a_marker_that_would_hide_the_data_is_named(name, marker):
    with pytest.raises(LivevcError, match=r"sources\[2\] has .* in frame 7, feature 1"):
        new_model(name).fit(marked(SOURCES, marker), TARGETS, LABELS)
    with pytest.raises(LivevcError, match=r"targets\[2\] has .* in frame 7, feature 1"):
        new_model(name).fit(SOURCES, marked(TARGETS, marker), LABELS)


def test_a_marker_is_named_even_in_most_of_the_frames():
    sources = [np.where(np.arange(len(each))[:, None] % 3, -1e10, each) for each in SOURCES]
    with pytest.raises(LivevcError, match=r"sources\[0\] has -1e\+10 in frame 1"):
        DynamicGmm().fit(sources, TARGETS)


@pytest.mark.parametrize("marker", [30, 100, 300, 600])
def test_a_smaller_outlier_does_little_harm_to_the_other_sequences(marker):
    clean, spoilt = (
        DynamicGmm(mixtures=4).fit(each, TARGETS) for each in (SOURCES, marked(SOURCES, marker))
    )
    errors = [error(model.predict(SOURCES[3:]), TARGETS[3:]) for model in (clean, spoilt)]
    assert errors[1] < 1.3 * errors[0]


def test_sparse_binary_and_heavy_tailed_features_are_not_markers():
    random = np.random.default_rng(0)
    sources = []
    for each in SOURCES:
        noise = random.normal(size=len(each))
        odd = [noise > 2.5, np.maximum(noise - 2, 0), np.exp(3 * noise), 1e3 * (noise > 0) + noise]
        sources.append(np.column_stack([each, *odd]))
    mapped = DynamicGmm(mixtures=2).fit(sources, TARGETS).predict(sources)
    assert error(mapped, TARGETS) < 0.5 * np.vstack(TARGETS).std(axis=0).mean()


@every_model
def test_a_huge_value_to_map_is_named(name):
    with pytest.raises(LivevcError, match=r"sources\[2\] has 1e\+20 in frame 7, feature 1"):
        fitted(name).predict(marked(SOURCES, 1e20))


def test_posteriors_that_are_not_numbers_never_reach_a_kernel():
    with pytest.raises(LivevcError):
        SparsePosteriors.of(np.zeros((2, 1)), np.array([[0.5, 0.5], [np.nan, np.nan]]))


@every_model
@given(variants, damages(), st.booleans(), st.sampled_from([1, 5]))
def test_fitting_any_finite_data_works_or_is_refused(name, variant, damage, side, count):
    data = [SOURCES, TARGETS]
    data[side] = [*map(damage, data[side][:count]), *data[side][count:]]
    assert_finite_or_refused(lambda: new_model(name, variant).fit(*data, LABELS).predict(data[0]))


@every_model
@given(variants, damages(), st.sampled_from([1, 2, 50]))
def test_mapping_any_finite_data_works_or_is_refused(name, variant, damage, frames):
    model = fitted(name, variant)
    source, target = SOURCES[0][:frames], TARGETS[0][:frames]
    assert_finite_or_refused(lambda: model.predict([damage(source)], [LABELS[0][:frames]]))
    if hasattr(model, "score"):
        assert_finite_or_refused(lambda: [model.score([damage(source)], [target])])
        assert_finite_or_refused(lambda: [model.score([source], [damage(target)])])
    else:
        assert_finite_or_refused(lambda: model.predict_complete([damage(source)]))


@every_model
@given(variants, damages(), st.integers(0, 99))
def test_any_finite_stored_model_works_or_is_refused(name, variant, damage, choice):
    arrays = fitted(name, variant).to_arrays()
    names = sorted(arrays.keys() - {"header"})
    array = arrays[key := names[choice % len(names)]]
    arrays[key] = damage(array.reshape(len(array), -1)).reshape(array.shape)
    assert_finite_or_refused(lambda: from_arrays(arrays).predict(SOURCES[:1]))


@pytest.mark.parametrize("damaged", range(2))
@pytest.mark.parametrize(
    "function",
    [
        lambda first, second: [with_dynamics(first), *global_variance([first, second])],
        lambda first, second: [most_likely_trajectory(first, second)],
        lambda first, second: [generate_with_lag(first, second, 2)],
        lambda first, second: [generate_with_gv(first, second, *global_variance([first[:, :3]]))],
        lambda first, second: [*align(first, second), distortion(first, second)],
    ],
    ids=["deltas", "mlpg", "recursion", "gv", "dtw"],
)
@given(damages(), st.sampled_from([0, 1, 2, 20]))
def test_the_functions_work_or_refuse(function, damaged, damage, frames):
    arrays = list(np.random.default_rng(0).uniform(0.1, 2, (2, frames, 6)))
    arrays[damaged] = damage(arrays[damaged])
    assert_finite_or_refused(lambda: function(*arrays))


@pytest.mark.parametrize("damaged", range(3))
@given(damages())
def test_training_a_regression_works_or_is_refused(damaged, damage):
    start, *data = regression_problem()
    data[damaged] = damage(data[damaged])
    lists = [[each] for each in data]
    assert_finite_or_refused(lambda: start.predict(*data[:2]))
    assert_finite_or_refused(lambda: train_regression(start, *lists, steps=3).predict(*data[:2]))


ONES = np.ones((5, 6))
WRONG_SHAPES = {
    "precisions has 4 frames": lambda: most_likely_trajectory(ONES, ONES[1:]),
    "3 windows need a multiple": lambda: most_likely_trajectory(ONES[:, 1:], ONES[:, 1:]),
    "which is negative": lambda: most_likely_trajectory(ONES, -ONES),
    "precisions has 2 values": lambda: generate_with_lag(ONES, ONES[:, :2], 2),
    "lag cannot be -1": lambda: generate_with_lag(ONES, ONES, -1),
    r"pass real numbers as \(frames, size\)": lambda: with_dynamics(ONES[0]),
    "not all zero": lambda: with_dynamics(ONES, [[1], [0, 0, 0]]),
    "frames has 2 values": lambda: regression_problem()[0].predict(ONES[:, :2], ONES[:, :3] / 3),
    "posteriors has 6 values": lambda: regression_problem()[0].predict(ONES, ONES / 6),
    "whole number": lambda: DynamicGmm(mixtures=2.5).fit(SOURCES, TARGETS),
}


@pytest.mark.parametrize("message", WRONG_SHAPES)
def test_what_would_take_a_kernel_out_of_bounds_is_named(message):
    with pytest.raises(LivevcError, match=message):
        WRONG_SHAPES[message]()
