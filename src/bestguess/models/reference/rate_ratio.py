"""The ratio of two Poisson rates (Laurent 2012).

Let p be the first count's share of the expected total m. Under the reference prior, p is beta and
m is gamma, independently. With k the divergence of one Bernoulli trial, the discrepancy is
m · min{k(p‖p₀), 1 − exp(−k(p₀‖p))}. The work is done on the odds of p.
"""

from functools import cache

import numpy as np

from bestguess.distributions.mapped import Affine
from bestguess.distributions.odds import Odds
from bestguess.models.belief import Belief, ScaledBelief
from bestguess.models.divergences import Divergence, bernoulli_kl
from bestguess.models.reference.counts import TwoCounts
from bestguess.models.reference.model import ReferenceBelief
from bestguess.numerics.arrays import Array
from bestguess.numerics.roots import root_between


def _shares(guess: Array, truth: Array) -> tuple[Array, Array]:
    """p₀ and p, or both their complements if p₀ is over a half: those keep more digits."""
    mirrored = guess > 1
    return np.minimum(guess, 1) / (1 + guess), np.where(mirrored, 1.0, truth) / (1 + truth)


def _directions(null: Array, true: Array) -> tuple[Array, Array]:
    return bernoulli_kl(true, null), -np.expm1(-bernoulli_kl(null, true))


def _value(guess: Array, truth: Array) -> Array:
    return np.fmin(*_directions(*_shares(guess, truth)))


def _slope(guess: Array, truth: Array) -> Array:
    null, true = _shares(guess, truth)
    from_truth, from_null = _directions(null, true)
    towards = np.where(guess > 1, true - null, null - true)
    away = (1 - from_null) * null * (1 - null) * np.log(guess / truth)
    return np.where(from_truth <= from_null, towards, away)


@cache
def _crossing() -> tuple[Array, Array]:
    """For p₀ between 1/e and 1/2, the directions change places again at some p over 1/2."""
    true = 1 / (1 + np.exp(-np.sinh(np.linspace(0.2, 4, 4000)) / 2))

    def difference(null: Array) -> Array:
        return np.subtract(*_directions(null, true))

    null = root_between(difference, np.full_like(true, 0.3), 0.5, 1e-13)
    return np.append(0, np.log((1 - null) / null)), np.append(0, np.log(true / (1 - true)))


def _kinks(guess: Array) -> list[Array]:
    u = np.log(guess)
    return [guess, np.exp(-np.sign(u) * np.interp(np.abs(u), *_crossing()))]


class CountOdds(TwoCounts, Odds):
    @property
    def divergence(self) -> Divergence:
        return Divergence(_value, _slope, _kinks)


def rate_ratio(first: Array, second: Array, exposure: Array, other_exposure: Array) -> Belief:
    odds = ReferenceBelief.of(CountOdds(first + 0.5, second + 0.5), first + second + 0.5)
    stretch = other_exposure / exposure
    posterior = Affine(odds.posterior, 0.0, stretch)
    return ScaledBelief(posterior, exposure + other_exposure, odds, stretch)
