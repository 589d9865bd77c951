"""The total and the spread of true values, with the uncertainty of the prior that they share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from bestguess.decisions.spread import Spread, spread
from bestguess.decisions.steps import distribution_after, unmapped
from bestguess.decisions.totals import Sum
from bestguess.errors import InputError
from bestguess.learning.design import design
from bestguess.learning.model import Model
from bestguess.learning.observed import Observed
from bestguess.learning.trend import Trend
from bestguess.models.belief import MappedBelief
from bestguess.numerics.arrays import Array, Indices, floats, per_row, quiet, take
from bestguess.result import checks
from bestguess.result.choosing import units_of
from bestguess.tables.text import counted, number, with_interval

if TYPE_CHECKING:
    from bestguess.result.result import Result

# How the rows move together is estimated from at most this many of them, and of plausible priors.
_ROWS = 400
_SCENARIOS = 128
_SHORT = 100


@dataclass(frozen=True, eq=False, repr=False)
class Total:
    """The total, or the mean, of some rows' true values. Rows with no answer are left out.

    >>> from bestguess import priors, shrink
    >>> tests = shrink.means([3.0, 0.0, 2.5], se=1, prior=priors.Normal(0, 1))
    >>> winners = tests.total([True, False, True])
    >>> winners.raw, winners.point(), [round(end, 1) for end in winners.interval()]
    (5.5, 2.75, [0.8, 4.7])
    """

    count: int
    raw: float
    """The same total of the measurements. It is NaN for `estimate`, which shrinks nothing."""
    _sum: Sum | None
    _divisor: float | None

    @quiet
    def point(self) -> float:
        """The posterior mean."""
        return 0.0 if self._sum is None else self._sum.mean() / (self._divisor or 1.0)

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """(lower, upper), holding `level` of the posterior."""
        tail = (1 - checks.share(level, "level", 0.95)) / 2
        if self._sum is None:
            return 0.0, 0.0
        lower, upper = self._sum.quantiles(floats([tail, 1 - tail])) / (self._divisor or 1.0)
        return float(lower), float(upper)

    def __repr__(self) -> str:
        lower, upper = self.interval()
        raw = f", measured as {number(self.raw, upper - lower)}" if np.isfinite(self.raw) else ""
        return (
            f"<{'mean' if self._divisor else 'total'} of {counted(self.count, 'row')}: "
            f"{with_interval(self.point(), lower, upper)}{raw}>"
        )


@quiet
def total(result: "Result", rows: Indices, *, mean: bool) -> Total:
    shrinkage, size = result.shrinkage, result.layout.size
    chosen = np.zeros(size, np.bool_)
    chosen[rows] = True
    if np.count_nonzero(chosen) < rows.size:
        raise InputError("A row is chosen twice. A mask must hold True and False, not 1 and 0.")
    units = units_of(result)
    means, variances = per_row(result.belief.posterior.moments(), size)
    rows = np.flatnonzero(chosen & (units > 0) & ~(np.isnan(means) & np.isnan(variances)))
    if not rows.size:
        if mean:
            raise InputError("No chosen row has an answer, so they have no mean.")
        return Total(0, 0.0, None, None)
    means, variances, units = means[rows], variances[rows], units[rows]
    raw, covariance = np.nan, 0.0
    if shrinkage is not None:
        raw = units @ np.atleast_1d(result.raw)[rows]
        covariance = _covariance(result, rows, means) if np.isfinite(variances).all() else 0.0
    posterior = result.belief.posterior
    posterior = posterior if rows.size == size else take(posterior, rows)
    divisor = float(units.sum()) if mean else None
    added = Sum(posterior, means, variances, units, covariance)
    return Total(rows.size, float(raw / (divisor or 1.0)), added, divisor)


@quiet
def summary(result: "Result") -> Spread:
    posterior, size = result.belief.posterior, result.layout.size
    if (shrinkage := result.shrinkage) is None:
        return spread(posterior, np.atleast_1d(result.point()), 1.0, shrunk=False)
    raw, covariance = np.atleast_1d(result.raw), 0.0
    # In a long table, what the units share is too small a part of each one's variance to matter.
    if size <= _SHORT:
        means = per_row(posterior.mean(), size)
        if (rows := np.flatnonzero(np.isfinite(raw + means))).size:
            covariance = _covariance(result, rows, means[rows])
    weights, shrunk = shrinkage.weights(), shrinkage.has_prior
    return spread(posterior, raw, weights, shrunk=shrunk, covariance=covariance)


def _means(steps: list[MappedBelief], model: Model, rows: Observed) -> Array:
    return per_row(distribution_after(steps, model.posterior(rows)).mean(), rows.size)


def _covariance(result: "Result", rows: Indices, means: Array) -> float:
    """The total covariance between different units, which a shared, uncertain prior gives them."""
    assert result.shrinkage is not None
    if (population := result.shrinkage.population).given is not None:
        return 0.0
    means_of = partial(_means, unmapped(result.belief)[1])
    groups = list(population.split(take(result.shrinkage.rows, rows)))
    groups = [group for group in groups if group[1].weights.sum() > 1]
    # The errors of many groups average out, so each needs less care.
    most = max(_SCENARIOS // int(np.sqrt(len(groups) or 1)), 4)
    covariance = 0.0
    for own, part, model in groups:
        sample = _sample(part, means[own])
        chances, models = _thinned(model, most)
        if len(models) > 1:
            moves = np.stack([means_of(each, sample) for each in models])
            moves = np.sqrt(chances)[:, None] * (moves - chances @ moves)
            covariance += _between_units(moves, sample.weights)
        if model.trend is not None and model.trend.uncertainty is not None:
            covariance += _between_units(_trend_moves(model, sample, means_of), sample.weights)
    return covariance


def _between_units(moves: Array, units: Array) -> float:
    """From (causes, rows), how far one SD of each independent cause moves each row."""
    return float(((moves @ units) ** 2 - moves**2 @ units).sum())


def _sample(rows: Observed, means: Array) -> Observed:
    """Rows that stand for all of them: from every level, each with the weight of its neighbours."""
    if rows.size <= _ROWS:
        return rows
    order = np.argsort(means)
    reached = np.cumsum(rows.weights[order])
    picked = order[reached.searchsorted((np.arange(_ROWS) + 0.5) / _ROWS * reached[-1])]
    return replace(rows.take(picked), weight=reached[-1:] / _ROWS)


def _thinned(model: Model, most: int) -> tuple[Array, list[Model]]:
    """At most so many of the plausible priors, with their chances."""
    trend = model.trend and replace(model.trend, uncertainty=None)
    scenarios = replace(model, trend=trend).scenarios()
    chances, kept = floats([chance for chance, _ in scenarios]), np.arange(len(scenarios))
    if chances.size > most:
        # Steps of the golden ratio do not fall in with a grid of priors, as even steps might.
        marks = (0.5 + np.arange(most) * (np.sqrt(5) - 1) / 2) % 1 * chances.sum()
        kept, counts = np.unique(np.cumsum(chances).searchsorted(marks), return_counts=True)
        chances = counts / most
    return chances, [scenarios[index][1] for index in kept]


def _trend_moves(
    model: Model, rows: Observed, means_of: Callable[[Model, Observed], Array]
) -> Array:
    """How the rows move with each independent direction of error in the trend's coefficients."""
    assert model.trend is not None and model.trend.uncertainty is not None
    shape, known = model.trend.shape, model.trend.uncertainty
    step = 0.01 / np.sqrt(known.typical_weight)

    def shifted(by: float) -> Array:
        moved = msgspec.structs.replace(shape, intercept=shape.intercept + by)
        return means_of(replace(model, trend=Trend(moved)), rows)

    variances, directions = np.linalg.eigh(known.covariance)
    errors = (directions * np.sqrt(np.maximum(variances, 0))).T @ design(shape.terms, rows)
    return errors * (shifted(step) - shifted(0.0)) / step
