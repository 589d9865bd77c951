"""A result as the pictures see it: on the scale that users read, and a few rows at a time."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from bestguess.decisions.steps import backwards, distribution_after, forwards, unmapped
from bestguess.distributions.base import Distribution
from bestguess.errors import InputError
from bestguess.learning.model import Model
from bestguess.models.belief import MappedBelief
from bestguess.numerics.arrays import Array, Indices, per_row, take
from bestguess.numerics.caching import cached_property
from bestguess.plots import style
from bestguess.plots.axis import Scale, rounded
from bestguess.plots.names import BOX, Lettering, fitted, lettering
from bestguess.tables.text import percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from bestguess.learning.check import Check
    from bestguess.result import Result, Shrinkage
    from bestguess.result.answers import Answers

NAMED_ROWS = 30
"""Up to here every row is drawn with its name."""
_ALL_DOTS, _SAMPLED_DOTS = 4000, 2000


@dataclass(frozen=True, eq=False)
class Subject:
    """A result, and what the user asked to see of it."""

    answers: "Answers"
    unit: str | int | None = None
    rows: Any = None
    in_browser: bool = False

    @property
    def result(self) -> "Result":
        return self.answers.result

    @property
    def level(self) -> float:
        return self.answers.request.level

    @property
    def threshold(self) -> float | None:
        return self.answers.request.threshold

    @property
    def size(self) -> int:
        return self.result.layout.size

    @property
    def interval_name(self) -> str:
        return f"{percent(self.level)} interval"

    @property
    def quantity_name(self) -> str:
        name = self.result.quantity.name.removeprefix("true ")
        columns = [column for column, role in self.result.layout.used.items() if role == "values"]
        if name in ("value", "ratio") and len(columns) == 1 and columns[0].strip():
            return fitted(columns[0], 40)
        # A symbol such as σ or k means something else as a capital.
        return name[0].upper() + name[1:] if len(name) > 3 and name.isascii() else name

    @property
    def guesses(self) -> Array:
        return self.answers.guess

    @cached_property
    def answered(self) -> Indices:
        """The rows that have a best guess; of those asked for, if any were."""
        rows = np.flatnonzero(np.isfinite(self.guesses))
        if self.rows is not None:
            rows = np.intersect1d(rows, self._numbers(self.rows))
        if not rows.size:
            raise InputError("No row has a finite best guess to draw. The table's notes say why.")
        return rows

    def merits(self, rows: Indices) -> Array:
        return self.guesses[rows] * (-1 if self.answers.request.lower_is_better else 1)

    def extremes(self, count: int) -> Indices:
        """The rows with the `count` highest and lowest best guesses, the best first."""
        rows = self.answered
        if rows.size > 2 * count:
            order = np.argpartition(self.guesses[rows], [count, -count])
            rows = np.sort(rows[np.r_[order[:count], order[-count:]]])
        return rows[np.argsort(-self.merits(rows), kind="stable")]

    def sample(self, rows: Indices, count: int) -> Indices:
        """At most `count` of the rows, picked at random but the same each time."""
        if rows.size <= count:
            return rows
        return np.sort(np.random.default_rng(0).choice(rows, count, replace=False))

    @cached_property
    def dots(self) -> tuple[Indices, str]:
        """The rows that a scatter plot shows, and a sentence if they are not all."""
        rows = self.answered
        if rows.size <= _ALL_DOTS:
            return rows, ""
        scope = f"A random {_SAMPLED_DOTS:,} of {rows.size:,} rows."
        return self.sample(rows, _SAMPLED_DOTS), scope

    def part(self, rows: Indices) -> "Answers":
        """The answers of only these rows, which are all that is then computed."""
        return replace(self.answers, rows=rows)

    def names(self, rows: Indices, width: int, lines: int = 1) -> Lettering:
        labels = [fitted(label, width, lines) for label in self.result.layout.labels(rows)]
        names = lettering(labels, in_browser=self.in_browser)
        return replace(names, texts=self.told_apart(names.texts, rows))

    def told_apart(self, names: list[str], rows: Indices) -> list[str]:
        """The names, with the row's number after any that is blank, illegible or repeated."""
        counts, number = Counter(names), self.result.layout.origin.number
        return [
            name
            if name and BOX not in name and counts[name] == 1
            else f"{name} (row {number(row)})"
            for name, row in zip(names, rows, strict=True)
        ]

    @cached_property
    def chosen_row(self) -> Indices:
        """The one row of a picture about a unit."""
        if self.unit is None:
            return self._example()
        rows = self._numbers(self.unit)
        if rows.size != 1:
            raise InputError(f"`unit` must name one row, not {rows.size:,}.")
        if not np.isfinite(self.part(rows).guess).all():
            raise InputError(
                f"{self.unit!r} has no best guess to draw. Its note in the table says why."
            )
        return rows

    def _example(self) -> Indices:
        """The best unit; in a long table, where that hardly moves, one that moved far."""
        rows, _ = self.dots
        if rows.size <= NAMED_ROWS or self.result.shrinkage is None:
            return self.answered[[np.argmax(self.merits(self.answered))]]
        moved = np.abs(
            self.scale.position(self.raw(rows)) - self.scale.position(self.guesses[rows])
        )
        # The very noisiest rows move most, but say little about the others.
        precision = self.information(rows)
        typical = (precision >= np.median(precision)) & np.isfinite(moved)
        return rows[[np.argmax(np.where(typical, moved, -1))]]

    def information(self, rows: Indices) -> Array:
        assert self.result.shrinkage is not None
        return per_row(take(self.result.shrinkage.rows.data, rows).information(), rows.size)

    def _numbers(self, wanted: Any) -> Indices:
        """Row positions, from a mask, positions or names."""
        rows = self.result.asked(rows=wanted).rows
        assert rows is not None
        return rows

    def shrinkage(self, picture: str) -> "Shrinkage":
        if self.result.shrinkage is None:
            raise InputError(
                f"The {picture} picture sets measurements against their population, which only "
                "`shrink` has. For this result draw 'forest', 'unit' or 'loss'."
            )
        return self.result.shrinkage

    def raw(self, rows: Indices) -> Array:
        """The estimates that ignore the population; NaN where there is none."""
        if (shrinkage := self.result.shrinkage) is None:
            return np.full(rows.size, np.nan)
        informed = self.information(rows) > 0
        return self.shown(np.where(informed, per_row(shrinkage.raw, self.size)[rows], np.nan))

    @cached_property
    def maps(self) -> list[MappedBelief]:
        """The steps from the likelihood's scale to the user's, such as from logs to ratios."""
        return unmapped(self.result.belief)[1]

    def shown(self, values: Array) -> Array:
        return forwards(self.maps, values)

    def unshown(self, row: Indices, values: Array) -> Array:
        """From the user's scale back to the likelihood's."""
        return backwards(unmapped(self.part(row).belief)[1], values)

    def shown_distribution(self, distribution: Distribution) -> Distribution:
        return distribution_after(self.maps, distribution)

    @cached_property
    def scale(self) -> Scale:
        """Logarithmic for ratios and variances, and where the answers span decades."""
        quantity, shrinkage = self.result.quantity, self.result.shrinkage
        linear = Scale(False, quantity.lower, quantity.upper)
        if quantity.lower < 0 or quantity.upper < np.inf:
            return linear
        if "ratio" in quantity.name.split() or (
            shrinkage is not None and shrinkage.population.subject == "variances"
        ):
            return replace(linear, log=True)
        rows = self.sample(self.answered, 50)
        middle, high = (
            self.part(rows).belief.posterior.ppf(np.array([[0.5], [0.975]])).reshape(2, -1)
        )
        # The rate after no events has a ratio of 11 here, and its raw 0 has no place in logs.
        wide = np.max(high / middle) > 12 or middle.max() > 200 * middle.min()
        return replace(linear, log=bool(wide and middle.min() > 0 and 0 not in self.raw(rows)))

    @cached_property
    def centre(self) -> float | None:
        """The middle of the prior, if all rows share one."""
        model = None if self.result.shrinkage is None else self.result.shrinkage.population.models
        if not isinstance(model, Model) or not model.has_proper_prior:
            return None
        assert model.fit is not None
        if model.trend is not None:
            shape = model.trend.shape
            if shape.terms or shape.se_slope:
                return None
        trends = (fit.hypothesis.size_trend for _, fit in model.fit.rivals())
        if any(trend and trend.coefficients for trend in trends):
            return None
        return self.middle(self.priors(self.sample(self.answered, 1))[0][2])

    def middle(self, prior: Distribution) -> float:
        mean = np.nan if self.scale.log else prior.mean().item()
        return mean if np.isfinite(mean) else prior.ppf(0.5).item()

    def priors(self, rows: Indices) -> list[tuple[str, int, Distribution]]:
        """For each group among the rows that has a prior: its name, its count, and their priors."""
        if (shrinkage := self.result.shrinkage) is None:
            return []
        found = []
        for own, part, model in shrinkage.population.split(take(shrinkage.rows, rows)):
            if model.has_proper_prior:
                name = "" if part.within is None else part.within.present()[0]
                found.append((name, own.size, self.shown_distribution(model.priors(part))))
        return found

    @cached_property
    def check(self) -> "Check | None":
        """The data against the prior, if there is one to check."""
        try:
            return self.result.check()
        except InputError:
            return None

    def mark_threshold(self, ax: "Axes", side: str = "x") -> None:
        line = ax.axvline if side == "x" else ax.axhline
        edges = sorted(set(self.answers.edges.values()))
        label = f"Threshold, {' and '.join(rounded(edge, 0) for edge in edges)}"
        for edge in edges:
            line(edge, label=label if edge == edges[0] else None, **style.THRESHOLD)

    @property
    def landmarks(self) -> list[float]:
        """The values that an axis should reach: the population's centre and the threshold."""
        return [x for x in (self.centre, *self.answers.edges.values()) if x is not None]
