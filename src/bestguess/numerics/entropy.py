"""How well some numbers can be predicted with no assumption about their distribution."""

import numpy as np

from bestguess.numerics.arrays import Array

_GRID = np.linspace(-4, 4, 161)


def log_score(values: Array, weights: Array) -> float:
    """The leave-one-out log-likelihood of a kernel density estimate.

    The kernel is Gaussian in asinh of the standardised values, so it widens in the tails.
    """
    count = weights.sum()
    deviations = values - weights @ values / count
    scale = 2 * (weights @ np.abs(deviations) / count) + 1e-3
    places = np.clip(np.arcsinh(deviations / scale), -3.99, 3.99)
    cells, shares = np.divmod((places - _GRID[0]) / (_GRID[1] - _GRID[0]), 1)
    cells = cells.astype(np.intp)
    masses = np.bincount(cells, weights * (1 - shares), _GRID.size)
    masses += np.bincount(cells + 1, weights * shares, _GRID.size)
    width = max(0.5 * count**-0.2, 0.06)
    kernel = np.exp(-(((places[:, None] - _GRID) / width) ** 2) / 2) / (width * np.sqrt(2 * np.pi))
    own = np.minimum(weights, 1) / np.sqrt(2 * np.pi * (width**2 + 0.05**2 / 6))
    # One more row, spread widely, so that no lone value has a density of 0.
    densities = (np.maximum(kernel @ masses - own, 0) + 0.3 / np.cosh(places)) / count
    return float(weights @ np.log(densities / np.hypot(scale, deviations)))
