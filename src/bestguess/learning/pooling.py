"""Estimated standard errors, made steadier by what the other rows say about the noise."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from bestguess.distributions.gamma import Gamma
from bestguess.distributions.mixture import Mixture
from bestguess.learning.auto.hierarchical import learn_hierarchical
from bestguess.learning.fit import Options
from bestguess.learning.model import FEWEST_ROWS
from bestguess.learning.observed import Observed
from bestguess.learning.passes import Passes
from bestguess.models.measurements.student import MOST_DF, StudentMeasurement
from bestguess.models.measurements.variance import VarianceMeasurement
from bestguess.numerics.arrays import Array, Mask, floats, quiet, shared
from bestguess.numerics.roots import find_root

# How far variances are taken to agree, within a factor of e or so, before the rows are seen.
_USUAL_DF = 6.0


@dataclass(frozen=True)
class Noise:
    """What is known of the variance of one reading: as much as `variance` on `df` degrees."""

    variance: float
    df: float
    for_all: bool = True
    """If not, only the rows with no estimate of their own use it."""

    @quiet
    def moderated(self, rows: Observed) -> Observed:
        data = rows.data
        if not isinstance(data, StudentMeasurement):
            return rows
        own = np.where(borrows(data), 0.0, data.df)
        lent = self.df if self.for_all else np.where(own > 0, 0.0, self.df)
        variance = (own * data.se**2 + lent * self.variance / data.repeats) / (own + lent)
        se = np.where(np.isfinite(data.se), np.sqrt(variance), data.se)
        df = shared(np.minimum(own + lent, MOST_DF) + 0 * data.df)
        return replace(rows, data=replace(data, se=se, df=df))


def borrows(data: StudentMeasurement) -> Mask:
    """The rows with no usable estimate of their error: one reading, or readings that tie."""
    return (data.se == 0) | ((data.df == 0) & np.isfinite(data.se))


def learn_noise(passes: Passes, *, for_all: bool) -> Noise | None:
    """An inverse-gamma prior for the rows' variances, if any row has one."""

    def variances(part: Observed) -> Observed | None:
        data = part.data
        assert isinstance(data, StudentMeasurement)
        variance = np.where(borrows(data), np.nan, data.se**2 * data.repeats + 0 * data.value)
        measured = VarianceMeasurement(np.where(np.isinf(variance), np.nan, variance), data.df)
        return Observed(measured, part.weight).informative()

    def totals(part: Observed) -> np.ndarray:
        data = part.data
        assert isinstance(data, VarianceMeasurement)
        df = part.weights * data.df
        return np.array([part.weights.sum(), df.sum(), (df * data.variance).sum()])

    measured = passes.changed(variances)
    if (sums := measured.total(totals)) is None:
        return None
    count, df, squares = sums
    if count < FEWEST_ROWS:
        return Noise(squares / df, min(df, MOST_DF), for_all=False)
    variance, worth = _one_inverse_gamma(learn_hierarchical(measured, Options()).predictive)
    # An error in this variance is common to all rows, and no row's Student tail allows for that.
    return Noise(variance * (1 + 4 / df), min(worth, MOST_DF), for_all)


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

    def excess(log_shape: Array) -> Array:
        return gap - log_shape + special.digamma(np.exp(log_shape))

    return float(1 / precision), float(2 * np.exp(find_root(excess, -np.log(2 * gap), 0.5)))
