"""Losses: what it costs to report `guess` when `truth` holds.

A loss may be one of these objects, a name such as `"squared"`, or any vectorised function
`loss(guess, truth)`. The best guess is the one with the least posterior expected loss.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.errors import InputError, unknown_name
from bestguess.numerics.arrays import Array, floats

__all__ = ["Linex", "Loss", "Quantile", "parse"]


@dataclass(frozen=True)
class Loss:
    """A subclass gives `__call__`, and `best` and `expected` where they have formulas."""

    name: ClassVar[str]
    summary: ClassVar[str] = "the value with the least expected loss"
    """What its best guess is, in words."""

    def __call__(self, guess: Array, truth: Array) -> Array:
        raise NotImplementedError

    def __str__(self) -> str:
        return self.name

    def best(self, posterior: Distribution) -> Array | None:
        return None

    def expected(self, posterior: Distribution, value: Array) -> Array | None:
        return None


@dataclass(frozen=True)
class Intrinsic(Loss):
    """The information lost by using the guess for the truth. Each model supplies its own."""

    name = "intrinsic"
    summary = "the intrinsic estimate, which loses the least information"


@dataclass(frozen=True)
class Squared(Loss):
    name = "squared"
    summary = "the posterior mean"

    def __call__(self, guess: Array, truth: Array) -> Array:
        return (guess - truth) ** 2

    def best(self, posterior: Distribution) -> Array:
        mean = posterior.mean()
        if (endless := np.isinf(mean)).any():
            # With two heavy tails the mean has no side to run off to.
            return np.where(endless & (posterior.support()[0] == -np.inf), np.nan, mean)
        return mean

    def expected(self, posterior: Distribution, value: Array) -> Array:
        mean, variance = posterior.moments()
        return np.where(np.isinf(variance), np.inf, variance + (value - mean) ** 2)


@dataclass(frozen=True)
class Absolute(Loss):
    name = "absolute"
    summary = "the posterior median"

    def __call__(self, guess: Array, truth: Array) -> Array:
        return np.abs(guess - truth)

    def best(self, posterior: Distribution) -> Array:
        return posterior.ppf(0.5)


@dataclass(frozen=True)
class ZeroOne(Loss):
    """1 unless the guess is exactly right. Its best guess is the mode, or the largest atom."""

    name = "zero-one"
    summary = "the posterior mode"

    def __call__(self, guess: Array, truth: Array) -> Array:
        return floats(guess != truth)

    def best(self, posterior: Distribution) -> Array:
        return posterior.mode()

    def expected(self, posterior: Distribution, value: Array) -> Array:
        return 1 - posterior.mass(value)


@dataclass(frozen=True)
class RatioLoss(Loss):
    """A loss in y = (guess/truth)^power. For an SD the power is 2: y is a ratio of variances."""

    power: float = 1.0


@dataclass(frozen=True)
class RelativeSquared(RatioLoss):
    """(y − 1)² (Bernardo 2006, equation 2)."""

    name = "relative-squared"

    def __call__(self, guess: Array, truth: Array) -> Array:
        return ((guess / truth) ** self.power - 1) ** 2

    def best(self, posterior: Distribution) -> Array:
        first, second = (posterior.moment(-k * self.power) for k in (1, 2))
        return np.where(np.isinf(second), np.nan, first / second) ** (1 / self.power)

    def expected(self, posterior: Distribution, value: Array) -> Array:
        first, second = (posterior.moment(-k * self.power) for k in (1, 2))
        raised = value**self.power
        return np.where(np.isinf(second), np.inf, raised**2 * second - 2 * raised * first + 1)


@dataclass(frozen=True)
class Entropy(RatioLoss):
    """(y − 1 − log y)/2 (Bernardo 2006, equation 4)."""

    name = "entropy"

    def __call__(self, guess: Array, truth: Array) -> Array:
        log_ratio = self.power * np.log(guess / truth)
        return np.where(log_ratio == np.inf, np.inf, (np.expm1(log_ratio) - log_ratio) / 2)

    def best(self, posterior: Distribution) -> Array:
        inverse = posterior.moment(-self.power)
        return np.where(np.isinf(inverse), np.nan, inverse ** (-1 / self.power))


@dataclass(frozen=True)
class Quantile(Loss):
    """The pinball loss: q for each unit too low, and 1 − q for each unit too high.

    Its best guess is the posterior's q quantile.

    >>> from bestguess import priors, shrink
    >>> score = shrink.means(125, se=10, prior=priors.Normal(110, 15))
    >>> round(score.point(Quantile(0.1)), 2)
    109.72
    """

    q: float
    name = "quantile"
    summary = "a posterior quantile"

    def __post_init__(self) -> None:
        if not 0 < self.q < 1:
            raise InputError(f"A quantile loss needs a q between 0 and 1, not {self.q}.")

    def __call__(self, guess: Array, truth: Array) -> Array:
        return (truth - guess) * (self.q - (truth < guess))

    def __str__(self) -> str:
        return f"quantile({self.q:g})"

    def best(self, posterior: Distribution) -> Array:
        return posterior.ppf(self.q)


@dataclass(frozen=True)
class Linex(Loss):
    """exp(a·e) − a·e − 1, with e = guess − truth. For a > 0, too high costs more than too low.

    Its best guess is −log E exp(−a·truth) / a.

    >>> from bestguess import priors, shrink
    >>> score = shrink.means(125, se=10, prior=priors.Normal(110, 15))
    >>> round(score.point(Linex(0.1)), 2)
    116.92
    """

    a: float
    name = "linex"

    def __post_init__(self) -> None:
        if self.a == 0 or not math.isfinite(self.a):
            raise InputError(f"A LINEX loss needs a finite a other than 0, not {self.a}.")

    def __call__(self, guess: Array, truth: Array) -> Array:
        error = self.a * (guess - truth)
        return np.expm1(error) - error

    def __str__(self) -> str:
        return f"linex({self.a:g})"

    def best(self, posterior: Distribution) -> Array:
        return -posterior.log_mgf(-self.a) / self.a

    def expected(self, posterior: Distribution, value: Array) -> Array:
        mean, steep = posterior.mean(), np.expm1(self.a * (value - self.best(posterior)))
        return np.where(np.isinf(mean), np.inf, steep - self.a * (value - mean))


@dataclass(frozen=True)
class Custom(Loss):
    """The user's own function."""

    function: Callable[[Array, Array], Any]
    name = "custom"

    def __call__(self, guess: Array, truth: Array) -> Array:
        shape = np.broadcast_shapes(np.shape(guess), np.shape(truth))
        advice = "It is given NumPy arrays that broadcast, and must give a loss for each pair."
        try:
            losses = floats(self.function(guess, truth))
            if losses.ndim < len(shape) and losses.size < math.prod(shape):
                raise ValueError("it gave too few numbers")
            return np.broadcast_to(losses, shape)
        except (TypeError, ValueError) as error:
            raise InputError(f"The loss function failed: {error}. {advice}") from error


LossLike: TypeAlias = Loss | str | Callable[[Array, Array], Any]

_NAMED = {
    kind.name: kind() for kind in (Intrinsic, Squared, Absolute, ZeroOne, RelativeSquared, Entropy)
}


def parse(loss: LossLike) -> Loss:
    """The loss meant by a name, by text such as `"linex(0.5)"`, or by a function.

    >>> parse("quantile(0.9)")
    Quantile(q=0.9)
    """
    if isinstance(loss, Loss):
        return loss
    if callable(loss):
        return Custom(loss)
    text = str(loss).strip().lower()
    if written := re.fullmatch(r"(quantile|linex)\s*\(\s*(?:[qa]\s*=)?(.*)\)", text):
        try:
            parameter = float(written[2])
        except ValueError:
            raise InputError(f"The loss {loss!r} needs one number in its brackets.") from None
        return Quantile(parameter) if written[1] == "quantile" else Linex(parameter)
    if (named := _NAMED.get(text.replace("_", "-"))) is None:
        raise unknown_name("loss", loss, [*_NAMED, "quantile(Q)", "linex(A)"])
    return named
