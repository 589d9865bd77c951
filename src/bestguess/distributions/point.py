"""A value that is known for certain."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.numerics.arrays import Array, Numbers, floats


@dataclass(frozen=True, eq=False)
class Point(Distribution):
    value: Array
    least_mode: ClassVar[float] = 0.0
    """In a mixture, it is the mode only with more than this probability."""

    def support(self) -> tuple[Numbers, Numbers]:
        return self.value, self.value

    def rough(self) -> tuple[Numbers, Numbers]:
        return self.value, 0.0

    def logpdf(self, x: Numbers) -> Array:
        return np.full_like(self.value + x, -np.inf)

    def cdf(self, x: Numbers) -> Array:
        return floats(self.value <= x)

    def sf(self, x: Numbers) -> Array:
        return floats(self.value > x)

    def below(self, x: Numbers) -> Array:
        return floats(self.value < x)

    def mass(self, x: Numbers) -> Array:
        return floats(self.value == x)

    def atoms(self) -> Array:
        return np.atleast_2d(self.value)

    def quantile(self, tail: Numbers, *, upper: bool) -> Array:
        return self.value + 0 * tail

    def mean(self) -> Array:
        return self.value

    def var(self) -> Array:
        return np.zeros_like(self.value)

    def log_mgf_formula(self, t: Numbers) -> Array:
        return t * self.value

    def peak(self, log_stretch: Callable[[Array], Numbers]) -> Array:
        return self.value

    def expect(self, function: Callable[[Array], Array], kinks: Iterable[Numbers] = ()) -> Array:
        return function(self.value)


@dataclass(frozen=True, eq=False)
class DegenerateNormal(Point):
    """A normal distribution whose SD is 0."""


@dataclass(frozen=True, eq=False)
class NullPoint(Point):
    """It stands for truths too near the null to matter, and so does not beat every density."""

    least_mode = 0.5
