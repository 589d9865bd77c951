"""Any table as roughly normal measurements, free of its origin and its unit."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from bestguess.distributions.base import Distribution
from bestguess.distributions.coordinates import IDENTITY
from bestguess.learning.fit import Hypothesis, least_spread, ramp
from bestguess.learning.summary import Summary
from bestguess.models.likelihood import Likelihood
from bestguess.numerics.arrays import Array, per_row
from bestguess.numerics.blocks import map_blocks
from bestguess.numerics.caching import cached_property

# Keeps quantile levels off the round fractions, at which rounding would decide between two rows.
NUDGE = 1.234567e-6
# Between these distances from the median, in spreads, a row turns into an outlier.
_NEAR, _FAR = 7.0, 12.0


@dataclass(frozen=True, eq=False)
class Standardised:
    """Rows in increasing order, with their working values as multiples of `unit` from `origin`.

    The origin is a median and the unit an SD of the values, noise included. Neither heeds an
    outlier. These only lay out the priors: the fits use the exact likelihood.
    """

    data: Likelihood
    hypothesis: Hypothesis
    origin: float
    unit: float
    error: float
    """The median of `errors`."""
    values: Array
    errors: Array
    weights: Array
    votes: Array
    """Weights that add to 1, lessened for rows far noisier than most."""
    inlier: Array
    """1, or less for a row that is far from the rest and in no cluster."""

    @classmethod
    def of(cls, summary: Summary, hypothesis: Hypothesis | None = None) -> Self:
        hypothesis = hypothesis or Hypothesis()
        data, weights = hypothesis.read(summary.data), summary.weight
        located = data.located(weights)
        if hypothesis.size_trend is not None:
            located = hypothesis.size_trend.removed(data, *located)
        values, errors = (per_row(each, len(weights)) for each in located)
        order = values.argsort()
        values, errors, weights = values[order], errors[order], weights[order]
        error = quantile(errors, weights, 0.5)
        votes = weights / (1 + (errors / (2 * error)) ** 2)
        votes /= votes.sum()
        origin = quantile(values, votes, 0.5)
        values = values - origin
        inlier = _inlier(values, np.maximum(errors, error), weights, votes)
        shares = votes * inlier / (votes @ inlier)
        low, high = (quantile(values, shares, level) for level in (0.16, 0.84))
        rough = max((high - low) / 2, error)
        capped = np.clip(values / rough, -6, 6)
        unit = max(rough * float(np.sqrt(shares @ (capped - shares @ capped) ** 2)), error)
        # A few precise rows may agree by chance, and populations commonly span a unit of the log.
        precise = float(1 / (votes**2 / weights).sum())
        if data.scale is IDENTITY:
            unit *= 1 + 24 / (precise**3 + 8)
        else:
            unit = float(np.hypot(unit, 3.2 / precise))
        values, errors, data = values / unit, errors / unit, data.take(order)
        return cls(
            data, hypothesis, origin, unit, error / unit, values, errors, weights, votes, inlier
        )

    def measured_from(self, origin: float, unit: float) -> Self:
        ratio = self.unit / unit
        return replace(
            self,
            origin=origin,
            unit=unit,
            error=self.error * ratio,
            values=(self.origin - origin) / unit + self.values * ratio,
            errors=self.errors * ratio,
        )

    @cached_property
    def count(self) -> float:
        return max(float(self.weights.sum()), 3.0)

    @property
    def resolution(self) -> float:
        return least_spread(self.error, self.count)

    @property
    def uncertainty_of_errors(self) -> float:
        """About how much further out Student's tails lie than normal ones."""
        return 1.0 if (df := self.data.error_df()) is None else 1 + 4 / max(float(np.median(df)), 1)

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(kind.warning for kind in self.data.events() if not kind.counts.any())

    def log_marginals(self, centres: Array, widths: Array) -> Array:
        """The log density of each row under each of these components."""
        components = self.components(centres, widths)

        def of_block(rows: slice) -> Array:
            data = self.data.take(rows)
            return data.log_marginal(self.moved(data, components))

        return per_row(map_blocks(of_block, self.data.size, centres.size), len(self.weights))

    def moved(self, data: Likelihood, components: Distribution) -> Distribution:
        trend = self.hypothesis.size_trend
        return components if trend is None else trend.moved(data, components)

    def components(self, centres: Array, widths: Array) -> Distribution:
        """Conjugate priors as (k, 1), from centres and widths in these units."""
        centres, widths = (each.reshape(-1, 1) for each in np.broadcast_arrays(centres, widths))
        return self.data.component(self.origin + self.unit * centres, self.unit * widths)


def quantiles(ordered: Array, weights: Array, levels: Array) -> Array:
    running = weights.cumsum()
    return ordered[np.minimum(running.searchsorted(levels * running[-1]), len(ordered) - 1)]


def quantile(values: Array, weights: Array, level: float) -> float:
    """The mean of the quantiles near `level`, which no small change of a weight makes jump."""
    order = values.argsort()
    reached = np.clip(weights[order].cumsum() / weights.sum(), level - 0.005, level + 0.005)
    shares = np.diff(reached, prepend=level - 0.005)
    near = values[order][shares > 0]
    return float(near[0] + np.average(near - near[0], weights=shares[shares > 0]))


def _inlier(distances: Array, errors: Array, weights: Array, votes: Array) -> Array:
    level = min(max(1 - 2.2 / weights.sum(), 0.5), 0.93)
    spread = quantile(np.abs(distances), votes, level) / special.ndtri((1 + level) / 2)
    remoteness = np.abs(distances) / np.maximum(spread, errors)
    inlier = 1 - ramp(remoteness, _NEAR, _FAR)
    if inlier.min() == 1:
        return inlier
    running = np.concatenate([[0], weights.cumsum()])
    reach = (3 + NUDGE) * errors
    first = distances.searchsorted(distances - reach)
    neighbours = running[distances.searchsorted(distances + reach, side="right")] - running[first]
    return np.maximum(inlier, ramp(neighbours - np.log1p(remoteness / 10), 1.0, 2.0))
