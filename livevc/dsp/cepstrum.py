"""Mel-cepstra. log H(w) = sum_m c_m exp(-j m b(w)), where b is the all-pass warping of w."""

from functools import cache

import numpy as np

from livevc.constants import ORDER, WARPING


def warp(omega: np.ndarray, alpha: float = WARPING) -> np.ndarray:
    """b(w), for w from 0 to pi. The negative alpha undoes it."""
    return omega + 2 * np.arctan2(alpha * np.sin(omega), 1 - alpha * np.cos(omega))


def warp_slope(omega: np.ndarray, alpha: float = WARPING) -> np.ndarray:
    """db/dw."""
    return (1 - alpha**2) / (1 - 2 * alpha * np.cos(omega) + alpha**2)


def warp_matrix(alpha: float, order: int = ORDER) -> np.ndarray:
    """Takes cepstra to those of a shorter vocal tract or, for a negative alpha, a longer one."""
    grid, orders = (np.arange(256) + 0.5) * np.pi / 256, np.arange(1, order + 1)
    return np.cos(np.outer(orders, grid)) @ np.cos(np.outer(warp(grid, -alpha), orders)) / 128


@cache
def _analysis_matrix(bins: int) -> np.ndarray:
    omega = np.linspace(0, np.pi, bins)
    widths = warp_slope(omega) / (bins - 1)
    widths[[0, -1]] /= 2
    return np.cos(np.outer(warp(omega), np.arange(1, ORDER + 1))) * widths[:, None]


def mel_cepstra(power: np.ndarray) -> np.ndarray:
    """c1 to c40, (frames, ORDER), of power spectra, (frames, bins) from 0 Hz to half the rate."""
    return np.log(power) @ _analysis_matrix(power.shape[1])
