"""limma's prior for variances, from the moments of their logs (Smyth 2004, section 6.2)."""

from functools import partial

import numpy as np
from scipy import special

from bestguess.distributions.gamma import Gamma
from bestguess.errors import InputError
from bestguess.learning.fit import Fit, Options
from bestguess.learning.named.outcome import collapsed, column, single
from bestguess.learning.observed import Observed
from bestguess.learning.passes import Passes
from bestguess.learning.quantiles import quantiles
from bestguess.models.measurements.variance import VarianceMeasurement
from bestguess.numerics.arrays import Array, per_row
from bestguess.numerics.roots import find_root

# No variance counts as less than this share of the median, so that its log is finite.
_FLOOR = 1e-5


def learn_inverse_gamma(passes: Passes, options: Options) -> Fit:
    def totals(floor: float) -> Array:
        found = passes.total(partial(_totals, floor=floor), _merged)
        assert found is not None
        return found

    least, count, variances, logs, squares, noise = totals(0.0)
    if variances == 0:
        raise InputError(
            "Every variance is 0, so their spread cannot be learned. "
            "Give readings with more digits, or a `prior`."
        )
    # The median takes more passes, and is at most twice the mean.
    if least < 2 * _FLOOR * variances / count:
        median = quantiles(passes, _variances, [0.5])[0] or variances / count
        if least < _FLOOR * median:
            _, _, variances, logs, squares, noise = totals(_FLOOR * median)
    centre = logs / count
    spread = (squares - logs * centre) / (count - 1 - options.coefficients) - noise / count
    if spread <= 0:
        common = np.exp(centre) if options.coefficients else variances / count
        return collapsed(common, "inverse-gamma")
    shape = _inverse_trigamma(spread)
    scale = np.exp(centre + special.digamma(shape))
    return single(
        Gamma(column(shape), column(scale), -1.0),
        f"inverse-gamma, worth a variance of {scale / shape:.4g} on {2 * shape:.3g} degrees of "
        "freedom, fitted as in limma",
    )


def _variances(part: Observed) -> Array:
    return per_row(part.data.raw(), part.size)


def _totals(part: Observed, floor: float) -> Array:
    """The least variance, then sums of 1, the variance, its unbiased log, that squared, its noise."""
    assert isinstance(part.data, VarianceMeasurement)
    variance = np.maximum(_variances(part), floor) if floor else _variances(part)
    logs, noise = VarianceMeasurement(variance, part.data.df).linearised(0.0)

    def total(values: Array) -> float:
        if part.weight.size == 1:
            return float(part.weight[0] * values.mean() * part.size)
        return float((part.weight * values).sum())

    sums = map(total, (np.ones(1), variance, logs, logs * logs, noise))
    return np.array([variance.min(), *sums])


def _merged(one: Array, other: Array) -> Array:
    return np.append(min(one[0], other[0]), one[1:] + other[1:])


def _inverse_trigamma(value: float) -> float:
    def shortfall(log_shape: Array) -> Array:
        return np.log(value / special.zeta(2, np.exp(log_shape)))

    return float(np.exp(find_root(shortfall, np.log(0.5 + 1 / value), 0.5)))
