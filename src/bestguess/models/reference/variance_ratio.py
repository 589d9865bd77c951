"""The ratio of two normal variances.

Under the prior 1/(σ₁σ₂) it is the ratio of the sums of squares times beta odds. With u the log of
truth over guess and w the smaller sample's share of all N readings, the discrepancy is
(N/2) [log(1 − w + w·exp(−|u|)) + w|u|].
"""

from typing import Self

import numpy as np

from bestguess.distributions.mapped import Affine
from bestguess.distributions.odds import Odds
from bestguess.models.belief import Belief, ScaledBelief
from bestguess.models.divergences import Divergence
from bestguess.models.reference.model import Model, ReferenceBelief
from bestguess.numerics.arrays import Array, Numbers, shared


class VarianceOdds(Model, Odds):
    @property
    def divergence(self) -> Divergence:
        share = (np.minimum(self.a, self.b) + 0.5) / (self.a + self.b + 1)

        def value(guess: Array, truth: Array) -> Array:
            distance = np.abs(np.log(guess / truth))
            return np.log1p(share * np.expm1(-distance)) + share * distance

        def slope(guess: Array, truth: Array) -> Array:
            step = (guess - truth) / np.maximum(guess, truth)
            return step / (1 - share * np.abs(step))

        return Divergence(value, slope)

    def chart(self) -> tuple[Numbers, ...]:
        return np.log(self.b / self.a), np.log(np.minimum(self.a, self.b))

    def at(self, *chart: Array) -> Self:
        lead, smaller = chart
        return type(self)(*(np.exp(smaller + np.maximum(x, 0)) for x in (-lead, lead)))


def variance_ratio(squares_ratio: Array, df: Array, other_df: Array) -> Belief:
    df, other_df = shared(df), shared(other_df)
    n = df + other_df + 2
    odds = ReferenceBelief.of(VarianceOdds(other_df / 2, df / 2), n / 2)
    return ScaledBelief(Affine(odds.posterior, 0.0, squares_ratio), n, odds, squares_ratio)
