"""The correlation of a bivariate normal (Juárez 2005).

The reference prior is 1/((1 − ρ²)σ₁σ₂). In ζ = atanh ρ, one pair's discrepancy is
log cosh(ζ − ζ₀) in both directions.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from bestguess.distributions.base import SCORES
from bestguess.distributions.mapped import Map
from bestguess.distributions.tabulated import Tabulated
from bestguess.models.belief import Belief, MappedBelief
from bestguess.models.divergences import Divergence
from bestguess.models.reference.model import Model, ReferenceBelief
from bestguess.numerics.arrays import Array, Numbers, shared

_SERIES_FROM = 16


def _log_cosh(x: Array) -> Array:
    return np.log1p(2 * np.sinh(x / 2) ** 2)


def _hypergeometric(c: Array, x: Array) -> Array:
    """₂F₁(1/2, 1/2; c; x). SciPy's is slow near x = 1, and fails there for a large c."""
    total = np.ones_like(x)
    for k in range(32, 0, -1):
        total *= x * ((k - 0.5) ** 2 / (k * (c + k - 1)))
        total += 1
    if (slow := (c < _SERIES_FROM) & (x > 0.55)).any():
        total[slow] = special.hyp2f1(0.5, 0.5, np.broadcast_to(c, x.shape)[slow], x[slow])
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
        series = _hypergeometric(self.n - 0.5, (1 + np.tanh(self.z) * np.tanh(u)) / 2)
        return (1.5 - self.n) * _log_cosh(u - self.z) - _log_cosh(u) / 2 + np.log(series)

    def edges(self) -> Array:
        return self.z + SCORES / np.sqrt(self.n - 1) + SCORES * np.abs(SCORES) / (2 * self.n - 2)

    def chart(self) -> tuple[Numbers, ...]:
        return self.z, np.log(self.n - 1)

    def at(self, *chart: Array) -> Self:
        return type(self)(chart[0], np.exp(chart[1]) + 1)


def _fisher_z(correlation: Array) -> Array:
    return np.arctanh(np.clip(correlation, -1, 1))


def correlation(sample_correlation: Array, n: Array) -> Belief:
    n = shared(n)
    belief = ReferenceBelief.of(FisherZ(_fisher_z(sample_correlation), n), n)
    return MappedBelief.of(belief, Map(np.tanh, inverse=_fisher_z))
