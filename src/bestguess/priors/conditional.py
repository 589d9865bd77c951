"""Learned priors that differ from row to row. They are saved and loaded like any other."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import msgspec

from bestguess.distributions.base import Distribution
from bestguess.errors import InputError
from bestguess.models.size_trend import SizeTrend
from bestguess.models.variance_function import VarianceFunction
from bestguess.priors.base import Prior
from bestguess.priors.families import Plain, Written


class Rival(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A `prior` under one hypothesis: the errors follow the values, or the truths the sizes."""

    weight: float
    prior: Written
    variance_function: VarianceFunction | None = None
    size_trend: SizeTrend | None = None


class Averaged(Plain, frozen=True):
    """The default prior, where it depends on a row's size or on how its error follows its value.

    Outside `shrink`, it stands for the prior of a row of typical size.
    """

    rivals: Sequence[Rival]

    def __post_init__(self) -> None:
        if not self.rivals or not all(0 < rival.weight < 1e150 for rival in self.rivals):
            raise InputError("An averaged prior needs rivals, each with a positive weight.")

    def components(self) -> Iterator[tuple[float, Distribution]]:
        total = sum(rival.weight for rival in self.rivals)
        for rival in self.rivals:
            for weight, component in rival.prior.components():
                yield weight * rival.weight / total, component

    def __str__(self) -> str:
        return "a prior that depends on each row's precision"


class Term(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One covariate's part in the centre of the prior: its columns times `coefficients`.

    A numeric covariate is first standardised, as (x − centre)/scale. It is then one column, or
    with `knots` a natural cubic spline. A categorical one has a column for each of its `levels`.
    """

    name: str
    coefficients: Sequence[float] = ()
    centre: float = 0.0
    scale: float = 1.0
    knots: Sequence[float] = ()
    levels: Sequence[str] = ()
    errors: Sequence[float] = ()
    """How unsure the centre is, as an SD: for each of the `levels`, and last for any other."""

    @property
    def width(self) -> int:
        """The number of its columns."""
        return len(self.levels) or max(len(self.knots) - 1, 1)


class Trending(Prior, frozen=True):
    """truth = intercept + Σ terms + se_slope · log r + r^se_power · u, with u from `residual`.

    Here r is the row's standard error over `typical_se`, kept within `se_range`. For variances and
    rates the equation is that of the log, and for proportions that of the logit.
    """

    residual: Written | Averaged
    terms: Sequence[Term] = ()
    intercept: float = 0.0
    se_slope: float = 0.0
    se_power: float = 0.0
    typical_se: float = 1.0
    se_range: tuple[float, float] = (1.0, 1.0)

    def __post_init__(self) -> None:
        self._settle("typical_se", positive=True)
        self._settle("se_range", positive=True, several=True)
        for term in self.terms:
            increasing = all(a < b for a, b in zip(term.knots, term.knots[1:], strict=False))
            counted = len(term.coefficients) == term.width
            counted &= not term.errors or len(term.errors) == len(term.levels) + 1 > 1
            if not (counted and term.scale > 0 and increasing):
                raise InputError(f"The prior's term for {term.name!r} does not add up.")

    @property
    def causes(self) -> str:
        """What the prior depends on, in words."""
        names = [term.name for term in self.terms]
        names += ["the standard error"] if self.se_slope or self.se_power else []
        return " and ".join(names)

    @property
    def effects(self) -> dict[str, Any]:
        return {
            term.name: dict(zip(term.levels, term.coefficients, strict=True))
            if term.levels
            else term.coefficients[0] / term.scale
            for term in self.terms
            if not term.knots
        }

    def __str__(self) -> str:
        slopes = ", ".join(
            f"{effect:.4g} per unit of {name}"
            for name, effect in self.effects.items()
            if not isinstance(effect, dict)
        )
        return f"a prior that depends on {self.causes}" + (slopes and f" ({slopes})")


class Grouped(Prior, frozen=True):
    """A separate prior for each group of `within`, by the group's label."""

    priors: dict[str, Written | Averaged | Trending]

    @property
    def effects(self) -> dict[str, Any]:
        return {label: prior.effects for label, prior in self.priors.items()}

    def __str__(self) -> str:
        return f"a prior for each of {len(self.priors):,} groups"

    def __getitem__(self, label: object) -> Written | Averaged | Trending:
        return self.priors[str(label)]


class Pooled(Prior, frozen=True):
    """A `prior` for means, with what was learned about the variance of one reading.

    That knowledge is worth a sample variance of `variance` on `df` degrees of freedom. Unless
    `of_readings`, it is of squared standard errors. Rows of the other kind do not use it. With a
    `variance_function`, that is the variance at a typical level. It is worth less to a unit far
    from the `levels`, which are a centre and an SD.
    """

    prior: Written | Averaged | Trending | Grouped
    variance: float
    df: float
    of_readings: bool = True
    variance_function: VarianceFunction | None = None
    levels: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        self._settle("variance", positive=True)
        self._settle("df", positive=True)

    @property
    def effects(self) -> dict[str, Any]:
        return self.prior.effects

    def __str__(self) -> str:
        return str(self.prior)


class Overdispersed(Prior, frozen=True):
    """A `prior`, with how far the rows of one unit differ beyond their own errors.

    That variance is one of `variances`, with chances proportional to `weights`. For proportions it
    is in units of p(1 − p), and for rates of the squared rate. Only calls with `by` use it.
    """

    prior: Written | Averaged | Trending | Grouped | Pooled
    variances: Sequence[float]
    weights: Sequence[float]

    def __post_init__(self) -> None:
        variances, weights = (self._settle(name, several=True) for name in ("variances", "weights"))
        if (
            len(variances) != len(weights)
            or min(*variances, *weights, 0, 0) < 0
            or not any(weights)
        ):
            raise InputError(
                "An overdispersed prior needs a weight for each variance, and none negative."
            )

    @property
    def effects(self) -> dict[str, Any]:
        return self.prior.effects

    def __str__(self) -> str:
        return str(self.prior)


Saved: TypeAlias = Written | Averaged | Trending | Grouped | Pooled | Overdispersed
