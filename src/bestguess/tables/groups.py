"""Rows grouped by their keys, in order of first appearance."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from bestguess.numerics.arrays import Array, Indices, Mask
from bestguess.tables import frames
from bestguess.tables.forks import watched

if TYPE_CHECKING:
    import polars as pl

MISSING_KEY = "(missing)"
_WHOLE_WITH_POINT = r"^(-?[0-9]+)\.0$"


@dataclass(frozen=True, eq=False)
class Groups:
    """The distinct combinations of some key columns. Missing keys form a group of their own.

    >>> groups = group_rows({"lot": ["b", "a", "b"]})
    >>> groups.codes, groups.labels, groups.sum([1, 2, 4])
    (array([0, 1, 0]), ['b', 'a'], array([5., 2.]))
    """

    keys: Mapping[str, Any]
    """The key columns, as pandas or Polars series."""
    sizes: Indices
    order: Indices | None
    """The rows, group after group; None if they stand so already."""

    @property
    def count(self) -> int:
        return self.sizes.size

    @cached_property
    def first(self) -> Indices:
        """The first row of each group."""
        return self._starts if self.order is None else self.order[self._starts].astype(np.intp)

    @cached_property
    def codes(self) -> Indices:
        """The group of each row."""
        in_order = np.repeat(np.arange(self.count), self.sizes)
        if self.order is None:
            return in_order
        codes = np.empty_like(in_order)
        codes[self.order] = in_order
        return codes

    @cached_property
    @watched
    def keyless(self) -> Mask | None:
        """The rows that lack a key, or a part of one; None if there are none."""
        blank = [_is_blank(frames.to_series(cells)) for cells in self.keys.values()]
        found = [rows.to_numpy() for rows in blank if rows.any()]
        return np.logical_or.reduce(found) if found else None

    @cached_property
    def labels(self) -> list[str]:
        return self.labels_of(np.arange(self.count))

    def labels_of(self, groups: Indices) -> list[str]:
        keys = (frames.take_rows(cells, self.first[groups]) for cells in self.keys.values())
        return joined_labels(keys)

    def distinct(self) -> dict[str, Any]:
        """The key columns with one row per group."""
        return {name: frames.take_rows(cells, self.first) for name, cells in self.keys.items()}

    def arrange(self, values: Array) -> Array:
        """The rows of `values`, group after group."""
        return values if self.order is None else values.take(self.order, axis=0)

    def sum(self, values: ArrayLike) -> Array:
        """The total of each group."""
        per_row = np.broadcast_to(np.asarray(values, np.float64), int(self.sizes.sum()))
        return np.add.reduceat(self.arrange(per_row), self._starts)

    @cached_property
    def _starts(self) -> Indices:
        return np.cumsum(self.sizes) - self.sizes


def as_label(cell: Any) -> str:
    """A key as text. 1 and 1.0 are one key, since one blank cell makes floats of a column.

    >>> as_label(1.0), as_label("1.0"), as_label("1.10"), as_label(None)
    ('1', '1', '1.10', '(missing)')
    """
    text = MISSING_KEY if cell is None else str(cell)
    return re.sub(_WHOLE_WITH_POINT, r"\1", text) if text.endswith(".0") else text


def joined_labels(columns: Iterable[Any]) -> list[str]:
    """Each row's keys as one name."""
    labels = (map(as_label, frames.to_series(cells).to_list()) for cells in columns)
    return [", ".join(parts) for parts in zip(*labels, strict=True)]


@watched
def comparable(cells: "pl.Series") -> "pl.Series":
    """Keys that are equal wherever their labels are."""
    import polars as pl

    from bestguess.tables.scanning import CELLS, TEXT_TYPES, rows_where

    if cells.dtype not in TEXT_TYPES:
        return cells
    texts = cells if cells.dtype == pl.String else cells.unique().cast(pl.String)
    if not len(rows_where(texts, CELLS.str.ends_with(".0"))):
        return cells
    return cells.cast(pl.String).str.replace(_WHOLE_WITH_POINT, "$1")


@watched
def group_rows(keys: Mapping[str, Any]) -> Groups:
    """Group by columns of equal length, of which there is at least one."""
    import polars as pl

    series = {name: frames.to_series(cells) for name, cells in keys.items()}
    kept = {
        name: cells if frames.is_pandas(cells) else series[name] for name, cells in keys.items()
    }
    alike = map(comparable, series.values())
    frame = pl.DataFrame({f"key{place}": cells for place, cells in enumerate(alike)})
    sizes = _run_sizes(frame)
    if sizes is not None:
        return Groups(kept, sizes, None)
    numbered = frame.with_row_index("row").group_by(frame.columns, maintain_order=True)
    rows = numbered.agg("row")["row"]
    return Groups(kept, rows.list.len().to_numpy().astype(np.intp), rows.explode().to_numpy())


def _is_blank(cells: "pl.Series") -> "pl.Series":
    import polars as pl

    if cells.dtype.is_float():
        return cells.is_nan().fill_null(True)
    if cells.dtype == pl.String:
        return cells.eq("").fill_null(True)
    return cells.is_null()


def _run_sizes(keys: "pl.DataFrame") -> Indices | None:
    """The sizes of the groups if each stands in one run, as in most files: that needs no sort."""
    import polars as pl

    later, earlier = keys[1:], keys[:-1]
    changes = pl.DataFrame([later[name].ne_missing(earlier[name]) for name in keys.columns])
    changed = changes.select(pl.any_horizontal(pl.all())).to_series()
    if changed.sum() > 0.75 * keys.height:
        return None
    starts = np.concatenate(([0], changed.arg_true().to_numpy() + 1), dtype=np.intp)
    heads = keys[starts]
    rising = heads.width == 1 and heads.dtypes[0].is_integer() and heads.to_series().is_sorted()
    if rising or heads.n_unique() == starts.size:
        return np.diff(starts, append=keys.height)
    return None
