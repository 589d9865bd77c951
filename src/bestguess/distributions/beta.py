"""The beta distribution."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from bestguess.distributions.base import Distribution, scores_before
from bestguess.distributions.coordinates import LOGIT, Coordinate
from bestguess.numerics.arrays import Array, Numbers, floats
from bestguess.numerics.special import LOG_ROOT_TWO_PI, log_rising, stirling_remainder


@dataclass(frozen=True, eq=False)
class Beta(Distribution):
    a: Numbers
    b: Numbers

    @property
    def coordinate(self) -> Coordinate:
        return LOGIT

    @property
    def unimodal(self) -> bool:
        return not np.any((self.a < 1) & (self.b < 1))

    def rough(self) -> tuple[Numbers, Numbers]:
        a, b = self.a, self.b
        centre = np.log(a / b) - 1 / (3 * a) + 1 / (3 * b)
        return centre, np.sqrt((1 + 0.5 / a) / a + (1 + 0.5 / b) / b)

    def log_density(self, u: Array) -> Array:
        # About the mode and from the rarer outcome, as the usual form cancels for large counts.
        a, b, total = self.a, self.b, self.a + self.b
        height = 0.5 * np.log(a * b / total) - LOG_ROOT_TWO_PI + stirling_remainder(total)
        height -= stirling_remainder(a) + stirling_remainder(b)
        rarer = np.minimum(a, b)
        step = (u - np.log(a / b)) * np.where(a <= b, 1.0, -1.0)
        capped = np.minimum(step, 700.0)
        log_ratio = np.log1p(rarer / total * np.expm1(capped)) + (step - capped)
        return rarer * step - total * log_ratio + height

    def logpdf(self, x: Numbers) -> Array:
        x, u = floats(x), LOGIT.forward(x)
        inside = self.log_density(u) - LOGIT.log_slope(u)
        if np.isfinite(u).all():
            return inside
        end = special.xlogy(self.a - 1, x) + special.xlog1py(self.b - 1, -x)
        end = np.where((x == 0) | (x == 1), end - special.betaln(self.a, self.b), -np.inf)
        return np.where(np.isinf(u), end, inside)

    def cdf(self, x: Numbers) -> Array:
        return floats(special.betainc(self.a, self.b, np.clip(floats(x), 0, 1)))

    def sf(self, x: Numbers) -> Array:
        x = np.clip(floats(x), 0, 1)
        # The mirrored form is many times quicker, but 1 − x drops the digits of a tiny x.
        tail = np.atleast_1d(floats(special.betainc(self.b, self.a, 1 - x)))
        if (tiny := (x > 0) & (x < 1e-5)).any():
            tiny, a, b, x = np.broadcast_arrays(np.atleast_1d(tiny), self.a, self.b, x)
            tail[tiny] = 1 - special.betainc(a[tiny], b[tiny], x[tiny])
            small = tiny & (tail < 1e-5)
            tail[small] = special.betaincc(a[small], b[small], x[small])
        return tail

    def quantile(self, tail: Numbers, *, upper: bool) -> Array:
        inverse = special.betainccinv if upper else special.betaincinv
        found = floats(inverse(self.a, self.b, floats(tail)))
        # SciPy gives NaN for some tails under 1e-113.
        if (lost := np.isnan(found) & (tail < 1e-100)).any():
            return np.where(lost, super().quantile(tail, upper=upper), found)
        return found

    def mean(self) -> Array:
        return floats(self.a / (self.a + self.b))

    def var(self) -> Array:
        total = floats(self.a + self.b)
        return self.a / total * self.b / total / (total + 1)

    def moment(self, power: float) -> Array:
        log_moment = log_rising(self.a, power) - log_rising(self.a + self.b, power)
        return np.where(self.a + power > 0, np.exp(log_moment), np.inf)

    def mode(self) -> Array:
        inside = floats(self.a - 1) / (self.a + self.b - 2)
        end = np.where(self.a == self.b, 0.5 * (self.a == 1), self.a > self.b)
        return np.where((self.a > 1) & (self.b > 1), inside, end)

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        return rng.beta(self.a, self.b, (count, self.size))

    def edges(self) -> Array:
        width = floats(np.sqrt(1 / self.a + 1 / self.b))
        scores = scores_before(width)
        slope = np.where(scores < 0, -self.a, self.b)
        return np.log(self.a / self.b) + scores * width + scores**2 / (2 * slope)
