"""The result of `estimate` and `shrink`. It computes only what it is asked for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bestguess.decisions import intervals, points
from bestguess.distributions.mapped import Map
from bestguess.errors import InputError, unknown_name
from bestguess.learning.observed import Observed
from bestguess.learning.population import Population
from bestguess.losses import LossLike
from bestguess.models.belief import Belief, MappedBelief
from bestguess.models.quantity import Quantity
from bestguess.numerics.arrays import Array, quiet
from bestguess.numerics.caching import cached_property
from bestguess.priors import Prior
from bestguess.result.posterior import Posterior, answer
from bestguess.tables.layout import Layout
from bestguess.tables.notes import Notes
from bestguess.tables.text import short_table


@dataclass(frozen=True, eq=False)
class Shrinkage:
    """What `shrink` worked from, on the likelihood's own scale (for ratios, the log)."""

    rows: Observed
    population: Population
    raw: Array


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """A posterior for each unit. Answers are numbers for one unit, and arrays for many."""

    belief: Belief
    quantity: Quantity
    layout: Layout
    notes: Notes = field(default_factory=Notes)
    method: Callable[[], Sequence[str]] = tuple
    """Sentences that say how the answers were made, and what they assume."""
    columns: Mapping[str, Any] = field(default_factory=dict)
    """Columns that the table has after the usual ones."""
    shrinkage: Shrinkage | None = None

    @property
    def posterior(self) -> Posterior:
        return Posterior(self.belief.posterior, self.layout)

    @property
    def prior(self) -> Prior:
        """The prior for a new row."""
        return self._shrunk("prior").population.prior

    @cached_property
    def log_likelihood(self) -> float:
        """The sum of the rows' log marginal densities under `prior`, with all constants."""
        shrinkage = self._shrunk("log_likelihood")
        return shrinkage.population.log_likelihood(shrinkage.rows)

    def point(self, loss: LossLike | None = None) -> Any:
        """The Bayes estimate: the value with the least posterior expected loss."""
        chosen = points.loss_for(self.quantity, loss)
        return answer(self.layout, lambda: points.point(self.belief, chosen).copy())

    def interval(self, level: float = 0.95, kind: str = "equal-tailed") -> tuple[Any, Any]:
        """(lower, upper), holding `level` of the posterior."""
        if not 0 < level < 1:
            raise InputError(f"`level` must lie between 0 and 1, such as 0.95; not {level}.")
        kinds = {"equal-tailed": intervals.equal_tailed, "shortest": intervals.shortest}
        if kind not in kinds:
            raise unknown_name("kind of interval", kind, kinds)
        lower, upper = kinds[kind](self.belief.posterior, level)
        return answer(self.layout, lambda: lower), answer(self.layout, lambda: upper)

    def prob_above(self, threshold: ArrayLike) -> Any:
        """P(truth > threshold)."""
        return self.posterior.sf(threshold)

    def prob_below(self, threshold: ArrayLike) -> Any:
        """P(truth < threshold)."""
        return answer(self.layout, self.belief.posterior.below, threshold)

    def expected_loss(self, value: ArrayLike, loss: LossLike | None = None) -> Any:
        """The posterior expected loss of reporting `value`; if intrinsic, per observation."""
        chosen = points.loss_for(self.quantity, loss)
        return answer(self.layout, lambda x: points.expected_loss(self.belief, chosen, x), value)

    @quiet
    def transform(self, function: Callable[[Array], Array]) -> "Result":
        """The result for a one-to-one function of the quantity."""
        probes = self.belief.posterior.ppf(np.array([[0.01], [0.5], [0.99]]))
        steps = np.diff(function(probes), axis=0)
        if (steps > 0).any() and (steps < 0).any():
            raise InputError("The function must be one-to-one.")
        mapping = Map(function, increasing=not (steps < 0).any())
        ends = mapping(np.array([self.quantity.lower, self.quantity.upper]))
        lower, upper = np.sort(np.where(np.isnan(ends), [-np.inf, np.inf], ends))
        quantity = Quantity(
            f"function of the {self.quantity.name}", lower, upper, self.quantity.default_loss
        )
        return replace(
            self, belief=MappedBelief.of(self.belief, mapping), quantity=quantity, columns={}
        )

    def table(
        self,
        *,
        level: float = 0.95,
        loss: LossLike | None = None,
        kind: str = "equal-tailed",
        threshold: float | None = None,
        polars: bool = False,
    ) -> Any:
        """The input's rows with the answers added, as the kind of frame that came in."""
        added = {"best_guess": self.point(loss), "posterior_sd": self.posterior.std()}
        added["lower"], added["upper"] = self.interval(level, kind)
        if threshold is not None:
            added["prob_above"] = self.prob_above(threshold)
        return self.layout.table({**added, **self.columns, "note": self.notes}, polars=polars)

    def sentences(self) -> list[str]:
        return list(self.method())

    def __repr__(self) -> str:
        return "\n".join([short_table(self.table(polars=True)).text(), *self.sentences()])

    def _shrunk(self, member: str) -> Shrinkage:
        if self.shrinkage is None:
            raise InputError(f"Only a result of `shrink` has a `{member}`.")
        return self.shrinkage
