"""A prior cut to the values that a quantity can take."""

from dataclasses import dataclass

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.distributions.coordinates import Coordinate, opening
from bestguess.distributions.flat import Flat
from bestguess.distributions.mixture import Mixture, Part, member
from bestguess.distributions.point import Point
from bestguess.distributions.tabulated import Tabulated
from bestguess.numerics.arrays import Array, Numbers, quiet
from bestguess.numerics.caching import cached_property


@dataclass(frozen=True, eq=False)
class Restricted(Tabulated):
    """One distribution, shared by all rows, given that it lies between two values."""

    whole: Distribution
    lower: float
    upper: float

    def support(self) -> tuple[Numbers, Numbers]:
        first, last = (float(np.ravel(end)[0]) for end in self.whole.support())
        return max(first, self.lower), min(last, self.upper)

    @cached_property
    def coordinate(self) -> Coordinate:
        return opening(self.support())

    def log_kernel(self, u: Array) -> Array:
        return self.whole.logpdf(self.coordinate.back(u)) + self.coordinate.log_slope(u)

    def edges(self) -> Array:
        return self.edges_from(self.whole)


@quiet
def restrict(prior: Mixture, lower: float, upper: float) -> tuple[Mixture, float]:
    """The prior given that it lies in a range, and the share of it that does."""
    parts = []
    for part in prior.parts:
        first, last = part.components.support()
        within = (first >= lower) & (last <= upper)
        if np.all(within) or isinstance(part.components, Flat):
            parts.append(part)
        elif isinstance(part.components, Point):
            parts.append(Part(part.weight * within, part.components))
        else:
            for index, weight in enumerate(part.weight):
                whole = member(part.components, index)
                if np.all((share := whole.cdf(upper) - whole.cdf(lower)) > 0):
                    parts.append(Part((weight * share)[None], Restricted(whole, lower, upper)))
    kept = float(sum(part.weight.sum() for part in parts))
    return Mixture(tuple(Part(part.weight / kept, part.components) for part in parts)), kept
