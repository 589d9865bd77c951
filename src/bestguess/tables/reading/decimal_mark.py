"""The decimal mark, settled once for a file: column by column, 25.077 would be misread."""

from collections.abc import Iterable, Sequence

import polars as pl

from bestguess.tables.cells import is_missing, number_pattern, tidy, without_percent
from bestguess.tables.column import column_title
from bestguess.tables.table import Table
from bestguess.tables.wanted import Wanted

_HEAD_ROWS = 2_000
_MOST_WITNESSES = 50


def proven_mark(table: Table, wanted: Wanted) -> str | None:
    """The mark that the cells prove, if they do: 0,5 and 1,234.5 can be read only one way."""
    if wanted.decimal:
        return wanted.decimal
    used = _text_columns(table, wanted.numbers)
    mark = _majority(cells.head(_HEAD_ROWS) for cells in used) or _majority(used)
    if mark:
        return mark
    thousands, mark = (".", ",") if table.dialect.separator == ";" else (",", ".")
    counts = _text_columns(table, wanted.counts)
    if any(cells.str.contains(thousands, literal=True).any() for cells in counts):
        return mark
    others = _text_columns(table, table.frame.columns[:_MOST_WITNESSES])
    heads = (cells.head(_HEAD_ROWS) for cells in others)
    return _majority(cells for cells in heads if _is_all_numbers(cells))


def assumed_mark(table: Table, wanted: Wanted) -> str:
    """The mark of a file that proves none. A number that depends on it is refused."""
    separator = table.dialect.separator
    for cells in _text_columns(table, wanted.numbers + wanted.others):
        digits = _digits(cells)
        numeric = digits.str.contains(number_pattern(".")).fill_null(False)
        doubtful = numeric & digits.str.contains(r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$")
        # A point marks decimals wherever commas separate the cells. Elsewhere, short of
        # semicolons, it does when every number has three: thousands would come with 987.
        if separator == "," or (separator != ";" and (doubtful == numeric).all()):
            doubtful &= digits.str.contains(",", literal=True)
        if doubtful.any():
            row = doubtful.arg_true()[0]
            raise table.origin.error(
                column_title(cells.name),
                row,
                cells[row],
                "Its mark could stand for decimals or for thousands, and nothing in the file "
                "settles it. Add --decimal point or --decimal comma.",
            )
    return "," if separator == ";" else "."


def _text_columns(table: Table, names: Sequence[str]) -> list[pl.Series]:
    columns = (table.frame[table.find(name)] for name in names)
    return [cells for cells in columns if cells.dtype == pl.String]


def _digits(cells: pl.Series) -> pl.Series:
    return without_percent(tidy(cells))


def _readable(digits: pl.Series) -> tuple[pl.Series, pl.Series]:
    return digits.str.contains(number_pattern(".")), digits.str.contains(number_pattern(","))


def _majority(columns: Iterable[pl.Series]) -> str | None:
    points = commas = 0.0
    for cells in columns:
        with_point, with_comma = _readable(_digits(cells.filter(cells.str.contains("[.,]"))))
        points += float((with_point & ~with_comma).sum())
        commas += float((with_comma & ~with_point).sum())
    return "," if commas > points else "." if points else None


def _is_all_numbers(cells: pl.Series) -> bool:
    digits = _digits(cells)
    return any((readable | is_missing(digits)).all() for readable in _readable(digits))
