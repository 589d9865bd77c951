"""A normal variance or SD, and an exponential rate (Bernardo 2006).

Under the prior 1/σ, or 1/λ, the quantity is a power of a gamma pivot Y: S/(2σ²) or λT. One
reading's discrepancy is g(u) = |u| + exp(−|u|) − 1 in the log ratio u of two values of Y, or half
that for a normal reading.
"""

from typing import Self

import numpy as np

from bestguess.distributions.gamma import Gamma
from bestguess.models.belief import Belief, ScaledBelief
from bestguess.models.divergences import SCALE, Divergence
from bestguess.models.reference.model import Model, ReferenceBelief
from bestguess.numerics.arrays import Array, Numbers, shared


class GammaPivot(Model, Gamma):
    @property
    def divergence(self) -> Divergence:
        return SCALE

    def chart(self) -> tuple[Numbers, ...]:
        return (np.log(2 * self.shape),)

    def at(self, *chart: Array) -> Self:
        return type(self)(np.exp(chart[0]) / 2)


def _scaled(posterior: Gamma, observations: Array, information: Array) -> Belief:
    pivot = ReferenceBelief.of(GammaPivot(posterior.shape), information)
    return ScaledBelief(posterior, observations, pivot, posterior.scale, power=posterior.power)


def normal_variance(squares: Array, df: Array, n: Array) -> Belief:
    n = shared(n)
    return _scaled(Gamma(shared(df) / 2, squares / 2, -1.0), n, n / 2)


def normal_sd(squares: Array, df: Array, n: Array) -> Belief:
    n = shared(n)
    return _scaled(Gamma(shared(df) / 2, np.sqrt(squares / 2), -0.5), n, n / 2)


def exponential_rate(failures: Array, total_time: Array) -> Belief:
    failures = shared(failures)
    return _scaled(Gamma(failures, 1 / total_time), failures, failures)
