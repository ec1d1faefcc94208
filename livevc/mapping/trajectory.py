"""Trajectory training: every mixture's regression and precision, by L-BFGS on the likelihood.

Steps are taken from the starting model, p0 and [b0 A0], in units that whiten each mixture:

    log p = log p0 + sqrt(2) (u + u')      [b A] = [b0 A0] + (V + V') K / sqrt(p0)

K whitens [1, X] over the mixture's frames. u and V are a mixture's own, and all share u' and V'.
In these units a frame carries at most one unit of information on each number, so the penalty
`prior_frames` (|u|^2 + |V|^2) / 2 weighs about as much as that many frames that fit the start.
A tanh keeps the change in log p within `precision_limit`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from livevc.errors import LivevcError, missing_extra
from livevc.mapping import checks
from livevc.mapping.distance import CONSTANT
from livevc.mapping.gmm import Gmm, to_groups
from livevc.mapping.likelihood import conditional_likelihood, joint_likelihood
from livevc.mapping.regression import Regression, Rows
from livevc.mapping.scaling import Scaling
from livevc.mapping.sparse_posteriors import SparsePosteriors
from livevc.mapping.windows import BACKWARD_DELTA, Windows, check_windows, doubles, spans
from livevc.progress import Progress, quiet

STEPS = 30
PRIOR_FRAMES = 100.0
STAGE = "Trajectory training"
# Limits on the change in a log precision. Left free, a feature that never moves asks for infinity,
# and the deltas gain so much weight that a frame depends on more look-ahead than a live stream has.
LOOSE, TIGHT = 12.0, 0.6


def _input_moments(
    weightings: Sequence[SparsePosteriors], mixtures: int, groups: int
) -> np.ndarray:
    """Each mixture's sum of [1, X] [1, X]', (mixtures, groups, terms, terms)."""
    size = weightings[0].features.shape[1]
    moments = np.zeros((mixtures, 1 + size // groups, groups + size))
    for weighting in weightings:
        for span in spans(len(weighting.features)):
            inputs = np.pad(weighting.features[span], ((0, 0), (groups, 0)), constant_values=1)
            weighting.collect(moments, span, inputs)
    return to_groups(moments, groups).swapaxes(1, 2)


@dataclass(frozen=True)
class Coordinates:
    """Between the optimiser's vector and the model. Its last mixture is the shared one."""

    start: Rows
    whitening: np.ndarray  # (mixtures, groups, terms, terms), lower triangular
    scales: np.ndarray  # (mixtures + 1, groups, rows, terms + 1): V, then u; zero where fixed
    prior_frames: float
    precision_limit: float

    @classmethod
    def about(
        cls,
        start: Rows,
        weightings: Sequence[SparsePosteriors],
        source_rows: int,
        prior_frames: float,
        precision_limit: float,
    ) -> "Coordinates":
        mixtures, groups, rows, terms = start.coefficients.shape
        moments = _input_moments(weightings, mixtures, groups)
        counts = moments[:, 0, 0, 0]
        # A few average frames keep the whitening of a rare mixture tame.
        average = moments.sum(axis=0) / counts.sum()
        moments = (moments + terms * average) / (counts + terms)[:, None, None, None]
        # A constant feature says nothing of its slope, which therefore stays as it is.
        squares = average.diagonal(axis1=1, axis2=2)
        varies = squares - average[:, 0] ** 2 > CONSTANT * squares
        varies[:, 0] = True
        trained = varies[:, :, None] & varies[:, None, :]
        moments = np.where(trained, moments + 1e-9 * average * np.eye(terms), np.eye(terms))
        free = np.ones((groups, rows, terms + 1))
        free[:, :source_rows, :terms] = np.tri(source_rows, terms)
        curvatures = np.append(counts, counts.sum()) + prior_frames + 1
        scales = free / np.sqrt(curvatures)[:, None, None, None]
        whitening = np.linalg.inv(np.linalg.cholesky(moments)) * trained
        return cls(start, whitening, scales, prior_frames, precision_limit)

    def _changes(self, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """V + V', and u + u' as a share of its limit, which it nears smoothly."""
        steps = vector.reshape(self.scales.shape) * self.scales
        changes = steps[:-1] + steps[-1]
        return changes[..., :-1], np.tanh(np.sqrt(2) * changes[..., -1] / self.precision_limit)

    def rows(self, vector: np.ndarray) -> Rows:
        moves, shares = self._changes(vector)
        coefficients, precisions = self.start
        return Rows(
            coefficients + moves @ self.whitening / np.sqrt(precisions)[..., None],
            precisions * np.exp(self.precision_limit * shares),
        )

    def loss(
        self, vector: np.ndarray, likelihood: Callable[[Rows], tuple[float, Rows]]
    ) -> tuple[float, np.ndarray]:
        """The penalty less the log likelihood, and its gradient for `vector`."""
        rows = self.rows(vector)
        _, shares = self._changes(vector)
        total, gradient = likelihood(rows)
        by_move = gradient.coefficients @ self.whitening.mT
        by_move /= np.sqrt(self.start.precisions)[..., None]
        by_log = np.sqrt(2) * gradient.precisions * rows.precisions * (1 - shares**2)
        own = np.concatenate([by_move, by_log[..., None]], axis=-1)
        steps = vector.reshape(self.scales.shape) * self.scales
        slope = self.prior_frames * steps - np.concatenate([own, own.sum(axis=0, keepdims=True)])
        return self.prior_frames * (steps**2).sum() / 2 - total, (slope * self.scales).ravel()


def _checked_targets(
    targets: Sequence[np.ndarray], features: Sequence[np.ndarray], size: int
) -> list[np.ndarray]:
    targets = checks.sequences("targets", targets, size)
    checks.same_lengths("targets", targets, features)
    return list(map(doubles, targets))


def _checked_posteriors(
    start: Regression, features: Sequence[np.ndarray], posteriors: Sequence[np.ndarray]
) -> list[SparsePosteriors]:
    checks.same_count("posteriors", posteriors, features)
    weightings = []
    for index, (frames, given) in enumerate(zip(features, posteriors, strict=True)):
        checked = checks.posteriors(f"posteriors[{index}]", given, len(start.slopes), len(frames))
        weightings.append(SparsePosteriors.of(frames, checked))
    return weightings


def _check_model(start: Regression, source: Gmm | None, windows: Windows) -> None:
    start.check()
    check_windows(windows)
    mixtures, groups, rows, members = start.slopes.shape
    if groups * rows % len(windows):
        raise LivevcError(
            f"A regression to {groups * rows} values cannot have {len(windows)} windows; "
            "pass the windows that it was fitted with."
        )
    if source is not None and (
        source.covariances.shape != (mixtures, groups, members, members)
        or start.source_size % len(windows)
    ):
        raise LivevcError("source does not fit the regression; pass the GMM of its features.")


@checks.finite_result
def train_regression(
    start: Regression,
    features: Sequence[np.ndarray],
    posteriors: Sequence[np.ndarray],
    targets: Sequence[np.ndarray],
    *,
    windows: Windows = BACKWARD_DELTA,
    steps: int = STEPS,
    prior_frames: float = PRIOR_FRAMES,
    precision_limit: float = TIGHT,
    source: Gmm | None = None,
    realign: Callable[[Regression], Sequence[np.ndarray]] | None = None,
    realignments: int = 0,
    progress: Progress = quiet,
) -> Regression:
    """`start`, trained on the conditional trajectory likelihood with the posteriors held fixed.

    For each sequence, features are (frames, source size), posteriors are (frames, mixtures), and
    targets are statics, (frames, size). Given `source`, the features' own GMM, it trains on the
    joint likelihood; the features must then be statics under the same windows. `realign` is
    called `realignments` times along the way, and gives new targets for the model so far.
    """
    try:
        from scipy.optimize import minimize
    except ImportError as error:
        raise missing_extra("scipy", "train") from error
    _check_model(start, source, windows)
    checks.whole_numbers(0, steps=steps, realignments=realignments)
    checks.at_least(0, prior_frames=prior_frames)
    checks.at_least(0.001, precision_limit=precision_limit)
    target_size = start.offsets.shape[1] // len(windows)
    features = checks.sequences("features", features, start.source_size)
    targets = _checked_targets(targets, features, target_size)
    weightings = _checked_posteriors(start, features, posteriors)
    # `Coordinates` has units of its own, so these only refuse markers.
    Scaling.of("features", features)
    Scaling.of("targets", targets)
    rows = Rows.of(start) if source is None else Rows.of(start).after(source)
    source_rows = 0 if source is None else start.slopes.shape[3]
    likelihood = conditional_likelihood if source is None else joint_likelihood
    coordinates = Coordinates.about(rows, weightings, source_rows, prior_frames, precision_limit)

    def score(rows: Rows) -> tuple[float, Rows]:
        return likelihood(rows, weightings, targets, windows)

    def regression(vector: np.ndarray) -> Regression:
        return Rows(*(each[:, :, source_rows:] for each in coordinates.rows(vector))).regression()

    vector = np.zeros(coordinates.scales.size)
    taken = count(1)
    progress(STAGE, 0.0)
    for stage, share in enumerate(np.array_split(range(steps), realignments + 1)):
        if stage and realign:
            targets = _checked_targets(realign(regression(vector)), features, target_size)
        if len(share):
            vector = minimize(
                coordinates.loss,
                vector,
                args=(score,),
                method="L-BFGS-B",
                jac=True,
                callback=lambda _: progress(STAGE, next(taken) / (steps + 1)),
                # ftol is a share of the loss, which has a constant that depends on the units.
                options={"maxiter": len(share), "ftol": 0},
            ).x
    progress(STAGE, 1.0)
    return regression(vector)
