"""The expected intrinsic discrepancy of the user's model, and the value at which it is least."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy import special

from bestguess.errors import InputError
from bestguess.models.belief import Belief
from bestguess.models.own.family import Family
from bestguess.models.own.posterior import Marginal
from bestguess.numerics.adaptive import gauss_rule, integrals
from bestguess.numerics.arrays import (
    Array,
    Indices,
    Mask,
    Numbers,
    Rows,
    floats,
    per_row,
    quiet,
    row_totals,
)
from bestguess.numerics.caching import cached_property
from bestguess.numerics.roots import root_between
from bestguess.numerics.series import Series

# The share of the posterior over which a divergence may be beyond floating point.
_MOST_UNKNOWN = 1e-3
# A series has not settled if its last terms exceed the tolerance this many times over.
_ROUGHEST = 500
# With fewer readings the posterior's tails are heavy, and need more nodes.
_FEW_READINGS = 9


@dataclass(frozen=True, eq=False)
class OwnBelief(Belief):
    """One row. A subclass gives `average`, which is costly: it is interpolated in the middle."""

    family: Family
    typical: Array
    """A place near the middle of the posterior."""
    width: Array
    log_likelihood: Callable[[Array], Array] | None
    _pieces: dict[int, Series] = field(default_factory=dict, init=False)

    @property
    def tolerance(self) -> float:
        """The relative error allowed in interpolating `average`."""
        return 1e-5 if self.needs_nuisance else 2e-7

    @cached_property
    def size(self) -> int:
        return 1

    def take(self, rows: Rows) -> Self:
        return self

    def average(self, null: Array) -> Array:
        """For one reading, at coordinates of the quantity, as (outputs, nulls).

        The outputs are the expected discrepancy, the share of it that is unknown, and any more.
        """
        raise NotImplementedError

    def gap(self, null: Array, u: Array, nuisance: Array | None = None) -> Array:
        """The discrepancy of one reading, and 1 where either divergence is unknown: stacked."""
        null, u = np.broadcast_arrays(null, u)
        others = self.typical[1:, None] if nuisance is None else nuisance.reshape(len(nuisance), -1)
        truth = np.concatenate([u.reshape(1, -1), per_row(others, u.size)])
        nudge = 0.01 * self.width[1:] * np.sqrt(self.observations)
        both = self.family.discrepancy(null.ravel(), truth, nudge).reshape(2, *u.shape)
        least = np.fmin(*both)
        return np.stack([np.where(np.isnan(least), 0.0, least), np.isnan(both).any(axis=0)])

    @cached_property
    def needs_nuisance(self) -> bool:
        """Whether the discrepancy depends on the true nuisance parameters. Often it does not."""
        count = self.family.nuisance
        if not count:
            return False
        moves = np.concatenate([np.zeros((count, 1)), np.eye(count), -np.eye(count)], axis=1)
        nuisance = self.typical[1:, None] + 2 * self.width[1:, None] * moves
        null, u = self._edges[[[1, 2], [2, 1]], None]
        shape = (count, 2, nuisance.shape[1])
        gaps = self.gap(null, u + np.zeros(shape[1:]), np.broadcast_to(nuisance[:, None], shape))[0]
        return not np.allclose(gaps, gaps[:, :1], rtol=1e-6, atol=0)

    def quantiles(self, *scores: float) -> Array:
        """Coordinates of the quantity at these normal scores."""
        values = self.posterior.ppf(special.ndtr(floats(scores))[:, None])[:, 0]
        return np.clip(
            self.family.quantity.coordinate.forward(values), *self.family.quantity.limits
        )

    @cached_property
    def _edges(self) -> Array:
        return self.quantiles(-3.2, -1.1, 1.1, 3.2)

    def piece(self, index: int) -> Series:
        """`average` between two of the edges."""
        if index not in self._pieces:
            self._pieces[index] = Series.fit(
                self.average,
                self._edges[index : index + 2],
                lambda own: self.tolerance * (1 if index == 1 else 10) * own.min(axis=0),
                halvings=1 if self.needs_nuisance else 3,
            )
        return self._pieces[index]

    @quiet
    def expected_discrepancy(self, value: Numbers) -> Array:
        quantity, value = self.family.quantity, np.atleast_1d(floats(value))
        inside = (value >= quantity.lower) & (value <= quantity.upper)
        u = np.where(inside, quantity.coordinate.forward(value), np.nan)
        part = np.where(np.isfinite(u), np.searchsorted(self._edges, u) - 1, -2)
        answers = np.stack([np.where(np.isnan(value), np.nan, np.inf), np.zeros_like(u)])
        for index in np.unique(part[part > -2]):
            evaluate = self.piece(index) if 0 <= index < 3 else self.average
            answers[:, part == index] = evaluate(u[part == index])[:2]
        for end in np.unique(u[np.isinf(u)]):
            answers[0, u == end] = self._at_ends[int(end > 0)]
        expected, unknown = answers
        return self.observations * np.where(unknown > _MOST_UNKNOWN, np.nan, expected)

    @cached_property
    def _at_ends(self) -> Array:
        """The limits at the ends of the quantity's range, which for a proportion are finite."""
        quantity = self.family.quantity
        if not quantity.bounded:
            return np.full(2, np.inf)
        further = np.clip(self._edges[[0, -1]] + [-24, 24], *quantity.limits)
        nearer = further + np.array([3, -3])
        near, far = self.average(np.append(nearer, further))[0].reshape(2, 2)
        return np.where(np.abs(far - near) < 1e-4 * near, far, np.inf)

    @cached_property
    @quiet
    def best(self) -> tuple[float, Series]:
        """The coordinate with the least expected discrepancy, and the series that holds it."""
        series = self.piece(1)
        falling, rising = series.derivative()(series.edges[[0, -1]])[0] * [-1, 1]
        if falling < 0 or rising < 0:
            series = self.piece(0 if falling < rising else 2)
        grid = np.linspace(series.edges[0], series.edges[-1], 65)
        expected, unknown = series(grid)[:2]
        lowest, slope = int(np.argmin(expected)), series.first().derivative()
        if not np.isfinite(expected[lowest]) or unknown[lowest] > _MOST_UNKNOWN:
            raise InputError(
                "The intrinsic discrepancy of this model is infinite, as when neither of two "
                "supports holds the other, or is beyond floating point. "
                "Choose another `loss`, such as squared or absolute."
            )
        left, right = grid[np.clip([lowest - 1, lowest + 1], 0, grid.size - 1)]
        root = root_between(lambda u: slope(u)[0], left, right, 1e-10 * (grid[1] - grid[0]))
        return float(root if np.isfinite(root) else grid[lowest]), series

    def intrinsic_estimate(self) -> Array:
        return self.family.quantity.coordinate.back(floats([self.best[0]]))

    @quiet
    def impossible(self, value: Numbers) -> Mask:
        quantity, value = self.family.quantity, np.atleast_1d(floats(value))
        outside = (value < quantity.lower) | (value > quantity.upper)
        if self.log_likelihood is None:
            return outside
        u = quantity.coordinate.forward(value).reshape(1, -1)
        place = np.concatenate([u, per_row(self.typical[1:, None], u.size)])
        return outside | (self.log_likelihood(place) == -np.inf).reshape(value.shape)


@dataclass(frozen=True, eq=False)
class IntegratedBelief(OwnBelief):
    posterior: Marginal

    def piece(self, index: int) -> Series:
        series = super().piece(index)
        terms = np.abs(series.coefficients[0])
        if (terms[-2:] > _ROUGHEST * self.tolerance * terms[0]).any():
            raise InputError(
                "The expected discrepancy changes too sharply to be computed, as when the "
                "posterior has peaks far apart. Narrow the range in `parameters`, or choose "
                "another `loss`, such as squared or absolute."
            )
        return series

    @cached_property
    def _panels(self) -> Array:
        return np.clip(
            self.quantiles(-6, -3.3, -1.5, 0, 1.5, 3.3, 6), *self.posterior.series.edges[[0, -1]]
        )

    def average(self, null: Array) -> Array:
        panels = self._panels
        edges = np.concatenate([per_row(panels[:, None], null.size), [null.clip(*panels[[0, -1]])]])

        def integrand(u: Array, rows: Indices) -> Array:
            if self.needs_nuisance:
                weights, nuisance = self.posterior.nuisance(u, self.family.nuisance)
                gaps = (weights * self.gap(null[rows], u + 0 * weights, nuisance)).sum(axis=1)
            else:
                gaps = self.gap(null[rows], u)
            return np.exp(self.posterior.log_density(u)) * np.concatenate([gaps, [np.ones_like(u)]])

        if self.family.nuisance:
            # Each node costs a search, so no more are spent on looking for kinks.
            nodes = 12 if self.observations < _FEW_READINGS else 6 if self.needs_nuisance else 8
            u, weights, rows = gauss_rule(edges, nodes)
            totals = row_totals(weights * integrand(u, rows), rows, null.size)
        else:
            floor = np.array([[0], [np.inf], [0]])
            totals = integrals(
                lambda u, rows: integrand(u, rows).swapaxes(0, 1),
                edges,
                tolerance=2e-7,
                floor=floor,
            )
        return totals[:2] / totals[2]
