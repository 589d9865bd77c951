"""A proportion (Bernardo 2005).

The reference prior is Jeffreys', beta(1/2, 1/2). One trial's discrepancy is the divergence from
the more extreme of the two proportions to the other.
"""

import numpy as np

from bestguess.distributions.beta import Beta
from bestguess.models.belief import Belief, ScaledBelief
from bestguess.models.divergences import BINOMIAL, Divergence
from bestguess.models.reference.counts import CountOdds, TwoCounts
from bestguess.models.reference.model import ReferenceBelief, Solved
from bestguess.numerics.arrays import Array, Numbers, floats


class Proportion(TwoCounts, Beta):
    @property
    def divergence(self) -> Divergence:
        return BINOMIAL


class _Posterior(Beta):
    def quantile(self, tail: Numbers, *, upper: bool) -> Array:
        if self.size < 1000 or np.ndim(tail):
            return super().quantile(tail, upper=upper)
        # Interpolated as odds, which keep their digits near both 0 and 1.
        return 1 / (1 + 1 / Solved(CountOdds(self.a, self.b)).quantile(tail, upper=upper))


def proportion(successes: Array, trials: Array) -> Belief:
    a, b = successes + 0.5, trials - successes + 0.5
    # A share near 1 has few digits, so the work is done on the rarer outcome.
    rarer = ReferenceBelief.of(Proportion(np.minimum(a, b), np.maximum(a, b)), trials)
    mirrored = floats(a > b)
    return ScaledBelief(_Posterior(a, b), trials, rarer, 1 - 2 * mirrored, mirrored)
