"""To act or not, when acting is right only on one side of a threshold."""

from dataclasses import dataclass

import numpy as np

from bestguess.decisions.distances import distances
from bestguess.distributions.base import QUADRATURE, Distribution
from bestguess.numerics.arrays import Array, Numbers, quiet, stack


@dataclass(frozen=True)
class Stakes:
    """What each wrong choice costs: for each unit of distance from the threshold, or once."""

    wrong_action: float = 1.0
    missed_action: float = 1.0
    by_distance: bool = True
    lower_is_better: bool = False

    def gain(self, truth: Array, threshold: Numbers) -> Array:
        """The loss of not acting less that of acting."""
        margin = threshold - truth if self.lower_is_better else truth - threshold
        size = np.abs(margin) if self.by_distance else 1.0
        return np.where(margin > 0, self.missed_action, -self.wrong_action) * size


def chance_beyond(posterior: Distribution, threshold: Numbers, *, lower: bool) -> Array:
    """P(truth > threshold), or P(truth < threshold) if `lower`."""
    return posterior.below(threshold) if lower else posterior.sf(threshold)


def chance_short(posterior: Distribution, threshold: Numbers, *, lower: bool) -> Array:
    """The complement of `chance_beyond`, from its own tail."""
    if lower:
        return posterior.sf(threshold) + posterior.mass(threshold)
    return posterior.cdf(threshold)


@quiet
def expected_losses(posterior: Distribution, threshold: Numbers, stakes: Stakes) -> Array:
    """The expected loss of acting, and that of not acting, stacked."""
    lower = stakes.lower_is_better
    if stakes.by_distance:
        sides = posterior.solve(distances, threshold, cost=QUADRATURE // 8, smooth="log")
        short, beyond = sides[::-1] if lower else sides
    else:
        short = chance_short(posterior, threshold, lower=lower)
        beyond = chance_beyond(posterior, threshold, lower=lower)
    return stack(stakes.wrong_action * short, stakes.missed_action * beyond)
