"""Which columns of a table say what its rows are called."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np
import polars as pl

from bestguess.tables import frames
from bestguess.tables.cells import holds_numbers
from bestguess.tables.groups import joined_labels
from bestguess.tables.scanning import TEXT_TYPES

_HEAD, _MOST_KEYS, _LONGEST_NAME = 200, 4, 48
# With a larger share of distinct names, a repeat is a namesake and not part of a key.
_MOSTLY_DISTINCT = 0.9


@dataclass(frozen=True, eq=False)
class Naming:
    """Text can name rows, and so can whole numbers that are not among the `data`.

    >>> Naming(pl.DataFrame({"gene": [7, 3], "tissue": ["skin", "skin"]})).columns
    ['gene']
    >>> Naming(pl.DataFrame({"test": ["a", "a"], "arm": [1, 2], "day": [1, 9]})).columns
    ['test', 'arm']
    """

    frame: Any
    data: Collection[str] = ()

    @cached_property
    def head(self) -> pl.DataFrame:
        rows = np.arange(min(len(self.frame), _HEAD))
        return frames.to_polars(frames.take_rows(self.frame, rows))

    @cached_property
    def columns(self) -> list[str]:
        head = self.head
        texts = [cells.name for cells in head if _is_text(cells)]
        # A column such as "country" before "school" names a group, not the row.
        distinct = [name for name in texts if head[name].n_unique() == head.height]
        if self._id and not (distinct and _counts_rows(head.to_series())):
            return self._id
        return distinct[:1] or self._leading_keys() or texts[:1]

    def ids(self) -> list[Any]:
        """The columns, and any pandas index, in which a user may look a row up by a number."""
        names = {*self._id, *(self.columns if len(self.columns) == 1 else [])}
        indexed = frames.is_pandas(self.frame) and self.frame.index.dtype.kind in "iu"
        return [*frames.to_polars(self.frame, names), *([self.frame.index] if indexed else [])]

    @cached_property
    def _id(self) -> list[str]:
        """The first column, if it holds distinct whole numbers."""
        first = [name for name in self.head.columns[:1] if self._is_whole(name)]
        if not first:
            return []
        cells = frames.to_polars(self.frame, first).to_series().drop_nulls()
        return first if cells.n_unique() == cells.len() else []

    def _leading_keys(self) -> list[str]:
        """The fewest leading columns that together give each row a short name of its own."""
        head = self.head
        leading = head.columns[:_MOST_KEYS]
        keys = list(takewhile(lambda name: _is_text(head[name]) or self._is_whole(name), leading))
        if len(keys) < 2:
            return []
        whole = frames.to_polars(self.frame, keys)
        if whole.to_series().n_unique() > _MOSTLY_DISTINCT * whole.height:
            return []
        for names in (keys[:count] for count in range(2, len(keys) + 1)):
            if max(map(len, joined_labels(head[names]))) > _LONGEST_NAME:
                break
            if whole[names].n_unique() == whole.height:
                return names
        return []

    def _is_whole(self, name: str) -> bool:
        cells = self.head[name].drop_nulls()
        if name in self.data or cells.is_empty():
            return False
        return bool((as_numbers(cells) % 1).eq_missing(0).all())


def as_numbers(cells: pl.Series) -> pl.Series:
    """Null where a name is not a number."""
    if cells.dtype in TEXT_TYPES:
        cells = cells.cast(pl.String).str.strip_chars()
    elif not cells.dtype.is_numeric():
        return pl.Series(dtype=pl.Float64).clear(cells.len())
    return cells.cast(pl.Float64, strict=False)


def _is_text(cells: pl.Series) -> bool:
    if cells.dtype not in TEXT_TYPES or not cells.count():
        return False
    return not any(holds_numbers(cells, mark) for mark in ".,")


def _counts_rows(cells: pl.Series) -> bool:
    """Whether ids are only 1, 2, 3 or 0, 1, 2, as R and pandas write before a table."""
    numbers = as_numbers(cells).to_list()
    return any(numbers == list(range(first, first + len(numbers))) for first in (0, 1))
