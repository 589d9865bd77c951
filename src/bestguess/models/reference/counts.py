"""What the models of two counts share: a beta posterior, with shapes a half above the counts."""

from typing import ClassVar, Self

import numpy as np

from bestguess.distributions.odds import Odds
from bestguess.models.reference.model import Model
from bestguess.numerics.arrays import Array, Mask, Numbers


class TwoCounts(Model):
    a: Numbers
    b: Numbers
    sharpness: ClassVar[float] = 2.0
    """Answers bend sharply where the counts are within about an SD over this of each other."""

    def chart(self) -> tuple[Numbers, ...]:
        smaller = np.minimum(self.a, self.b)
        return np.arcsinh(self.sharpness * (self.b - self.a) / np.sqrt(smaller)), np.log(smaller)

    def at(self, *chart: Array) -> Self:
        smaller = np.exp(chart[1])
        lead = np.sinh(chart[0]) * np.sqrt(smaller) / self.sharpness
        return type(self)(smaller + np.maximum(-lead, 0), smaller + np.maximum(lead, 0))  # type: ignore[call-arg]

    def impossible(self, value: Array) -> Mask:
        first, last = self.support()
        refuted = (value == first) & (self.a > 0.5) | (value == last) & (self.b > 0.5)
        return refuted | (value < first) | (value > last)


class CountOdds(TwoCounts, Odds):
    """The odds of the first count's share."""
