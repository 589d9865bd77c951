"""Which rows to pick, and the share of mistakes among them. A row with NaN is never picked."""

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.numerics.arrays import Array, Mask, Numbers, per_row, quiet


def largest(values: Array, count: int) -> Mask:
    """The `count` largest values. Of equal ones, the first are taken."""
    present = ~np.isnan(values)
    if count >= present.sum():
        return present
    least = np.partition(values[present], -count)[-count]
    chosen = values > least
    chosen[np.flatnonzero(values == least)[: count - chosen.sum()]] = True
    return chosen


def false_sign_rate(posterior: Distribution, null: Numbers) -> Array:
    """The chance that the likelier side of `null` is wrong (Stephens 2017, equation 2.7)."""
    return np.minimum(
        posterior.mass(null) + np.minimum(posterior.below(null), posterior.sf(null)), 1
    )


@quiet
def running_rate(chances: Array, weights: Numbers = 1.0) -> Array:
    """For each row, the mean chance of error over the rows whose chance is no greater.

    >>> running_rate(np.array([0.3, 0.1, np.nan, 0.3, 0.9])).round(3)
    array([0.233, 0.1  ,   nan, 0.233, 0.4  ])
    """
    order = np.argsort(chances)[: np.count_nonzero(~np.isnan(chances))]
    ordered, units = chances[order], per_row(weights, chances.size)[order]
    counts = np.cumsum(units)
    means = np.where(counts > 0, np.cumsum(units * ordered) / counts, ordered)
    rates = np.full(chances.size, np.nan)
    rates[order] = means[ordered.searchsorted(ordered, side="right") - 1]
    return rates


def step_up(p_values: Array, rate: float) -> Mask:
    """The rows that Benjamini and Hochberg (1995) pick at this false discovery rate."""
    ordered = np.sort(p_values[~np.isnan(p_values)])
    passing = ordered[ordered * ordered.size <= rate * np.arange(1, ordered.size + 1)]
    return p_values <= passing.max(initial=-1.0)
