"""Which rows an answer has, what they are called, and the columns that stand before it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from bestguess.numerics.arrays import Array, Indices
from bestguess.tables import frames
from bestguess.tables.column import Origin
from bestguess.tables.forks import watched
from bestguess.tables.groups import Groups, joined_labels
from bestguess.tables.notes import Notes
from bestguess.tables.wanted import KEYS

if TYPE_CHECKING:
    from bestguess.tables.naming import Naming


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
    used: Mapping[str, str] = field(default_factory=dict)
    """The columns in use, each with the argument that took it."""

    @property
    @watched
    def unused(self) -> list[str]:
        """The input's columns in the table that neither name its rows nor bear on the answers."""
        if not self.keeps_rows:
            return []
        needed = {*self.used, *self._naming.columns}
        return [name for name in self._naming.head.columns if name not in needed]

    @watched
    def labels(self, rows: ArrayLike | None = None) -> list[str]:
        """Names for some rows: their keys, else the columns that name them, else their numbers."""
        chosen = np.arange(self.size)[slice(None) if rows is None else np.atleast_1d(rows)]
        if self.groups is not None:
            return self.groups.labels_of(chosen)
        if self.keeps_rows and (names := self._naming.columns):
            return joined_labels(frames.to_polars(frames.take_rows(self.source, chosen), names))
        if self.keeps_rows and frames.is_pandas(self.source):
            return [str(label) for label in self.source.index[chosen]]
        return [f"row {self.origin.number(row)}" for row in chosen]

    @watched
    def mentions(self, rows: ArrayLike) -> list[str]:
        """The labels as a sentence has them, where "gene 829" says more than "829"."""
        keys = (
            [*self.groups.keys] if self.groups else self._naming.columns if self.keeps_rows else []
        )
        kind = keys[0] if len(keys) == 1 else ""
        return [f"{kind} {x}".lstrip() if x.isdecimal() else x for x in self.labels(rows)]

    @watched
    def ids(self) -> list[Array]:
        """Each set of numbers by which a user may know the rows. NaN where a row has none."""
        from bestguess.tables.naming import as_numbers

        if self.groups is not None:
            columns = [*self.groups.distinct().values()] if len(self.groups.keys) == 1 else []
        else:
            columns = self._naming.ids() if self.keeps_rows else []
        return [as_numbers(frames.to_series(cells)).to_numpy() for cells in columns]

    @watched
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

    @cached_property
    def _naming(self) -> "Naming":
        from bestguess.tables.naming import Naming

        return Naming(self.source, [name for name, role in self.used.items() if role not in KEYS])


def _take_each(columns: Mapping[str, Any], rows: Indices) -> dict[str, Any]:
    return {name: frames.take_unless_shared(cells, rows) for name, cells in columns.items()}
