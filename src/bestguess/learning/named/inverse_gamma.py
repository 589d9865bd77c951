"""limma's prior for variances, from the moments of their logs (Smyth 2004, section 6.2)."""

from dataclasses import replace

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
    # A trend is fitted to variances that are floored already.
    rows = passes if options.coefficients else floored(passes)
    count, variances, logs, squares, noise = rows.sum(_totals)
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


def floored(passes: Passes) -> Passes:
    """The same variances, with none so far below the median that its log would swamp the rest."""

    def survey(part: Observed) -> Array:
        variances = _variances(part)
        return np.array([variances.min(), _total(part, np.ones(1)), _total(part, variances)])

    found = passes.total(survey, lambda a, b: np.append(min(a[0], b[0]), a[1:] + b[1:]))
    assert found is not None
    least, mean = found[0], found[2] / found[1]
    if mean == 0:
        raise InputError(
            "Every variance is 0, so their spread cannot be learned. "
            "Give readings with more digits, or a `prior`."
        )
    # The median takes more passes, and is at most twice the mean.
    if least >= 2 * _FLOOR * mean:
        return passes
    floor = _FLOOR * (quantiles(passes, _variances, [0.5])[0] or mean)

    def raised(part: Observed) -> Observed:
        data = part.data
        assert isinstance(data, VarianceMeasurement)
        return replace(part, data=replace(data, variance=np.maximum(data.variance, floor)))

    return passes.changed(raised)


def _variances(part: Observed) -> Array:
    return per_row(part.data.raw(), part.size)


def _total(part: Observed, values: Array) -> float:
    if part.weight.size == 1:
        return float(part.weight[0] * values.mean() * part.size)
    return float((part.weight * values).sum())


def _totals(part: Observed) -> Array:
    """The sums of 1, the variance, its unbiased log, the square of that, and the log's noise."""
    logs, noise = part.data.linearised(0.0)
    terms = (np.ones(1), part.data.raw(), logs, logs * logs, noise)
    return np.array([_total(part, values) for values in terms])


def _inverse_trigamma(value: float) -> float:
    def shortfall(log_shape: Array) -> Array:
        return np.log(value / special.zeta(2, np.exp(log_shape)))

    return float(np.exp(find_root(shortfall, np.log(0.5 + 1 / value), 0.5)))
