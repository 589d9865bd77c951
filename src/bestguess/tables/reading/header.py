"""Finding the header: it is the first row that holds the names that the user gave."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from bestguess.errors import InputError
from bestguess.tables import limits
from bestguess.tables.cells import KEYBOARD, number_pattern
from bestguess.tables.reading.units_row import is_units_row
from bestguess.tables.table import find_column, folded
from bestguess.tables.text import quoted
from bestguess.tables.wanted import Wanted

Rows: TypeAlias = Sequence[Sequence[str]]

_NUMBER = re.compile(f"{number_pattern('.')}|{number_pattern(',')}")
_KEYBOARD = str.maketrans(KEYBOARD)


@dataclass(frozen=True)
class Header:
    reading: str
    """Which reading of the file has it: a separator, or the name of a sheet."""
    row: int
    """Counted from 0; −1 for a bare list of numbers."""
    cells: Sequence[str]

    def end(self, rows: Rows, wanted: Wanted) -> int:
        """How many of its reading's `rows` come before the data. A row of units does."""
        below = rows[self.row + 1 : self.row + 2]
        return self.row + 1 + any(is_units_row(self.cells, cells, wanted) for cells in below)


def matching_header(readings: Mapping[str, Rows], wanted: Wanted) -> Header | None:
    """The first row with all the wanted names, under any of the readings."""
    names = {folded(name) for name in wanted.names}
    matches = [
        Header(reading, row, cells)
        for reading, rows in readings.items()
        for row, cells in enumerate(rows)
        if names and names <= {folded(cell) for cell in cells}
    ]
    matches.sort(key=lambda header: (header.row, -len(header.cells)))
    for header in matches:
        # A title may hold the names too, but no numbers follow it. A repeat of the first
        # header is never taken, since that would skip the rows between the two.
        repeated = header is not matches[0] and header.cells == matches[0].cells
        if not repeated and _heads_numbers(header, readings[header.reading], wanted):
            return header
    return matches[0] if matches else None


def likely_header(readings: Mapping[str, Rows], file: str) -> Header:
    """The header to go by, or to complain about, when no names lead to one."""
    headers = [
        Header(reading, row, cells)
        for reading, rows in readings.items()
        for row, cells in enumerate(rows)
        if any(cell.strip() for cell in cells)
    ]
    if not headers:
        raise InputError(f"{file} is empty. Give a table with a header and at least one row.")
    first = min(headers, key=lambda header: (header.row, len(header.cells)))
    if len(first.cells) == 1 and _is_number(first.cells[0]):
        return Header(first.reading, -1, ["value"])
    return max(headers, key=lambda header: (sum(map(_is_word, header.cells)), -header.row))


def column_names(cells: Sequence[str], wanted: Wanted, file: str) -> list[str]:
    """The names in a header, checked. Columns without one are told apart by spaces."""
    if len(cells) > limits.COLUMNS:
        raise InputError(
            f"{file} has {len(cells):,} columns, and the limit is {limits.COLUMNS:,}. "
            "Give one row for each unit."
        )
    places: dict[str, int] = {}
    unnamed = 0
    for place, cell in enumerate(cells, 1):
        name = cell.strip() or " " * unnamed
        unnamed += not name.strip()
        if name in places:
            raise InputError(
                f"Columns {places[name]} and {place} of {file} are both named {quoted(name)}. "
                "Rename one of them."
            )
        places[name] = place
    for name in wanted.names:
        try:
            find_column(name, [known for known in places if known.strip()])
        except InputError as error:
            raise InputError(f"In {file}: {error}") from error
    return list(places)


def _heads_numbers(header: Header, rows: Rows, wanted: Wanted) -> bool:
    below = next(
        (cells for cells in rows[header.end(rows, wanted) :] if "".join(cells).strip()), ()
    )
    names = {folded(name) for name in wanted.numbers}
    pairs = zip(header.cells, below, strict=False)
    return any(_is_number(cell) for name, cell in pairs if folded(name) in names)


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.match(cell.strip().translate(_KEYBOARD).rstrip("% ")))


def _is_word(cell: str) -> bool:
    return bool(cell.strip()) and not _is_number(cell)
