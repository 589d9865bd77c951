"""Estimated standard errors, made steadier by what the other rows say about the noise."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from bestguess.distributions.gamma import Gamma
from bestguess.distributions.mixture import Mixture
from bestguess.learning.auto.hierarchical import learn_hierarchical
from bestguess.learning.fit import Options, ramp
from bestguess.learning.model import FEWEST_ROWS
from bestguess.learning.observed import Observed
from bestguess.learning.passes import Passes
from bestguess.learning.summary import Summary, summarise
from bestguess.learning.variance_fit import Variances, learn_variance_function
from bestguess.models.measurements.student import MOST_DF, StudentMeasurement
from bestguess.models.measurements.variance import VarianceMeasurement
from bestguess.models.update import update
from bestguess.models.variance_function import VarianceFunction
from bestguess.numerics.arrays import Array, Mask, floats, per_row, quiet, shared
from bestguess.numerics.roots import find_root
import os

E = lambda k, d: float(os.environ.get(k, d))

# How far variances are taken to agree, within a factor of e or so, before the rows are seen.
_USUAL_DF = E("UDF", 6.0)
# Between these Bayes factors, the variance of a reading comes to follow its level.
_FOLLOWS = np.log([1.0, 6.0])
# And between these, errors come to count as already moderated.
_MODERATED = np.log([10.0, 200.0])


@dataclass(frozen=True)
class Noise:
    """What is known of the variance of one reading: as much as `variance` on `df` degrees."""

    variance: float
    df: float
    for_all: bool = True
    """If not, only the rows with no estimate of their own use it."""
    variance_function: VarianceFunction | None = None

    @quiet
    def moderated(self, rows: Observed) -> Observed:
        if rows.data.error_df() is None:
            return rows
        data, function = _estimated(rows), self.variance_function
        own = np.where(borrows(data), 0.0, data.df)
        lent = np.where(own > 0, self.df * self.for_all, max(self.df, 1.0))
        usual = self.variance * (1.0 if function is None else np.exp(function.log(data.value)))
        variance = (own * data.se**2 + lent * usual / data.repeats) / (own + lent)
        se = np.where(np.isfinite(data.se), np.sqrt(variance), data.se)
        df = shared(np.minimum(own + lent, MOST_DF) + 0 * data.df)
        return replace(rows, data=replace(data, se=se, df=df, variance_function=function))


def _estimated(rows: Observed) -> StudentMeasurement:
    assert isinstance(rows.data, StudentMeasurement)
    return rows.data


def borrows(data: StudentMeasurement) -> Mask:
    """The rows with no usable estimate of their error: one reading, or readings that tie."""
    return (data.se == 0) | ((data.df == 0) & np.isfinite(data.se))


def learn_noise(passes: Passes, *, share: float, of_readings: bool) -> Noise | None:
    """An inverse-gamma prior for the rows' variances, if any row has one.

    The rows that have an estimate of their own are lent this `share` of what it is worth.
    """
    function = _variance_function(passes) if share and of_readings else None

    def variances(part: Observed) -> Observed | None:
        data = _estimated(part)
        level = 0 * data.value if function is None else function.log(data.value)
        variance = np.where(borrows(data), np.nan, data.se**2 * data.repeats * np.exp(-level))
        measured = VarianceMeasurement(np.where(np.isinf(variance), np.nan, variance), data.df)
        return Observed(measured, part.weight).informative()

    def totals(part: Observed) -> np.ndarray:
        variance, df, _ = part.data.columns()
        return np.array(
            [part.weights.sum(), (part.weights * df).sum(), (part.weights * df * variance).sum()]
        )

    measured = passes.changed(variances)
    if (sums := measured.total(totals)) is None:
        return None
    count, df, squares = sums
    if round(count) < FEWEST_ROWS:
        return Noise(squares / df, min(df, MOST_DF), for_all=False)
    plausible = learn_hierarchical(measured, Options()).predictive
    variance, worth = _one_inverse_gamma(plausible)
    if not of_readings:
        summary = summarise(measured, exact_rows=2048)
        share *= 1 - float(ramp(_already_moderated(summary, plausible), *_MODERATED))
    # An error in this variance is common to all rows, and no row's Student tail allows for that.
    worth = 1 / (1 / worth + E("WK", 0) / df)
    return Noise(
        variance * (1 + E("VK", 4) / df), min(worth * (share or 1), MOST_DF), share > 0, function
    )


def _variance_function(passes: Passes) -> VarianceFunction | None:
    """How the variance of one reading follows its level, as far as the rows show it."""

    def extent(part: Observed) -> Array:
        value = per_row(part.data.raw(), part.size)[~part.missing() & (part.weights > 0)]
        return np.array([value.min(initial=np.inf), -value.max(initial=-np.inf)])

    def with_estimates(part: Observed) -> Observed | None:
        data = _estimated(part)
        return Observed(
            replace(data, se=np.where(borrows(data), np.nan, data.se)), part.weight
        ).informative()

    measured = passes.changed(with_estimates)
    if measured.total(lambda part: part.size) is None:
        return None
    summary = summarise(measured, exact_rows=2048)
    data, size = _estimated(Observed(summary.data)), summary.weight.size
    logs, noise = VarianceMeasurement(data.se**2 * data.repeats, data.df).linearised(0.0)
    # The true variances differ too, so many readings do not make a row's weight boundless.
    rows = Variances(
        *(per_row(x, size) for x in (data.value, logs, 1 / (noise + 0.3))), summary.weight
    )
    ends = passes.total(extent, lambda one, other: np.minimum(one, other))
    assert ends is not None
    finest = float(summary.quantiles(data.se, 0.02)) / 10
    found = learn_variance_function(rows, (ends[0], -ends[1]), finest, concave=False)
    if found is None or not (strength := float(ramp(found.log_bayes_factor, *_FOLLOWS))):
        return None
    return found.function.weakened(strength)


def _already_moderated(summary: Summary, plausible: Mixture) -> float:
    """The log Bayes factor for variances that lack the long lower tail of χ² noise.

    Such are limma's, and those that were pooled over all rows. They are taken to be lognormal or
    inverse gamma.
    """
    data, weights = summary.data, summary.weight
    logs = per_row(data.working()[0], weights.size)
    centred = logs - np.average(logs, weights=weights)
    lognormal = -np.log(2 * np.pi * np.e * (np.average(centred**2, weights=weights) + 1e-4)) / 2
    gap = np.log(np.average(np.exp(-centred), weights=weights)) + 1e-4
    shape = _gamma_shape(gap)
    inverse_gamma = shape * (np.log(shape) - gap - 1) - special.gammaln(shape)
    raw = weights @ (update(data, plausible).log_marginal + logs)
    return float(summary.count * max(lognormal, inverse_gamma) - raw - 2)


def _gamma_shape(gap: float) -> float:
    """That of the gamma distribution whose log mean exceeds its mean log by `gap`."""

    def excess(log_shape: Array) -> Array:
        return gap - log_shape + special.digamma(np.exp(log_shape))

    return float(np.exp(find_root(excess, -np.log(2 * floats(gap)), 0.5)))


def _one_inverse_gamma(plausible: Mixture) -> tuple[float, float]:
    """The variance and degrees of freedom that match the mean precision and its mean log.

    limma's moments will not do: from duplicates they often pool completely, even in large tables.
    """
    (part,) = plausible.parts
    assert isinstance(part.components, Gamma)
    shapes, scales = floats(part.components.shape), part.components.scale
    # Few readings say little of the shape. The root undoes the fit's flat prior on the width.
    weights = part.weight * np.sqrt(shapes) * np.exp(-(np.log(2 * shapes / _USUAL_DF) ** 2) / 2)
    precision = np.average(shapes / scales, weights=weights)
    gap = np.log(precision) - np.average(special.digamma(shapes) - np.log(scales), weights=weights)
    return float(1 / precision), 2 * _gamma_shape(gap)
