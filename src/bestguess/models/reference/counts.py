"""What the models of two counts share: a beta posterior, with shapes a half above the counts."""

from typing import Self

import numpy as np

from bestguess.models.reference.model import Model
from bestguess.numerics.arrays import Array, Mask, Numbers

# Answers bend sharply where the counts are within a fraction of an SD of each other.
_SHARPNESS = 2.0


class TwoCounts(Model):
    a: Numbers
    b: Numbers

    def chart(self) -> tuple[Numbers, ...]:
        smaller = np.minimum(self.a, self.b)
        return np.arcsinh(_SHARPNESS * (self.b - self.a) / np.sqrt(smaller)), np.log(smaller)

    def at(self, *chart: Array) -> Self:
        smaller = np.exp(chart[1])
        lead = np.sinh(chart[0]) * np.sqrt(smaller) / _SHARPNESS
        return type(self)(smaller + np.maximum(-lead, 0), smaller + np.maximum(lead, 0))  # type: ignore[call-arg]

    def impossible(self, value: Array) -> Mask:
        first, last = self.support()
        refuted = (value == first) & (self.a > 0.5) | (value == last) & (self.b > 0.5)
        return refuted | (value < first) | (value > last)
