"""Ranks and pairwise comparisons as users see them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bestguess.decisions.ranks import Ranking, prob_exceeds
from bestguess.decisions.steps import reverses, unmapped
from bestguess.errors import InputError
from bestguess.numerics.arrays import Array, Indices, floats, per_row, quiet, take
from bestguess.numerics.distinct import distinct
from bestguess.result import checks
from bestguess.result.choosing import units_of
from bestguess.result.posterior import answer
from bestguess.tables.chosen_rows import rows_of
from bestguess.tables.layout import Layout

if TYPE_CHECKING:
    from bestguess.result.result import Result


@dataclass(frozen=True, eq=False, repr=False)
class Ranks:
    """The posterior of each row's rank. A row with no answer has none, and gets NaN.

    With `weights`, it is the rank of any one of the row's units among all the units.

    >>> from bestguess import priors, shrink
    >>> ranks = shrink.means([3.0, 0.0, 2.5], se=1, prior=priors.Normal(0, 2)).ranks()
    >>> ranks.point().round(1), ranks.interval(0.9), ranks.prob_top(1).round(2)
    (array([1.4, 2.9, 1.7]), (array([1., 2., 1.]), array([2., 3., 3.])), array([0.62, 0.01, 0.37]))
    """

    _ranking: Ranking
    _rows: Indices
    _kinds: Indices
    _layout: Layout

    @classmethod
    def of(cls, result: "Result", *, lower_is_better: bool) -> Self:
        belief, steps = unmapped(result.belief)
        rows = np.flatnonzero(answered(result))
        if not rows.size:
            raise InputError("No row has an answer, so there is nothing to rank.")
        examples, kinds = _alike(result, rows)
        posterior = belief.posterior
        posterior = posterior if examples.size == result.layout.size else take(posterior, examples)
        units = floats(np.bincount(kinds, units_of(result)[rows]))
        ranking = Ranking.of(posterior, units, lowest_first=lower_is_better != reverses(steps))
        return cls(ranking, rows, kinds, result.layout)

    def point(self) -> Any:
        """The expected rank (Laird and Louis 1989). Noisy rows are drawn towards the middle."""
        return self._placed(self._ranking.mean())

    def interval(self, level: float = 0.95) -> tuple[Any, Any]:
        """The best and the worst plausible rank, as whole numbers."""
        tail = (1 - checks.share(level, "level", 0.95)) / 2
        lower, upper = (self._placed(self._ranking.quantile(share)) for share in (tail, 1 - tail))
        return lower, upper

    def prob_top(self, count: int) -> Any:
        """The chance of a rank from 1 to `count`."""
        return self._placed(self._ranking.prob_top(checks.whole(count, "top")))

    def __repr__(self) -> str:
        count = self._ranking.units.sum()
        return f"<ranks of {count:,.0f} units: see point(), interval() and prob_top()>"

    def _placed(self, values: Array) -> Any:
        placed = np.full(self._layout.size, np.nan)
        placed[self._rows] = values[self._kinds]
        return answer(self._layout, lambda: placed)


def _alike(result: "Result", rows: Indices) -> tuple[Indices, Indices]:
    """One of each kind of these rows, and the kind of each.

    Equal rows of whole units are ranked as one, or their errors on the grid would add up.
    """
    if result.shrinkage is not None:
        units = units_of(result)[rows]
        apart = np.where((units >= 1) & (units % 1 == 0), -1.0, rows)
        examples, kinds = distinct(apart, *(take(x, rows) for x in result.shrinkage.features()))
        if examples.size < rows.size:
            return rows[examples], kinds
    return rows, np.arange(rows.size)


@quiet
def answered(result: "Result") -> np.ndarray:
    belief, _ = unmapped(result.belief)
    return ~np.isnan(per_row(belief.posterior.ppf(0.5), result.layout.size))


@quiet
def prob_beats(result: "Result", one: Any, other: Any) -> Any:
    belief, steps = unmapped(result.belief)
    if one is None or other is None:
        raise InputError("Give two units, by position or by name.")
    pair = [rows_of(result.layout, chosen) for chosen in (one, other)]
    if len({rows.size for rows in pair} - {1}) > 1 or not all(rows.size for rows in pair):
        raise InputError("Compare one unit with several, or two lists of the same length.")
    first, second = np.broadcast_arrays(*(pair[::-1] if reverses(steps) else pair))
    chances = prob_exceeds(take(belief.posterior, first), take(belief.posterior, second))
    chances = np.where(first == second, 0 * chances, chances)
    return float(chances[0]) if np.ndim(one) == np.ndim(other) == 0 else chances
