"""Keys that are written only on the first row of each group, as people do in a spreadsheet."""

from dataclasses import replace

import numpy as np
import polars as pl

from bestguess.errors import InputError
from bestguess.numerics.arrays import Indices
from bestguess.tables.column import column_title
from bestguess.tables.reading.summary_rows import has_numbers
from bestguess.tables.scanning import CELLS, for_each
from bestguess.tables.table import Table
from bestguess.tables.wanted import Wanted


def filled_down(table: Table, wanted: Wanted) -> Table:
    """The table with each blank key taken from above."""
    filled = [_keys(table, name).forward_fill() for name in wanted.keys]
    for keys in filled:
        if (rows := _blank_readings(table, wanted, keys)).size:
            raise InputError(
                f"{_is_blank(table, keys, rows)}, and there is no key above it to fill in. In a "
                "file that is read in parts, keys cannot be filled down. Write them on every row."
            )
    return replace(table, frame=table.frame.with_columns(filled))


def check_keys_on_every_row(table: Table, wanted: Wanted) -> None:
    """Stray blanks pass, as missing values."""
    columns = {name: _keys(table, name) for name in wanted.keys}
    for keys in columns.values():
        if not 0 < keys.null_count() < len(keys):
            continue
        named = keys.is_not_null()
        heads = named & keys.shift(-1, fill_value=keys.drop_nulls()[0]).is_null()
        if 2 * heads.sum() < named.sum() or (keys == keys.shift()).any():
            continue
        # A name may come back under another outer key, or once after each of a few other names.
        outer = pl.DataFrame({name: each.forward_fill() for name, each in columns.items()})
        if outer.filter(named).is_duplicated().any() and 10 * heads.sum() < 9 * named.sum():
            continue
        rows = _blank_readings(table, wanted, keys)
        if (rows := rows[rows > named.arg_true()[0]]).size:
            raise InputError(
                f"{_is_blank(table, keys, rows)}, and each key seems to be written only on the "
                "first row of its group. Add --blank-keys fill to take blank keys from above, or "
                "--blank-keys missing if they are unknown."
            )


def _keys(table: Table, name: str) -> pl.Series:
    cells = table.frame[table.find(name)]
    if cells.dtype.is_float():
        return cells.fill_nan(None)
    # Comparing with the first printable character is far quicker than stripping every cell.
    if cells.dtype != pl.String or not cells.lt("!").any():
        return cells
    return for_each(cells, pl.when(CELLS.str.strip_chars() != "").then(CELLS)).alias(cells.name)


def _blank_readings(table: Table, wanted: Wanted, keys: pl.Series) -> Indices:
    rows = keys.is_null().arg_true().to_numpy().astype(np.intp)
    return rows[has_numbers(table, wanted, rows)]


def _is_blank(table: Table, keys: pl.Series, rows: Indices) -> str:
    return f"{column_title(keys.name)}, {table.origin.place(int(rows[0]))}, is blank"
