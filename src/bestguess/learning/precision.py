"""Whether the true means depend on their standard errors, as when small studies show more."""

from collections.abc import Iterator

import numpy as np

from bestguess.learning.summary import Summary
from bestguess.numerics.arrays import Array, floats, per_row, quiet
from bestguess.priors.conditional import Trending
from bestguess.priors.families import Flat

FEWEST_ROWS = 20
_POWERS = np.array([0.0, 0.5, 1.0])

ERRORS_FOLLOW_VALUES = (
    "The standard errors seem to be computed from the values, as those of proportions and counts "
    "are. With the counts, `shrink.proportions` or `shrink.rates` is more accurate."
)


@quiet
def errors_follow_values(summary: Summary) -> bool:
    """Such errors always seem to predict the truth; a prior that believed so would not cover."""
    value, se = (per_row(column, summary.weight.size) for column in summary.data.working())
    if summary.count < FEWEST_ROWS or np.ptp(np.log(se)) < 1e-6:
        return False
    low, middle, high = summary.quantiles(value, np.array([0.1, 0.5, 0.9]))
    z = np.arcsinh((value - middle) / ((high - low) or 1.0))
    if _regress(summary, np.log(se), np.vander(z, 4))[1] > 0.9:
        return True
    if value.min() <= 0:
        return False
    # With unequal trials the tie is looser, but the error still goes as the root of the value.
    (slope, _), explained = _regress(summary, np.log(se), np.vander(np.log(value), 2))
    t = np.sqrt(summary.count * explained / (1 - explained))
    return bool(t > 3 and abs(slope - 0.45) < 0.15 + 2 * abs(slope) / t)


def _regress(summary: Summary, response: Array, columns: Array) -> tuple[Array, float]:
    """The coefficients, and the share of the variance that they explain."""
    root = np.sqrt(summary.weight)
    response = (response - np.average(response, weights=summary.weight)) * root
    coefficients = np.linalg.lstsq(columns * root[:, None], response)[0]
    explained = columns @ coefficients * root
    return floats(coefficients), float(explained @ explained / (response @ response))


def price(shape: Trending, count: float) -> float:
    """The log-likelihood that a dependence must gain: BIC's penalty, and a margin."""
    return (bool(shape.se_slope) + bool(shape.se_power)) * (np.log(count) / 2 + 3)


@quiet
def candidates(summary: Summary) -> list[Trending]:
    """The dependences that repay their price under a normal population, the best first.

    Heavy tails can fool that model, so each must still be tried with the real family.
    """
    value, se = (per_row(column, summary.weight.size) for column in summary.data.working())
    low, typical, high = summary.quantiles(se, np.array([0.002, 0.5, 0.998]))
    if summary.count < FEWEST_ROWS or high < 1.2 * low:
        return []
    ends = float(max(low / typical, 0.02)), float(min(high / typical, 50.0))
    log_ratio = np.log(np.clip(se / typical, *ends))
    centre = summary.quantiles(value, 0.5)
    scores = list(_normal_fits((value - centre) / typical, se / typical, log_ratio, summary.weight))
    found = []
    for power, slope, log_likelihood in scores[1:]:
        shape = Trending(Flat(), (), float(centre), slope * typical, power, float(typical), ends)
        found.append((log_likelihood - scores[0][2] - price(shape, summary.count), shape))
    return [shape for gain, shape in sorted(found, key=lambda pair: -pair[0]) if gain > 0]


def _normal_fits(
    value: Array, se: Array, log_ratio: Array, weight: Array
) -> Iterator[tuple[float, float, float]]:
    """(power, slope, log-likelihood) at the best spread, the fit with neither coming first."""
    widest = np.log(np.average(value**2, weights=weight) + 1)
    terms = (
        np.stack([value**0, log_ratio, log_ratio**2, value, value * log_ratio, value**2]) * weight
    )
    stretches = np.exp(2 * _POWERS[:, None, None] * log_ratio)
    middle, reach = np.full((3, 1), widest / 2 - 3), widest / 2 + 4
    # Large tables tell fine differences apart, and need closer looks.
    for _ in range(max(int(np.log10(weight.sum()) / 1.5), 1)):
        grid = middle + reach * np.linspace(-1, 1, 17)
        variance = se**2 + np.exp(grid)[:, :, None] * stretches
        one, r, rr, x, xr, xx = np.moveaxis((1 / variance) @ terms.T, -1, 0)
        level = -0.5 * (np.log(variance) @ weight + xx - x * x / one)
        slope = (xr - x * r / one) / (rr - r * r / one)
        sloped = level + 0.5 * slope * (xr - x * r / one)
        middle, reach = np.take_along_axis(grid, level.argmax(axis=1)[:, None], 1), reach / 4
    for index, power in enumerate(_POWERS.tolist()):
        yield power, 0.0, level[index].max()
        yield power, float(slope[index, sloped[index].argmax()]), sloped[index].max()
