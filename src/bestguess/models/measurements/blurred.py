"""Rows whose prior has an uncertain centre, as when a trend was fitted to few rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.distributions.point import Point
from bestguess.models.likelihood import Likelihood, Piece
from bestguess.models.variance_function import VarianceFunction
from bestguess.numerics.arrays import Array, Numbers


@dataclass(frozen=True, eq=False)
class Blurred(Likelihood):
    """`data`, with `blur` added as an SD to each component of its prior, on the working scale."""

    data: Likelihood
    blur: Array

    def __post_init__(self) -> None:
        vars(self).update(quantity=self.data.quantity, scale=self.data.scale)

    def working(self) -> tuple[Array, Array]:
        value, se = self.data.working()
        return value, np.hypot(se, self.blur)

    def on_scale(self) -> None:
        return None

    def weakened(self) -> Likelihood:
        """Plain rows that say about as much about the population."""
        return self.data.from_working(*self.working(), self.data.extras())

    def log_size(self) -> Array:
        return self.data.log_size()

    def following(self, function: VarianceFunction) -> Self:
        return replace(self, data=self.data.following(function))

    def skew(self, centre: Numbers) -> Numbers:
        return self.data.skew(centre)

    def component(self, centre: Numbers, width: Numbers) -> Distribution:
        return self.data.component(centre, width)

    def outline(self, components: Distribution) -> tuple[Numbers, Numbers]:
        if isinstance(components, Point):
            return self.scale.forward(components.value), 0.0
        return self.data.outline(components)

    def conjugate(self, components: Distribution) -> list[Piece] | None:
        return self.data.conjugate(self.widened(*self.outline(components), self.blur))
