"""The input's cells on their way out: which become numbers, and which stay as typed."""

import math
from collections.abc import Mapping
from typing import TypeAlias

import polars as pl

from bestguess.tables.cells import is_missing, number_pattern, parse_numbers, tidy, without_percent
from bestguess.tables.scanning import CELLS, rows_where
from bestguess.tables.table import Table

Types: TypeAlias = Mapping[str, type[pl.DataType]]

# From narrowest to widest. An empty column takes the type of the same column in other parts.
_WIDENING = (pl.Null, pl.Int64, pl.Float64, pl.String)
_PLAIN_INTEGER = r"^\s*(0|[-−]?[1-9][0-9]{0,14})\s*$"
_RUNS_AS_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_QUICK_LOOK = 100


def column_types(table: Table) -> Types:
    """The type in which each column of text is written where cells have types."""
    texts = (cells for cells in table.frame if cells.dtype == pl.String)
    return {cells.name: _type_of(cells, table) for cells in texts}


def merge_types(first: Types, second: Types) -> Types:
    """Types that suit two batches of one table."""
    return {
        name: max(first.get(name, pl.Null), second.get(name, pl.Null), key=_WIDENING.index)
        for name in {**first, **second}
    }


def with_numbers(frame: pl.DataFrame, source: Table, types: Types | None = None) -> pl.DataFrame:
    """The output with numbers in place of the input's text, where that is what the text means."""
    converted = []
    for cells in frame:
        if _is_input_text(cells, source):
            kind = _type_of(cells, source) if types is None else types.get(cells.name, pl.String)
            if kind in (pl.Int64, pl.Float64):
                cells = _numbers(cells, source).cast(kind)
        converted.append(cells)
    return pl.DataFrame(converted)


def with_decimal_mark(frame: pl.DataFrame, source: Table, decimal: str) -> pl.DataFrame:
    """The output for a program to read: numbers are bare, and have this mark."""
    converted = []
    for cells in frame:
        if _is_input_text(cells, source):
            parsed = source.parsed.get(cells.name)
            if parsed and not parsed.plain:
                cells = _numbers(cells, source).cast(_type_of(cells, source))
            elif source.dialect.decimal != decimal and _type_of(cells, source) == pl.Float64:
                cells = cells.str.replace(source.dialect.decimal, decimal, literal=True)
        converted.append(cells)
    return pl.DataFrame(converted)


def without_formulas(frame: pl.DataFrame, source: Table | None) -> tuple[pl.DataFrame, int]:
    """The output with an apostrophe before text that a spreadsheet would run, and how often."""
    names, guarded = _guarded(pl.Series(frame.columns))
    columns: dict[str, pl.Series] = {}
    for name, cells in zip(names, frame, strict=True):
        if cells.dtype == pl.String and not (source and cells.name in source.parsed):
            cells, count = _guarded(cells)
            guarded += count
        while name in columns:
            name = f"'{name}"
        columns[name] = cells
    return pl.DataFrame(columns), guarded


def flattened(frame: pl.DataFrame) -> pl.DataFrame:
    """The output with text for what a cell cannot hold, such as a list from Parquet."""
    return pl.DataFrame([_flat(cells) for cells in frame])


def without_missing_moments(frame: pl.DataFrame) -> pl.DataFrame:
    """A moment that does not exist is infinite in Python, and an empty cell in a file."""
    # Column by column, since `select` would first copy all the text into one chunk.
    return pl.DataFrame([_without_infinity(cells) for cells in frame])


def _without_infinity(cells: pl.Series) -> pl.Series:
    is_moment = cells.name.startswith("posterior_sd") and cells.dtype.is_float()
    return cells.replace(math.inf, None) if is_moment and cells.is_infinite().any() else cells


def _is_input_text(cells: pl.Series, source: Table) -> bool:
    return cells.dtype == pl.String and source.frame.schema.get(cells.name) == pl.String


def _type_of(cells: pl.Series, source: Table) -> type[pl.DataType]:
    if cells.name in source.parsed:
        if not _all_match(cells, _PLAIN_INTEGER, or_missing=True):
            return pl.Float64
        return pl.Int64
    if source.dialect.separator is None:
        return pl.String
    if cells.null_count() == cells.len():
        return pl.Null
    if _all_match(cells, _PLAIN_INTEGER):
        return pl.Int64
    # Lots 1.1 and 1.10 are different keys.
    if cells.name in source.key_names:
        return pl.String
    # Codes are left out: 007, 1E5, +4930123 and a number too long for a double.
    whole, fraction = r"[-−]?(0|[1-9][0-9]{0,14})", rf"[{source.dialect.decimal}][0-9]+"
    plain = rf"^\s*{whole}({fraction}([eE][-+]?[0-9]{{1,3}})?|[eE][-+][0-9]{{1,3}})?\s*$"
    is_plain = _all_match(cells, plain) and not _differ_in_zeros(cells, source.dialect.decimal)
    return pl.Float64 if is_plain else pl.String


def _differ_in_zeros(cells: pl.Series, decimal: str) -> bool:
    """Whether numbers would merge cells such as 1.1 and 1.10, which may be two versions."""
    padding = rf"([{decimal}][0-9]+?)0+\s*$"
    padded = cells.gather(rows_where(cells, CELLS.str.contains(padding)))
    if padded.is_empty():
        return False
    decimals = len(padded[0].strip().partition(decimal)[2])
    if _all_match(cells, rf"[{decimal}][0-9]{{{decimals}}}\s*$"):
        return False
    short = padded.str.strip_chars().unique().str.replace(padding, "$1")
    return short.is_duplicated().any() or cells.str.strip_chars().is_in(short.implode()).any()


def _all_match(cells: pl.Series, pattern: str, or_missing: bool = False) -> bool:
    def matches(some: pl.Series) -> bool:
        others = some.filter(~some.str.contains(pattern))
        return bool(is_missing(tidy(others)).all()) if or_missing else others.is_empty()

    return matches(cells.head(_QUICK_LOOK)) and matches(cells)


def _numbers(cells: pl.Series, source: Table) -> pl.Series:
    parsed = source.parsed.get(cells.name)
    if parsed is None or len(parsed.values) != cells.len():
        parsed = parse_numbers(cells, cells.name, source.origin, source.dialect.decimal)
    return pl.Series(cells.name, parsed.values, nan_to_null=True)


def _guarded(cells: pl.Series) -> tuple[pl.Series, int]:
    rows = rows_where(cells, CELLS.str.contains(_RUNS_AS_FORMULA))
    suspects = cells.gather(rows)
    harmless = rf"{number_pattern('.')}|{number_pattern(',')}|(?i)^(-+|[-+]inf(inity)?)$"
    risky = ~without_percent(suspects.str.strip_chars(" ")).str.contains(harmless)
    if not risky.any():
        return cells, 0
    return cells.clone().scatter(rows.filter(risky), "'" + suspects.filter(risky)), int(risky.sum())


def _flat(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_nested():
        text = cells.to_frame("_").to_struct().struct.json_encode()
        return text.str.strip_prefix('{"_":').str.strip_suffix("}").alias(cells.name)
    if cells.dtype == pl.Binary:
        return cells.bin.encode("hex")
    if cells.dtype == pl.Duration:
        return cells.dt.to_string()
    return cells.cast(pl.String) if cells.dtype in (pl.Categorical, pl.Enum, pl.Null) else cells
