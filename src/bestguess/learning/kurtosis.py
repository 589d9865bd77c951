"""Readings with heavier tails than normal ones, whose variances are noisier than χ² says."""

from dataclasses import dataclass, replace

import numpy as np

from bestguess.learning.fit import ramp
from bestguess.learning.observed import Observed
from bestguess.learning.passes import Passes
from bestguess.numerics.arrays import Array, quiet

# Between these z-values against normal readings, the kurtosis comes into force.
_CONVINCING = (2.0, 3.5)


@dataclass(frozen=True)
class Kurtosis:
    excess: float

    @quiet
    def discounted(self, rows: Observed) -> Observed:
        """Box's (1953) degrees of freedom: var(s²)/σ⁴ = 2/df + excess/n."""
        variance, df, fitted = rows.data.columns()
        fewer = np.where(df > 0, 2 / (2 / df + self.excess / (df + 1)), df)
        return replace(rows, data=rows.data.with_columns([variance, fewer, fitted]))


def learn_kurtosis(passes: Passes) -> Kurtosis | None:
    """From each unit's own, which does not depend on its variance. None if they look normal."""

    def totals(part: Observed) -> Array:
        if part.kurtosis is None:
            return np.zeros(3)
        n, known = part.data.columns()[1] + 1, np.isfinite(part.kurtosis) & ~part.missing()
        # The precision of a sample's excess kurtosis, were the readings normal.
        precision = (n - 3) * (n - 2) * (n + 3) * (n + 5) / (24 * n * (n - 1) ** 2)
        weights = np.where(known, part.weights * precision, 0.0)
        # A short sample shows only this share of its population's: so it is with gamma readings.
        shown = np.where(known, n / (n + 16), 0.0)
        return np.array(
            [weights.sum(), weights @ np.where(known, part.kurtosis, 0.0), weights @ shown]
        )

    found = passes.total(totals)
    if found is None or not found[0] > 0:
        return None
    precision, total, shown = found
    strength = float(ramp(total / np.sqrt(precision), *_CONVINCING))
    return Kurtosis(strength * total / shown) if strength else None
