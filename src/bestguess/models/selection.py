"""The rule by which the rows of a table were chosen.

A row's posterior does not depend on it. The fit of the prior does: each row's density is divided
by the chance that such a row is kept (Hedges 1984).
"""

import re
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy import special

from bestguess.distributions.base import Distribution
from bestguess.errors import InputError
from bestguess.models.likelihood import Likelihood
from bestguess.numerics.arrays import Array, Mask, floats

SIGNIFICANT = float(-special.ndtri(0.025))
_WRITTEN = re.compile(r"(\|?)(p|z|t|value)\1([<>])=?([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)")


@dataclass(frozen=True)
class Rule:
    """Rows pass above `cut`, below it, or with a `side` of 0 beyond ±`cut`.

    The cut is on the value, on z = value/se, or on the normal score of the p-value.
    """

    on: Literal["value", "z", "p"]
    cut: float
    side: int = 0
    partial: bool = False
    """Whether an unknown share of the other rows was kept too."""

    @classmethod
    def parse(cls, text: object, *, ratio: bool = False) -> Self:
        """
        >>> Rule.parse("|z| > 3"), str(Rule.parse("p<5e-8"))
        (Rule(on='z', cut=3.0, side=0, partial=False), 'p < 5e-08')
        """
        packed = re.sub(r"\s", "", str(text).lower()).translate(str.maketrans("−≤≥_", "-<>-"))
        if packed.replace("-", "") == "mostlysignificant":
            return cls("p", SIGNIFICANT, partial=True)
        if match := _WRITTEN.fullmatch(packed):
            both, on, above, cut = bool(match[1]), match[2], match[3] == ">", float(match[4])
            side = 0 if both else 1 if above else -1
            if on == "p" and not (both or above) and 1e-300 < cut < 1:
                return cls("p", float(-special.ndtri(cut / 2)))
            if on == "value" and ratio:
                cut = float(np.log(cut)) if cut > 0 else np.nan
            if on != "p" and np.isfinite(cut) and (side or (above and cut > 0)):
                return cls("value" if on == "value" else "z", cut, side)
        raise InputError(
            f"`kept` cannot be {str(text)[:80]!r}. Write a rule like 'p < 0.05', '|z| > 1.96', "
            "'z > 1.645' or 'value > 0.02'; or 'mostly-significant', or 'all'."
        )

    def __str__(self) -> str:
        if self.partial:
            return "mostly-significant"
        if self.on == "p" and not self.side:
            return f"p < {2 * special.ndtr(-self.cut):.2g}"
        name = "value" if self.on == "value" else "z"
        return (
            f"{name if self.side else f'|{name}|'} {'<' if self.side < 0 else '>'} {self.cut:.4g}"
        )

    def edges(self, data: Likelihood) -> tuple[Array, Array]:
        """Each row passes below the first of these and above the second."""
        cut, (_, se), df = floats([self.cut]), data.working(), data.error_df()
        if self.on == "p" and df is not None:
            cut = -np.sign(cut) * special.stdtrit(df, special.ndtr(-np.abs(cut)))
        cut, never = cut if self.on == "value" else cut * se, np.full(1, np.inf)
        return (-cut, cut) if not self.side else (-never, cut) if self.side > 0 else (cut, never)

    def failed(self, data: Likelihood, slack: float = 0.0) -> Mask:
        """The rows that fall short by more than this share of the cut."""
        (lower, upper), value = self.edges(data), data.raw()
        above = value > lower * (1 + slack * np.sign(lower))
        return above & (value < upper * (1 - slack * np.sign(upper)))

    def chance(self, data: Likelihood, components: Distribution) -> Array:
        """That of passing, for a row with this error and a truth from each component."""
        (lower, upper), (centre, width) = self.edges(data), components.rough()
        spread = np.hypot(data.working()[1], width)
        return data.error_cdf((lower - centre) / spread) + data.error_cdf((centre - upper) / spread)

    def kept_above(self, data: Likelihood, truth: Array, start: Array, others: float) -> Array:
        """The chance of a kept value above `start`. A failure is kept with the chance `others`."""
        (lower, upper), se = self.edges(data), data.working()[1]

        def above(edge: Array) -> Array:
            return data.error_cdf((truth - edge) / se)

        under = np.maximum(
            data.error_cdf((lower - truth) / se) - data.error_cdf((start - truth) / se), 0
        )
        return others * above(start) + (1 - others) * (above(np.maximum(start, upper)) + under)
