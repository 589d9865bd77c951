"""How far the rows of one unit differ beyond their own errors, learned from all the units."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from bestguess.learning.fit import ramp
from bestguess.learning.observed import Observed
from bestguess.learning.passes import Passes
from bestguess.learning.summary import summarise
from bestguess.models.measurements.variance import VarianceMeasurement
from bestguess.models.repeats import scatter_log_likelihoods
from bestguess.numerics.arrays import Array, per_row, quiet
from bestguess.numerics.blocks import map_blocks

# The share of the units whose rows disagree, with its prior probability.
_SHARES = {1.0: 0.7, 0.3: 0.1, 0.05: 0.1, 0.005: 0.1}
# Among those, the SD of the log of the overdispersion.
_SPREADS = {0.2: 0.5, 0.8: 0.25, 2.0: 0.25}
# Between these Bayes factors against rows that agree, the overdispersion comes into force.
_CONVINCING = np.log([2.0, 8.0])
# A unit's widest few possibilities would swamp its mean, yet lie outside any usual interval.
_TRIMMED = 0.985


@dataclass(frozen=True, eq=False)
class Dispersion:
    """The prior of a unit's overdispersion: one of `variances`, which rise from 0."""

    variances: Array
    weights: Array

    @quiet
    def widened(self, rows: Observed) -> Observed:
        if (repeats := rows.repeats) is None:
            return rows

        def expected(block: slice) -> Array:
            own = repeats.take(block)
            logs = scatter_log_likelihoods(self.variances, own.ratio, own.df, own.gain)
            reached = special.softmax(logs + np.log(self.weights)[:, None], axis=0).cumsum(axis=0)
            return self.variances @ np.diff(np.minimum(reached / _TRIMMED, 1), axis=0, prepend=0)

        overdispersion = map_blocks(expected, repeats.size, self.variances.size)
        return replace(rows, data=repeats.widened(rows.data, overdispersion))


@dataclass(frozen=True, eq=False)
class _Scatter(VarianceMeasurement):
    """The ratio of `Repeats` as a variance, so that many can be summarised."""

    gain: Array

    def extras(self) -> tuple[Array, ...]:
        return (np.log(self.gain) / 2,)

    def from_working(self, value: Array, se: Array, extras: tuple[Array, ...]) -> Self:
        return type(self)(np.exp(value), 2 / se**2, np.exp(2 * extras[0]))


def _scatter(part: Observed) -> Observed | None:
    if (own := part.repeats) is None:
        return None
    df = np.where(part.missing(), 0.0, own.df)
    return Observed(_Scatter(np.maximum(own.ratio, 0.01), df, own.gain), part.weight).informative()


def learn_dispersion(passes: Passes) -> Dispersion | None:
    """The posterior mean of that prior; None if the rows agree."""
    passes = passes.changed(_scatter)
    if passes.total(lambda part: part.size) is None:
        return None
    summary = summarise(passes, exact_rows=2048)
    ratio, df, _, gain = (per_row(x, summary.weight.size) for x in summary.data.columns())
    typical = np.exp(np.average(np.log(gain), weights=summary.weight * df))
    highest = np.log(max(10 * (ratio / gain).max() * typical, 1e3))
    logs = np.arange(np.log(0.1), highest, max(0.2, highest / 100))
    variances = np.append(0.0, np.exp(logs) / typical)

    shapes, log_odds = [], []
    for spread, of_spread in _SPREADS.items():
        shape = special.softmax(-(((logs - logs[:, None]) / spread) ** 2) / 2, axis=1)
        for share, of_share in _SHARES.items():
            shapes.append(np.hstack([np.full((logs.size, 1), 1 - share), share * shape]))
            # The typical overdispersion is Cauchy in logs, about a few times a row's own variance.
            density = (logs[1] - logs[0]) / (2 * np.pi * (1 + ((logs - 1) / 2) ** 2))
            log_odds.append(np.log(of_spread * of_share * density))
    priors, heights = np.vstack(shapes), np.concatenate(log_odds)

    def of_block(block: slice) -> Array:
        own = scatter_log_likelihoods(variances, ratio[block], df[block], gain[block])
        top = own.max(axis=0)
        return (np.log(priors @ np.exp(own - top) + 1e-300) + top - own[0]) @ summary.weight[block]

    heights += sum(of_block(slice(start, start + 512)) for start in range(0, ratio.size, 512))
    strength = float(ramp(special.logsumexp(heights), *_CONVINCING))
    return Dispersion(strength * variances, special.softmax(heights) @ priors) if strength else None
