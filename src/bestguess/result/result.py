"""The result of `estimate` and `shrink`. It computes only what it is asked for."""

import html
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bestguess.decisions import choices, evidence, points
from bestguess.decisions.spread import Spread
from bestguess.decisions.steps import forwards, unmapped
from bestguess.errors import InputError
from bestguess.learning.check import Check
from bestguess.losses import LossLike
from bestguess.models.belief import Belief
from bestguess.models.quantity import Quantity
from bestguess.numerics.arrays import Array, quiet
from bestguess.numerics.caching import cached_property
from bestguess.priors import Prior
from bestguess.result import checks, choosing, sentences, transforms
from bestguess.result.answers import Answers, interval
from bestguess.result.choosing import Decision
from bestguess.result.posterior import Posterior, answer, by_row
from bestguess.result.ranking import Ranks, prob_beats
from bestguess.result.remeasuring import value_of_measurement
from bestguess.result.request import Request
from bestguess.result.shrinkage import Shrinkage, needed
from bestguess.result.totalling import Total, summary, total
from bestguess.tables.chosen_rows import rows_of
from bestguess.tables.layout import Layout
from bestguess.tables.notes import Notes
from bestguess.tables.short_table import ShortTable, short_table

_SHOWN_ROWS = 20


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """A posterior for each unit. Answers are numbers for one unit, and arrays for many.

    >>> from bestguess import priors, shrink
    >>> score = shrink.means(125, se=10, prior=priors.Normal(110, 15))
    >>> round(score.point(), 1), [round(end, 1) for end in score.interval()]
    (120.4, [104.1, 136.7])
    """

    belief: Belief
    quantity: Quantity
    layout: Layout
    notes: Notes = field(default_factory=Notes)
    method: Callable[[], Sequence[str]] = tuple
    """Sentences that say how the answers were made, and what they assume."""
    columns: Mapping[str, Any] = field(default_factory=dict)
    """Columns that the table has after the usual ones."""
    shrinkage: Shrinkage | None = None
    call: str = ""
    """The Python call that gives this result, for its report."""
    ratio: bool | None = None
    """Whether t and 1/t lie equally far from no effect. By default the quantity's name tells."""

    # What is known

    @property
    def posterior(self) -> Posterior:
        """The distribution of each true value, with SciPy's names for its methods."""
        return Posterior(self.belief.posterior, self.layout)

    @property
    def prior(self) -> Prior:
        """The prior for a new row."""
        return needed(self.shrinkage, "prior").population.prior

    @property
    def raw(self) -> Any:
        """What each unit measured before shrinking, on the scale of the best guesses."""
        raw, (_, steps) = needed(self.shrinkage, "raw").raw, unmapped(self.belief)
        return answer(self.layout, lambda: forwards(steps, raw).copy())

    @cached_property
    def log_likelihood(self) -> float:
        """The sum of the rows' log marginal densities under `prior`, with all constants."""
        shrinkage = needed(self.shrinkage, "log_likelihood")
        return shrinkage.population.log_likelihood(shrinkage.rows)

    @property
    def gap(self) -> float | None:
        """A bound on how far the fit stopped from its optimum, in log-likelihood, if it has one."""
        gaps = [fit.gap for fit in needed(self.shrinkage, "gap").fits if fit.gap is not None]
        return float(sum(gaps)) if gaps else None

    @property
    def warnings(self) -> tuple[str, ...]:
        """Reasons to doubt the answers, each with what to try. A misfit in `check` is one."""
        return () if self.shrinkage is None else self.shrinkage.warnings

    def check(self) -> Check:
        """Set the data against what the prior predicts."""
        if (found := needed(self.shrinkage, "check").check) is None:
            raise InputError("There is nothing to check: no row has both data and a proper prior.")
        return found

    # Each unit by itself

    def point(self, loss: LossLike | None = None) -> Any:
        """The Bayes estimate: the value with the least posterior expected loss.

        Where there is none it is infinite or NaN, and the table has a note.
        """
        chosen = points.loss_for(self.quantity, loss)
        return answer(self.layout, lambda: points.point(self.belief, chosen).copy())

    def interval(self, level: float = 0.95, kind: str = "equal-tailed") -> tuple[Any, Any]:
        """(lower, upper), holding `level` of the posterior.

        The other kinds are `"shortest"`, and `"intrinsic"` for the values of least expected loss.
        """
        lower, upper = interval(self.belief, checks.share(level, "level", 0.95), kind)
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

    def test(self, null: ArrayLike) -> evidence.Evidence:
        """Bernardo's reference test. Its `statistic` is the expected discrepancy of `null`."""
        values = checks.null_value(by_row(self.layout, null), self.quantity)
        return evidence.test(self.belief, values, scalar=self.layout.scalar)

    def transform(self, function: Callable[[Any], Any]) -> "Result":
        """The result for a one-to-one function of the quantity, such as a log or a precision.

        Intrinsic estimates, medians and intervals follow the function. Means and modes do not.

        >>> from bestguess import priors, shrink
        >>> rate = shrink.rates(4, exposure=2, prior=priors.Gamma(2, 2))
        >>> round(rate.transform(lambda rate: 1 / rate).point(), 3)
        0.8
        """
        belief, quantity = transforms.transformed(self.belief, self.quantity, function)
        call = self.call and f"{self.call}.transform(function)"
        ratio = choosing.stays_ratio(self, belief)
        return replace(self, belief=belief, quantity=quantity, columns={}, call=call, ratio=ratio)

    def decide(
        self,
        threshold: ArrayLike,
        *,
        cost_wrong: float = 1.0,
        cost_missed: float = 1.0,
        cost_by: str = "distance",
        lower_is_better: bool = False,
    ) -> Decision:
        """Whether to act on each unit, where acting is right if the truth beats `threshold`.

        Acting wrongly costs `cost_wrong`, and failing to act `cost_missed`, for each unit of
        distance from the threshold; with `cost_by="mistake"`, once.

        >>> from bestguess import priors, shrink
        >>> choice = shrink.means(1, se=1, prior=priors.Normal(0, 1)).decide(0)
        >>> choice.act, round(choice.loss_if_act, 4), round(choice.loss_if_not, 4)
        (True, 0.0998, 0.5998)
        """
        stakes = checks.stakes(cost_wrong, cost_missed, cost_by, lower_is_better)
        chance = self.prob_below(threshold) if lower_is_better else self.prob_above(threshold)

        def losses(edge: Array) -> Array:
            return choices.expected_losses(self.belief.posterior, checks.per_unit(edge), stakes)

        acting, not_acting = answer(self.layout, losses, threshold)
        if self.layout.scalar:
            return Decision(chance, float(acting), float(not_acting))
        return Decision(chance, acting, not_acting)

    def value_of_measurement(
        self,
        threshold: float | None = None,
        *,
        amount: float | None = None,
        cost_wrong: float = 1.0,
        cost_missed: float = 1.0,
        cost_by: str = "distance",
        lower_is_better: bool = False,
    ) -> Any:
        """How far measuring a unit again would cut the expected loss of `decide`.

        With no `threshold`, the loss is the squared error. The measurement is one more reading,
        or as many trials or as much exposure again; `amount` gives another number of those.
        This is the expected value of sample information of Raiffa and Schlaifer (1961).

        For `estimate`, other than of an SD, variance, proportion or rate, it is approximate:
        the new reading is taken to be normal, and as precise as each of those in hand.

        >>> from bestguess import priors, shrink
        >>> score = shrink.means(125, se=10, prior=priors.Normal(110, 15))
        >>> round(score.value_of_measurement(120), 2)
        1.94
        """
        stakes = checks.stakes(cost_wrong, cost_missed, cost_by, lower_is_better)
        return answer(self.layout, lambda: value_of_measurement(self, threshold, stakes, amount))

    def false_sign_rate(self, null: float | None = None) -> Any:
        """The chance that the truth is not on its likelier side of `null` (Stephens 2017).

        That is 0 (1 for a ratio), or wherever the prior has its point mass. It is ashr's lfsr.
        """
        return answer(self.layout, lambda: choosing.false_sign_rate(self, null))

    def null_probability(self) -> Any:
        """The posterior probability of the prior's point mass: the local false discovery rate."""
        return answer(self.layout, lambda: choosing.null_probability(self))

    # The units together

    def s_values(self, null: float | None = None) -> Any:
        """The expected share of wrong signs among the rows at least as sure as each one."""
        rates = choosing.false_sign_rate(self, null)
        return answer(self.layout, lambda: choosing.running_rate(self, rates))

    def q_values(self) -> Any:
        """The expected share of true nulls among the rows at least as sure as each one."""
        chances = choosing.null_probability(self)
        return answer(self.layout, lambda: choosing.running_rate(self, chances))

    def select(
        self,
        *,
        top: int | None = None,
        above: float | None = None,
        below: float | None = None,
        beyond: float | None = None,
        fdr: float | None = None,
        lower_is_better: bool = False,
    ) -> Any:
        """A mask: the `top` best guesses, or all that can be called `above` or `below` a value.

        For those, the expected share of false discoveries is at most `fdr`. With a learned prior,
        a truth too near the value for the data to tell them apart may count as false: the table's
        `prob_discovery` is the probability used. With no prior the rule is Benjamini and
        Hochberg's. Given both rules, it takes the best of the discoveries.

        `beyond=t` selects on both sides at one `fdr`. Each discovery claims a direction: above t
        or below −t. For a ratio the edges are t and 1/t, and for another quantity that cannot be
        negative both are t. `top` then takes the discoveries that lie farthest out.

        >>> from bestguess import priors, shrink
        >>> effects = shrink.means([4.0, 0.5, 6.0], se=[1, 1, 9], prior=priors.Normal(0, 1))
        >>> effects.select(top=2).tolist(), effects.select(above=0, fdr=0.1).tolist()
        ([True, True, False], [True, False, False])
        >>> effects = shrink.means([4.0, 0.5, -5.0], se=1, prior=priors.Normal(0, 1))
        >>> effects.select(beyond=0, fdr=0.05).tolist()
        [True, False, True]
        """
        given = {"above": above, "below": below, "beyond": beyond}
        limits = {name: checks.finite(x, name) for name, x in given.items() if x is not None}
        if len(limits) != (fdr is not None) or (top is None and fdr is None):
            raise InputError("Give `top`, or give `fdr` with one of `above`, `below` and `beyond`.")
        if beyond is not None:
            choosing.both_edges(self, beyond, "beyond")  # so that an error names this keyword
        request = Request(
            top=top,
            threshold=next(iter(limits.values()), None),
            fdr=fdr,
            two_sided=beyond is not None,
            lower_is_better=below is not None if limits else lower_is_better,
        )
        return answer(self.layout, lambda: Answers(self, request).selected)

    def total(self, mask: Any = None, *, mean: bool = False) -> Total:
        """The total, or the `mean`, of the true values of some rows: by default, of all.

        `mask` may also hold positions or names. It may depend on the data in any way.
        """
        return total(self, rows_of(self.layout, mask), mean=mean)

    def ranks(self, *, lower_is_better: bool = False) -> Ranks:
        """The ranks of the true values among the rows that have an answer; 1 is the largest."""
        return Ranks.of(self, lower_is_better=lower_is_better)

    def prob_top(self, count: int, *, lower_is_better: bool = False) -> Any:
        """The chance that each true value is among the `count` largest."""
        return self.ranks(lower_is_better=lower_is_better).prob_top(count)

    def prob_beats(self, one: Any, other: Any) -> Any:
        """P(truth of `one` > truth of `other`), for units given by position or name."""
        return prob_beats(self, one, other)

    def summary(self) -> Spread:
        """The SD of the measurements, that of the true values, and the share that is noise."""
        return summary(self)

    # For people

    def table(
        self,
        *,
        level: float = 0.95,
        loss: LossLike | None = None,
        kind: str = "equal-tailed",
        threshold: float | None = None,
        null: float | None = None,
        lower_is_better: bool = False,
        decide: bool = False,
        cost_wrong: float = 1.0,
        cost_missed: float = 1.0,
        cost_by: str = "distance",
        one_more: bool = False,
        top: int | None = None,
        fdr: float | None = None,
        two_sided: bool = False,
        ranks: bool = False,
        error_rates: bool = False,
        rows: Any = None,
        polars: bool = False,
    ) -> Any:
        """The input's rows with the answers added, as the kind of frame that came in.

        It adds `best_guess`, `posterior_sd`, `lower`, `upper` and `note`, and on request:

        | Keyword | Columns |
        | --- | --- |
        | `threshold` | `prob_above`, or `prob_below` if `lower_is_better` |
        | `null` | `test_statistic`, `least_statistic`, `evidence` |
        | `decide`, or any cost | `loss_if_act`, `loss_if_not`, `act` |
        | `one_more` | `value_of_one_more` |
        | `top`, or `fdr` with `threshold` | `selected`; with `fdr` and a prior, `prob_discovery` before it |
        | `two_sided`, with `fdr` | `direction`, and both `prob_above` and `prob_below`, each at its own edge |
        | `ranks` | `rank`, `rank_lower`, `rank_upper`, and with `top`, `prob_top` |
        | `error_rates` | `false_sign_rate`, `s_value`; with a point mass, `null_probability`, `q_value` |

        `rows` keeps only some rows, and `polars` gives a Polars frame whatever came in.
        """  # noqa: E501
        asked = self.asked(
            rows, level=level, loss=loss, kind=kind, threshold=threshold, null=null,
            lower_is_better=lower_is_better, decide=decide, cost_wrong=cost_wrong,
            cost_missed=cost_missed, cost_by=cost_by, one_more=one_more, top=top, fdr=fdr,
            two_sided=two_sided, ranks=ranks, error_rates=error_rates,
        )  # fmt: skip
        return self.layout.table(asked.columns(), polars, asked.rows)

    def asked(self, rows: Any = None, **options: Any) -> Answers:
        """The numbers behind a table. The last are kept, as sentences and a report follow it."""
        request = Request(**options)
        if request.null is not None:
            checks.finite(request.null, "null")
        if rows is not None:
            return Answers(self, request, rows_of(self.layout, rows))
        last: Answers | None = vars(self).get("_answers")
        if last is None or last.request != request:
            # A copy, since a cycle of references would keep large arrays alive.
            last = vars(self)["_answers"] = Answers(replace(self), request)
        return last

    def findings(self, **options: Any) -> list[str]:
        """What the answers say, in plain sentences. It takes the keywords of `table`."""
        return sentences.findings(self.asked(**options))

    def remarks(self, **options: Any) -> list[str]:
        """The table's notes and warnings, each once, with the number of rows that have it."""
        return sentences.named_remarks(self.asked(**options).notes, self.layout)

    def sentences(self, **options: Any) -> list[str]:
        """The `findings`, the `remarks`, the verdict of the `check`, and the `method`."""
        said = [*self.findings(**options), *self.remarks(**options), *self.warnings]
        said += sentences.of_check(self)
        return list(dict.fromkeys([*said, *self.method()]))

    def plot(self, kind: str | None = None, **options: Any) -> Any:
        """A picture, as Matplotlib axes. See `bestguess.plots.plot` for the kinds and options."""
        from bestguess import plots

        return plots.plot(self, kind, **options)

    def report(self, path: str | PathLike[str], **options: Any) -> None:
        """Write one HTML file that needs no network. It takes `title`, and `table`'s keywords."""
        from bestguess import report

        report.write(self, path, **options)

    @quiet
    def _preview(self) -> tuple[ShortTable, list[str]]:
        if (size := self.layout.size) <= _SHOWN_ROWS:
            return short_table(self.table(polars=True)), self.sentences()
        head = short_table(self.table(rows=np.arange(size) < _SHOWN_ROWS, polars=True), size=size)
        said = [*sentences.named_remarks(self.notes, self.layout), *self.warnings, *self.method()]
        return head, list(dict.fromkeys(said))

    def __repr__(self) -> str:
        table, said = self._preview()
        notes = self.asked().notes if self.layout.size <= _SHOWN_ROWS else self.notes
        table, said = table.with_marks(notes.counts(), said)
        return "\n".join([table.text(), *said])

    def _repr_html_(self) -> str:
        table, said = self._preview()
        text = html.escape(" ".join(said))
        return f'{table.html()}<p class="tex2jax_ignore mathjax_ignore">{text}</p>'
