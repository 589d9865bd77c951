"""A proportion (Bernardo 2005, section 3).

The reference prior is Jeffreys', beta(1/2, 1/2). One trial's discrepancy is the divergence from
the more extreme of the two proportions to the other.
"""

import numpy as np

from bestguess.distributions.beta import Beta
from bestguess.models.belief import Belief, ScaledBelief
from bestguess.models.divergences import BINOMIAL, Divergence
from bestguess.models.reference.counts import TwoCounts
from bestguess.models.reference.model import ReferenceBelief
from bestguess.numerics.arrays import Array, floats


class Proportion(TwoCounts, Beta):
    @property
    def divergence(self) -> Divergence:
        return BINOMIAL


def proportion(successes: Array, trials: Array) -> Belief:
    a, b = successes + 0.5, trials - successes + 0.5
    # A share near 1 has few digits, so the work is done on the rarer outcome.
    rarer = ReferenceBelief.of(Proportion(np.minimum(a, b), np.maximum(a, b)), trials)
    mirrored = floats(a > b)
    return ScaledBelief(Beta(a, b), trials, rarer, 1 - 2 * mirrored, mirrored)
