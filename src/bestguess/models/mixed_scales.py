"""The intrinsic estimate of a variance whose posterior is a mixture of inverse gammas."""

import numpy as np
from scipy import special

from bestguess.distributions.base import Distribution
from bestguess.distributions.gamma import Gamma
from bestguess.distributions.mixture import Mixture
from bestguess.numerics.arrays import Array, Indices, per_row, take
from bestguess.numerics.roots import newton


def least_mixed_scale(block: Distribution) -> Array | None:
    """The root of the expected slope, which has a formula; None for any other posterior."""
    if not (isinstance(block, Mixture) and len(block.parts) == 1):
        return None
    family = block.parts[0].components
    if not (isinstance(family, Gamma) and family.power == -1):
        return None
    mixture = block.pruned()

    def slope(log_guess: Array, rows: Indices | slice) -> tuple[Array, Array]:
        (part,) = take(mixture, rows).parts
        a, c = part.components.shape, part.components.pivot(np.exp(log_guess))
        truth_above, height = special.gammainc(a, c), part.components.density(log_guess) / c
        # E[guess/truth; truth above the guess] and E[truth/guess; truth below it].
        above = a / c * truth_above - height
        below = c * (1 - truth_above - height) / (a - 1)
        if np.any(near_one := np.abs(a - 1) < 1e-7):
            below = np.where(near_one, c * special.exp1(c), below)
        return part.weigh(1 - 2 * truth_above + above - below), part.weigh(above + below)

    centre, width = mixture.rough()
    return np.exp(newton(slope, per_row(centre, mixture.size), width))
