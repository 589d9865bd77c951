"""JSON Lines: one object for each row."""

import io
import json
from typing import Any

import polars as pl

from bestguess.errors import InputError
from bestguess.tables.column import Origin
from bestguess.tables.reading.header import column_names
from bestguess.tables.reading.rows import settled
from bestguess.tables.reading.typed_cells import typed_table
from bestguess.tables.table import Dialect, Table, find_column
from bestguess.tables.wanted import Wanted


def read_json_lines(text: bytes, wanted: Wanted, file: str, rows_before: int = 0) -> Table:
    origin = Origin(file, rows_before + 1)
    frame = _regular_frame(text, wanted, file)
    if frame is not None:
        return settled(Table(frame, origin, Dialect(separator=None)), wanted)
    rows = [_record(line, origin.place(row)) for row, line in enumerate(text.splitlines())]
    names = list({name: None for row in rows for name in row})
    column_names(names, wanted, file)
    return typed_table({name: [row.get(name) for row in rows] for name in names}, origin, wanted)


def _regular_frame(text: bytes, wanted: Wanted, file: str) -> pl.DataFrame | None:
    """Polars' quick read; None for Python's NaN, blank lines, and text among the numbers."""
    try:
        frame = pl.read_ndjson(io.BytesIO(text), infer_schema_length=None)
    except pl.exceptions.PolarsError:
        return None
    column_names(frame.columns, wanted, file)
    numbers = (frame[find_column(name, frame.columns)] for name in wanted.numbers)
    every_line = frame.height == text.count(b"\n") + (not text.endswith(b"\n"))
    return frame if every_line and all(cells.dtype.is_numeric() for cells in numbers) else None


def _record(line: bytes, place: str) -> dict[str, Any]:
    try:
        record = json.loads(line) if line.strip() else {}
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise InputError(f"There is no JSON object in {place}. JSON Lines has one on each line.")
    return {
        name: json.dumps(cell, ensure_ascii=False) if isinstance(cell, list | dict) else cell
        for name, cell in record.items()
    }
