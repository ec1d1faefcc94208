"""Adaptation does not depend on units, and any finite input works or is refused."""

from functools import cache

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from livevc import LivevcError
from livevc.adaptation import Method, fit_adaptable, fit_joint_gmm
from livevc.mapping import BACKWARD_DELTA, with_dynamics
from livevc.mapping.gv import global_variance
from tests.extremes import assert_finite_or_refused, damages, units
from tests.mapping.toy import pairs

METHODS = {
    "maplr": Method("maplr"),
    "mllr": Method("mllr", sat=False, shape="full"),
    "mllr-tree": Method("mllr", min_occupancy=50, min_mixtures=4),
    "cmaplr": Method("cmaplr", shape="band", band=1),
    "cmllr-tree": Method("cmllr", sat=False, min_occupancy=60),
    **{name: Method(name) for name in ("eigenvoice", "map-eigenvoice", "selection", "none")},
}
every_method = pytest.mark.parametrize("name", METHODS)
few = settings(max_examples=8)


def speaker(seed):
    """Aligned [x, y], of two statics and their deltas each."""
    source, target = (np.vstack(each) for each in pairs(2, seed, 2, 2)[:2])
    random = np.random.default_rng(seed)
    source = source @ (np.eye(2) + random.normal(size=(2, 2)) / 8) + random.normal(size=2) / 3
    return np.hstack([with_dynamics(each, BACKWARD_DELTA) for each in (source, target)])


*SPEAKERS, NEW = map(speaker, range(4))
X, Y = np.hsplit(NEW, 2)


def fit(name, speakers, full=False):
    return fit_adaptable(fit_joint_gmm(speakers, 8, full=full), speakers, METHODS[name])


@cache
def fitted(name, full=False):
    return fit(name, SPEAKERS, full)


def conversions(model, x, y):
    supervised = model.adapt(x, y, 2)
    return [model.adapt(x, None, 2).convert(x), supervised.convert(x, global_variance([y[:, :2]]))]


@every_method
@few
@given(units(4), units(2), st.booleans())
@example(np.full(4, 1e-6), np.full(2, 1e-6), False)
def test_adaptation_does_not_depend_on_units(name, of_x, of_statics, full):
    both = np.r_[of_x, of_statics, of_statics]
    model = fit(name, [each * both for each in SPEAKERS], full)
    scaled = conversions(model, *np.hsplit(NEW * both, 2))
    plain = conversions(fitted(name, full), X, Y)
    np.testing.assert_allclose(scaled / of_statics, plain, atol=5e-3)
    moved = np.abs(plain[0] - fitted(name, full).unadapted.convert(X)).max()
    assert moved > 0.02 or name == "none"


def test_a_marker_is_named():
    marked = NEW.copy()
    marked[7, 1] = -1e10
    gmm, model = fitted("none").gmm, fitted("maplr")
    for work in (
        lambda: fit_joint_gmm([marked], 4),
        lambda: fit_adaptable(gmm, [marked], Method()),
        lambda: model.adapt(marked[:, :4]),
        lambda: model.unadapted.convert(marked[:, :4]),
    ):
        with pytest.raises(LivevcError, match=r"-1e\+10 in frame 7, feature 1"):
            work()


@every_method
@few
@given(damages(), st.sampled_from([1, 3]), st.booleans())
def test_training_on_any_finite_data_works_or_is_refused(name, damage, count, full):
    speakers = [*map(damage, SPEAKERS[:count]), *SPEAKERS[count:]]
    x, y = np.hsplit(speakers[0], 2)
    assert_finite_or_refused(lambda: conversions(fit(name, speakers, full), x, y))
    gmm = fitted("none", full).gmm
    assert_finite_or_refused(lambda: conversions(fit_adaptable(gmm, speakers, METHODS[name]), X, Y))


@every_method
@given(damages(), st.sampled_from([0, 1, 200]), st.booleans())
def test_adapting_to_any_finite_data_works_or_is_refused(name, damage, frames, full):
    model = fitted(name, full)
    joint = damage(NEW[:frames])
    x, y = np.hsplit(joint, 2)
    posteriors, _ = model.unadapted.posteriors(X[:frames])

    def incrementally(frames, posteriors):
        statistics = model.statistics(frames, posteriors)
        adapted = model.solve([statistics.plus(statistics)])
        return [adapted.means, adapted.transform, adapted.convert(X)]

    assert_finite_or_refused(lambda: conversions(model, x, y))
    assert_finite_or_refused(lambda: [model.unadapted.convert(x, global_variance([Y[:, :2]]))])
    assert_finite_or_refused(lambda: model.unadapted.posteriors(joint))
    assert_finite_or_refused(lambda: incrementally(joint, posteriors))
    assert_finite_or_refused(lambda: incrementally(X[:frames], damage(posteriors)))


@pytest.mark.parametrize("name", ["maplr", "cmaplr"])
def test_a_constant_feature_does_no_harm(name):
    def with_constants(frames):
        x, y = np.hsplit(frames, 2)
        return np.hstack([np.insert(each, [2, 4], [7, 0], axis=1) for each in (x, y)])

    x, y = np.hsplit(with_constants(NEW), 2)
    model = fit(name, list(map(with_constants, SPEAKERS)))
    converted = model.adapt(x).convert(x, global_variance([y[:, :3]]))
    np.testing.assert_allclose(converted[:, 2], 7, atol=1e-3)
    assert np.std(converted[:, :2] - Y[:, :2]) < 0.6 * Y[:, :2].std()


def test_statistics_of_another_model_are_refused():
    posteriors, _ = fitted("cmaplr").unadapted.posteriors(X)
    with pytest.raises(LivevcError, match="another model's"):
        fitted("maplr").solve([fitted("cmaplr").statistics(X, posteriors)])
