"""The value of a reading for a mixture of normals, where quadrature would be slow."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from bestguess.distributions.base import Distribution
from bestguess.distributions.mapped import Line, MappedBlock
from bestguess.distributions.mixture import Mixture
from bestguess.distributions.point import Point
from bestguess.distributions.symmetric import Normal
from bestguess.numerics.arrays import Array, Numbers, per_row, stack
from bestguess.numerics.roots import root_between
from bestguess.numerics.special import LOG_ROOT_TWO_PI

# In SDs of the reading. A faint and distant component can matter this far out.
_READINGS = np.linspace(-10, 10, 51)


@dataclass(frozen=True)
class Bells:
    """Arrays of (components, rows). A point mass has an SD of 0."""

    weight: Array
    centre: Array
    sd: Array

    @classmethod
    def of(cls, block: Distribution) -> Self | None:
        """The block's components, if all are normal."""
        if isinstance(block, MappedBlock):
            if not isinstance(line := block.map, Line) or (own := cls.of(block.source)) is None:
                return None
            return cls(own.weight, line(own.centre), line.stretch * own.sd)
        parts = [(np.ones((1, 1)), block)]
        if isinstance(block, Mixture):
            parts = [(part.weight, part.components) for part in block.parts]
        if not all(isinstance(components, Normal | Point) for _, components in parts):
            return None
        terms = [per_row(stack(weight, *each.rough()), block.size) for weight, each in parts]
        return cls(*(terms[0] if len(terms) == 1 else np.concatenate(terms, axis=1)))

    def value_of_reading(self, se: Array, threshold: Numbers) -> Array:
        """How far a reading would cut the expected distance on the wrong side of `threshold`."""
        lead, spread = self.centre - threshold, np.hypot(self.sd, se)
        pull, heights = self.sd**2 / spread, np.log(self.weight / spread)

        def lead_after(reading: Array) -> Array:
            score = (reading - lead) / spread
            logs = heights - score**2 / 2
            weight = np.exp(logs - logs.max(axis=0))
            return (weight * (lead + pull * score)).sum(axis=0) / weight.sum(axis=0)

        ends = (lead - 38 * spread).min(axis=0), (lead + 38 * spread).max(axis=0)
        score = (lead - root_between(lead_after, *ends, 1e-5 * se)) / spread
        side = np.where((now := self._mean(lead)) > 0, -1.0, 1.0)
        value = self._mean(side * lead * special.ndtr(side * score) + pull * _density(score))
        return np.fmax(value, 0.0) + 0 * now

    def variance_explained(self, se: Array) -> Array | None:
        """Var E[truth | reading], unless a reading is too sharp for the trapezoid rule."""
        lead = self.centre - self._mean(self.centre)
        variance, spread = self._mean(lead**2 + self.sd**2), np.hypot(self.sd, se)
        if (variance > 4 * se**2).any():
            return None
        width, total = np.sqrt(variance + se**2), np.zeros(lead.shape[1])
        heights, pull = self.weight * width / spread, self.sd**2 / spread
        for reading in _READINGS:
            score = (reading * width - lead) / spread
            density = heights * _density(score)
            total += (density * (lead + pull * score)).sum(0) ** 2 / (density.sum(0) + 1e-300)
        return total * (_READINGS[1] - _READINGS[0])

    def _mean(self, values: Array) -> Array:
        return (self.weight * values).sum(axis=0)


def _density(score: Array) -> Array:
    return np.exp(-(score**2) / 2 - LOG_ROOT_TWO_PI)
