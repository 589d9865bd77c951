"""Estimated standard errors, made steadier by what the other rows say about the noise."""

from dataclasses import dataclass, replace

import numpy as np

from bestguess.distributions.gamma import Gamma
from bestguess.learning.families import family_named
from bestguess.learning.fit import Options
from bestguess.learning.model import FEWEST_ROWS
from bestguess.learning.observed import Observed
from bestguess.learning.passes import Passes
from bestguess.models.measurements.student import MOST_DF, StudentMeasurement
from bestguess.models.measurements.variance import VarianceMeasurement
from bestguess.numerics.arrays import Mask, quiet, shared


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
    """limma's inverse-gamma fit to the rows' variances, if any row has one."""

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
    fit = family_named("inverse-gamma", VarianceMeasurement.quantity).learn(measured, Options())
    prior = fit.predictive.parts[0].components
    # The others cannot teach a row more than they know themselves.
    others = min(df * (1 - 1 / count), MOST_DF)
    if not isinstance(prior, Gamma):
        return Noise(squares / df, others, for_all)
    shape, scale = float(np.ravel(prior.shape)[0]), float(np.ravel(prior.scale)[0])
    return Noise(scale / shape, min(2 * shape, others), for_all)
