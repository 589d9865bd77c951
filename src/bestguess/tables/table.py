"""A file that has been read: its cells as typed, and how to find numbers in them."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from bestguess.errors import unknown_name
from bestguess.tables.cells import Parsed, holds_numbers, parse_numbers
from bestguess.tables.column import Origin, column_title
from bestguess.tables.scanning import CELLS, for_each, rows_where


@dataclass(frozen=True)
class Dialect:
    """How a file writes its cells."""

    separator: str | None = ","
    """None where cells have types of their own, as in Parquet or a workbook."""
    decimal: str = "."
    byte_order_mark: bool = False
    """Whether a copy in UTF-8 needs the mark to open rightly where the file came from."""


@dataclass(frozen=True, eq=False)
class Table:
    """The rows of a file, or one batch of them. Pass it as `data=`."""

    frame: pl.DataFrame
    origin: Origin = field(default_factory=Origin)
    dialect: Dialect = Dialect()
    key_names: Sequence[str] = ()
    parsed: dict[str, Parsed] = field(default_factory=dict, repr=False)
    """The columns that have been read as numbers so far."""

    def find(self, name: str) -> str:
        return find_column(name, self.frame.columns)

    def numbers(self, name: str) -> Parsed:
        if name not in self.parsed:
            title, decimal = column_title(name), self.dialect.decimal
            self.parsed[name] = parse_numbers(self.frame[name], title, self.origin, decimal)
        return self.parsed[name]

    def holds_numbers(self, name: str) -> bool:
        return holds_numbers(self.frame[name], self.dialect.decimal)

    def keys(self, name: str) -> pl.Series:
        """A column as keys. What no reader can see does not make another group.

        That is a space after `A`, a no-break space, or an accent stored apart from its letter.
        """
        cells = self.frame[name]
        if cells.dtype != pl.String:
            return cells
        if len(rows_where(cells, CELLS.str.len_bytes() != CELLS.str.len_chars())):
            alike = CELLS.str.normalize("NFC").str.replace_all("\u00a0", " ", literal=True)
            cells = for_each(cells, alike).alias(name)
        return cells.str.strip_chars().replace("", None)


def find_column(name: str, columns: Sequence[str]) -> str:
    """A file's own spelling of a column's name."""
    if name in columns:
        return name
    alike = [known for known in columns if folded(known) == folded(name)]
    if len(alike) != 1:
        raise unknown_name("column", name, alike or columns)
    return alike[0]


def folded(name: str) -> str:
    """A name without what does not tell names apart: letter case, spacing, stored accents."""
    return unicodedata.normalize("NFC", " ".join(name.split()).casefold())
