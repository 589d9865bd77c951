"""From the cells under a header to a table: the steps that every kind of file shares."""

from dataclasses import replace

import numpy as np
import polars as pl

from bestguess.tables import limits
from bestguess.tables.cells import is_missing, tidy
from bestguess.tables.column import column_title
from bestguess.tables.reading.decimal_mark import assumed_mark, proven_mark
from bestguess.tables.scanning import CELLS, rows_where
from bestguess.tables.table import Table
from bestguess.tables.wanted import Wanted

_TOTAL = (
    r"(?i)^\s*((grand|sub|overall)[ -]?)?(totals?|totale|totaal|sum|summe|(ins)?gesamt"
    r"|gesamt(summe|ergebnis))\s*(\(.*\))?\s*:?\s*$"
)
# These can also be names or categories, so they count only at the foot of a table.
_SUMMARY = r"(?i)^\s*(all|overall|average|avg|mean|mittelwert|total\s.*|.*\stotal)\s*:?\s*$"
_FOOT_ROWS = 3


def settled(table: Table, wanted: Wanted) -> Table:
    """The table without blank rows, checked, and with its decimal mark."""
    _check_cell_lengths(table)
    table = _without(table, _blank_rows(table.frame))
    if wanted.totals != "keep":
        table = _without(table, _total_rows(table, wanted))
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


def _total_rows(table: Table, wanted: Wanted) -> list[int]:
    frame = table.frame
    numbers = [table.find(name) for name in wanted.numbers]
    texts = [cells for cells in frame if cells.dtype == pl.String and cells.name not in numbers]
    labels = {table.find(name) for name in wanted.keys} | {cells.name for cells in texts[:2]}
    found: list[int] = []
    for cells in texts if numbers else ():
        start = 0 if cells.name in labels else max(0, frame.height - _FOOT_ROWS)
        rows = (rows_where(cells[start:], CELLS.str.contains(_TOTAL)) + start).to_list()
        if cells.name in labels:
            foot = cells.tail(_FOOT_ROWS).str.contains(_SUMMARY).arg_true()
            foot += max(0, frame.height - _FOOT_ROWS)
            rows += [row for row in foot if row and (cells == cells[row]).sum() == 1]
        if (
            2 * len(rows) > frame.height - start
            and (cells == cells[rows[0]]).sum() > len(cells) / 2
        ):
            continue  # a category that most rows share, such as "total" as against "dissolved"
        rows = _with_numbers(frame.select(set(numbers)), rows)
        if rows and wanted.totals is None:
            raise table.origin.error(
                column_title(cells.name),
                rows[0],
                cells[rows[0]],
                "It looks like a summary of other rows, and would count as one of them. "
                "Add --totals drop to leave such rows out, or --totals keep if it is a name.",
            )
        found += rows
    return found


def _with_numbers(numbers: pl.DataFrame, rows: list[int]) -> list[int]:
    if not rows:
        return rows
    empty = [is_missing(tidy(cells.gather(rows).cast(pl.String))) for cells in numbers]
    return np.compress(~np.all(empty, axis=0), rows).tolist()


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
