"""The columns of the output table. Each is computed once, and only for the rows in hand."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from bestguess.decisions import choices, intervals, points, selection
from bestguess.decisions.evidence import Evidence, test
from bestguess.decisions.steps import unmapped
from bestguess.errors import unknown_name
from bestguess.losses import Loss
from bestguess.models.belief import Belief
from bestguess.numerics.arrays import Array, Indices, Mask, floats, per_row, quiet, take
from bestguess.numerics.caching import cached_property
from bestguess.result import checks, choosing
from bestguess.result.remeasuring import value_of_measurement
from bestguess.result.request import Request
from bestguess.tables import frames
from bestguess.tables.notes import Notes

if TYPE_CHECKING:
    from bestguess.result.result import Result

_KINDS = ("equal-tailed", "shortest", "intrinsic")
_MOVED = (
    "The prior moves it further than its own noise can explain. Check the row and its error: if "
    "they are right, it is not like the others."
)
_ENDLESS_LOSS = (
    "An expected loss is infinite, as the posterior's tail is heavy. "
    "To weigh only which side is right, set `cost_by` to mistake."
)


@quiet
def interval(belief: Belief, level: float, kind: str) -> tuple[Array, Array]:
    if kind not in _KINDS:
        raise unknown_name("kind of interval", kind, _KINDS)
    if kind == "intrinsic":
        from bestguess.decisions.regions import intrinsic_region

        return intrinsic_region(belief, level)
    solve = intervals.shortest if kind == "shortest" else intervals.equal_tailed
    return solve(belief.posterior, level)


@dataclass(frozen=True, eq=False)
class Answers:
    """With `rows`, selections, ranks and running rates still refer to the whole table."""

    result: "Result"
    request: Request
    rows: Indices | None = None

    @property
    def size(self) -> int:
        return self.result.layout.size if self.rows is None else self.rows.size

    @cached_property
    def belief(self) -> Belief:
        return self._own(self.result.belief)

    @property
    def loss(self) -> Loss:
        return points.loss_for(self.result.quantity, self.request.loss)

    @cached_property
    def guess(self) -> Array:
        return per_row(points.point(self.belief, self.loss), self.size)

    @property
    def _usual_guess(self) -> Array:
        """On the likelihood's scale and under its default loss, since others move it on purpose."""
        belief, steps = unmapped(self.belief)
        if self.request.loss is None and not steps:
            return self.guess
        assert self.result.shrinkage is not None
        loss = points.loss_for(self.result.shrinkage.rows.data.quantity, None)
        return per_row(points.point(belief, loss), self.size)

    @cached_property
    def ends(self) -> tuple[Array, Array]:
        return interval(self.belief, self.request.level, self.request.kind)

    @cached_property
    def edges(self) -> dict[str, float]:
        """The value to be past, for each side that is asked about."""
        request = self.request
        if request.threshold is None:
            return {}
        if request.two_sided:
            return choosing.both_edges(self.result, request.threshold, "threshold")
        return {request.side: request.threshold}

    def past(self, side: str) -> str:
        """A side and its edge in words, such as "below 0.8"."""
        edge = self.edges[side]
        # A reciprocal may have no end of digits.
        digits = 12 if abs(edge) == abs(self.request.threshold or 0) else 6
        return f"{side} {edge:.{digits}g}"

    @cached_property
    def chances(self) -> dict[str, Array]:
        """The chance of being past each of the `edges`."""
        return {
            side: choices.chance_beyond(self.belief.posterior, edge, lower=side == "below")
            for side, edge in self.edges.items()
        }

    @cached_property
    def losses(self) -> Array:
        threshold = self.request.threshold
        assert threshold is not None
        return choices.expected_losses(self.belief.posterior, threshold, self.request.stakes)

    @cached_property
    def worth(self) -> Array:
        request = self.request
        return value_of_measurement(self.result, request.threshold, request.stakes, rows=self.rows)

    @cached_property
    def evidence(self) -> Evidence:
        null = checks.null_value(floats([self.request.null]), self.result.quantity)
        return test(self.belief, null)

    @cached_property
    def claims(self) -> choosing.Claims:
        """Those of the whole table, whatever the `rows`."""
        if self.rows is not None:
            return self._whole.claims
        return choosing.Claims.of(self.result, self.edges)

    @property
    def merits(self) -> Array:
        """What `top` takes the largest of."""
        if self.request.two_sided:
            return choosing.distance_out(self.result, self.guess, self.edges)
        return -self.guess if self.request.lower_is_better else self.guess

    @cached_property
    def selected(self) -> Mask:
        request = self.request
        if self.rows is not None:
            return self._whole.selected[self.rows]
        chosen = np.ones(self.size, np.bool_)
        if request.fdr is not None:
            chosen = self.claims.discoveries(request.fdr)
        if request.top is None:
            return chosen
        units = choosing.units_of(self.result)
        return selection.largest(np.where(chosen, self.merits, np.nan), request.top, units)

    @property
    def selected_by_side(self) -> dict[str, Mask]:
        if self.rows is not None:
            return {side: x[self.rows] for side, x in self._whole.selected_by_side.items()}
        return {side: rows & self.selected for side, rows in self.claims.sides.items()}

    @cached_property
    def prob_discovery(self) -> Array | None:
        """None with no `fdr`, or with no prior, where the selection rests on p-values."""
        if self.request.fdr is None or not choosing.has_prior(self.result):
            return None
        if self.rows is None:
            return self.claims.probability()
        whole = self._whole.prob_discovery
        return None if whole is None else whole[self.rows]

    @cached_property
    def standing(self) -> dict[str, Array]:
        """The columns of numbers that compare a row with all the others."""
        result, request = self.result, self.request
        if self.rows is not None and (request.ranks or request.error_rates):
            return {name: x[self.rows] for name, x in self._whole.standing.items()}
        found = {}
        if request.ranks:
            ranks = result.ranks(lower_is_better=request.lower_is_better)
            found["rank"] = ranks.point()
            found["rank_lower"], found["rank_upper"] = ranks.interval(request.level)
            if request.top is not None:
                found["prob_top"] = ranks.prob_top(request.top)
        if request.error_rates:
            found["false_sign_rate"] = choosing.false_sign_rate(result, request.null)
            found["s_value"] = choosing.running_rate(result, found["false_sign_rate"])
            if result.shrinkage is not None and result.shrinkage.has_point_mass:
                found["null_probability"] = choosing.null_probability(result)
                found["q_value"] = choosing.running_rate(result, found["null_probability"])
        return {name: np.atleast_1d(values) for name, values in found.items()}

    @cached_property
    @quiet
    def notes(self) -> Notes:
        """The result's notes, and one wherever a posterior has no answer to what was asked."""
        notes = self.result.notes if self.rows is None else self.result.notes.take(self.rows)
        if (shrinkage := self.result.shrinkage) is not None:
            notes = notes.add(shrinkage.moved_too_far(self._usual_guess, self.rows), _MOVED)
        if self.request.decides:
            endless = np.broadcast_to(np.isinf(self.losses).any(axis=0), self.size)
            notes = notes.add(endless, _ENDLESS_LOSS)
        if self.request.one_more and np.isnan(self.worth).any():
            unvalued = np.isnan(self.worth) & ~np.isnan(self.ends[0])
            notes = notes.add(np.broadcast_to(unvalued, self.size), _ENDLESS_LOSS)
        if not (lacking := np.flatnonzero(~np.isfinite(self.guess))).size:
            return notes
        answered = np.zeros(self.size, np.bool_)
        answered[lacking] = ~np.isnan(take(self.belief.posterior, lacking).ppf(0.5))
        way_out = "Choose another `loss`, such as absolute."
        return notes.add(
            answered & np.isinf(self.guess),
            f"No best guess exists under the {self.loss} loss: the posterior's tail is too heavy. "
            + way_out,
        ).add(
            answered & np.isnan(self.guess),
            f"No best guess could be found under the {self.loss} loss, whose expected value may "
            f"be infinite. {way_out}",
        )

    @quiet
    def columns(self) -> dict[str, Any]:
        request = self.request
        # First, so that a threshold that cannot be is refused before the slow columns.
        chances = {f"prob_{side}": chance for side, chance in self.chances.items()}
        added: dict[str, Any] = {"best_guess": self.guess}
        added["posterior_sd"] = self.belief.posterior.std()
        added["lower"], added["upper"] = self.ends
        added |= {name: self._own_cells(cells) for name, cells in self.result.columns.items()}
        added |= chances
        if request.null is not None:
            added |= self._test_columns()
        if request.decides:
            added["loss_if_act"], added["loss_if_not"] = self.losses
            added["act"] = self.losses[0] < self.losses[1]
        if request.one_more:
            added["value_of_one_more"] = self.worth
        if request.selects:
            added |= self._selection_columns()
        return {**added, **self.standing, "note": self.notes}

    def _selection_columns(self) -> dict[str, Any]:
        added: dict[str, Any] = {}
        if self.prob_discovery is not None:
            added["prob_discovery"] = self.prob_discovery
        added["selected"] = self.selected
        if self.request.two_sided:
            # As notes, it is text in every kind of frame, even if no row is selected.
            sides = self.selected_by_side
            added["direction"] = Notes().add(sides["above"], "above").add(sides["below"], "below")
        return added

    def _test_columns(self) -> dict[str, Any]:
        return {
            "test_statistic": self.evidence.statistic,
            "least_statistic": self.evidence.least,
            "evidence": self.evidence.verdict,
        }

    @property
    def _whole(self) -> "Answers":
        return self.result.asked(**vars(self.request))

    def _own(self, values: Any) -> Any:
        return values if self.rows is None else take(values, self.rows)

    def _own_cells(self, cells: Any) -> Any:
        return cells if self.rows is None else frames.take_unless_shared(cells, self.rows)
