"""A distribution known only by draws from it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.distributions.coordinates import Coordinate
from bestguess.numerics.arrays import Array, Numbers, floats
from bestguess.numerics.caching import cached_property
from bestguess.numerics.special import LOG_ROOT_TWO_PI, log_sum_exp

_KERNELS = 512


@dataclass(frozen=True, eq=False)
class Sampled(Distribution):
    """One row. Quantiles are NumPy's, averages are over the draws, and the density is smoothed."""

    column: Array
    """The sorted draws, as (draws, 1)."""
    axis: Coordinate

    @property
    def coordinate(self) -> Coordinate:
        return self.axis

    @property
    def unimodal(self) -> bool:
        return False

    @cached_property
    def _ranks(self) -> Array:
        return np.linspace(0, 1, len(self.column))

    @cached_property
    def _kernels(self) -> tuple[Array, float]:
        """Evenly spaced quantiles of the coordinate, and Silverman's bandwidth."""
        centres = self.axis.forward(self.ppf((np.arange(_KERNELS) + 0.5) / _KERNELS))
        return centres, 0.9 * float(self.rough()[1]) * len(self.column) ** -0.2

    def support(self) -> tuple[Numbers, Numbers]:
        return self.column[0], self.column[-1]

    def rough(self) -> tuple[Numbers, Numbers]:
        low, middle, high = self.axis.forward(self.ppf(np.array([0.16, 0.5, 0.84])))
        return middle, (high - low) / 2

    def logpdf(self, x: Numbers) -> Array:
        (centres, width), u = self._kernels, self.axis.forward(x)
        height = log_sum_exp(-(((u[..., None] - centres) / width) ** 2) / 2, axis=-1)
        height = height - np.log(_KERNELS * width) - LOG_ROOT_TWO_PI
        return np.where(np.isinf(u), -np.inf, height - self.axis.log_slope(u))

    def cdf(self, x: Numbers) -> Array:
        return floats(np.interp(x, self.column[:, 0], self._ranks))

    def sf(self, x: Numbers) -> Array:
        return 1 - self.cdf(x)

    def quantile(self, tail: Numbers, *, upper: bool) -> Array:
        ordered = self.column[:: -1 if upper else 1, 0]
        return floats(np.interp(tail, self._ranks, ordered, left=np.nan, right=np.nan))

    def edges(self) -> Array:
        return self.axis.forward(self.ppf(np.linspace(0, 1, 17)[:, None]))

    def expect(self, function: Callable[[Array], Array], kinks: Iterable[Numbers] = ()) -> Array:
        return function(self.column).mean(axis=-2)
