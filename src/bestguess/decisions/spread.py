"""How much of the spread in a table is real."""

import math
from dataclasses import dataclass

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.numerics.arrays import Array, Numbers, per_row, quiet


@dataclass(frozen=True)
class Spread:
    """A figure that does not exist, as where a posterior has no variance, is NaN."""

    count: int
    """The units that have both a raw value and an answer."""
    observed_sd: float
    true_sd: float
    noise_share: float
    """The share of the observed variance that the errors of measurement account for."""


@quiet
def spread(
    posterior: Distribution, raw: Array, weights: Numbers, *, shrunk: bool, covariance: float = 0.0
) -> Spread:
    """With a prior, the true variance is that of the means plus the mean variance, less the
    mean covariance between units, of which `covariance` is the total.

    Without one the posterior variances are the noise, and the rest of the spread is real.
    """
    mean, variance = per_row(posterior.moments(), raw.size)
    used = np.isfinite(raw) & ~np.isnan(variance) & (per_row(weights, raw.size) > 0)
    mean, variance, raw, units = (
        x[used] for x in (mean, variance, raw, per_row(weights, raw.size))
    )
    if (count := units.sum()) <= 1:
        return Spread(round(count), math.nan, math.nan, math.nan)

    def between(values: Array) -> float:
        return units @ (values - units @ values / count) ** 2 / (count - 1)

    observed, unknown = between(raw), units @ variance / count
    if not np.isfinite(unknown):
        return Spread(round(count), math.sqrt(observed), math.nan, math.nan)
    noise = unknown + units @ (raw - mean) ** 2 / count if shrunk else unknown
    true = (
        between(mean) + unknown - covariance / count / (count - 1) if shrunk else observed - noise
    )
    share = float(np.minimum(noise / observed, 1.0))
    return Spread(round(count), math.sqrt(observed), math.sqrt(max(true, 0.0)), share)
