"""What a measurement that is yet to be made may give, for each kind of measurement."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import special

from bestguess.distributions.coordinates import IDENTITY, Coordinate
from bestguess.distributions.gamma import Gamma
from bestguess.numerics.arrays import Array, Batch, Numbers


@dataclass(frozen=True, eq=False)
class Outcome(Batch):
    """The distribution of an outcome y, given the truth. A larger truth gives larger outcomes."""

    discrete: ClassVar[bool] = False

    def at_least(self, y: Array, truth: Array) -> Array:
        """P(outcome ≥ y)."""
        raise NotImplementedError

    def likelihood(self, y: Array, truth: Array) -> Array:
        """Up to a factor in y, which may lie between whole numbers."""
        raise NotImplementedError

    def near(self, truth: Array, score: Numbers) -> Array:
        """The outcome that lies about `score` standard deviations from the usual one."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Reading(Outcome):
    """The truth on some scale, plus a normal error."""

    se: Array
    scale: Coordinate = IDENTITY

    def at_least(self, y: Array, truth: Array) -> Array:
        return special.ndtr((self.scale.forward(truth) - y) / self.se)

    def likelihood(self, y: Array, truth: Array) -> Array:
        return np.exp(-(((self.scale.forward(truth) - y) / self.se) ** 2) / 2)

    def near(self, truth: Array, score: Numbers) -> Array:
        return self.scale.forward(truth) + score * self.se


@dataclass(frozen=True, eq=False)
class Discrete(Outcome):
    """An outcome that is a whole number."""

    discrete = True

    def smooth_tail(self, y: Array, truth: Array) -> Array:
        """`at_least`, continued between the whole numbers."""
        raise NotImplementedError

    def at_least(self, y: Array, truth: Array) -> Array:
        return self.smooth_tail(np.ceil(y), truth)

    def more_than(self, y: Array, truth: Array, ties: Array) -> Array:
        """P(outcome > y), with the share `ties` of P(outcome = y)."""
        return ties * self.smooth_tail(y, truth) + (1 - ties) * self.smooth_tail(y + 1, truth)


@dataclass(frozen=True, eq=False)
class Successes(Discrete):
    trials: Array

    def smooth_tail(self, y: Array, truth: Array) -> Array:
        rest = self.trials - y + 1
        return np.where(y <= 0, 1.0, np.where(rest <= 0, 0.0, special.betainc(y, rest, truth)))

    def likelihood(self, y: Array, truth: Array) -> Array:
        n = self.trials
        return np.exp(-special.rel_entr(y, n * truth) - special.rel_entr(n - y, n * (1 - truth)))

    def near(self, truth: Array, score: Numbers) -> Array:
        angle = np.arcsin(np.sqrt(truth)) + score / (2 * np.sqrt(self.trials))
        return self.trials * np.sin(np.clip(angle, 0, np.pi / 2)) ** 2


@dataclass(frozen=True, eq=False)
class Count(Discrete):
    exposure: Array

    def smooth_tail(self, y: Array, truth: Array) -> Array:
        return np.where(y <= 0, 1.0, special.gammainc(y, truth * self.exposure))

    def likelihood(self, y: Array, truth: Array) -> Array:
        return np.exp(-special.kl_div(y, truth * self.exposure))

    def near(self, truth: Array, score: Numbers) -> Array:
        return np.maximum(np.sqrt(truth * self.exposure) + score / 2, 0) ** 2


@dataclass(frozen=True, eq=False)
class LogVariance(Outcome):
    """The log of a sample variance on `df` degrees of freedom. The true one is truth^`power`."""

    df: Array
    power: float = 1.0

    def at_least(self, y: Array, truth: Array) -> Array:
        return special.gammaincc(self.df / 2, self.df / 2 * np.exp(y) / truth**self.power)

    def likelihood(self, y: Array, truth: Array) -> Array:
        log_ratio = y - self.power * np.log(truth)
        return np.exp(self.df / 2 * (log_ratio - np.expm1(log_ratio)))

    def near(self, truth: Array, score: Numbers) -> Array:
        return np.log(truth**self.power * Gamma(self.df / 2, 2 / self.df).ppf(special.ndtr(score)))
