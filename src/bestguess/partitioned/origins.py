"""Rows from several batches in one table, each still knowing its file and its row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from bestguess.numerics.arrays import Indices
from bestguess.partitioned.form import Form
from bestguess.tables.column import Origin
from bestguess.tables.table import Table

_ROW_BITS = 40


@dataclass(frozen=True, eq=False, kw_only=True)
class Gathered(Origin):
    positions: Indices
    """Each row's batch and row number in one integer, which sorts as the input stands."""
    files: Sequence[str | None]
    """The file of each batch."""

    def number(self, row: int) -> int:
        return int(self.positions[row]) % (1 << _ROW_BITS)

    def place(self, row: int) -> str:
        file = self.files[int(self.positions[row]) >> _ROW_BITS]
        return Origin(file, self.number(row)).place(0)


def gathered(
    batches: Mapping[int, Table], form: Form, files: Sequence[str | None], *, is_part: bool
) -> Table:
    """One table from numbered batches."""
    places = []
    for number, table in batches.items():
        origin = table.origin
        rows = np.arange(table.frame.height) if origin.kept_rows is None else origin.kept_rows
        places.append((number << _ROW_BITS) + origin.first_row + rows)
    frame = pl.concat(form.conformed(table.frame) for table in batches.values())
    return form.table(
        frame, Gathered(positions=np.concatenate(places), files=files, is_part=is_part)
    )


def positions(table: Table) -> Indices:
    assert isinstance(table.origin, Gathered)
    return table.origin.positions


def batch_of(places: Indices) -> Indices:
    return places >> _ROW_BITS
