"""A normal distribution cut to a range: the posterior under a uniform or Laplace prior."""

from dataclasses import dataclass

import numpy as np

from bestguess.distributions.base import Distribution, scores_before
from bestguess.numerics.arrays import Array, Numbers, floats, stack
from bestguess.numerics.caching import cached_property
from bestguess.numerics.special import LOG_ROOT_TWO_PI, log_normal_mass

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(24)


@dataclass(frozen=True, eq=False)
class TruncatedNormal(Distribution):
    centre: Numbers
    scale: Numbers
    lower: Numbers
    upper: Numbers

    def _standard(self, x: Numbers) -> Array:
        return (floats(x) - self.centre) / self.scale

    @cached_property
    def _ends(self) -> Array:
        return stack(self._standard(self.lower), self._standard(self.upper))

    @cached_property
    def log_mass(self) -> Array:
        """The log of the share of the whole normal that is kept."""
        return log_normal_mass(*self._ends)

    @cached_property
    def _moments(self) -> tuple[Array, Array]:
        a, b = self._ends
        at_a, at_b = np.exp(-0.5 * self._ends**2 - LOG_ROOT_TWO_PI - self.log_mass)
        shift = at_a - at_b
        variance = 1 + np.nan_to_num(a * at_a) - np.nan_to_num(b * at_b) - shift**2
        mean = self.centre + self.scale * shift
        # Far out or in a narrow range those differences cancel: integrate from the near end.
        near = np.maximum(a, -b)
        if (hard := (near > 20) | (b - a < 0.02)).any():
            near = near[hard]
            span = np.minimum((b - a)[hard], 40 / np.maximum(near, 1))
            depth = (_NODES[:, None] + 1) / 2 * span
            weight = _WEIGHTS[:, None] * np.exp(-depth * (near + depth / 2))
            weight /= weight.sum(axis=0)
            mean_depth = (weight * depth).sum(axis=0)
            variance[hard] = (weight * (depth - mean_depth) ** 2).sum(axis=0)
            end = np.where(a > -b, self.lower, self.upper)[hard]
            mean[hard] = end + np.where(a > -b, self.scale, -self.scale)[hard] * mean_depth
        return mean, variance * np.square(self.scale)

    def support(self) -> tuple[Numbers, Numbers]:
        return self.lower, self.upper

    def rough(self) -> tuple[Numbers, Numbers]:
        return self.mean(), self.std()

    def logpdf(self, x: Numbers) -> Array:
        # Half open, so that two halves that meet are not both counted there.
        inside = -0.5 * self._standard(x) ** 2 - LOG_ROOT_TWO_PI - np.log(self.scale)
        return np.where((x >= self.lower) & (x < self.upper), inside - self.log_mass, -np.inf)

    def cdf(self, x: Numbers) -> Array:
        a, b = self._ends
        mass = np.exp(log_normal_mass(a, np.clip(self._standard(x), a, b)) - self.log_mass)
        return np.where(x <= self.lower, 0.0, mass)

    def sf(self, x: Numbers) -> Array:
        a, b = self._ends
        mass = np.exp(log_normal_mass(np.clip(self._standard(x), a, b), b) - self.log_mass)
        return np.where(x >= self.upper, 0.0, mass)

    def mean(self) -> Array:
        return self._moments[0]

    def var(self) -> Array:
        return self._moments[1]

    def mode(self) -> Array:
        return np.clip(floats(self.centre), self.lower, self.upper)

    def log_mgf_formula(self, t: Numbers) -> Array | None:
        tilted = log_normal_mass(*(end - t * self.scale for end in self._ends))
        return t * self.centre + 0.5 * np.square(t * self.scale) + tilted - self.log_mass

    def edges(self) -> Array:
        mode = self.mode()
        gap = np.abs(self._standard(mode))
        scores = scores_before(gap)
        depth = np.sign(scores) * (np.hypot(gap, scores) - gap)
        return np.clip(mode + self.scale * depth, self.lower, self.upper)

    def breaks(self) -> Array:
        return stack(self.lower, self.upper)
