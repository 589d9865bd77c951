"""Whether the truths follow the rows' sizes, as when small studies show more.

A normal population screens the candidates and fits their trends. Heavy tails can fool it, so each
is then tried with all the shapes.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from bestguess.learning.auto.standardised import Standardised, quantile
from bestguess.learning.fit import ramp
from bestguess.models.size_trend import SizeTrend
from bestguess.numerics.arrays import Array, per_row

_POWERS = np.linspace(0, 1, 5)
# The trend's prior SD is one of these, in units of the values' own SD.
_AMPLITUDES = np.geomspace(0.08, 1.5, 10)
# The prior odds that the centre follows the size, and that the spread does.
_CENTRE_ODDS, _SPREAD_ODDS = 0.03, 0.01
# Sizes that hardly differ explain nothing real. These SDs of the log size bound the doubt.
_SPREADS_OF_SIZE = (0.08, 0.25)
_FAINT = np.log(0.03)


class Candidate(NamedTuple):
    trend: SizeTrend
    log_odds: float
    """The prior odds, less what the trend gains by having been fitted to these rows."""
    screened: float
    """The log posterior odds under a normal population."""
    spurious: float
    """The log odds that its fit comes from a size that was set by the outcome."""


@dataclass(frozen=True)
class _Linearised:
    """Unbiased responses and their variances, in the rows' units."""

    response: Array
    noise: Array
    weights: Array

    @classmethod
    def about(cls, rows: Standardised, centre: Array | float) -> Self:
        response, noise = rows.data.linearised(rows.origin + rows.unit * centre)
        size, weights = len(rows.weights), rows.weights * rows.inlier
        return cls(
            per_row((response - rows.origin) / rows.unit, size),
            per_row(noise / rows.unit**2, size),
            weights,
        )

    def spread(self, shift: Array | float, stretches: Array) -> tuple[Array, Array, Array]:
        """For each row of squared `stretches`: the likeliest variance, mean and log-likelihood."""
        residual, weights = self.response - shift, self.weights
        middle, reach = np.full((len(stretches), 1), -3.0), 7.0
        # Large tables tell fine differences apart, and need closer looks.
        for _ in range(2 + int(np.log10(weights.sum()) / 1.5)):
            grid = middle + reach * np.linspace(-1, 1, 9)
            precisions = 1 / (self.noise + np.exp(grid)[..., None] * stretches[:, None])
            total, first, second = np.moveaxis(
                precisions @ (weights * residual ** np.arange(3)[:, None]).T, -1, 0
            )
            heights = (np.log(precisions) @ weights - second + first**2 / total - np.log(total)) / 2
            chances = special.softmax(heights, axis=1)
            middle, reach = np.vecdot(chances, grid)[:, None], reach / 3
        return np.exp(middle[:, 0]), np.vecdot(chances, first / total), heights.max(axis=1)

    def smooth(
        self, columns: Array, between: Array | float
    ) -> tuple[Array, Array, float, float, float]:
        """The Gaussian process: coefficients, covariance, amplitude, log Bayes factor, and gain."""
        precisions = self.weights / (self.noise + between)
        means = columns[1:] @ precisions / precisions.sum()
        centred = columns[1:] - means[:, None]
        strengths, directions = np.linalg.eigh((centred * precisions) @ centred.T)
        strengths, scores = (
            np.maximum(strengths, 0),
            centred @ (precisions * self.response) @ directions,
        )
        variances = 1 / (strengths + _AMPLITUDES[:, None] ** -2.0)
        logs = (variances * scores**2 + np.log(variances / _AMPLITUDES[:, None] ** 2)).sum(
            axis=1
        ) / 2
        chances = special.softmax(logs)
        variance = chances @ variances
        # The constant makes the trend average 0 over the rows.
        loadings = np.vstack([-means @ directions, directions])
        gain = (variance * scores**2) @ (1 - strengths * variance / 2)
        return (
            loadings @ (variance * scores),
            (loadings * variance) @ loadings.T,
            float(np.sqrt(chances @ _AMPLITUDES**2)),
            float(special.logsumexp(logs) - np.log(len(logs))),
            float(gain),
        )

    def too_regular(self, centre: Array | float, between: Array | float) -> float:
        """The log Bayes factor for residuals that scatter less than their errors allow."""
        count = self.weights.sum() - 1
        ratio = min(
            self.weights @ ((self.response - centre) ** 2 / (self.noise + between)) / count, 1
        )
        return float(count / 2 * (ratio - 1 - np.log(ratio + 1e-4)) - np.log(count + 1) / 2)


def _level(rows: Standardised) -> tuple[_Linearised, float, float]:
    """The rows about their mean, with that mean and the variance between the truths."""
    centre = 0.0
    for _ in range(3 if rows.data.events() else 1):
        near = _Linearised.about(rows, centre)
        between, mean, _ = near.spread(0.0, np.ones((1, 1)))
        centre += float(_damped(rows, mean - centre)[0])
    return near, centre, float(between[0])


def _damped(rows: Standardised, step: Array) -> Array:
    """A linear approximation to counts holds for about one unit of the log."""
    return np.clip(step, -1 / rows.unit, 1 / rows.unit) if rows.data.events() else step


def candidates(rows: Standardised) -> list[Candidate]:
    """Trends in the centre, the spread or both, as far as the rows hint at them."""
    if (flat := no_trend(rows)) is None:
        return []
    near, centre, between = _level(rows)
    flat = replace(flat, centre=rows.origin + rows.unit * centre)
    stretches = np.stack([replace(flat, power=p).place(rows.data)[1] ** 2 for p in _POWERS])
    columns = flat.basis(rows.data)

    def of_spread(near: _Linearised, shift: Array | float) -> tuple[float, float]:
        """The power, and the log posterior odds that there is one."""
        if rows.data.events():
            return 0.0, -np.inf
        heights = near.spread(shift, stretches)[2]
        odds = special.logsumexp(heights[1:]) - heights[0] + np.log(_SPREAD_ODDS / len(heights[1:]))
        return float(special.softmax(heights[1:]) @ _POWERS[1:]), float(odds)

    power, odds = of_spread(near, 0.0)
    found = [Candidate(replace(flat, power=power), np.log(_SPREAD_ODDS / 2), odds, -np.inf)]
    screened = near.smooth(columns, between)[3] + np.log(_CENTRE_ODDS)
    if screened > _FAINT:
        plain, fitted = near.too_regular(centre, between), np.full(len(rows.weights), centre)
        for _ in range(6 if rows.data.events() else 3):
            coefficients, covariance, amplitude, factor, gain = near.smooth(columns, between)
            shift = coefficients @ columns
            (between,), (centre,), _ = near.spread(shift, np.ones((1, 1)))
            fitted += _damped(rows, centre + shift - fitted)
            near = _Linearised.about(rows, fitted)
        trend = replace(
            flat,
            centre=rows.origin + rows.unit * centre,
            coefficients=tuple((rows.unit * coefficients).tolist()),
            covariance=tuple(map(tuple, (rows.unit**2 * covariance).tolist())),
            amplitude=rows.unit * amplitude,
        )
        regular = near.too_regular(fitted, between) - max(plain, 0.0) - 2
        spurious = max(regular, _ceiling(rows, fitted, between))
        log_odds = np.log(_CENTRE_ODDS) + factor - gain
        power, odds = of_spread(near, shift)
        found += [
            Candidate(trend, log_odds, screened, spurious),
            Candidate(
                replace(trend, power=power),
                log_odds + np.log(_SPREAD_ODDS / 2),
                min(screened, odds),
                spurious,
            ),
        ]
    doubt = float(np.log(ramp(flat.scale, *_SPREADS_OF_SIZE)))
    return [each._replace(log_odds=each.log_odds + doubt) for each in found]


def no_trend(rows: Standardised) -> SizeTrend | None:
    """One that only knows the rows' sizes; None if those hardly differ."""
    sizes = per_row(rows.data.log_size(), len(rows.weights))
    low, high = (quantile(sizes, rows.weights, level) for level in (0.03, 0.97))
    typical, scale = _mean_and_sd(np.clip(sizes, low, high), rows.weights)
    return SizeTrend(typical, scale) if scale > _SPREADS_OF_SIZE[0] else None


def _mean_and_sd(values: Array, weights: Array) -> tuple[float, float]:
    mean = np.average(values, weights=weights)
    return float(mean), float(np.sqrt(np.average((values - mean) ** 2, weights=weights)))


def stopped_by_outcome(rows: Standardised) -> float:
    """The log odds that the design set the number of events, and not the size.

    The likelihood of a row is the same either way. So the odds are those of the two marginal
    distributions: the less varied of the two numbers is likelier to be the one that was set.
    """
    of_sizes = _mean_and_sd(per_row(rows.data.log_size(), len(rows.weights)), rows.weights)[1]
    odds = [-np.inf]
    for kind in rows.data.events():
        counts = kind.counts + 0.5
        of_counts = np.hypot(
            _mean_and_sd(np.log(counts), rows.weights)[1],
            0.25 * np.average(1 / counts, weights=rows.weights),
        )
        # A row without events cannot have been stopped by one.
        odds.append(
            rows.count * np.log(of_sizes / of_counts + 1e-300) - 5 * rows.weights @ kind.absence - 3
        )
    return float(max(odds))


def _ceiling(rows: Standardised, fitted: Array, between: float) -> float:
    """The log odds that counting stopped at the largest count, which the trend would pass."""
    odds = [-np.inf]
    for kind in rows.data.events():
        centres = (rows.origin + rows.unit * fitted) + rows.unit * np.sqrt(3 * between) * np.array(
            [[-1], [0], [1]]
        )
        most = rows.data.with_events(kind, kind.counts.max())
        more = most.chance_of_more(rows.data.scale.back(centres), np.full(1, float(kind.side > 0)))
        within = np.array([1, 4, 1]) / 6 @ (more if kind.side > 0 else 1 - more)
        odds.append(-rows.weights @ np.log(np.maximum(within, 0.2)) - 7)
    return float(max(odds))
