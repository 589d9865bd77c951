"""From the cells under a header to a table: the steps that every kind of file shares."""

from dataclasses import replace

import numpy as np
import polars as pl

from bestguess.tables import limits
from bestguess.tables.column import column_title
from bestguess.tables.reading.blank_keys import check_keys_on_every_row, filled_down
from bestguess.tables.reading.decimal_mark import assumed_mark, proven_mark
from bestguess.tables.reading.summary_rows import summary_rows
from bestguess.tables.scanning import CELLS, rows_where
from bestguess.tables.table import Table
from bestguess.tables.wanted import Wanted


def settled(table: Table, wanted: Wanted) -> Table:
    """The table without blank rows, checked, and with its decimal mark."""
    _check_cell_lengths(table)
    table = _without(table, _blank_rows(table.frame))
    summaries = summary_rows(table, wanted)
    if wanted.blank_keys == "fill":
        table = filled_down(table, wanted)
    table = _without(table, summaries)
    if wanted.blank_keys is None:
        check_keys_on_every_row(table, wanted)
    decimal = proven_mark(table, wanted) or assumed_mark(table, wanted)
    keys = [table.find(name) for name in wanted.keys]
    return replace(table, dialect=replace(table.dialect, decimal=decimal), key_names=keys)


def without_blank_columns(table: Table) -> Table:
    """The table without the nameless, empty columns that spreadsheets leave at its sides."""
    blank = [
        cells.name for cells in table.frame if not cells.name.strip() and _is_blank(cells).all()
    ]
    return replace(table, frame=table.frame.drop(blank))


def _check_cell_lengths(table: Table) -> None:
    too_long = CELLS.str.len_bytes() > limits.CELL_LENGTH
    for cells in table.frame:
        if cells.dtype == pl.String and len(rows := rows_where(cells, too_long)):
            row = rows[0]
            advice = f"A cell can hold {limits.CELL_LENGTH:,} bytes. Look for an unclosed quote."
            raise table.origin.error(column_title(cells.name), row, cells[row][:100], advice)


def _is_blank(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.String:
        return cells.is_null()
    return cells.str.strip_chars().eq("").fill_null(True)


def _blank_rows(frame: pl.DataFrame) -> list[int]:
    if not frame.width:
        return []
    first = frame.to_series()
    # Comparing with the first printable character is far quicker than stripping every cell.
    rows = (
        first.lt("!").fill_null(True) if first.dtype == pl.String else first.is_null()
    ).arg_true()
    for cells in frame:
        if rows.is_empty():
            break
        rows = rows.filter(_is_blank(cells.gather(rows)))
    return rows.to_list()


def _without(table: Table, rows: list[int]) -> Table:
    if not rows:
        return table
    keep = np.ones(table.frame.height, bool)
    keep[rows] = False
    earlier = table.origin.kept_rows
    origin = replace(
        table.origin, kept_rows=np.flatnonzero(keep) if earlier is None else earlier[keep]
    )
    return replace(table, frame=table.frame.filter(keep), origin=origin)
