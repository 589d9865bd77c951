"""A rate of events (Bernardo 2005).

Under the reference prior 1/√λ, the expected count λT is gamma with shape count + 1/2. The
discrepancy is the divergence from the smaller of two expected counts to the larger.
"""

from bestguess.distributions.mapped import Affine
from bestguess.models.belief import Belief, ScaledBelief
from bestguess.models.divergences import POISSON, Divergence
from bestguess.models.reference.model import ReferenceBelief
from bestguess.models.reference.scale import GammaPivot
from bestguess.numerics.arrays import Array, Mask


class ExpectedCount(GammaPivot):
    @property
    def divergence(self) -> Divergence:
        return POISSON

    def impossible(self, value: Array) -> Mask:
        return super().impossible(value) & ~((value == 0) & (self.shape == 0.5))


def rate(count: Array, exposure: Array) -> Belief:
    expected = ReferenceBelief.of(ExpectedCount(count + 0.5), 1.0)
    posterior = Affine(expected.posterior, 0.0, 1 / exposure)
    return ScaledBelief(posterior, exposure, expected, 1 / exposure)
