"""The paper's baselines, which mix the prestored speakers' own source means.

Eigenvoices: means = average + sum_j w[j] basis[j], with w by maximum likelihood, or by MAP under
the prior N(0, 1) ** tau. Speaker selection: the average of the speakers who fit best.
"""

from dataclasses import dataclass

import numpy as np

from livevc.adaptation.statistics import MeanObjective
from livevc.mapping.gmm import multiply

MOST_EIGENVOICES = 32
SELECTED_SHARE = 0.25


@dataclass(frozen=True)
class Eigenvoices:
    average: np.ndarray  # (mixtures, size)
    basis: np.ndarray  # (eigenvoices, mixtures, size), each one standard deviation long

    @classmethod
    def of(cls, speakers: np.ndarray, units: np.ndarray | float) -> "Eigenvoices":
        """From each prestored speaker's source means, (speakers, mixtures, size)."""
        average = speakers.mean(axis=0, dtype=np.float64)
        deviations = (speakers - average).reshape(len(speakers), -1) / np.sqrt(len(speakers))
        standard = (deviations.reshape(speakers.shape) / units).reshape(deviations.shape)
        directions = np.linalg.eigh(standard @ standard.T)[1][:, :0:-1][:, :MOST_EIGENVOICES]
        return cls(average, (directions.T @ deviations).reshape(-1, *average.shape))

    def solve(self, objective: MeanObjective, tau: float) -> np.ndarray:
        """The best source means."""
        basis = self.basis.reshape(len(self.basis), -1)
        normal = multiply(objective.quadratic, self.basis).reshape(basis.shape) @ basis.T
        linear = basis @ (objective.linear - multiply(objective.quadratic, self.average)).ravel()
        weights = np.linalg.solve(normal + max(tau, 1e-6) * np.eye(len(basis)), linear)
        return self.average + np.tensordot(weights, self.basis, 1)


def select_speakers(speakers: np.ndarray, objective: MeanObjective) -> np.ndarray:
    """The source means of the best quarter of the speakers, averaged."""
    count = max(1, round(SELECTED_SHARE * len(speakers)))
    return speakers[np.argsort(-objective(speakers))[:count]].mean(axis=0, dtype=np.float64)
