"""Any table as roughly normal measurements, free of its origin and its unit."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from bestguess.distributions.base import Distribution
from bestguess.learning.auto.events import kinds_of_events, pooled_value
from bestguess.learning.fit import least_spread
from bestguess.learning.passes import Passes
from bestguess.learning.summary import summarise
from bestguess.models.likelihood import Likelihood
from bestguess.numerics.arrays import Array, Mask, per_row
from bestguess.numerics.blocks import map_blocks
from bestguess.numerics.caching import cached_property

# Keeps quantile levels off the round fractions, at which rounding would decide between two rows.
NUDGE = 1.234567e-6


@dataclass(frozen=True, eq=False)
class Standardised:
    """Rows in increasing order, with their working values as multiples of `unit` from `origin`.

    The origin is a median and the unit an SD of the values, noise included. Neither heeds a
    wild row. These only lay out the priors: the fits use the exact likelihood.
    """

    data: Likelihood
    origin: float
    unit: float
    error: float
    """The median of `errors`."""
    values: Array
    errors: Array
    weights: Array
    votes: Array
    """Weights that add to 1, lessened for rows far noisier than most."""
    tame: Mask

    @classmethod
    def of(cls, passes: Passes) -> Self:
        summary = summarise(passes, exact_rows=2048)
        data, weights = summary.data, summary.weight
        values, errors = (per_row(each, len(weights)) for each in _measurements(data, weights))
        order = values.argsort()
        values, errors, weights = values[order], errors[order], weights[order]
        error = _quantile(errors, weights, 0.5)
        votes = weights / (1 + (errors / (2 * error)) ** 2)
        votes /= votes.sum()
        origin = _quantile(values, votes, 0.5)
        values = values - origin
        tame = _tame(values, np.maximum(errors, error), weights, votes)
        say = votes * tame / (votes @ tame)
        low, high = quantiles(values, say, np.array([0.16 + NUDGE, 0.84 - NUDGE]))
        rough = max((high - low) / 2, error)
        capped = np.clip(values / rough, -6, 6)
        unit = max(rough * np.sqrt(say @ (capped - say @ capped) ** 2), error)
        values, errors = values / unit, errors / unit
        data = data.take(order)
        return cls(data, origin, unit, error / unit, values, errors, weights, votes, tame)

    @cached_property
    def count(self) -> float:
        return max(float(self.weights.sum()), 3.0)

    @property
    def resolution(self) -> float:
        return least_spread(self.error, self.count)

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(kind.warning for kind in kinds_of_events(self.data) if not kind.counts.any())

    def log_marginals(self, centres: Array, widths: Array) -> Array:
        """The log density of each row under each of these components."""
        data, components, count = self.data, self.components(centres, widths), centres.size
        terms = map_blocks(lambda rows: data.take(rows).log_marginal(components), data.size, count)
        return per_row(terms, len(self.weights))

    def components(self, centres: Array, widths: Array) -> Distribution:
        """Conjugate priors as (k, 1), from centres and widths in these units."""
        centres, widths = (each.reshape(-1, 1) for each in np.broadcast_arrays(centres, widths))
        return self.data.component(self.origin + self.unit * centres, self.unit * widths)


def quantiles(ordered: Array, weights: Array, levels: Array) -> Array:
    running = weights.cumsum()
    return ordered[np.minimum(running.searchsorted(levels * running[-1]), len(ordered) - 1)]


def _quantile(values: Array, weights: Array, level: float) -> float:
    order = values.argsort()
    below, above = quantiles(values[order], weights[order], level + np.array([-NUDGE, NUDGE]))
    return float(below + (above - below) / 2)


def _tame(distances: Array, errors: Array, weights: Array, votes: Array) -> Mask:
    """All but the wild rows: a few, far from the rest, with too few neighbours to be a cluster."""
    level = min(max(1 - 2.2 / weights.sum(), 0.5), 0.93)
    spread = _quantile(np.abs(distances), votes, level) / special.ndtri((1 + level) / 2)
    remoteness = np.abs(distances) / ((10 + NUDGE) * np.maximum(spread, errors))
    if remoteness.max() < 1:
        return remoteness < 1
    running = np.concatenate([[0], weights.cumsum()])
    reach = (3 + NUDGE) * errors
    first = distances.searchsorted(distances - reach)
    neighbours = running[distances.searchsorted(distances + reach, side="right")] - running[first]
    return (remoteness < 1) | (neighbours > 1.5 + np.log1p(remoteness))


def _measurements(data: Likelihood, weights: Array) -> tuple[Array, Array]:
    """Where on the working scale each row points, and how roughly."""
    values, errors = data.working()
    if not (kinds := kinds_of_events(data)):
        return data.linearised(0.0)[0], errors
    # If events are rare, the truth of a row without any is far beyond its own working value.
    gaps = pooled_value(data, weights) - values
    moves = (kind.side * np.logaddexp(0, kind.side * gaps) * kind.absence for kind in kinds)
    return values + sum(moves), errors
