"""A table reduced to a few thousand weighted rows that have nearly the same likelihood.

Rows are grouped into cells of (log se, value/se) on the working scale. A cell keeps its count
and its first two moments, which merge by addition, and is then replaced by four points that have
those moments. A table with few distinct rows is kept exactly.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from bestguess.learning.observed import Observed
from bestguess.learning.passes import InMemory, Passes
from bestguess.models.likelihood import Likelihood
from bestguess.numerics.arrays import Array, per_row, quiet, shared, take
from bestguess.numerics.distinct import distinct

EXACT_ROWS = 8192
_BAND = 0.15  # in log se
_CELL = 0.3  # in standard errors
_EXTRA = 0.25
_MOST_CELLS = 12_000
# Keeps rounded values off the borders of cells, where the last bit would decide.
_PHASE = 0.381966


@dataclass(frozen=True, eq=False)
class Summary:
    data: Likelihood
    weight: Array
    spacing: float = 0.0
    """The width of a cell in standard errors; 0 for the rows themselves.

    It is 0.3 unless the values spread over very many errors. The points cluster at that scale,
    so nothing narrower should be read into them.
    """

    @property
    def count(self) -> float:
        return float(self.weight.sum())

    def quantiles(self, values: Array, shares: Array | float) -> Array:
        """Quantiles of `values`, one for each row here, as if the rows were repeated."""
        order = np.argsort(values := per_row(values, self.weight.size), kind="stable")
        reached = np.cumsum(self.weight[order])
        # Between the last copy of one row and the first of the next, interpolate.
        half = np.minimum(self.weight[order], 1.0) / 2
        ranks = np.stack([reached - self.weight[order] + half, reached - half], axis=1).ravel()
        wanted = ranks[0] + np.asarray(shares) * (ranks[-1] - ranks[0])
        return np.interp(wanted, ranks, np.repeat(values[order], 2))

    def passes(self) -> Passes:
        return InMemory(Observed(self.data, self.weight))


@quiet
def summarise(passes: Passes, *, exact_rows: int = EXACT_ROWS) -> Summary:
    """The summary of a table that has rows, in two passes. Their order does not matter.

    It is kept with `passes`, so that asking again costs nothing.
    """
    known: dict[int, Summary] = vars(passes).setdefault("_summaries", {})
    if exact_rows not in known:
        known[exact_rows] = _summarise(passes, exact_rows)
    return known[exact_rows]


def _summarise(passes: Passes, exact_rows: int) -> Summary:
    survey = passes.total(partial(_Survey.of, most=exact_rows))
    assert survey is not None
    if survey.rows is not None:
        return Summary(survey.rows.data, survey.rows.weights)
    cells = passes.total(partial(_Cells.of, lowest=survey.lowest))
    assert cells is not None
    return cells.points(survey.example)


@dataclass(frozen=True)
class _Survey:
    """The distinct rows if there are few, and where to start the cells if not."""

    rows: Observed | None
    most: int
    lowest: Array
    example: Likelihood

    @classmethod
    def of(cls, part: Observed, most: int) -> "_Survey":
        value, se = part.data.working()
        head = part.data.take(slice(0, most + most // 4))
        few = part.size <= head.size or distinct(*head.columns())[0].size <= most
        rows = _tallied(part.data, part.weights, most) if few else None
        return cls(
            rows, most, np.array([value.min(), se.min()]), part.data.take(np.zeros(1, np.intp))
        )

    def __add__(self, other: "_Survey") -> "_Survey":
        rows = None
        if self.rows is not None and other.rows is not None:
            both = (self.rows, other.rows)
            columns = zip(
                *([per_row(c, r.size) for c in r.data.columns()] for r in both), strict=True
            )
            data = self.example.with_columns(shared(np.concatenate(pair)) for pair in columns)
            rows = _tallied(data, np.concatenate([r.weights for r in both]), self.most)
        return _Survey(rows, self.most, np.minimum(self.lowest, other.lowest), self.example)


def _tallied(data: Likelihood, weight: Array, most: int) -> Observed | None:
    examples, kinds = distinct(*data.columns())
    if examples.size > most:
        return None
    return Observed(data.take(examples), np.bincount(per_row(kinds, weight.size), weight))  # type: ignore[arg-type]


@dataclass(frozen=True)
class _Cells:
    """`keys` holds each cell's band, those of its extras and its place, as whole numbers.

    `sums` holds its totals of 1, x, y, x², xy, y² and each extra, where x and y are a
    row's position inside the cell. Each `level` doubles the width of the cells along the value.
    """

    keys: Array
    sums: Array
    lowest: Array
    level: int = 0

    @staticmethod
    def _frame(band: Array, lowest: Array) -> tuple[Array, Array]:
        """The width and the origin of the finest cells in each band."""
        width = _CELL * lowest[1] * np.exp(_BAND * band)
        # Measured from the lowest value the cells follow any shift, but that value may be wild.
        return width, np.fmod(lowest[0], width * 2.0**24) - _PHASE * width

    @classmethod
    def of(cls, part: Observed, lowest: Array) -> "_Cells":
        value, se = part.data.working()
        y = np.log(se / lowest[1]) / _BAND + _PHASE
        band = np.floor(y)
        width, origin = (
            x[band.astype(np.intp)] for x in cls._frame(np.arange(band.max() + 1), lowest)
        )
        x = (value - origin) / width
        place, extras = np.floor(x), part.data.extras()
        x, y = x - place, y - band
        keys = (band, *(np.floor(extra / _EXTRA + _PHASE) for extra in extras), place)
        terms = (np.ones(1), x, y, x * x, x * y, y * y, *extras)
        if part.weight.size > 1 or part.weight[0] != 1:
            terms = tuple(term * part.weight for term in terms)
        return cls(*_added(keys, terms, part.size), lowest)._bounded()

    def __add__(self, other: "_Cells") -> "_Cells":
        one, two = sorted((self, other), key=lambda cells: cells.level)
        while one.level < two.level:
            one = one._coarser()
        keys, sums = (np.hstack(pair) for pair in ((one.keys, two.keys), (one.sums, two.sums)))
        return _Cells(
            *_added(tuple(keys), tuple(sums), len(keys[0])), self.lowest, one.level
        )._bounded()

    def _bounded(self) -> "_Cells":
        cells = self
        while cells.keys.shape[1] > _MOST_CELLS and cells.level < 1000:
            cells = cells._coarser()
        return cells

    def _coarser(self) -> "_Cells":
        *bands, place = self.keys
        count, x, y, xx, xy, yy, *extras = self.sums
        odd = place % 2
        sums = (
            count,
            (x + odd * count) / 2,
            y,
            (xx + odd * (2 * x + count)) / 4,
            (xy + odd * y) / 2,
            yy,
            *extras,
        )
        return _Cells(*_added((*bands, place // 2), sums, count.size), self.lowest, self.level + 1)

    def points(self, example: Likelihood) -> Summary:
        band, *_, place = self.keys
        count = self.sums[0]
        x, y, xx, xy, yy, *extras = self.sums[1:] / count
        # The floor keeps rounding noise from being magnified by the root.
        spread_x = np.sqrt(np.where(xx - x * x > 1e-9, xx - x * x, 0.0))
        along = np.where(spread_x > 0, (xy - x * y) / spread_x, 0.0)
        across = np.sqrt(np.where((left := yy - y * y - along**2) > 1e-9, left, 0.0))
        first, second = np.array([[1, -1, 1, -1], [1, 1, -1, -1]])[:, :, None]
        needed = ((first > 0) | (spread_x > 0)) & ((second > 0) | (across > 0))
        width, origin = self._frame(band, self.lowest)
        value = origin + (place + x + first * spread_x) * width * 2.0**self.level
        se = self.lowest[1] * np.exp(_BAND * (band + y + first * along + second * across - _PHASE))
        value, weight, *rest = (
            np.broadcast_to(column, needed.shape)[needed]
            for column in (value, count / needed.sum(axis=0), se, *extras)
        )
        se, *extras = (x[:1] if np.ptp(x) <= 1e-9 * abs(x[0]) else x for x in rest)
        return Summary(
            example.from_working(value, se, tuple(extras)), weight, _CELL * 2.0**self.level
        )


def _added(keys: tuple[Array, ...], terms: tuple[Array, ...], size: int) -> tuple[Array, Array]:
    """The distinct keys, and the total of each term for each."""
    examples, kinds = distinct(*(per_row(key, size) if key is keys[-1] else key for key in keys))
    counts = np.bincount(kinds)
    totals = [counts * term if term.size == 1 else np.bincount(kinds, term) for term in terms]
    return np.stack([per_row(take(key, examples), examples.size) for key in keys]), np.stack(totals)
