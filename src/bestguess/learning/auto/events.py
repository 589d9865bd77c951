"""Rows of counts that have no events: they bound the truth on one side only."""

from dataclasses import dataclass

import numpy as np

from bestguess.models.likelihood import Likelihood
from bestguess.models.measurements.binomial import BinomialMeasurement
from bestguess.models.measurements.poisson import PoissonMeasurement
from bestguess.numerics.arrays import Array, per_row


@dataclass(frozen=True, eq=False)
class Events:
    """Counts whose absence sends the truth to one `side` of the working scale: -1 or 1."""

    side: int
    counts: Array
    warning: str
    """For a table that has none."""

    @property
    def absence(self) -> Array:
        """1 for a row without events and 0 for one with. A summary's rows may lie between."""
        return np.maximum(1 - self.counts, 0)


def kinds_of_events(data: Likelihood) -> list[Events]:
    none = "Every count is 0, so the data set only an upper bound: rely on `upper`."
    every = "Every trial succeeded, so the data set only a lower bound: rely on `lower`."
    match data:
        case PoissonMeasurement():
            return [Events(-1, per_row(data.count, data.size), none)]
        case BinomialMeasurement():
            return [
                Events(-1, per_row(data.successes, data.size), none),
                Events(1, per_row(data.failures, data.size), every),
            ]
    return []


def pooled_value(data: Likelihood, weights: Array) -> float:
    """The working value of all the rows of counts taken as one."""
    events, *others = ((weights * kind.counts).sum() + 0.5 for kind in kinds_of_events(data))
    against = others[0] if others else (weights * data.information()).sum()
    return float(np.log(events / against) - (weights * data.extra()).sum() / weights.sum())
