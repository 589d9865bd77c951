"""The symmetric families with a centre and a scale: normal, Student, Laplace and uniform."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from bestguess.distributions.base import Distribution, scores_before
from bestguess.distributions.coordinates import Asinh, Coordinate
from bestguess.numerics.arrays import Array, Numbers, floats, stack
from bestguess.numerics.distinct import once_each
from bestguess.numerics.special import LOG_ROOT_TWO_PI, log_rising


@dataclass(frozen=True, eq=False)
class Symmetric(Distribution):
    """A subclass describes the member with centre 0 and scale 1."""

    centre: Numbers
    scale: Numbers

    def _logpdf(self, z: Array) -> Array:
        raise NotImplementedError

    def _cdf(self, z: Array) -> Array:
        raise NotImplementedError

    def _ppf(self, q: Array) -> Array:
        raise NotImplementedError

    def _variance(self) -> Numbers:
        raise NotImplementedError

    def _standard(self, x: Numbers) -> Array:
        return (floats(x) - self.centre) / self.scale

    def rough(self) -> tuple[Numbers, Numbers]:
        return self.centre, self.scale

    def logpdf(self, x: Numbers) -> Array:
        return self._logpdf(self._standard(x)) - np.log(self.scale)

    def cdf(self, x: Numbers) -> Array:
        return self._cdf(self._standard(x))

    def sf(self, x: Numbers) -> Array:
        return self._cdf(-self._standard(x))

    def quantile(self, tail: Numbers, *, upper: bool) -> Array:
        z = self._ppf(floats(tail))
        return self.centre + self.scale * (-z if upper else z)

    def mean(self) -> Array:
        return floats(self.centre)

    def mode(self) -> Array:
        return floats(self.centre)

    def var(self) -> Array:
        return np.square(self.scale) * self._variance()

    def edges(self) -> Array:
        scores = scores_before(self.centre, self.scale)
        z = -np.sign(scores) * self._ppf(special.ndtr(-np.abs(scores)))
        return self.coordinate.forward(self.centre + self.scale * z)


@dataclass(frozen=True, eq=False)
class Normal(Symmetric):
    def _logpdf(self, z: Array) -> Array:
        return -0.5 * z * z - LOG_ROOT_TWO_PI

    def density(self, u: Array) -> Array:
        height = np.square(self._standard(u))
        height *= -0.5
        return np.exp(height) / (self.scale * np.sqrt(2 * np.pi))

    def _cdf(self, z: Array) -> Array:
        return special.ndtr(z)

    def _ppf(self, q: Array) -> Array:
        return special.ndtri(q)

    def _variance(self) -> Numbers:
        return 1.0

    def log_mgf_formula(self, t: Numbers) -> Array | None:
        return t * self.centre + 0.5 * np.square(t * self.scale)


@dataclass(frozen=True, eq=False)
class Student(Symmetric):
    df: Numbers

    @property
    def coordinate(self) -> Coordinate:
        return Asinh(self.centre, self.scale)

    def rough(self) -> tuple[Numbers, Numbers]:
        return 0.0, 0.8

    def _logpdf(self, z: Array) -> Array:
        constant = log_rising(self.df / 2, 0.5) - 0.5 * np.log(np.pi * self.df)
        return constant - (self.df + 1) / 2 * np.log1p(z * z / self.df)

    def _cdf(self, z: Array) -> Array:
        return floats(special.stdtr(self.df, z))

    def _ppf(self, q: Array) -> Array:
        def inverse(df: Numbers) -> Array:
            # `stdtrit` gives the wrong infinity at 0.
            return np.where(q == 0, -np.inf, special.stdtrit(df, q))

        return once_each(inverse, self.df) if q.shape[-1:] in [(), (1,)] else inverse(self.df)

    def _variance(self) -> Numbers:
        return self.df / np.maximum(self.df - 2, 0.0)

    def mean(self) -> Array:
        return np.where(self.df > 1, self.centre, np.inf)

    def log_mgf_formula(self, t: Numbers) -> Array | None:
        return np.where(t * self.scale == 0, 0.0, np.inf)

    def edges(self) -> Array:
        return np.clip(super().edges(), -300, 300)


@dataclass(frozen=True, eq=False)
class Laplace(Symmetric):
    def _logpdf(self, z: Array) -> Array:
        return -np.abs(z) - np.log(2)

    def _cdf(self, z: Array) -> Array:
        tail = np.exp(-np.abs(z)) / 2
        return np.where(z < 0, tail, 1 - tail)

    def _ppf(self, q: Array) -> Array:
        return np.where(q < 0.5, np.log(2 * q), -np.log(2 * (1 - q)))

    def _variance(self) -> Numbers:
        return 2.0

    def breaks(self) -> Array:
        return stack(self.centre)


@dataclass(frozen=True, eq=False)
class Uniform(Symmetric):
    """`scale` is the half-width."""

    def support(self) -> tuple[Numbers, Numbers]:
        return self.centre - self.scale, self.centre + self.scale

    def _logpdf(self, z: Array) -> Array:
        return np.where(np.abs(z) <= 1, -np.log(2), -np.inf)

    def _cdf(self, z: Array) -> Array:
        return np.clip((z + 1) / 2, 0, 1)

    def _ppf(self, q: Array) -> Array:
        return 2 * q - 1

    def _variance(self) -> Numbers:
        return 1 / 3

    def breaks(self) -> Array:
        return stack(*self.support())
