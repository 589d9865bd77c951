"""Counts of events. A row that has none bounds its truth on one side only."""

from dataclasses import dataclass

import numpy as np

from bestguess.numerics.arrays import Array

NONE = "Every count is 0, so the data set only an upper bound: rely on `upper`."
EVERY = "Every trial succeeded, so the data set only a lower bound: rely on `lower`."


@dataclass(frozen=True, eq=False)
class Events:
    """Counts whose absence sends the truth to one `side` of the working scale: -1 or 1."""

    side: int
    counts: Array
    log_exposure: Array
    """While events are few, exp(log_exposure − side · truth) of them are expected."""
    warning: str
    """For a table that has none."""

    @property
    def absence(self) -> Array:
        """1 for a row without events and 0 for one with. A summary's rows may lie between."""
        return np.maximum(1 - self.counts, 0)

    def placed(self, values: Array, pooled: float) -> Array:
        """How far beyond its working value the truth of a row without events may be expected."""
        return self.side * np.logaddexp(0, self.side * (pooled - values)) * self.absence


def corrected(counts: Array) -> Array:
    """Add the continuity correction to quantiles, fading it out so that 0 can be inside."""
    return counts + np.clip(counts, 0, 0.5)
