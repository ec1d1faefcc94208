"""Gaussian mixtures, and their training by EM.

    p(z) = sum_m weights[m] N(z; means[m], covariances[m])

The dimensions fall into `groups` that are independent within a mixture; dimension k * groups + g
is member k of group g. One group is a full covariance, and one group for each dimension is a
diagonal one. A joint model of [x, y] with four diagonal blocks has a group for each pair x_d, y_d.

The log density is linear in z and its products within groups, so the E-step is two matrix
products, whatever the covariance. They are in float32, about the model's own mean and in units
near its own deviations. Training expects frames in the standard units of `scaling`.
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from livevc.errors import LivevcError
from livevc.mapping import checks
from livevc.mapping.distance import CONSTANT, distance_weights

CHUNK = 1024
VARIANCE_FLOOR = 1e-3  # of the data's variance
MOST_VARIANCE = 4.0  # in standard units; a larger one comes from markers, and sets no floor
ROUNDING_FLOOR = 1e-5  # of a mixture's squared distance from the mean, which float32 has summed
FAINTEST_LOG_POSTERIOR = -40  # smaller ones would be denormal products, which are slow


def to_groups(values: np.ndarray, groups: int) -> np.ndarray:
    """(..., size) as (..., groups, members)."""
    return values.reshape(*values.shape[:-1], -1, groups).swapaxes(-1, -2)


def from_groups(values: np.ndarray) -> np.ndarray:
    """(..., groups, members) as (..., size)."""
    return values.swapaxes(-1, -2).reshape(*values.shape[:-2], -1)


def multiply(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Matrices in groups, (..., groups, rows, members), times vectors, (..., size)."""
    return from_groups(
        np.einsum("...ij,...j->...i", matrices, to_groups(vectors, matrices.shape[-3]))
    )


def dense(matrices: np.ndarray) -> np.ndarray:
    """Square matrices in groups, (count, groups, members, members), as (count, size, size)."""
    count, groups, members = matrices.shape[:3]
    whole = np.zeros((count, members, groups, members, groups))
    whole[:, :, np.arange(groups), :, np.arange(groups)] = matrices.swapaxes(0, 1)
    return whole.reshape(count, members * groups, -1)


def nearest_power_of_two(values: np.ndarray) -> np.ndarray:
    return np.exp2(np.round(np.log2(values, dtype=np.float64)))


@cache
def _upper_triangle(members: int) -> tuple[np.ndarray, ...]:
    return np.triu_indices(members)


@dataclass(frozen=True)
class Moments:
    """Sums over frames, weighted by each mixture's posterior."""

    counts: np.ndarray  # (mixtures,)
    sums: np.ndarray  # (mixtures, size)
    products: np.ndarray  # (mixtures, groups, members, members)
    log_likelihood: float

    def scatter(self, means: np.ndarray) -> np.ndarray:
        """The sum of (z - mean)(z - mean)', shaped like `products`."""
        groups = self.products.shape[1]
        sums, means = to_groups(self.sums, groups), to_groups(means, groups)
        cross = (sums - self.counts[:, None, None] / 2 * means)[..., None] * means[..., None, :]
        return self.products - cross - cross.swapaxes(-1, -2)


def _chunks(frames: int) -> list[slice]:
    return [slice(start, start + CHUNK) for start in range(0, frames, CHUNK)]


def _terms(frames: np.ndarray, centre: np.ndarray, units: np.ndarray, groups: int) -> np.ndarray:
    """(terms, frames) float32: one, z, and its products on and above each diagonal.

    z is the frames less `centre`, in `units`.
    """
    count, size = frames.shape
    members = size // groups
    terms = np.empty((1 + size + groups * members * (members + 1) // 2, count), np.float32)
    terms[0] = 1
    values = np.multiply((frames - centre).T, 1 / units[:, None], out=terms[1 : 1 + size])
    values = values.reshape(members, groups, count)
    products = terms[1 + size :].reshape(-1, groups, count)
    for member in range(members):
        np.multiply(values[member], values[member:], out=products[: members - member])
        products = products[members - member :]
    return terms


@dataclass(frozen=True)
class Gmm:
    weights: np.ndarray  # (mixtures,)
    means: np.ndarray  # (mixtures, size)
    covariances: np.ndarray  # (mixtures, groups, members, members)

    @property
    def groups(self) -> int:
        return self.covariances.shape[1]

    @cached_property
    def _entry_units(self) -> np.ndarray:
        """Of a covariance's entries. In mixed units, elimination would choose poor pivots."""
        units = to_groups(self._units, self.groups)
        return units[:, :, None] * units[:, None, :]

    @cached_property
    def precisions(self) -> np.ndarray:
        return np.linalg.inv(self.covariances / self._entry_units) / self._entry_units

    @cached_property
    def log_peaks(self) -> np.ndarray:
        """Each mixture's log weight plus its log density at its mean."""
        log_determinants = np.linalg.slogdet(2 * np.pi * (self.covariances / self._entry_units))[1]
        return np.log(self.weights) - log_determinants.sum(axis=1) / 2 - np.log(self._units).sum()

    @cached_property
    def _mean_variances(self) -> np.ndarray:
        """Of each dimension within a mixture, (size,)."""
        variances = from_groups(self.covariances.diagonal(axis1=-1, axis2=-2))
        return self.weights @ variances.astype(np.float64)

    @cached_property
    def _extent(self) -> np.ndarray:
        return np.array([self.means.min(axis=0), self.means.max(axis=0)])

    def check_near(self, name: str, frames: np.ndarray, most_deviations: float) -> None:
        """Refuse frames, of the first dimensions or all, that lie far from every mixture."""
        size = frames.shape[1]
        lowest, highest = self._extent[:, :size]
        reach = most_deviations * np.sqrt(self._mean_variances[:size])
        outliers = (frames < lowest - reach) | (frames > highest + reach)
        reason = f"over {most_deviations:,.0f} standard deviations from what the model has learned"
        checks.no_outliers(name, frames, outliers, reason)

    def with_means(self, means: np.ndarray) -> "Gmm":
        """The same mixtures moved, without working through their covariances again."""
        moved = replace(self, means=means)
        for cached in ("precisions", "log_peaks", "_units", "_quadratic"):
            object.__setattr__(moved, cached, getattr(self, cached))
        return moved

    def marginal(self, size: int) -> "Gmm":
        """The model of the first `size` dimensions."""
        members = size // self.groups
        return Gmm(self.weights, self.means[:, :size], self.covariances[..., :members, :members])

    @cached_property
    def _units(self) -> np.ndarray:
        """Powers of two, so that dividing by them rounds nothing."""
        return nearest_power_of_two(np.sqrt(self._mean_variances))

    @cached_property
    def _centre(self) -> np.ndarray:
        """Taken from the frames first, which keeps float32 accurate."""
        mean = self.weights @ self.means
        rounded = mean.astype(np.float32)
        return rounded if (np.abs(rounded - mean) < self._units).all() else mean

    @cached_property
    def _quadratic(self) -> np.ndarray:
        """The coefficients of the products in `_terms`, (mixtures, products * groups)."""
        rows, columns = _upper_triangle(self.covariances.shape[-1])
        factors = np.where(rows == columns, -0.5, -1) * self._entry_units[:, rows, columns]
        return from_groups(self.precisions[..., rows, columns] * factors).astype(np.float32)

    @cached_property
    def _coefficients(self) -> np.ndarray:
        """(mixtures, terms): the weighted log density is their product with `_terms`."""
        means = self.means - self._centre
        linear = multiply(self.precisions, means)
        constant = self.log_peaks - (linear * means).sum(axis=1) / 2
        columns = [constant[:, None], linear * self._units, self._quadratic]
        return np.hstack(columns, dtype=np.float32)

    @np.errstate(all="ignore")
    def _expect(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The E-step for a chunk: terms, posteriors (mixtures, frames) and log likelihoods."""
        terms = _terms(frames, self._centre, self._units, self.groups)
        scores = self._coefficients @ terms
        peaks = scores.max(axis=0)
        if not np.isfinite(peaks).all():
            raise LivevcError(checks.OUT_OF_RANGE)
        scores -= peaks
        np.exp(np.maximum(scores, FAINTEST_LOG_POSTERIOR, out=scores), out=scores)
        totals = scores.sum(axis=0)
        scores /= totals
        return terms, scores, peaks + np.log(totals)

    def posteriors(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For (frames, size): the posteriors, (frames, mixtures), and each log likelihood."""
        posteriors = np.empty((len(self.weights), len(frames)), np.float32)
        log_likelihoods = np.empty(len(frames), np.float32)
        for chunk in _chunks(len(frames)):
            _, posteriors[:, chunk], log_likelihoods[chunk] = self._expect(frames[chunk])
        return posteriors.T, log_likelihoods

    def moments(self, frames: np.ndarray) -> Moments:
        mixtures, size = self.means.shape
        rows, columns = _upper_triangle(self.covariances.shape[-1])
        totals = np.zeros((mixtures, 1 + size + self.groups * len(rows)))
        log_likelihood = 0.0
        for chunk in _chunks(len(frames)):
            terms, posteriors, log_likelihoods = self._expect(frames[chunk])
            totals += posteriors @ terms.T
            log_likelihood += log_likelihoods.sum(dtype=np.float64)
        counts = totals[:, 0]
        sums = totals[:, 1 : 1 + size] * self._units
        triangles = to_groups(totals[:, 1 + size :], self.groups)
        products = np.empty(self.covariances.shape)
        products[..., rows, columns] = products[..., columns, rows] = triangles
        products *= self._entry_units
        origin = np.broadcast_to(-self._centre.astype(np.float64), sums.shape)
        products = Moments(counts, sums, products, 0).scatter(origin)
        return Moments(counts, sums - counts[:, None] * origin, products, log_likelihood)


def estimate(counts: np.ndarray, means: np.ndarray, scatter: np.ndarray, floor: np.ndarray) -> Gmm:
    """The M-step's weights and covariances. `floor`, (size,), is added to every variance."""
    counts = counts + 1e-3
    covariances = scatter / counts[:, None, None, None]
    distances = means - counts @ means / counts.sum()
    floors = floor + ROUNDING_FLOOR * distances**2
    covariances += to_groups(floors, scatter.shape[1])[..., None] * np.eye(scatter.shape[-1])
    return Gmm(counts / counts.sum(), means, covariances)


def em_step(gmm: Gmm, frames: np.ndarray, floor: np.ndarray) -> tuple[Gmm, float]:
    """A better model, and the mean log likelihood of the old one."""
    moments = gmm.moments(frames)
    counts = moments.counts[:, None]
    means = (moments.sums + 1e-6 * gmm.means) / (counts + 1e-6)
    better = estimate(moments.counts, means, moments.scatter(means), floor)
    return better, moments.log_likelihood / len(frames)


def variance_floor(frames: np.ndarray) -> np.ndarray:
    """For each dimension. One that is constant gets the floor of one that varies by a unit."""
    variances = np.minimum(frames.var(axis=0, dtype=np.float64), MOST_VARIANCE)
    return VARIANCE_FLOOR * np.where(variances > CONSTANT, variances, 1)


def initial_gmm(frames: np.ndarray, mixtures: int, groups: int, seed: int) -> Gmm:
    """Clusters of a sample of the frames, found with narrow mixtures as k-means would."""
    random = np.random.default_rng(seed)
    sample = frames[random.permutation(len(frames))[: 150 * mixtures]]
    size = frames.shape[1]
    weights = distance_weights(frames)
    spread = (weights**2 * sample.var(axis=0, dtype=np.float64)).mean()
    widths = np.divide(0.02 * spread, weights**2, out=np.ones(size), where=spread * weights > 0)
    narrow = np.tile(widths[:, None, None], (mixtures, 1, 1, 1))
    clusters = Gmm(np.full(mixtures, 1 / mixtures), sample[:mixtures].astype(np.float64), narrow)
    for _ in range(6):
        moments = clusters.moments(sample)
        means = (moments.sums + clusters.means) / (moments.counts[:, None] + 1)
        clusters = clusters.with_means(means)
    within = moments.scatter(clusters.means).sum(axis=0).ravel() / len(sample)
    variances = np.clip(within, 0, MOST_VARIANCE) + variance_floor(frames)
    covariance = to_groups(variances, groups)[..., None] * np.eye(size // groups)
    return replace(clusters, covariances=np.tile(covariance, (mixtures, 1, 1, 1)))


def refine_gmm(gmm: Gmm, frames: np.ndarray, iterations: int) -> Gmm:
    floor = variance_floor(frames)
    for _ in range(iterations):
        gmm = em_step(gmm, frames, floor)[0]
    return gmm
