"""Variances of exactly 0, from rounded readings that tie: they are small, not unknown."""

from dataclasses import dataclass, replace

import numpy as np

from bestguess.learning.observed import Observed
from bestguess.learning.passes import Passes
from bestguess.learning.quantiles import quantiles
from bestguess.models.measurements.variance import VarianceMeasurement
from bestguess.numerics.arrays import Array, per_row, quiet


@dataclass(frozen=True)
class Rounding:
    step: float
    """The sum of squares of readings of which one differs by one step. It is 0 if all tie."""

    @quiet
    def untied(self, rows: Observed) -> Observed:
        data = _variances(rows)
        if not self.step:
            return replace(rows, data=replace(data, df=np.where(data.variance == 0, 0.0, data.df)))
        # About the mean variance, before rounding, of readings that tie: a twelfth of the step
        # for duplicates. Dozens that all tie are no luck of the rounding, but a constant.
        share = 0.5 / (data.df + 5) * np.exp(-(np.minimum(data.df / 25, 6) ** 2))
        return replace(
            rows, data=replace(data, variance=np.maximum(data.variance, share * self.step))
        )


def learn_rounding(passes: Passes) -> Rounding | None:
    """None if no readings tie."""

    def counts(part: Observed) -> Array:
        return np.array([part.weights.sum(), part.weights @ (_squares(part) == 0)])

    def untied(part: Observed) -> Observed | None:
        rows = np.flatnonzero(_squares(part))
        return part.take(rows) if rows.size else None

    passes = passes.changed(Observed.informative)
    if (found := passes.total(counts)) is None or not found[1]:
        return None
    count, tied = found
    if tied == count:
        return Rounding(0.0)
    # Not the least of them, since a few rows may have been read more finely.
    rank = np.floor(tied / 4 * (count - tied) / count) / max(count - tied - 1, 1)
    return Rounding(float(quantiles(passes.changed(untied), _squares, [min(rank, 1)])[0]))


def _variances(rows: Observed) -> VarianceMeasurement:
    assert isinstance(rows.data, VarianceMeasurement)
    return rows.data


def _squares(rows: Observed) -> Array:
    data = _variances(rows)
    return per_row(data.variance * data.df, rows.size)
