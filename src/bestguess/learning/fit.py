"""What learning a prior gives, and what a family of priors must provide."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.distributions.mixture import Mixture, Part, blended, member
from bestguess.learning.passes import Passes
from bestguess.models.likelihood import Likelihood
from bestguess.models.quantity import Quantity
from bestguess.models.selection import Rule
from bestguess.models.size_trend import SizeTrend
from bestguess.models.update import update
from bestguess.models.variance_function import VarianceFunction
from bestguess.numerics.arrays import Array, per_row, stack
from bestguess.numerics.special import log_sum_exp


@dataclass(frozen=True)
class Hypothesis:
    """How a table came about. By default its errors are right, and say nothing of the truths."""

    variance_function: VarianceFunction | None = None
    """The errors follow the values."""
    size_trend: SizeTrend | None = None
    """The truths follow the rows' sizes."""
    selection: Rule | None = None
    """Rows were left out."""

    def read(self, data: Likelihood) -> Likelihood:
        return data if self.variance_function is None else data.following(self.variance_function)

    def moved(self, data: Likelihood, prior: Mixture) -> Mixture:
        """Each row's own prior. A point mass stays where it is."""
        if (trend := self.size_trend) is None:
            return prior
        return Mixture(
            tuple(
                Part(
                    per_row(part.weight, data.size),
                    part.components if part is prior.points else trend.moved(data, part.components),
                )
                for part in prior.parts
            )
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit:
    """A prior treated as known. A subclass may carry the uncertainty of one that is not."""

    predictive: Mixture
    """The prior for a new row, of typical size."""
    description: str
    """Finishes the sentence "The prior is ...", for people."""
    warnings: tuple[str, ...] = ()
    """Sentences about the whole fit that the user must see, such as that it has collapsed."""
    gap: float | None = None
    """A bound on how far the log-likelihood is from the family's best."""
    null: float | None = None
    """Where the family has its point mass, if it has one."""
    resolution: float = 0.0
    """The distance on the working scale within which the data cannot tell prior mass apart."""
    hypothesis: Hypothesis = field(default_factory=Hypothesis)
    others_kept: float = 0.0
    """Under a selection, the chance that a row which fails the rule is kept."""
    share_kept: float = 1.0
    """Under a selection, the share of all rows that are in the table."""

    def update(self, data: Likelihood) -> Distribution:
        """The posteriors of a block of fitted rows, each a smooth function of that row alone."""
        data = self.hypothesis.read(data)
        prior = self.hypothesis.moved(data, self.predictive)
        part, *others = prior.parts
        single = not others and len(part.weight) == 1
        quick = data.posterior_under(member(part.components, 0)) if single else None
        return quick or update(data, prior).posterior

    def priors(self, data: Likelihood) -> Distribution:
        """The prior of each of these rows."""
        return data.uninformed(self.hypothesis.moved(self.hypothesis.read(data), self.predictive))

    def log_marginal(self, data: Likelihood) -> Array:
        """The log density of each of a block of new rows."""
        data = self.hypothesis.read(data)
        return update(data, self.hypothesis.moved(data, self.predictive)).log_marginal

    def rivals(self) -> list[tuple[float, "Fit"]]:
        """The fit under each hypothesis that the data leave plausible, with its chance."""
        return [(1.0, self)]

    def scenarios(self) -> list[tuple[float, "Fit"]]:
        """Known priors that the data leave plausible, with chances that add to 1."""
        return [(1.0, self)]


@dataclass(frozen=True, eq=False, kw_only=True)
class Blend(Fit):
    """The average of the fits under rival hypotheses."""

    members: tuple[tuple[float, Fit], ...]

    def update(self, data: Likelihood) -> Distribution:
        return blended([(chance, fit.update(data)) for chance, fit in self.members])

    def priors(self, data: Likelihood) -> Distribution:
        return blended([(chance, fit.priors(data)) for chance, fit in self.members])

    def log_marginal(self, data: Likelihood) -> Array:
        return log_sum_exp(stack(*(np.log(p) + fit.log_marginal(data) for p, fit in self.members)))

    def rivals(self) -> list[tuple[float, Fit]]:
        return list(self.members)

    def scenarios(self) -> list[tuple[float, Fit]]:
        return [(p * q, known) for p, fit in self.members for q, known in fit.scenarios()]


def blend(rivals: list[tuple[float, Fit]]) -> Fit:
    """One fit from several, whose chances add to 1."""
    (_, first), *others = rivals
    if not others:
        return first
    return Blend(
        predictive=blended([(chance, fit.predictive) for chance, fit in rivals]),
        description=first.description,
        warnings=max(rivals, key=lambda rival: rival[0])[1].warnings,
        null=first.null,
        resolution=sum(chance * fit.resolution for chance, fit in rivals),
        members=tuple(rivals),
    )


def warned(fit: Fit, *warnings: str) -> Fit:
    return replace(fit, warnings=fit.warnings + warnings) if warnings else fit


@dataclass(frozen=True)
class Options:
    centre: float | Literal["estimate"] = 0.0
    kept: Rule | Literal["all"] | None = None
    """The rule that chose the rows; None if the user has not said."""
    plain_scale: bool = False
    """Whether the rows are means that the user has not called ratios."""
    coefficients: int = 0
    """How many, beyond an intercept, a trend has already taken out of these rows."""


@dataclass(frozen=True)
class Family:
    """A way to learn a prior from at least three rows, all of which are informative."""

    name: str
    quantities: tuple[Quantity, ...]
    learn: Callable[[Passes, Options], Fit]
    centred: bool = False
    """Whether it takes `centre=`."""
    trend: Literal["likelihood", "least-squares", "uncertain"] = "likelihood"
    """How covariates are fitted: by weight, without (as limma), or carrying their uncertainty."""
    selects: bool = False
    """Whether it allows for the rule that chose the rows."""

    @property
    def textbook(self) -> bool:
        """Whether it takes the rows as they are, so as to agree with its source."""
        return self.trend != "uncertain"


def least_spread(error: float, count: float) -> float:
    """About the least SD of the truth that `count` rows with this error can tell from none."""
    return 0.8 * error * (2 / count) ** 0.25


def ramp(value: float | Array, start: float, end: float) -> Array:
    """0 up to `start` and 1 from `end`. A model that enters by it makes no jump in the answers."""
    return np.clip((value - start) / (end - start), 0.0, 1.0)
