"""The few thousand weighted rows on which a named family is fitted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.learning.fit import least_spread
from bestguess.learning.observed import Observed
from bestguess.learning.passes import Passes
from bestguess.learning.summary import Summary, summarise
from bestguess.models.likelihood import Likelihood
from bestguess.models.measurements.student import StudentMeasurement
from bestguess.numerics.arrays import Array, Mask, per_row, shared, take
from bestguess.numerics.blocks import map_blocks
from bestguess.numerics.caching import cached_property

# Cells up to this many errors wide still show all that the rows do.
_SHARP = 1.25
# A coarse cell may stand for its rows from this many widths away from the focus.
_CLEARANCE = 16
_MOST_SHELLS = 6
_MOST_WIDTHS = 40


@dataclass(frozen=True, eq=False)
class Sketch:
    summary: Summary
    sharp: Mask
    """Which rows stand for cells that are narrow beside their errors."""

    @classmethod
    def of(cls, passes: Passes, focus: float | None = None) -> Self:
        """A summary that is sharp near `focus`, by default where the rows are densest.

        Values that spread over very many errors make coarse cells, which would smear a spike
        among them. The rows near the focus are then summarised apart.
        """
        shells: list[Summary] = []
        inner = summarise(passes)
        while inner.spacing > _SHARP and len(shells) < _MOST_SHELLS:
            centre = focus
            if centre is None:
                centre = per_row(inner.data.working()[0], inner.weight.size)[inner.weight.argmax()]
            side = partial(_side, centre=centre, radius=_CLEARANCE * inner.spacing)
            near, far = (passes.changed(partial(side, near=near)) for near in (True, False))
            if not all(rows.total(lambda part: part.size) for rows in (near, far)):
                break
            shells.append(summarise(far))
            passes, inner = near, summarise(near)
        shells.append(inner)
        sharp = [np.full(shell.weight.size, shell.spacing <= _SHARP) for shell in shells]
        return cls(_joined(shells), np.concatenate(sharp))

    @property
    def data(self) -> Likelihood:
        return self.summary.data

    @property
    def weight(self) -> Array:
        return self.summary.weight

    @cached_property
    def value(self) -> Array:
        return per_row(self.data.working()[0], self.weight.size)

    @cached_property
    def se(self) -> Array:
        return per_row(self.data.working()[1], self.weight.size)

    @cached_property
    def median(self) -> float:
        return float(self.summary.quantiles(self.value, 0.5))

    @property
    def resolution(self) -> float:
        return least_spread(float(self.summary.quantiles(self.se, 0.5)), self.summary.count)

    @property
    def quadrature_error(self) -> float:
        """How far a log-likelihood may be off. A Student likelihood has no formula."""
        return 1e-7 * self.summary.count if isinstance(self.data, StudentMeasurement) else 0.0

    def mean(self, width: float) -> float:
        """The likeliest centre of a normal prior with this SD."""
        noise = np.hypot(self.se, width)
        return float(np.average(self.value, weights=self.weight * (noise.min() / noise) ** 2))

    def about(self, origin: float) -> Self:
        """The same means measured from `origin`, so that small steps keep their digits."""
        data = self.data.detrended(np.array([origin]), 1.0)
        return replace(self, summary=replace(self.summary, data=data))

    def widths(self, centre: float) -> Array:
        """Prior widths to try first, from too narrow to see to wider than the data."""
        least = self.se.min() / 8
        most = max(2 * np.abs(self.value - centre).max(), 8 * least)
        return np.geomspace(least, most, min(int(np.log2(most / least) + 2.3), _MOST_WIDTHS))

    def log_densities(self, components: Distribution) -> Array:
        """Each row's log marginal density under each component, as (components, rows)."""
        count = max(map(np.size, components.rough()))
        components = components.with_arrays(lambda x: np.broadcast_to(x, (count, 1)))
        # A Student likelihood is some tens of normal ones.
        cost = count * (16 if isinstance(self.data, StudentMeasurement) else 1)
        return map_blocks(
            lambda rows: take(self.data, rows).log_marginal(components), self.weight.size, cost
        )

    def log_likelihoods(self, components: Distribution) -> Array:
        """The table's log-likelihood under each component alone."""
        return self.log_densities(components) @ self.weight


def _side(part: Observed, centre: float, radius: float, near: bool) -> Observed | None:
    value, se = part.data.working()
    rows = np.flatnonzero((per_row(np.abs(value - centre) / se, part.size) <= radius) == near)
    return part.take(rows) if rows.size else None


def _joined(shells: Sequence[Summary]) -> Summary:
    if len(shells) == 1:
        return shells[0]

    def working(shell: Summary) -> list[Array]:
        return [
            per_row(x, shell.weight.size) for x in (*shell.data.working(), *shell.data.extras())
        ]

    value, se, *extras = np.hstack([working(shell) for shell in shells])
    data = shells[0].data.from_working(value, se, tuple(map(shared, extras)))
    return Summary(data, np.concatenate([shell.weight for shell in shells]), shells[0].spacing)
