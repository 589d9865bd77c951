"""Rows whose prior has an uncertain centre, as when a trend was fitted to few rows."""

from dataclasses import dataclass

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.distributions.point import Point
from bestguess.models.likelihood import Likelihood, Piece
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
        return self.data.from_working(*self.working(), self.data.extra())

    def component(self, centre: Numbers, width: Numbers) -> Distribution:
        return self.data.component(centre, width)

    def outline(self, components: Distribution) -> tuple[Numbers, Numbers]:
        if isinstance(components, Point):
            return self.scale.forward(components.value), 0.0
        return self.data.outline(components)

    def conjugate(self, components: Distribution) -> list[Piece] | None:
        centre, width = self.outline(components)
        # A component is placed by a mean, which a blur that is even in logs moves.
        centre = centre + self.data.skew(centre) * self.blur**2 / 2
        return self.data.conjugate(self.component(centre, np.hypot(width, self.blur)))
