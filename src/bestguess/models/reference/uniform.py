"""The upper end θ of a uniform range from 0 (Bernardo 2007).

Under the prior 1/θ, W = n log(θ/M) is exponential, where M is the largest reading. One direction
of divergence is always infinite; the other makes the discrepancy |W − w|.
"""

from dataclasses import dataclass

import numpy as np

from bestguess.distributions.base import SCORES, Distribution
from bestguess.distributions.coordinates import LOG, Coordinate
from bestguess.models.belief import Belief
from bestguess.numerics.arrays import Array, Mask, Numbers, floats, shared


@dataclass(frozen=True, eq=False)
class Pareto(Distribution):
    least: Array
    shape: Array

    @property
    def coordinate(self) -> Coordinate:
        return LOG

    def pivot(self, x: Numbers) -> Array:
        return self.shape * np.log1p(np.maximum((x - self.least) / self.least, -1.0))

    def support(self) -> tuple[Numbers, Numbers]:
        return self.least, np.inf

    def rough(self) -> tuple[Numbers, Numbers]:
        return np.log(self.least) + 1 / self.shape, 1 / self.shape

    def edges(self) -> Array:
        return np.log(self.least) + SCORES[SCORES >= 0][:, None] ** 2 / (1.8 * self.shape)

    def logpdf(self, x: Numbers) -> Array:
        return np.where(x < self.least, -np.inf, np.log(self.shape / x) - self.pivot(x))

    def cdf(self, x: Numbers) -> Array:
        return -np.expm1(-np.maximum(self.pivot(x), 0.0))

    def sf(self, x: Numbers) -> Array:
        return np.exp(-np.maximum(self.pivot(x), 0.0))

    def quantile(self, tail: Numbers, *, upper: bool) -> Array:
        return self.least * np.exp(-(np.log(tail) if upper else np.log1p(-tail)) / self.shape)

    def moment(self, power: float) -> Array:
        return self.least**power * self.shape / np.maximum(self.shape - power, 0.0)

    def mean(self) -> Array:
        return self.moment(1)

    def var(self) -> Array:
        return self.mean() ** 2 / (self.shape * np.maximum(self.shape - 2, 0.0))

    def mode(self) -> Array:
        return self.least

    def log_mgf_formula(self, t: Numbers) -> Array | None:
        return np.full(self.size, np.inf) if np.all(floats(t) > 0) else None


@dataclass(frozen=True, eq=False)
class UniformBelief(Belief):
    posterior: Pareto

    def expected_discrepancy(self, value: Numbers) -> Array:
        w = self.posterior.pivot(value)
        return np.where(w < 0, 1 - w, 2 * np.exp(-w) - 1 + w)

    def intrinsic_estimate(self) -> Array:
        return self.posterior.ppf(0.5)

    def impossible(self, value: Numbers) -> Mask:
        return value < self.posterior.least


def uniform_maximum(largest: Array, n: Array) -> Belief:
    return UniformBelief(Pareto(largest, shared(n)), shared(n))
