"""A posterior together with its model's measure of error."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from bestguess.distributions.base import QUADRATURE, Distribution
from bestguess.distributions.composite import Stitched
from bestguess.distributions.mapped import Map, Mapped
from bestguess.numerics.arrays import Array, Batch, Indices, Mask, Numbers, Rows, floats, take
from bestguess.numerics.caching import cached_property


@dataclass(frozen=True, eq=False)
class Belief(Batch):
    """What is known about each row's quantity. Methods take any number of rows.

    The intrinsic discrepancy is the smaller of the two Kullback-Leibler divergences between the
    true model and the nearest one with the reported value (Bernardo 2006, equations 14 to 17).
    """

    posterior: Distribution
    observations: Numbers
    """What the whole-sample discrepancy is divided by to give that of one observation."""
    symmetric: ClassVar[bool] = False
    """Whether posterior and expected discrepancy are both symmetric about the estimate."""

    def expected_discrepancy(self, value: Numbers) -> Array:
        """d(value): the posterior expected intrinsic discrepancy of the whole sample."""
        raise NotImplementedError

    def intrinsic_estimate(self) -> Array:
        """The value with the least expected discrepancy."""
        raise NotImplementedError

    def least_discrepancy(self) -> Array:
        """d at the intrinsic estimate."""
        return self.expected_discrepancy(self.intrinsic_estimate())

    def impossible(self, value: Numbers) -> Mask:
        """Whether the data could not have arisen had `value` been true."""
        return np.zeros(self.size, np.bool_)

    def invariant(self, find: Callable[["Belief"], Array]) -> Array:
        """Values that follow one-to-one maps, by `find` on the simplest form of the belief."""
        return find(self)


@dataclass(frozen=True, eq=False)
class DerivedBelief(Belief):
    """The belief about a one-to-one function of a quantity. The discrepancy does not change."""

    source: Belief

    def apply(self, value: Array) -> Array:
        """The function, at a value of the source's quantity."""
        raise NotImplementedError

    def undo(self, value: Numbers) -> Array:
        """The value of the source's quantity that maps to `value`."""
        raise NotImplementedError

    def expected_discrepancy(self, value: Numbers) -> Array:
        return self.source.expected_discrepancy(self.undo(value))

    def intrinsic_estimate(self) -> Array:
        return self.apply(self.source.intrinsic_estimate())

    def least_discrepancy(self) -> Array:
        return self.source.least_discrepancy()

    def impossible(self, value: Numbers) -> Mask:
        return self.source.impossible(self.undo(value))

    def invariant(self, find: Callable[[Belief], Array]) -> Array:
        return self.apply(self.source.invariant(find))


@dataclass(frozen=True, eq=False)
class MappedBelief(DerivedBelief):
    """For one function that serves all rows."""

    map: Map

    @classmethod
    def of(cls, source: Belief, function: Map) -> Self:
        return cls(Mapped(source.posterior, function), source.observations, source, function)

    def apply(self, value: Array) -> Array:
        return self.map(value)

    def undo(self, value: Numbers) -> Array:
        return self.source.posterior.solve(
            lambda block, y: self.map.undo(y, block), floats(value), cost=QUADRATURE // 4
        )


@dataclass(frozen=True, eq=False)
class ScaledBelief(DerivedBelief):
    """For shift + stretch · X^power, row by row. X is often a pivot, which many rows share."""

    stretch: Numbers
    shift: Numbers = 0.0
    power: float = 1.0

    def apply(self, value: Array) -> Array:
        return self.shift + self.stretch * value**self.power

    def undo(self, value: Numbers) -> Array:
        return ((floats(value) - self.shift) / self.stretch) ** (1 / self.power)


@dataclass(frozen=True, eq=False)
class PartialBelief(Belief):
    """A belief about only some `rows` of a table. The others have NaN for every answer."""

    source: Belief
    rows: Indices

    @classmethod
    def of(cls, source: Belief, answered: Mask) -> Belief:
        if answered.all():
            return source
        rows = np.flatnonzero(answered)
        observations = np.full(answered.size, np.nan)
        observations[rows] = source.observations
        pieces = ((rows, source.posterior),) if rows.size else ()
        return cls(Stitched(pieces, answered.size), observations, source, rows)

    @cached_property
    def size(self) -> int:
        return self.posterior.size

    def take(self, rows: Rows) -> Self:
        places = np.full(self.size, -1)
        places[self.rows] = np.arange(self.rows.size)
        places = places[rows]
        kept = np.flatnonzero(places >= 0)
        # A source must have some row, even if none of its answers is used.
        source = take(self.source, places[kept] if kept.size else slice(1))
        return type(self)(self.posterior.take(rows), take(self.observations, rows), source, kept)

    def spread(self, answers: Array) -> Array:
        """The source's answers, in their places."""
        placed = np.full((*answers.shape[:-1], self.size), np.nan)
        placed[..., self.rows] = answers
        return placed

    def _own(self, value: Numbers) -> Numbers:
        return take(value, self.rows if self.rows.size else slice(1))

    def expected_discrepancy(self, value: Numbers) -> Array:
        return self.spread(self.source.expected_discrepancy(self._own(value)))

    def intrinsic_estimate(self) -> Array:
        return self.spread(self.source.intrinsic_estimate())

    def least_discrepancy(self) -> Array:
        return self.spread(self.source.least_discrepancy())

    def impossible(self, value: Numbers) -> Mask:
        return self.spread(floats(self.source.impossible(self._own(value)))) == 1

    def invariant(self, find: Callable[[Belief], Array]) -> Array:
        return self.spread(self.source.invariant(find))
