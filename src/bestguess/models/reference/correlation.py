"""The correlation of a bivariate normal (Juárez 2005).

The reference prior is 1/((1 − ρ²)σ₁σ₂). In ζ = atanh ρ, one pair's discrepancy is
log cosh(ζ − ζ₀) in both directions.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bestguess.distributions.base import SCORES
from bestguess.distributions.mapped import Map
from bestguess.distributions.tabulated import Tabulated
from bestguess.models.belief import Belief, MappedBelief
from bestguess.models.divergences import Divergence
from bestguess.models.reference.model import Model, ReferenceBelief
from bestguess.numerics.arrays import Array, Numbers, shared


def _log_cosh(x: Array) -> Array:
    return np.log1p(2 * np.sinh(x / 2) ** 2)


def _nuisance_integral(n: Array, gap: Array) -> Array:
    """₂F₁(1/2, 1/2; n − 1/2; 1 − gap) up to a factor in n, by a trapezoid rule.

    It is the integral of cosh(v)^(3 − 2n)/√(1 + gap·sinh²v). SciPy's function takes a microsecond.
    """
    power = 2 * n - 3
    v = np.multiply.outer(np.arange(0.5, 26), 0.55 / np.sqrt(power))
    total = np.zeros_like(gap)
    for weight, square in zip(np.exp(-power * _log_cosh(v)), np.sinh(v) ** 2, strict=True):
        total += weight / np.sqrt(1 + gap * square)
    return total


@dataclass(frozen=True, eq=False)
class FisherZ(Model, Tabulated):
    """The posterior of ζ, where `z` is atanh of the sample correlation."""

    z: Array
    n: Array

    @property
    def terms(self) -> int:
        return 4

    @property
    def divergence(self) -> Divergence:
        return Divergence(
            lambda guess, truth: _log_cosh(guess - truth),
            lambda guess, truth: np.tanh(guess - truth),
            lambda guess: [],
        )

    def log_kernel(self, u: Array) -> Array:
        rest = _nuisance_integral(self.n, (1 - np.tanh(self.z) * np.tanh(u)) / 2)
        return (1.5 - self.n) * _log_cosh(u - self.z) - _log_cosh(u) / 2 + np.log(rest)

    def edges(self) -> Array:
        return self.z + SCORES / np.sqrt(self.n - 1) + SCORES * np.abs(SCORES) / (2 * self.n - 2)

    def chart(self) -> tuple[Numbers, ...]:
        return np.log(self.n - 1), np.arcsinh(self.z)

    def at(self, *chart: Array) -> Self:
        return type(self)(np.sinh(chart[1]), np.exp(chart[0]) + 1)


def _fisher_z(correlation: Array) -> Array:
    return np.arctanh(np.clip(correlation, -1, 1))


def correlation(sample_correlation: Array, n: Array) -> Belief:
    n = shared(n)
    belief = ReferenceBelief.of(FisherZ(_fisher_z(sample_correlation), n), n)
    return MappedBelief.of(belief, Map(np.tanh, inverse=_fisher_z))
