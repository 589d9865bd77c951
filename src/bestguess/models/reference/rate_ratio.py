"""The ratio of two Poisson rates (Laurent 2012).

Let p be the first count's share of the expected total m. Under the reference prior, p is beta and
m is gamma, independently. With k the divergence of one Bernoulli trial, the discrepancy is
m · min{k(p‖p₀), 1 − exp(−k(p₀‖p))}. The work is done on the odds of p.
"""

from functools import cache

import numpy as np

from bestguess.distributions.mapped import Affine
from bestguess.models.belief import Belief, ScaledBelief
from bestguess.models.divergences import Divergence, bernoulli_kl
from bestguess.models.reference.counts import CountOdds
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
    towards = np.where(guess > 1, true - null, null - true)
    away = np.exp(-bernoulli_kl(null, true)) * (null * (1 - null)) * np.log(guess / truth)
    # Told by position: near equal counts the two directions differ by less than their rounding.
    return np.where((truth > guess) != (truth > _crossing(guess)), away, towards)


@cache
def _crossings() -> tuple[Array, Array]:
    """For p₀ between 1/e and 1/2, the directions change places again at some p over 1/2."""
    true = 1 / (1 + np.exp(-np.sinh(np.linspace(0.2, 4.8, 3000)) / 2))

    def difference(null: Array) -> Array:
        return np.subtract(*_directions(null, true))

    null = root_between(difference, np.full_like(true, 0.3), 0.5, 1e-14)
    return np.append(0, np.log((1 - null) / null)), np.append(0, np.log(true / (1 - true)))


def _crossing(guess: Array) -> Array:
    """The true odds at which that happens: from a table, and one step of Newton's method."""
    distance = np.abs(np.log(guess))
    u = np.interp(distance, *_crossings(), right=np.inf)
    null, true = _shares(guess, guess)[0], 1 / (1 + np.exp(-u))
    from_truth, from_null = _directions(null, true)
    rise = true * (1 - true) * (u + distance) - (1 - from_null) * (true - null)
    step = (from_truth - from_null) / rise
    u = np.where(np.abs(step) < 0.01 * u, u - step, u)
    return np.exp(np.where(guess > 1, -u, u))


class RateOdds(CountOdds):
    sharpness = 16.0

    @property
    def divergence(self) -> Divergence:
        return Divergence(_value, _slope, lambda guess: [guess, _crossing(guess)])


def rate_ratio(first: Array, second: Array, exposure: Array, other_exposure: Array) -> Belief:
    odds = ReferenceBelief.of(RateOdds(first + 0.5, second + 0.5), first + second + 0.5)
    stretch = other_exposure / exposure
    posterior = Affine(odds.posterior, 0.0, stretch)
    return ScaledBelief(posterior, exposure + other_exposure, odds, stretch)
