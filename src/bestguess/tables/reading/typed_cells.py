"""Columns from cells that each have a type of their own, as in a workbook or JSON."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from bestguess.tables.column import Origin
from bestguess.tables.reading.decimal_mark import assumed_mark, proven_mark
from bestguess.tables.reading.rows import settled
from bestguess.tables.table import Dialect, Table
from bestguess.tables.wanted import Wanted

_EXACT_INTEGERS = 2**53
_UNIFORM = (bool, datetime.date, datetime.datetime, datetime.time)


def typed_table(columns: Mapping[str, Sequence[Any]], origin: Origin, wanted: Wanted) -> Table:
    """A column of one type keeps it; a mixed one becomes text that loses no digit."""
    texts = pl.DataFrame(
        {
            name: [x if isinstance(x, str) else None for x in cells]
            for name, cells in columns.items()
        },
        dict.fromkeys(columns, pl.String),
    )
    # Only what was typed as text can show a decimal mark.
    witness = Table(texts, origin, Dialect(separator=None))
    decimal = proven_mark(witness, wanted) or assumed_mark(witness, wanted)
    frame = pl.DataFrame({name: _series(cells, decimal) for name, cells in columns.items()})
    return settled(replace(witness, frame=frame), replace(wanted, decimal=decimal))


def as_text(cell: Any, decimal: str = ".") -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return "" if cell is None else str(cell)


def _series(cells: Sequence[Any], decimal: str) -> pl.Series:
    kinds = {type(cell) for cell in cells} - {type(None)}
    if kinds == {float} or (
        kinds in ({int}, {int, float}) and not any(x and abs(x) > _EXACT_INTEGERS for x in cells)
    ):
        numbers = pl.Series(cells, dtype=pl.Float64, strict=False).fill_nan(None)
        whole = ((numbers % 1 == 0) & (numbers.abs() <= _EXACT_INTEGERS)).all()
        return numbers.cast(pl.Int64) if whole else numbers
    if len(kinds) == 1 and kinds.pop() in _UNIFORM:
        return pl.Series(cells)
    return pl.Series([as_text(cell, decimal) or None for cell in cells], dtype=pl.String)
