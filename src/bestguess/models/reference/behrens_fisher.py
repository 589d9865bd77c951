"""The difference of two normal means whose SDs may differ: the Behrens-Fisher problem.

Under the prior 1/(σ₁σ₂) the means have independent Student posteriors. The nearest model with a
wrong difference splits the error between the two means, and widens both SDs to suit.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.polynomial import hermite_e
from scipy import special

from bestguess.distributions.beta import Beta
from bestguess.distributions.coordinates import Asinh, Coordinate
from bestguess.distributions.gamma import Gamma
from bestguess.distributions.mapped import Affine
from bestguess.distributions.symmetric import Student
from bestguess.models.belief import Belief
from bestguess.models.reference.model import Model, Solved
from bestguess.numerics.arrays import Array, Numbers, floats, per_row, shared, take
from bestguess.numerics.blocks import BLOCK, map_blocks
from bestguess.numerics.caching import cached_property
from bestguess.numerics.special import log_sum_exp

_SCORES, _WEIGHTS = hermite_e.hermegauss(24)
_CUBE = np.einsum("i,j,k->ijk", *[_WEIGHTS / _WEIGHTS.sum()] * 3)
# The corners hold six in seven of the nodes, and next to none of the weight.
_NODES = np.nonzero(_CUBE > 2e-8)


@dataclass(frozen=True, eq=False)
class BehrensFisher(Model):
    """cos(angle)·T₁ + sin(angle)·T₂: given the ratio of the two χ² variables, a Student one."""

    angle: Array
    df: Array
    other_df: Array

    @property
    def coordinate(self) -> Coordinate:
        return Asinh(0.0, 1.0)

    @property
    def terms(self) -> int:
        return 64

    @cached_property
    def _mixture(self) -> tuple[Array, Student]:
        """A trapezoid rule over the log of that ratio, on the last axis but one."""
        ratio = Beta(self.df / 2, self.other_df / 2)
        reach = 8.5 * np.sqrt(1 / ratio.a + 1 / ratio.b)
        below, above = np.hypot(reach, 38 / ratio.a), np.hypot(reach, 38 / ratio.b)
        count = int(np.max((below + above) / np.minimum(0.55, reach / 15))) + 1
        u = np.log(ratio.a / ratio.b) - below + np.linspace(0, 1, count)[:, None] * (below + above)
        weight = np.exp(ratio.log_density(u))
        first = np.cos(self.angle) ** 2 * self.df * (1 + np.exp(-u))
        second = np.sin(self.angle) ** 2 * self.other_df * (1 + np.exp(u))
        df = self.df + self.other_df
        return weight / weight.sum(axis=0), Student(0.0, np.sqrt((first + second) / df), df)

    @cached_property
    def _heavier(self) -> Student:
        return Student(0.0, 1.0, np.minimum(self.df, self.other_df))

    def rough(self) -> tuple[Numbers, Numbers]:
        return np.zeros(self.size), 0.8

    def edges(self) -> Array:
        return self._heavier.edges()

    def logpdf(self, x: Numbers) -> Array:
        weight, parts = self._mixture
        return log_sum_exp(np.log(weight) + parts.logpdf(np.atleast_1d(x)[..., None, :]), -2)

    def cdf(self, x: Numbers) -> Array:
        weight, parts = self._mixture
        return (weight * parts.cdf(np.atleast_1d(x)[..., None, :])).sum(axis=-2)

    def sf(self, x: Numbers) -> Array:
        return self.cdf(-floats(x))

    def mean(self) -> Array:
        return per_row(self._heavier.mean(), self.size)

    def var(self) -> Array:
        first = Student(0.0, np.cos(self.angle), self.df)
        return first.var() + Student(0.0, np.sin(self.angle), self.other_df).var()

    def mode(self) -> Array:
        return np.zeros(self.size)

    def log_mgf_formula(self, t: Numbers) -> Array | None:
        return self._heavier.log_mgf_formula(t)

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        first, second = (rng.standard_t(df, (count, self.size)) for df in (self.df, self.other_df))
        return np.cos(self.angle) * first + np.sin(self.angle) * second

    def chart(self) -> tuple[Numbers, ...]:
        return 1 / self.df, 1 / self.other_df, self.angle

    def at(self, *chart: Array) -> Self:
        return type(self)(chart[2], 1 / chart[0], 1 / chart[1])


def _least_divergence(first: Array, second: Array, n: Array, other_n: Array) -> Array:
    """The least of n log(1 + x²/first) + other_n log(1 + (1 − x)²/second), halved.

    It lies at a root of a cubic, which about its inflection is y³ + 3py + 2q.
    """
    w = n / (n + other_n)
    middle, constant = (1 + w) / 3, (1 - w) * first
    linear = w * (1 + second) + constant
    p = linear / 3 - middle**2
    q = (middle * linear - constant) / 2 - middle**3
    size = np.sqrt(np.abs(p)) + 1e-100
    k = -q / size**3
    single = np.where(
        p > 0, np.sinh(np.arcsinh(k) / 3), np.sign(k) * np.cosh(np.arccosh(np.abs(k)) / 3)
    )
    three, third = (p <= 0) & (np.abs(k) <= 1), np.arccos(k) / 3

    def at(turn: float) -> Array:
        x = middle + 2 * size * np.where(three, np.cos(third + turn), single)
        return n * np.log1p(x**2 / first) + other_n * np.log1p((1 - x) ** 2 / second)

    return np.where(first + second > 1e150, 0.0, np.minimum(at(0), at(2 * np.pi / 3)) / 2)


def _expected(t: Array, law: BehrensFisher) -> Array:
    """By Gauss-Hermite rules on the normal scores of the two SDs and of the error."""

    def variance(part: Array, df: Array) -> Array:
        law, tail = Gamma(df / 2, df / 2, -1.0), special.ndtr(-np.abs(_SCORES))[:, None]
        return part**2 * np.where(_SCORES[:, None] < 0, law.ppf(tail), law.isf(tail))

    first = variance(np.cos(law.angle), law.df)[_NODES[0]]
    second = variance(np.sin(law.angle), law.other_df)[_NODES[1]]
    error = (t + _SCORES[_NODES[2], None] * np.sqrt(first + second)) ** 2
    n, other_n = law.df + 1, law.other_df + 1
    total = _least_divergence(n * first / error, other_n * second / error, n, other_n)
    return np.where(np.isinf(t), np.inf, np.average(total, 0, _CUBE[_NODES]))


@dataclass(frozen=True, eq=False)
class DifferenceBelief(Belief):
    posterior: Affine
    law: BehrensFisher
    symmetric = True

    def expected_discrepancy(self, value: Numbers) -> Array:
        t = np.atleast_1d((value - self.posterior.shift) / self.posterior.stretch)
        if t.ndim > 1:
            return np.stack([self.expected_discrepancy(each) for each in floats(value)])
        return map_blocks(lambda rows: _expected(*take((t, self.law), rows)), t.size, BLOCK)

    def intrinsic_estimate(self) -> Array:
        return floats(self.posterior.shift)


def difference(centre: Array, se: Array, other_se: Array, df: Array, other_df: Array) -> Belief:
    law = BehrensFisher(np.arctan2(other_se, se), shared(df), shared(other_df))
    posterior = Affine(Solved(law), centre, np.hypot(se, other_se))
    return DifferenceBelief(posterior, df + other_df + 2, law)
