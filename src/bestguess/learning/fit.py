"""What learning a prior gives, and what a family of priors must provide."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from bestguess.distributions.base import Distribution
from bestguess.distributions.mixture import Mixture, member
from bestguess.learning.passes import Passes
from bestguess.models.likelihood import Likelihood
from bestguess.models.quantity import Quantity
from bestguess.models.update import update


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit:
    """A prior treated as known. A subclass may carry the uncertainty of one that is not."""

    predictive: Mixture
    """The prior for a new row."""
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

    def update(self, data: Likelihood) -> Distribution:
        """The posteriors of a block of fitted rows, each a smooth function of that row alone."""
        part, *others = self.predictive.parts
        single = not others and len(part.weight) == 1
        quick = data.posterior_under(member(part.components, 0)) if single else None
        return quick or update(data, self.predictive).posterior

    def scenarios(self) -> list[tuple[float, Mixture]]:
        """Priors that the data leave plausible, with chances that add to 1."""
        return [(1.0, self.predictive)]


@dataclass(frozen=True)
class Options:
    centre: float | Literal["estimate"] = 0.0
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
    follows_se: bool = False
    """Whether the prior of means may depend on the standard error."""


def least_spread(error: float, count: float) -> float:
    """About the least SD of the truth that `count` rows with this error can tell from none."""
    return 0.8 * error * (2 / count) ** 0.25
