"""A posterior together with its model's measure of error."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bestguess.distributions.base import QUADRATURE, Distribution
from bestguess.distributions.composite import Stitched
from bestguess.distributions.mapped import Map, Mapped
from bestguess.numerics.arrays import Array, Batch, Indices, Mask, Numbers, floats, take


@dataclass(frozen=True, eq=False)
class Belief(Batch):
    """What is known about each row's quantity. Methods take any number of rows.

    The intrinsic discrepancy is the smaller of the two Kullback-Leibler divergences between the
    true model and the nearest one with the reported value (Bernardo 2006, equations 14 to 17).
    """

    posterior: Distribution
    observations: Numbers
    """What the whole-sample discrepancy is divided by to give that of one observation."""

    def expected_discrepancy(self, value: Numbers) -> Array:
        """d(value): the posterior expected intrinsic discrepancy of the whole sample."""
        raise NotImplementedError

    def intrinsic_estimate(self) -> Array:
        """The value with the least expected discrepancy."""
        raise NotImplementedError

    def impossible(self, value: Numbers) -> Mask:
        """Whether the data could not have arisen had `value` been true."""
        return np.zeros(self.size, np.bool_)


@dataclass(frozen=True, eq=False)
class MappedBelief(Belief):
    """The belief about a one-to-one function of a quantity. The discrepancy does not change."""

    source: Belief
    map: Map

    @classmethod
    def of(cls, source: Belief, function: Map) -> Self:
        return cls(Mapped(source.posterior, function), source.observations, source, function)

    def undo(self, value: Numbers) -> Array:
        """The value of the source's quantity that maps to `value`."""
        return self.source.posterior.solve(
            lambda block, y: self.map.undo(y, block), floats(value), cost=QUADRATURE // 4
        )

    def expected_discrepancy(self, value: Numbers) -> Array:
        return self.source.expected_discrepancy(self.undo(value))

    def intrinsic_estimate(self) -> Array:
        return self.map(self.source.intrinsic_estimate())

    def impossible(self, value: Numbers) -> Mask:
        return self.source.impossible(self.undo(value))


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

    def spread(self, answers: Array) -> Array:
        """The source's answers, in their places."""
        placed = np.full((*answers.shape[:-1], self.size), np.nan)
        placed[..., self.rows] = answers
        return placed

    def expected_discrepancy(self, value: Numbers) -> Array:
        return self.spread(self.source.expected_discrepancy(take(value, self.rows)))

    def intrinsic_estimate(self) -> Array:
        return self.spread(self.source.intrinsic_estimate())

    def impossible(self, value: Numbers) -> Mask:
        return self.spread(floats(self.source.impossible(take(value, self.rows)))) == 1
