"""Which rows an answer has, what they are called, and the columns that stand before it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bestguess.numerics.arrays import Indices
from bestguess.tables import frames
from bestguess.tables.column import Origin
from bestguess.tables.groups import Groups, as_labels
from bestguess.tables.notes import Notes


@dataclass(frozen=True, eq=False)
class Layout:
    """The frame around a result's numbers."""

    size: int
    scalar: bool = False
    """True for one unit, given as numbers or as one sample."""
    shown: Mapping[str, Any] = field(default_factory=dict)
    source: Any = None
    """The frame that came in, which sets the kind that goes out."""
    keeps_rows: bool = False
    """Whether the output starts with the rows of `source`."""
    groups: Groups | None = None
    """The keys, if there is one answer for each."""
    origin: Origin = field(default_factory=Origin)
    notes: Notes = field(default_factory=Notes)
    """What was noticed while reading, such as a cell that held #DIV/0!."""

    @property
    def cell_notes(self) -> list[tuple[Indices, str]]:
        every = np.arange(self.size if self.notes else 0)
        return [(every if rows is None else rows, text) for rows, text in self.notes.entries]

    def labels(self, rows: ArrayLike | None = None) -> list[str]:
        """Names for some rows: their keys, else the first column of text, else their numbers."""
        chosen = np.arange(self.size)[slice(None) if rows is None else np.atleast_1d(rows)]
        if self.groups is not None:
            return self.groups.labels_of(chosen)
        if self.keeps_rows and (name := self._naming_column()) is not None:
            return as_labels(frames.to_polars(frames.take_rows(self.source, chosen))[name])
        if self.keeps_rows and frames.is_pandas(self.source):
            return [str(label) for label in self.source.index[chosen]]
        return [f"row {self.origin.number(row)}" for row in chosen]

    def table(
        self, added: Mapping[str, Any], polars: bool = False, rows: Indices | None = None
    ) -> Any:
        """The output table, as the kind of frame that came in.

        With `rows` it holds only those, and `added` has one entry for each of them.
        """
        import polars as pl

        size = self.size if rows is None else len(rows)
        leading = {} if self.groups is None else self.groups.distinct()
        shown = {name: cells for name, cells in self.shown.items() if name not in added}
        frame = self.source if self.keeps_rows else None
        if rows is not None:
            leading, shown = (_take_each(columns, rows) for columns in (leading, shown))
            frame = None if frame is None else frames.take_rows(frame, rows)
        if frame is None:
            in_pandas = frames.is_pandas(self.source) and not polars
            frame = type(self.source)(index=range(size)) if in_pandas else pl.DataFrame()
        elif polars:
            frame = frames.to_polars(frame)
        taken = {str(name).casefold() for name in [*frames.column_names(frame), *leading]}
        for name, cells in {**shown, **added}.items():
            while name.casefold() in taken:
                name += "_guess"
            taken.add(name.casefold())
            leading[name] = cells
        table = frames.extend(frame, leading, size)
        to_arrow = frames.is_arrow_table(self.source) and not (self.keeps_rows or polars)
        return table.to_arrow() if to_arrow else table

    def _naming_column(self) -> str | None:
        import polars as pl

        from bestguess.tables.cells import holds_numbers

        head = frames.to_polars(frames.take_rows(self.source, np.arange(min(self.size, 200))))
        texts = head.select(pl.col(pl.String, pl.Categorical, pl.Enum))
        names = [
            cells
            for cells in texts
            if cells.count() and not any(holds_numbers(cells, mark) for mark in ".,")
        ]
        # A column such as "country" before "school" names a group, not the row.
        distinct = [cells for cells in names if cells.n_unique() == head.height]
        return next((cells.name for cells in distinct or names), None)


def _take_each(columns: Mapping[str, Any], rows: Indices) -> dict[str, Any]:
    return {
        name: cells if np.shape(cells) in ((), (1,)) else frames.take_rows(cells, rows)
        for name, cells in columns.items()
    }
