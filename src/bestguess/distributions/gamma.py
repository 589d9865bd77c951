"""The gamma distribution and its powers, which serve rates, variances and SDs alike."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from bestguess.distributions.base import Distribution, scores_before
from bestguess.distributions.coordinates import LOG, Coordinate
from bestguess.numerics.arrays import Array, Numbers, floats
from bestguess.numerics.distinct import once_each
from bestguess.numerics.special import log_gamma_peak, log_rising


@dataclass(frozen=True, eq=False)
class Gamma(Distribution):
    """scale · Y^power, with Y gamma of rate 1. Power -1 is the inverse gamma, -1/2 its root."""

    shape: Numbers
    scale: Numbers = 1.0
    power: float = 1.0

    @property
    def coordinate(self) -> Coordinate:
        return LOG

    def pivot(self, x: Numbers) -> Array:
        """The Y that gives `x`."""
        return (np.maximum(x, 0.0) / self.scale) ** (1 / self.power)

    def rough(self) -> tuple[Numbers, Numbers]:
        centre = np.log(self.scale) + self.power * (np.log(self.shape) - 1 / (3 * self.shape))
        return centre, abs(self.power) * np.sqrt(1 + 0.5 / self.shape) / np.sqrt(self.shape)

    def log_density(self, u: Array) -> Array:
        # About the mode, as the usual form cancels for a large shape.
        a = self.shape
        height = log_gamma_peak(a) - np.log(abs(self.power))
        v = (u - (np.log(self.scale) + self.power * np.log(a))) / self.power
        return a * (v - np.expm1(v)) + height

    def logpdf(self, x: Numbers) -> Array:
        u = LOG.forward(x)
        at_zero = special.xlogy(self.shape - self.power, 0.0) - np.log(self.scale)
        outside = np.where((floats(x) == 0) & (self.power > 0), at_zero, -np.inf)
        return np.where(np.isinf(u), outside, self.log_density(u) - u)

    def cdf(self, x: Numbers) -> Array:
        tail = special.gammainc if self.power > 0 else special.gammaincc
        return floats(tail(self.shape, self.pivot(x)))

    def sf(self, x: Numbers) -> Array:
        tail = special.gammaincc if self.power > 0 else special.gammainc
        return floats(tail(self.shape, self.pivot(x)))

    def quantile(self, tail: Numbers, *, upper: bool) -> Array:
        inverse = special.gammainccinv if upper == (self.power > 0) else special.gammaincinv

        def standard(shape: Numbers) -> Array:
            return floats(inverse(floats(shape), tail)) ** self.power

        same_tail = np.shape(tail)[-1:] in [(), (1,)]
        return self.scale * (once_each(standard, self.shape) if same_tail else standard(self.shape))

    def _log_moment(self, power: float, shape: Numbers) -> Array:
        steps = power * self.power
        return np.where(shape + steps > 0, log_rising(shape, steps), np.inf)

    def moment(self, power: float) -> Array:
        if (steps := power * self.power) in (1, -1):
            ratio = self.shape if steps == 1 else 1 / np.maximum(self.shape - 1, 0.0)
        else:
            ratio = once_each(lambda shape: np.exp(self._log_moment(power, shape)), self.shape)
        return floats(self.scale) ** power * ratio

    def mean(self) -> Array:
        return self.moment(1)

    def var(self) -> Array:
        def relative(a: Array) -> Array:
            p = self.power
            exact = self._log_moment(2, a) - 2 * self._log_moment(1, a)
            # The second difference of log Γ, which cancels for a large shape.
            series = p**2 * special.zeta(2, a + p) + p**4 / 2 * special.zeta(4, a + p)
            return np.where(a + 2 * p > 0, np.expm1(np.where(a > 300, series, exact)), np.inf)

        if abs(self.power) == 1:
            return self.mean() ** 2 / np.maximum(self.shape + self.power - 1, 0.0)
        return self.mean() ** 2 * once_each(relative, self.shape)

    def mode(self) -> Array:
        return self.scale * np.maximum(self.shape - self.power, 0.0) ** self.power

    def log_mgf_formula(self, t: Numbers) -> Array | None:
        if self.power == 1:
            return -self.shape * np.log1p(-np.minimum(t * self.scale, 1.0))
        if self.power < 0 and np.all(floats(t) > 0):
            return np.full(self.size, np.inf)
        return None

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        return self.scale * rng.standard_gamma(self.shape, (count, self.size)) ** self.power

    def edges(self) -> Array:
        scores = np.sign(self.power) * scores_before(self.shape, self.scale)
        reach = np.abs(scores) / np.sqrt(self.shape) + scores**2 / (2 * self.shape)
        v = np.where(scores < 0, -reach, np.log1p(reach))
        return np.log(self.scale) + self.power * (np.log(self.shape) + v)
