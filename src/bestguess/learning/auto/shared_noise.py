"""Whether the errors were computed from the same readings as the values, and so follow them.

With skewed readings, a lucky sample has both a high mean and a high standard error. A prior whose
centre followed the error would take that luck for truth.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from bestguess.learning.auto.standardised import Standardised, quantile
from bestguess.learning.fit import ramp
from bestguess.learning.variance_fit import (
    Variances,
    common_sign,
    learn_variance_function,
    without_strays,
)
from bestguess.models.variance_function import VarianceFunction
from bestguess.numerics.arrays import Array, per_row
from bestguess.numerics.entropy import log_score

# The prior odds: in general, and where the variance goes as a modest power of values of one sign,
# as that of counts, times and money does.
_ODDS, _NATURAL_ODDS = 0.1, 4.0
# Such a power and a real trend can fit equally well. This share of the tie favours the power.
_PREFERENCE = 0.25


class Candidate(NamedTuple):
    function: VarianceFunction
    log_odds: float
    """The prior odds, times how much the values help to predict the errors."""
    screened: float
    tie: float
    """The log-likelihood that the values gain in predicting the errors."""
    preference: float
    """What it gains in log odds against a real trend, but not against a selection."""
    like_counts: bool


def candidate(rows: Standardised) -> Candidate | None:
    """Under this hypothesis the design sets only what the values leave of each error.

    So it is judged on the errors and the values together, as a trend in the error is.
    """
    levels, se = (per_row(each, len(rows.weights)) for each in rows.data.working())
    # A row with a huge error lies far out by chance, and tells nothing of the function there.
    weights = rows.weights * rows.inlier / (1 + (rows.errors / (10 * rows.error)) ** 2)
    mean = partial(np.average, weights=weights)
    sign = common_sign(levels / se, weights)
    if not (entering := max(abs(sign), _hint(np.log(se), weights))):
        return None
    seen = np.minimum(weights / rows.weights / min(0.1, (weights / rows.weights).max()), 1)
    reached = mean(levels) + seen * (levels - mean(levels))
    ends = without_strays(reached.min(), reached.max(), sign)
    variances = Variances(levels, 2 * np.log(se), np.ones(1), weights)
    finest = quantile(se, rows.weights, 0.02) / 3
    found = learn_variance_function(variances, ends, finest, concave=True)
    if found is None:
        return None
    function = found.function
    level, error = function.typical, float(np.exp(mean(np.log(se))))
    # How far the log of an error moves with one error of the value.
    coupling = 2.5 * float(function.log(level + error / 10) - function.log(level - error / 10))
    power = 2 * coupling * level / error
    natural = abs(sign) * float(ramp(power, 0.2, 0.6) * ramp(power, 5, 3.5))
    log_odds = np.log(_ODDS * entering) + natural * np.log(_NATURAL_ODDS / _ODDS)

    rest = np.log(se) - function.log(levels) / 2
    gain = log_score(rest, weights) - log_score(np.log(se), weights)
    scatter = float(np.sqrt(mean((rest - mean(rest)) ** 2))) + 1e-6
    # The noise that the errors do not share with the values is about as large as what they do.
    smoothing = min(1.5 * coupling**2 / (coupling**2 + scatter**2), 1.0)
    function = replace(
        function, usual_error=float(np.exp(mean(rest))), scatter=scatter, smoothing=smoothing
    )
    tie = max(min(gain, found.log_bayes_factor), 0.0)
    return Candidate(
        function,
        log_odds + gain - np.log(rows.count),
        log_odds + found.log_bayes_factor - 1,
        tie,
        natural * _PREFERENCE * tie,
        bool(abs(sign) > 0.5 and 0.3 < power < 1.3),
    )


def _hint(log_errors: Array, weights: Array) -> float:
    """From 0 to 1: how far the errors, in the order of the values, rise, fall or arch."""
    ranks = (weights.cumsum() - weights / 2) / weights.sum() - 0.5
    deviations = log_errors - np.average(log_errors, weights=weights)
    slope, arch = (weights * deviations) @ np.stack([12**0.5 * ranks, -(180**0.5) * ranks**2]).T
    chi_squared = (slope**2 + max(arch, 0) ** 2) / (weights @ deviations**2 + 1e-300)
    # The price of a variance function rises with the log of the rows, as in the BIC.
    return float(ramp(chi_squared - np.log1p(weights.sum() / 20), 1.5, 3.5))
