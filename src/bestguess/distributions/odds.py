"""The odds of a beta variable, which serve ratios of variances and of rates."""

from dataclasses import dataclass

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.distributions.beta import Beta
from bestguess.distributions.coordinates import LOG, Coordinate
from bestguess.numerics.arrays import Array, Numbers, floats
from bestguess.numerics.special import log_rising


@dataclass(frozen=True, eq=False)
class Odds(Distribution):
    """P/(1 − P) for P beta(a, b): the ratio of gamma variables of shapes a and b."""

    a: Numbers
    b: Numbers

    @property
    def coordinate(self) -> Coordinate:
        return LOG

    @property
    def _share(self) -> Beta:
        return Beta(self.a, self.b)

    def rough(self) -> tuple[Numbers, Numbers]:
        return self._share.rough()

    def edges(self) -> Array:
        return self._share.edges()

    def log_density(self, u: Array) -> Array:
        return self._share.log_density(u)

    def logpdf(self, x: Numbers) -> Array:
        u = LOG.forward(x)
        end = np.where(floats(x) == 0, self._share.logpdf(0.0), -np.inf)
        return np.where(np.isinf(u), end, self.log_density(u) - u)

    def _smaller_share(self, x: Numbers) -> tuple[Beta, Array]:
        """Whichever of P and 1 − P is under a half at `x`, and so has all its digits."""
        x = np.maximum(x, 0.0)
        law = Beta(np.where(x > 1, self.b, self.a), np.where(x > 1, self.a, self.b))
        return law, np.minimum(x, 1.0) / (1 + x)

    def cdf(self, x: Numbers) -> Array:
        law, share = self._smaller_share(x)
        return np.where(floats(x) > 1, law.sf(share), law.cdf(share))

    def sf(self, x: Numbers) -> Array:
        law, share = self._smaller_share(x)
        return np.where(floats(x) > 1, law.cdf(share), law.sf(share))

    def quantile(self, tail: Numbers, *, upper: bool) -> Array:
        share = self._share.quantile(tail, upper=upper)
        if (share > 0.999).any():
            return share / Beta(self.b, self.a).quantile(tail, upper=not upper)
        return share / (1 - share)

    def moment(self, power: float) -> Array:
        log_moment = log_rising(self.a, power) + log_rising(self.b, -power)
        return np.where((self.a + power > 0) & (self.b > power), np.exp(log_moment), np.inf)

    def mean(self) -> Array:
        return self.a / np.maximum(self.b - 1, 0.0)

    def var(self) -> Array:
        relative = (self.a + self.b - 1) / (self.a * floats(self.b - 2))
        return np.where(self.b > 2, self.mean() ** 2 * relative, np.inf)

    def mode(self) -> Array:
        return np.maximum(self.a - 1, 0.0) / (self.b + 1)

    def log_mgf_formula(self, t: Numbers) -> Array | None:
        return np.full(self.size, np.inf) if np.all(floats(t) > 0) else None

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        shape = (count, self.size)
        return rng.standard_gamma(self.a, shape) / rng.standard_gamma(self.b, shape)
