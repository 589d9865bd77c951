"""An xlsx workbook: the table, and a sheet that says how it was made."""

import datetime
import io
import math
import tempfile
from collections.abc import Sequence
from typing import Any, BinaryIO

import polars as pl
import xlsxwriter

from bestguess.errors import InputError
from bestguess.tables import limits
from bestguess.tables.short_table import ShortTable, estimate_decimals, short_table
from bestguess.tables.text import quoted

_SAMPLE_ROWS = 200
_DATE_FORMATS = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss", pl.Time: "hh:mm:ss"}
_OTHER_FORMATS = "Write CSV or Parquet instead."


def check_sheet_size(rows: int, columns: int = 0) -> None:
    if rows > limits.SHEET_ROWS or columns > limits.COLUMNS:
        raise InputError(
            f"A workbook holds {limits.SHEET_ROWS:,} rows and {limits.COLUMNS:,} columns, and "
            f"this table of {rows:,} rows is larger. {_OTHER_FORMATS}"
        )


def write_workbook(frame: pl.DataFrame, stream: BinaryIO, about: Sequence[str]) -> None:
    check_sheet_size(*frame.shape)
    packed = io.BytesIO()
    with tempfile.TemporaryDirectory() as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "remove_timezone": True}
        book = xlsxwriter.Workbook(packed, options | {"use_zip64": frame.estimated_size() > 1e8})
        _write_results(book, frame)
        sheet = book.add_worksheet("About")
        sheet.set_column(0, 0, 110, book.add_format({"text_wrap": True, "valign": "top"}))
        for row, line in enumerate(about):
            _write_cell(sheet, row, 0, line[: limits.SHEET_CELL_LENGTH])
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from error
    stream.write(packed.getbuffer())


def _write_results(book: Any, frame: pl.DataFrame) -> None:
    sheet = book.add_worksheet("Results")
    bold = book.add_format({"bold": True, "bottom": 1})
    sample = frame.head(_SAMPLE_ROWS)
    decimals = estimate_decimals(sample.to_dict(as_series=False))
    for place, cells in enumerate(sample):
        pattern = _DATE_FORMATS.get(cells.dtype.base_type()) or _number_format(cells, decimals)
        width = _column_width(short_table({cells.name: cells}, max_rows=_SAMPLE_ROWS), cells.name)
        sheet.set_column(place, place, width, book.add_format({"num_format": pattern}))
        _write_cell(sheet, 0, place, cells.name, bold)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, frame.height, frame.width - 1)
    for row, record in enumerate(frame.iter_rows(), 1):
        for place, cell in enumerate(record):
            if cell is not None:
                _write_cell(sheet, row, place, cell)


def _number_format(cells: pl.Series, decimals: dict[str, int]) -> str:
    if cells.name in decimals:
        return f"{0:.{decimals[cells.name]}f}"
    if cells.dtype.is_float() and cells.name.startswith(("prob_", "false_sign", "null_prob")):
        return "[<0.0001]0.0E+00;0.0000"
    return "0" if cells.dtype.is_integer() else "@" if cells.dtype == pl.String else "General"


def _column_width(shown: ShortTable, name: str) -> int:
    longest = max((len(cell) for cells in shown.columns for cell in cells), default=0)
    return min(60, max(11, len(name) + 4, longest + 2))


def _write_cell(sheet: Any, row: int, place: int, cell: Any, style: Any = None) -> None:
    """Each type goes by its own call, so that text is never taken for a formula or a link."""
    if isinstance(cell, float) and math.isfinite(cell):
        sheet.write_number(row, place, cell)
    elif isinstance(cell, bool):
        sheet.write_boolean(row, place, cell)
    elif isinstance(cell, int) and abs(cell) < 1e15:
        sheet.write_number(row, place, cell)
    elif isinstance(cell, datetime.date | datetime.time):
        sheet.write_datetime(row, place, cell)
    elif len(text := str(cell)) > limits.SHEET_CELL_LENGTH:
        raise InputError(
            f"The text {quoted(text)} is longer than the {limits.SHEET_CELL_LENGTH:,} characters "
            f"that a workbook's cell holds. {_OTHER_FORMATS}"
        )
    elif text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take such text for its own markup, so it goes in as three runs.
        sheet.write_rich_string(row, place, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, place, text, style)
