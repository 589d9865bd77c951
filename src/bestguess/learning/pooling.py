"""Estimated standard errors, made steadier by what the other rows say about the noise."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from bestguess.distributions.gamma import Gamma
from bestguess.distributions.mixture import Mixture
from bestguess.distributions.symmetric import Student
from bestguess.learning.auto.hierarchical import learn_hierarchical
from bestguess.learning.auto.standardised import Standardised
from bestguess.learning.fit import Options, ramp
from bestguess.learning.model import FEWEST_ROWS
from bestguess.learning.observed import Observed
from bestguess.learning.passes import InMemory, Passes
from bestguess.learning.quantiles import quantiles
from bestguess.learning.summary import Summary, summarise
from bestguess.learning.variance_fit import (
    Variances,
    common_sign,
    learn_variance_function,
    without_strays,
)
from bestguess.models.likelihood import Likelihood
from bestguess.models.measurements.student import MOST_DF, StudentMeasurement
from bestguess.models.measurements.variance import VarianceMeasurement
from bestguess.models.update import update
from bestguess.models.variance_function import VarianceFunction
from bestguess.numerics.arrays import Array, Mask, floats, per_row, quiet, shared
from bestguess.numerics.entropy import log_score
from bestguess.numerics.roots import find_root

# How far variances are taken to agree, within a factor of e or so, before the rows are seen.
_USUAL_DF = 6.0
# What the others' variance is worth to a unit that is far from them.
_FAR_DF = 1.5
# Between these shares of the usual error, an error ceases to count as 0.
_NEAR_TIE = np.log([3e-6, 1e-3])
# From the second of these SDs to the first, a log variance comes to count as wild.
_WILD = (5.5, 4.0)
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
    levels: tuple[float, float] | None = None
    """The centre and SD of the values among which that was learned."""

    bounded: bool = False
    """Whether no true error is many times its moderated estimate."""

    def _worth(self, data: StudentMeasurement) -> Array | float:
        """A unit whose readings are far from the rest may differ in their noise too."""
        if self.levels is None or data.errors_given() or self.df <= _FAR_DF:
            return self.df
        far = ramp(np.abs(data.value - self.levels[0]) / self.levels[1], 4, 8)
        return np.where(far > 0, 1 / ((1 - far) / self.df + far / _FAR_DF), self.df)

    @quiet
    def moderated(self, rows: Observed) -> Observed:
        if rows.data.error_df() is None:
            return rows
        data, function = _estimated(rows), self.variance_function
        usual = self.variance * (1.0 if function is None else np.exp(function.log(data.value)))
        told = _untied(data.se, np.sqrt(usual / data.repeats)) if self.for_all else 1.0
        told = np.where(borrows(data), 0.0, told)
        own = np.where(told > 0, told * data.df, 0.0)
        lent = told * self._worth(data) * self.for_all + (1 - told) * max(self.df, 1.0)
        variance = (own * data.se**2 + lent * usual / data.repeats) / (own + lent)
        se = np.where(np.isfinite(data.se), np.sqrt(variance), data.se)
        df = shared(np.minimum(own + lent, MOST_DF) + 0 * data.df)
        # Errors that were given may follow the values for other reasons, which the prior weighs.
        function = None if data.errors_given() else function
        return replace(
            rows, data=replace(data, se=se, df=df, variance_function=function, bounded=self.bounded)
        )


def _untied(se: Array, usual: Array | float) -> Array:
    """1, or less for readings that all but tie. Those say no more of the noise than a tie does."""
    return ramp(np.log(se / usual), *_NEAR_TIE)


def _estimated(rows: Observed) -> StudentMeasurement:
    assert isinstance(rows.data, StudentMeasurement)
    return rows.data


def borrows(data: Likelihood) -> Mask:
    """The rows with no usable estimate of their error: one reading, or readings that tie."""
    se = data.working()[1]
    return (se == 0) | ((data.error_df() == 0) & np.isfinite(se))


def learn_noise(passes: Passes, *, share: float, of_readings: bool) -> Noise | None:
    """An inverse-gamma prior for the rows' variances, if any row has one.

    The rows that have an estimate of their own are lent this `share` of what it is worth.
    """
    estimates = passes.changed(_with_estimates)
    if estimates.total(lambda part: part.size) is None:
        return None
    large = float(quantiles(estimates, _errors, [0.75])[0])

    def discounted(part: Observed) -> Observed | None:
        return replace(part, weight=part.weight * _untied(_errors(part), large)).informative()

    estimates = estimates.changed(discounted)
    summary = summarise(estimates, exact_rows=2048)
    function = _variance_function(summary, passes) if share else None

    def variances(part: Observed) -> Observed | None:
        data = _estimated(part)
        level = 0 * data.value if function is None else function.log(data.value)
        variance = data.se**2 * data.repeats * np.exp(-level)
        measured = VarianceMeasurement(np.where(np.isinf(variance), np.nan, variance), data.df)
        return Observed(measured, part.weight).informative()

    def totals(part: Observed) -> np.ndarray:
        variance, df, _ = part.data.columns()
        return np.array(
            [part.weights.sum(), (part.weights * df).sum(), (part.weights * df * variance).sum()]
        )

    measured = estimates.changed(variances)
    if (sums := measured.total(totals)) is None:
        return None
    count, df, squares = sums
    if round(count) < FEWEST_ROWS:
        return Noise(squares / df, min(df, MOST_DF), for_all=False)
    typical = _without_wild(summarise(measured, exact_rows=2048))
    plausible = learn_hierarchical(InMemory(typical), Options()).predictive
    variance, worth = _one_inverse_gamma(plausible)
    # An error in this variance is common to all rows, and no row's Student tail allows for that.
    # These allowances keep the coverage of short tables, and vanish as the readings add up.
    variance, worth = variance * (1 + 6 / df), 1 / (1 / worth + 30 / df**2)
    rows = Standardised.of(summary)
    noise = Noise(variance, min(worth, MOST_DF), True, function, (rows.origin, rows.unit))
    if share and not of_readings:
        evidence = _unlike_chi_squared(typical, plausible)
        pooled = noise.moderated(Observed(rows.data)).data
        evidence += _fit_of_values(rows, rows.data) - _fit_of_values(rows, pooled)
        share *= 1 - float(ramp(evidence, *_MODERATED))
    return replace(noise, df=noise.df * (share or 1), for_all=share > 0)


def _without_wild(variances: Summary) -> Observed:
    """A failed fit's error of a million says nothing of how far the other variances differ."""
    rows = Standardised.of(variances)
    distances = np.abs(rows.values) / np.hypot(1, rows.errors)
    return Observed(rows.data, rows.weights * rows.inlier * ramp(distances, *_WILD) + 1e-300)


def _errors(part: Observed) -> Array:
    return per_row(_estimated(part).se, part.size)


def _with_estimates(part: Observed) -> Observed | None:
    data = _estimated(part)
    own = replace(data, se=np.where(borrows(data), np.nan, data.se))
    return Observed(own, part.weight).informative()


def _variance_function(summary: Summary, passes: Passes) -> VarianceFunction | None:
    """How the variance of one reading follows its level, as far as the rows show it."""

    def extent(part: Observed) -> Array:
        value = per_row(part.data.raw(), part.size)[~part.missing() & (part.weights > 0)]
        return np.array([value.min(initial=np.inf), -value.max(initial=-np.inf)])

    data, size = _estimated(Observed(summary.data)), summary.weight.size
    logs, noise = VarianceMeasurement(data.se**2 * data.repeats, data.df).linearised(0.0)
    # The true variances differ too, so many readings do not make a row's weight boundless.
    levels, logs, precisions = (per_row(x, size) for x in (data.value, logs, 1 / (noise + 0.3)))
    rows = Variances(levels, logs, precisions, summary.weight)
    ends = passes.total(extent, lambda one, other: np.minimum(one, other))
    assert ends is not None
    finest = float(summary.quantiles(data.se, 0.02)) / 10
    span = without_strays(ends[0], -ends[1], common_sign(levels / data.se, summary.weight))
    found = learn_variance_function(rows, span, finest, concave=False)
    if found is None or not (strength := float(ramp(found.log_bayes_factor, *_FOLLOWS))):
        return None
    return found.function.weakened(strength)


def _unlike_chi_squared(variances: Observed, plausible: Mixture) -> float:
    """The log Bayes factor for variances that lack the long lower tail of their own χ² noise."""
    logs = per_row(variances.data.working()[0], variances.weight.size)
    raw = variances.weight @ (update(variances.data, plausible).log_marginal + logs)
    return log_score(logs, variances.weight) - float(raw)


def _fit_of_values(rows: Standardised, data: Likelihood) -> float:
    """How well these errors predict the values, under a normal population with outliers."""
    widths = rows.unit * np.array([0.01, 0.1, 0.2, 0.35, 0.5, 0.7, 1, 2, 4])[:, None]
    spreads, df = np.hypot(data.working()[1], widths), data.error_df()
    assert df is not None
    densities = np.exp(Student(rows.origin, spreads, df).logpdf(data.raw()))
    shares = np.array([0.02, 0.1, 0.3])[:, None, None, None]
    mixed = (1 - shares) * densities[:-2] + shares * densities[-2:, None]
    return float((np.log(mixed + 1e-300) @ (rows.weights * rows.inlier)).max())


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
