"""How the variance of a measurement follows its level, as in quasi-likelihood (Wedderburn 1974).

Skewed and bounded readings have such a function, since their mean and their SD move together.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import special

from bestguess.numerics.arrays import Array, Numbers


@dataclass(frozen=True)
class Power:
    """The factor (offset + distance from `end`)^exponent, for levels on one `side` of `end`."""

    end: float
    side: Literal[-1, 1]
    offset: float
    exponent: float

    def __post_init__(self) -> None:
        if not (self.offset > 0 and abs(self.exponent) < 100):
            raise ValueError("a power of the level needs a positive offset and a small exponent")

    def log_distance(self, level: Numbers) -> Array:
        return np.log(self.offset + np.maximum(self.side * (level - self.end), 0.0))

    def log_average(self, value: Numbers, truth: Numbers) -> Array:
        """The log of (value − truth)² over Tweedie's deviance, where the factor at `value` is 1."""
        step = self.log_distance(truth) - self.log_distance(value)
        upper, lower = (special.exprel((order - self.exponent) * step) for order in (2, 1))
        exact = np.log(step * special.exprel(step) ** 2 / (2 * (upper - lower)))
        # The difference cancels for a short step.
        return np.where(np.abs(step) < 1e-5, 2 / 3 * self.exponent * step, exact)


@dataclass(frozen=True)
class VarianceFunction:
    """V(level): a product of powers of the distances to the ends, and 1 at the `typical` level."""

    powers: tuple[Power, ...]
    typical: float
    usual_error: float = 0.0
    """The standard error at the typical level, if a table's errors are smoothed towards it."""
    scatter: float = 1.0
    """The SD of the log errors about that."""
    smoothing: float = 0.0
    """The share of that scatter which is the errors' own sampling noise."""

    def __post_init__(self) -> None:
        if not (self.powers and self.scatter > 0 and 0 <= self.smoothing <= (self.usual_error > 0)):
            raise ValueError("the variance function does not add up")

    def smoothed(self, value: Array, se: Array) -> Array:
        """The errors without their own noise. One far from the usual is taken as it is."""
        if not self.smoothing:
            return se
        excess = np.clip(np.log(se / self.usual_error) - self.log(value) / 2, -700, 700)
        return se * np.exp(-self.smoothing * excess * np.exp(-((excess / (5 * self.scatter)) ** 2)))

    def weakened(self, strength: float) -> "VarianceFunction":
        """V to this power."""
        powers = (replace(power, exponent=strength * power.exponent) for power in self.powers)
        return replace(self, powers=tuple(powers))

    def log(self, level: Numbers) -> Array:
        return np.sum(
            [
                p.exponent * (p.log_distance(level) - p.log_distance(self.typical))
                for p in self.powers
            ],
            axis=0,
        )

    def stretch(self, value: Numbers, truth: Numbers) -> Array:
        """The factor on the error at `value` that makes (value − truth)/error the signed root
        of the deviance."""
        return np.exp(sum(power.log_average(value, truth) for power in self.powers) / 2)
