"""Learning how the estimated variances of a table's rows follow their levels."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from bestguess.learning.fit import ramp
from bestguess.models.variance_function import Power, VarianceFunction
from bestguess.numerics.arrays import Array

# The prior SD of an exponent. That of Poisson counts is 1, and that of a constant CV 2.
_EXPONENT_SD = 2.0
_OFFSETS = 10
# The degrees of freedom of the residuals' Student distribution, so that no one row sets the fit.
_ROBUSTNESS = 5.0
# The prior odds of a power at both ends, against one at either alone.
_BOTH_ENDS = 0.2
# Values come to count as of one sign as the share of the other falls between these.
_STRAYS = (0.05, 0.02)


class Learned(NamedTuple):
    function: VarianceFunction
    log_bayes_factor: float
    """Against a variance that does not follow the level."""


@dataclass(frozen=True)
class Variances:
    """Each row's level and log variance, with the latter's relative precision."""

    levels: Array
    logs: Array
    precisions: Array
    weights: Array

    def regress(self, columns: Array) -> tuple[Array, Array]:
        """For columns of shape (models, terms, rows): the exponents, and each model's evidence."""
        count, terms = self.weights.sum(), columns.shape[1]
        df, least = max(count - 1 - terms, 0.5), 1e-4 / self.precisions.max()
        logs, robust = self.logs - self.logs.mean(), np.ones((len(columns), self.logs.size))
        weights = self.precisions * self.weights
        spread = weights @ (logs - np.average(logs, weights=weights)) ** 2 / count
        variance = np.full((len(columns), 1), spread + least)
        for _ in range(5):
            weights = robust * self.precisions * self.weights
            shares = weights / weights.sum(axis=1, keepdims=True)
            centred = columns - np.vecdot(columns, shares[:, None])[..., None]
            response = logs - (shares @ logs)[:, None]
            weighted = centred * (weights / variance)[:, None]
            information = weighted @ centred.mT + np.eye(terms) / _EXPONENT_SD**2
            exponents = np.linalg.solve(information, weighted @ response[..., None])
            squares = (response - (exponents * centred).sum(axis=1)) ** 2 * self.precisions
            variance = (robust * squares) @ self.weights[:, None] / df + least
            robust = (_ROBUSTNESS + 1) / (_ROBUSTNESS + squares / variance)
        deviance = (_ROBUSTNESS + 1) * np.log1p(squares / variance / _ROBUSTNESS) @ self.weights
        deviance += (count - 1) * np.log(variance[:, 0])
        deviance += (exponents**2).sum(axis=(1, 2)) / _EXPONENT_SD**2
        deviance += np.linalg.slogdet(information * _EXPONENT_SD**2).logabsdet
        return exponents[..., 0], -deviance / 2


def common_sign(scores: Array, weights: Array) -> float:
    """1 if all but a few of these values/se are positive, −1 if negative, and else nearer to 0."""
    below, above = np.average(ramp(np.outer([-1, 1], scores), 0, 0.3), axis=1, weights=weights)
    return float(ramp(below, *_STRAYS) - ramp(above, *_STRAYS))


def without_strays(lowest: float, highest: float, sign: float) -> tuple[float, float]:
    """The ends of the range, which does not cross 0 if the values have a `common_sign`."""
    return lowest - max(sign, 0) * min(lowest, 0), highest + min(sign, 0) * max(highest, 0)


def learn_variance_function(
    rows: Variances, ends: tuple[float, float], finest: float, *, concave: bool
) -> Learned | None:
    """Regress the log variances on the log distances to the `ends`, averaging over the offsets.

    `finest` is the least offset worth trying. If `concave`, the variance may only grow with the
    distance from an end: noisy rows lie far out, which would pass for the opposite.
    """
    span = ends[1] - ends[0]
    if not (span > 0 and np.ptp(rows.logs) > 1e-9 and rows.weights.sum() > 2.5):
        return None
    offsets = np.geomspace(min(finest, span / 10), 3 * span, _OFFSETS)
    sides: tuple[tuple[float, Literal[-1, 1]], ...] = ((ends[0], 1), (ends[1], -1))

    def distances(offsets: Array) -> Array:
        """As (sides, offsets, rows)."""
        inside = [np.maximum(side * (rows.levels - end), 0.0) for end, side in sides]
        return np.log(offsets[..., None] + np.array(inside)[:, None])

    def fitted(columns: Array) -> tuple[Array, Array]:
        exponents, evidence = rows.regress(columns)
        if concave:
            evidence = evidence + np.log(np.clip(exponents / 0.05, 1e-300, 1)).sum(axis=1)
        return exponents, evidence

    every = distances(offsets)
    pairs = every[:, :: _OFFSETS // 3]
    first, second = np.indices(pairs.shape[1:2] * 2).reshape(2, -1)
    alone = fitted(every.reshape(-1, 1, every.shape[-1]))[1].reshape(2, -1) - np.log(2 * _OFFSETS)
    both = fitted(np.stack([pairs[0, first], pairs[1, second]], axis=1))[1]
    both += np.log(_BOTH_ENDS / both.size)
    evidence = special.logsumexp(np.append(alone, both))
    # One function stands for the average: that with the mean log offsets, and the mean exponents.
    chances, joint = np.exp(alone - evidence) + 1e-300, np.exp(both - evidence) + 1e-300
    coarse = np.log(offsets[:: _OFFSETS // 3])
    totals = chances @ np.log(offsets) + coarse[np.stack([first, second])] @ joint
    chosen = np.exp(totals / (chances.sum(axis=1) + joint.sum()))
    columns = distances(chosen[:, None])
    exponents = chances.sum(axis=1) * rows.regress(columns)[0][:, 0]
    exponents += joint.sum() * rows.regress(columns.swapaxes(0, 1))[0][0]
    powers = tuple(
        Power(float(end), side, float(offset), float(np.clip(exponent, -20, 20)))
        for (end, side), offset, exponent in zip(sides, chosen, exponents, strict=True)
    )
    typical = float(np.average(rows.levels, weights=rows.weights))
    flat = rows.regress(np.zeros((1, 0, rows.logs.size)))[1][0]
    return Learned(VarianceFunction(powers, typical), float(evidence - flat))
