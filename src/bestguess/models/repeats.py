"""Several rows of one unit, which may differ by more than their own errors allow.

Row j has a value v and a precision w. Its variance is scale · (1/w + factor · ω), where ω is the
unit's overdispersion. All that is needed of the rows is in a few sums.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bestguess.models.likelihood import Likelihood
from bestguess.numerics.arrays import Array, Batch, Numbers, floats, per_row, quiet


@dataclass(frozen=True, eq=False)
class Repeats(Batch):
    """One entry for each unit."""

    count: Array
    ratio: Array
    """Cochran's Q over its mean: about (1 + ω · gain) times χ² over its degrees of freedom."""
    df: Array
    factor: Array
    gain: Array
    concentration: Array
    """Σ w² / (Σ w)²."""
    plain_mean: Array
    plain_variance: Array
    """That of the unweighted mean over that of the weighted one, if ω is 0."""
    curvature: Array
    """The coefficient of the squared truth in the added variance, over ω."""

    @classmethod
    @quiet
    def of(
        cls,
        total: Callable[[Array], Array],
        units: np.ndarray,
        values: Array,
        precisions: Array,
        *,
        scale: Numbers = 1.0,
        factor: Numbers = 1.0,
        events: Numbers = np.inf,
        error_df: Numbers = np.inf,
        curvature: float = 0.0,
    ) -> Self:
        """`total` sums over each unit, and `units` is that of each row.

        Q is less like χ², and so tells less, if a unit has few `events` or its errors few df.
        """
        used = (precisions > 0) & np.isfinite(precisions + values)
        values, precisions = np.where(used, values, 0.0), np.where(used, precisions, 0.0)
        count, whole = total(floats(used)), total(precisions)
        shares = np.where(used, precisions / whole[units], 0.0)
        squares = total(precisions * (values - total(shares * values)[units]) ** 2)
        concentration, inverse = total(shares**2), total(np.where(used, 1 / shares, 0.0))
        # The mean of a precision that is estimated is too high, by df/(df − 2).
        bias = 1 / np.maximum(1 - 2 / error_df, 1 / 3)
        ratio = squares / scale / (count - 1) / bias
        df = 1 / (1 / (count - 1) + 2 / error_df) / (1 + 0.5 * inverse / count / events)
        gain = factor * whole * (1 - concentration) / (count - 1) / bias
        telling = (count > 1) & (df > 0) & (gain > 0) & np.isfinite(ratio)
        ratio, df, gain = (np.where(telling, each, 0.0) for each in (ratio, df, gain))
        factor = per_row(factor, count.size)
        plain = total(values) / count, inverse / count**2
        return cls(count, ratio, df, factor, gain, concentration, *plain, curvature + 0 * count)

    def widened(self, data: Likelihood, overdispersion: Array) -> Likelihood:
        """The units' data, with the blend of the weighted and the plain mean that varies least."""
        raw, information = data.raw(), data.information()
        # The scale comes from the same rows. A squared rate is then too high, and p(1 − p) too low.
        bias = self.curvature * self.concentration * (self.count > 1)
        overdispersion = overdispersion / np.maximum(1 - overdispersion * bias, 0.5)
        extra = overdispersion * self.factor * information
        uneven = np.maximum(self.concentration - 1 / self.count, 0.0) * extra
        share = uneven / (uneven + np.maximum(self.plain_variance - 1, 0.0) + 1e-300)
        inflation = 1 + extra / self.count + (1 - share) * uneven
        known = np.isfinite(inflation + raw)
        return data.reweighted(
            np.where(
                known, raw + share * (self.plain_mean - raw), np.where(information == 0, 0.0, raw)
            ),
            np.where(known, information / inflation, information),
        )

    def joined(self, others: list[Self]) -> Self:
        every = [dict(each._fields()) for each in (self, *others)]
        return replace(
            self, **{name: np.concatenate([own[name] for own in every]) for name in every[0]}
        )


def scatter_log_likelihoods(overdispersions: Array, ratio: Array, df: Array, gain: Array) -> Array:
    """As (overdispersions, units), each unit's up to a constant."""
    means = 1 + overdispersions[:, None] * gain
    return -df / 2 * (np.log(means) + ratio / means)
