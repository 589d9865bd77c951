"""A normal mean in SDs, φ = μ/σ; and with it a difference in SDs and the coefficient of variation.

The reference prior is 1/(σ√(1 + φ²/2)), and the likelihood is the noncentral t.
The discrepancy is the divergence from the φ of larger size to the other, at its nearest σ.
"""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from bestguess.distributions.base import SCORES, Distribution
from bestguess.distributions.composite import stitch
from bestguess.distributions.coordinates import Asinh, Coordinate
from bestguess.distributions.gamma import Gamma
from bestguess.distributions.mapped import Affine, Map, Mapped
from bestguess.distributions.tabulated import Tabulated
from bestguess.models.belief import Belief, DerivedBelief, ScaledBelief
from bestguess.models.divergences import Divergence
from bestguess.models.reference.model import Model, ReferenceBelief
from bestguess.numerics.arrays import Array, Indices, Numbers, floats, shared, take
from bestguess.numerics.caching import cached_property

_ROOT_TWO = float(np.sqrt(2))
# A trapezoid rule in SDs of log w, stretched to the left, where the integrand falls slowly.
_STEPS = np.arange(-9.0, 7.6, 0.4)
_NODES = _STEPS - 0.1 * np.exp(-_STEPS / 1.5)
_WEIGHTS = 1 + np.exp(-_STEPS / 1.5) / 15


def _log_chi_integral(z: Array, power: Array) -> Array:
    """log of the integral of w^power exp(−(w − z)²/2) over log w, up to a term in `power` alone."""
    lean = np.arcsinh(z / (2 * np.sqrt(power)))
    peak = np.sqrt(power) * np.exp(lean)
    width = 1 / np.sqrt(peak**2 + power)
    total = np.zeros_like(peak)
    # A few nodes at a time, so that the arrays stay in the cache.
    count = max(min(_NODES.size, 30_000 // max(peak.size, 1)), 1)
    for first in range(0, _NODES.size, count):
        s = np.multiply.outer(_NODES[first : first + count], width)
        rise = np.expm1(s)
        terms = np.exp(power * (s - rise) - (peak * rise) ** 2 / 2)
        total += np.tensordot(_WEIGHTS[first : first + count], terms, 1)
    return power * lean - (power / peak) ** 2 / 2 + np.log(total * width)


def _nearest(guess: Array, truth: Array) -> tuple[Array, Array, Array]:
    """The φ of larger size, the other, and the ratio of SDs that brings them nearest."""
    outer = np.abs(truth) >= np.abs(guess)
    large, small = np.where(outer, truth, guess), np.where(outer, guess, truth)
    product, spread = large * small, 1 + large**2
    root = np.sqrt(product**2 + 4 * spread)
    return (
        large,
        small,
        np.where(product < 0, 2 / (root - product), (root + product) / (2 * spread)),
    )


def _value(guess: Array, truth: Array) -> Array:
    large, small, ratio = _nearest(guess, truth)
    divergence = ((ratio - 1) * (ratio + 1) + (ratio * large - small) ** 2) / 2 - np.log(ratio)
    return np.where(np.isinf(guess), np.inf, divergence)


def _slope(guess: Array, truth: Array) -> Array:
    large, small, ratio = _nearest(guess, truth)
    # ratio·large − small, in a form that does not cancel for a large φ.
    gap = np.where(np.abs(large) > 1, (1 / ratio - ratio) / large, ratio * large - small)
    return np.where(large == truth, -gap, ratio * gap)


@dataclass(frozen=True, eq=False)
class StandardisedMean(Model, Tabulated):
    """The posterior of φ, where `seen` is t/√n."""

    seen: Array
    df: Array
    means: float
    """How many means were fitted: n is `df` plus this."""

    @property
    def coordinate(self) -> Coordinate:
        return Asinh(0.0, _ROOT_TWO)

    @property
    def terms(self) -> int:
        return 8

    @property
    def divergence(self) -> Divergence:
        return Divergence(_value, _slope, lambda guess: [guess, -guess])

    def log_kernel(self, u: Array) -> Array:
        n = self.df + self.means
        centrality, t = np.sqrt(n) * self.coordinate.back(u), np.sqrt(n) * self.seen
        spread = np.hypot(np.sqrt(self.df), t)
        integral = _log_chi_integral(centrality * (t / spread), self.df + 1)
        return integral - (centrality / spread) ** 2 * self.df / 2

    def edges(self) -> Array:
        # φ is about `seen` times a scaled χ, plus a normal error.
        chi = np.exp(Gamma(self.df / 2, np.sqrt(2 / self.df), 0.5).edges())
        marks = self.seen * np.where(self.seen < 0, chi[::-1], chi)
        return self.coordinate.forward(marks + SCORES / np.sqrt(self.df + self.means))

    def chart(self) -> tuple[Numbers, ...]:
        return np.arcsinh(2 * self.seen * np.sqrt(self.df)), np.log(self.df)

    def at(self, *chart: Array) -> Self:
        df = np.exp(chart[1])
        return type(self)(np.sinh(chart[0]) / (2 * np.sqrt(df)), df, self.means)


def standardised_mean(seen: Array, n: Array) -> ReferenceBelief:
    """`seen` is the sample mean over the sample SD."""
    n = shared(n)
    return ReferenceBelief.of(StandardisedMean(seen, n - 1, 1.0), n)


def standardised_difference(seen: Array, first_n: Array, second_n: Array) -> Belief:
    """`seen` is the difference of the means over the pooled SD."""
    n = shared(first_n + second_n)
    stretch = n / np.sqrt(first_n * second_n)
    phi = ReferenceBelief.of(StandardisedMean(seen / stretch, n - 2, 2.0), n)
    return ScaledBelief(Affine(phi.posterior, 0.0, stretch), n, phi, stretch)


def _reciprocal(sign: Numbers, x: Numbers) -> Array:
    """1/x. The small chance that the mean has the other sign counts as an infinite ratio."""
    return sign / np.abs(np.maximum(sign * floats(x), 0.0))


class _Reciprocal(Mapped):
    @cached_property
    def _moments(self) -> Array:
        # φ has some density at 0, however little, so 1/φ has no moments.
        return np.full((2, self.size), np.inf)


@dataclass(frozen=True, eq=False)
class _VariationBelief(DerivedBelief):
    sign: Array

    def apply(self, value: Array) -> Array:
        return _reciprocal(self.sign, value)

    def undo(self, value: Numbers) -> Array:
        return 1 / floats(value)


def coefficient_of_variation(seen: Array, n: Array) -> Belief:
    phi, sign = standardised_mean(seen, n), np.sign(seen)

    def piece(side: float) -> tuple[Indices, Distribution]:
        rows, flip = np.flatnonzero(sign == side), partial(_reciprocal, side)
        return rows, _Reciprocal(take(phi.posterior, rows), Map(flip, False, flip))

    posterior = stitch([piece(1.0), piece(-1.0)], seen.size)
    return _VariationBelief(posterior, phi.observations, phi, sign)
