"""A continuous SciPy distribution, made to look like one of ours."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from bestguess.distributions.base import SCORES, Distribution
from bestguess.distributions.coordinates import Asinh, Coordinate, opening
from bestguess.numerics.arrays import Array, Numbers, floats
from bestguess.numerics.caching import cached_property

_NEWER_NAMES = {"sf": "ccdf", "ppf": "icdf", "isf": "iccdf"}


def ask_scipy(distribution: Any, method: str, x: Numbers) -> Array:
    """Call a method by its classic name, on either kind of SciPy distribution."""
    name = method if hasattr(distribution, method) else _NEWER_NAMES[method]
    return floats(getattr(distribution, name)(x))


@dataclass(frozen=True, eq=False)
class Foreign(Distribution):
    """`frozen` is of SciPy's classic kind (`stats.gamma(2)`) or its newer (`stats.Normal()`)."""

    frozen: Any

    @cached_property
    def coordinate(self) -> Coordinate:
        low, middle, high = self.ppf(np.array([0.16, 0.5, 0.84]))
        return opening(self.support(), Asinh(middle, (high - low) / 2))

    @property
    def unimodal(self) -> bool:
        return False

    def support(self) -> tuple[Numbers, Numbers]:
        lower, upper = self.frozen.support()
        return float(lower), float(upper)

    def rough(self) -> tuple[Numbers, Numbers]:
        low, high = self.coordinate.forward(self.ppf(np.array([0.16, 0.84])))
        return (low + high) / 2, (high - low) / 2

    def logpdf(self, x: Numbers) -> Array:
        return floats(self.frozen.logpdf(x))

    def cdf(self, x: Numbers) -> Array:
        return floats(self.frozen.cdf(x))

    def sf(self, x: Numbers) -> Array:
        return ask_scipy(self.frozen, "sf", x)

    def quantile(self, tail: Numbers, *, upper: bool) -> Array:
        return ask_scipy(self.frozen, "isf" if upper else "ppf", tail)

    @cached_property
    def _edges(self) -> Array:
        tails = special.ndtr(-np.abs(SCORES))
        edges = self.coordinate.forward(np.where(SCORES < 0, self.ppf(tails), self.isf(tails)))
        # Far quantiles round to the end of the support, or are not computed at all.
        ends = floats(self.support())
        inner = self.coordinate.forward(np.nextafter(ends, ends[::-1]))
        edges = np.where(np.isnan(edges), np.copysign(np.inf, SCORES), edges)
        return np.sort(np.clip(edges, *np.clip(inner, -300, 300)), axis=0)

    def edges(self) -> Array:
        return self._edges
