"""Which rows to pick, and the share of mistakes among them. A row with NaN is never picked."""

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.numerics.arrays import Array, Indices, Mask, Numbers, per_row, quiet


def largest(values: Array, count: int, weights: Numbers = 1.0) -> Mask:
    """The rows that hold the `count` largest units. Of equal ones, the first are taken."""
    units = per_row(weights, values.size)
    whole = values[~np.isnan(values) & (units >= 1)]
    least = np.partition(whole, -count)[-count] if count < whole.size else -np.inf
    near = np.flatnonzero((values >= least) & (units > 0))
    order = near[np.argsort(-values[near], kind="stable")]
    chosen = np.zeros(values.size, np.bool_)
    # Fractions that add up to `count` may fall short of it by rounding.
    chosen[order] = np.cumsum(units[order]) - units[order] < count * (1 - 1e-12)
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
    order, ordered, units = _ascending(chances, weights)
    counts = np.cumsum(units)
    means = np.where(counts > 0, np.cumsum(units * ordered) / counts, ordered)
    rates = np.full(chances.size, np.nan)
    rates[order] = means[ordered.searchsorted(ordered, side="right") - 1]
    return rates


def step_up(p_values: Array, rate: float, weights: Numbers = 1.0) -> Mask:
    """The rows that Benjamini and Hochberg (1995) pick at this false discovery rate."""
    ordered, units = _ascending(p_values, weights)[1:]
    passing = ordered[ordered * units.sum() <= rate * np.cumsum(units)]
    return p_values <= passing.max(initial=-1.0)


def _ascending(values: Array, weights: Numbers) -> tuple[Indices, Array, Array]:
    """The order of the rows that have a value, and their values and weights in that order."""
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    return order, values[order], per_row(weights, values.size)[order]
