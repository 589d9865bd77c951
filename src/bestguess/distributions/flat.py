"""The improper distribution whose density is 1 everywhere."""

from dataclasses import dataclass

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.numerics.arrays import Array, Numbers


@dataclass(frozen=True, eq=False)
class Flat(Distribution):
    """It serves only as a prior: it has no probabilities of its own."""

    def logpdf(self, x: Numbers) -> Array:
        return np.zeros(np.shape(x))
