"""The rival estimators of a normal variance, each as a divisor of the sum of squares S.

Stein's and its relatives also look at t = √n·|mean − target|/√S: a mean near its target is taken
as one more reading of the spread (Bernardo 2006, section 1.2).
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from bestguess.errors import InputError, unknown_name
from bestguess.models.divergences import best_pivot
from bestguess.numerics.arrays import Array, Batch, Numbers
from bestguess.numerics.special import log_rising


@dataclass(frozen=True, eq=False)
class Divisor(Batch):
    """S/(base + extra(t)), for one sample size a row. `base` is NaN where there is no estimate."""

    base: Array

    @property
    def reach(self) -> Numbers:
        """The t beyond which `extra` is 0."""
        return 0.0

    def extra(self, t: Array) -> Array:
        return np.zeros_like(t)

    def __call__(self, t: Array) -> Array:
        return self.base + self.extra(t)


@dataclass(frozen=True, eq=False)
class Pretest(Divisor):
    """The smaller of S/base and the squares about the target over base + 1 (equations 3 and 5)."""

    @property
    def reach(self) -> Numbers:
        return self.base**-0.5

    def extra(self, t: Array) -> Array:
        return np.maximum((self.base + 1) / (1 + t * t) - self.base, 0.0)


@dataclass(frozen=True, eq=False)
class Smoothed(Divisor):
    """Brewster and Zidek's S/base · I(1/2, c)/I(1/2, c + 1), with c = base/2.

    I is the incomplete beta function at t²/(1 + t²). Its recurrence in c gives `extra` directly.
    """

    @property
    def reach(self) -> Numbers:
        return np.inf

    def extra(self, t: Array) -> Array:
        t, c = np.clip(t, 1e-100, 1e100), self.base / 2
        log_step = np.log(t) - (c + 0.5) * np.log1p(t * t) - special.betaln(0.5, c)
        return 2 * np.exp(log_step) / special.betainc(0.5, c, t * t / (1 + t * t))


Recipe = Callable[[Array], Divisor]


def _plain(divisor: Callable[[Array], Array]) -> Recipe:
    def recipe(n: Array) -> Divisor:
        base = divisor(n)
        return Divisor(np.where(base > 0, base, np.nan))

    return recipe


def _squared_mean_of_chi(df: Array) -> Array:
    return np.where(df > 0, 2 * np.exp(2 * log_rising(df / 2, 0.5)), 0.0)


OF_VARIANCE: dict[str, Recipe] = {
    "mle": _plain(lambda n: n),
    "unbiased": _plain(lambda n: n - 1),
    "mre": _plain(lambda n: n + 1),
    "posterior-mean": _plain(lambda n: n - 3),
    "posterior-mode": _plain(lambda n: n + 1),
    "stein": lambda n: Pretest(n + 1),
    "brown": lambda n: Pretest(n - 1),
    "brewster-zidek": lambda n: Smoothed(n + 1),
    "brewster-zidek-entropy": lambda n: Smoothed(n - 1),
    "intrinsic": _plain(lambda n: 2 * best_pivot((n - 1) / 2)),
}

# The SD's estimate is the root of S over these. Three do not follow from the variance's.
OF_SD: dict[str, Recipe] = {
    "sample-sd": OF_VARIANCE["unbiased"],
    **OF_VARIANCE,
    "unbiased": _plain(lambda n: _squared_mean_of_chi(n - 1)),
    "posterior-mean": _plain(lambda n: _squared_mean_of_chi(n - 2)),
    "posterior-mode": _plain(lambda n: n),
}

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_DIVISOR = re.compile(rf"(?:divisor[=:(]?)?(?:(n)([-+]{_NUMBER})?|([-+]?{_NUMBER}))\)?")


def named(name: object, known: dict[str, Recipe]) -> tuple[str, Recipe]:
    """The label and the estimator for a name, or for a divisor such as 3.5 or "n-2"."""
    text = str(name).strip().lower().replace("_", "-").replace("−", "-")
    if text in known:
        return text, known[text]
    if not (written := _DIVISOR.fullmatch(text.replace(" ", ""))):
        raise unknown_name("estimator", name, [*known, "n-2", "4"])
    if written[1]:
        shift = float(written[2] or 0)
        return f"divisor n{shift:+g}" if shift else "divisor n", _plain(lambda n: n + shift)
    if not 0 < (fixed := float(written[3])) < np.inf:
        raise InputError(f"A divisor must be positive and finite, not {name}.")
    return f"divisor {fixed:g}", _plain(lambda n: np.full_like(n, fixed))
