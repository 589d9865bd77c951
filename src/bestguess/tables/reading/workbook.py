"""Sheets of xlsx, xls and ods workbooks."""

import io
import re
import zipfile
import zlib
from typing import Any
from xml.parsers.expat import ExpatError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetVisibleEnum,
)

from bestguess.errors import InputError, unknown_name
from bestguess.tables import limits
from bestguess.tables.column import Origin
from bestguess.tables.reading.header import Rows, column_names, likely_header, matching_header
from bestguess.tables.reading.ods_extent import check_extent
from bestguess.tables.reading.typed_cells import as_text, typed_table
from bestguess.tables.table import Table, find_column, folded
from bestguess.tables.text import quoted
from bestguess.tables.wanted import Wanted


def read_workbook(raw: bytes, wanted: Wanted, file: str) -> Table:
    """The sheet that was named, or else the one sheet that holds the wanted columns."""
    try:
        if raw.startswith(b"PK"):
            _check_archive(raw, file)
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=b"opendocument" not in raw[:100])
            for name in _sheet_names(book, wanted.sheet)
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error, ExpatError) as error:
        raise InputError(
            f"{file} cannot be read as a workbook ({error}). Save it again, without a password."
        ) from error
    heads = {name: _head(sheet) for name, sheet in sheets.items()}
    matches = [found for name in heads if (found := matching_header({name: heads[name]}, wanted))]
    if len(matches) > 1:
        listed = ", ".join(quoted(header.reading) for header in matches)
        raise InputError(
            f"Several sheets of {file} have these columns: {listed}. Add --sheet NAME."
        )
    header = matches[0] if matches else likely_header(heads, file)
    names = column_names(header.cells, wanted, file)
    sheet = sheets[header.reading]
    rows = _cells(sheet)
    _fill_merged_keys(rows, sheet, [names.index(find_column(key, names)) for key in wanted.keys])
    skipped = header.end(heads[header.reading], wanted)
    body = rows[skipped:]
    columns = {name: [cells[place] for cells in body] for place, name in enumerate(names)}
    where = file if len(book.sheet_names) == 1 else f"{file}, sheet {quoted(header.reading)}"
    return typed_table(columns, Origin(where, skipped + 1), wanted)


def _sheet_names(book: CalamineWorkbook, asked: str | None) -> list[str]:
    names = book.sheet_names
    if asked is None:
        shown = [one for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible]
        return [sheet.name for sheet in shown] or names
    by_number = {str(place): name for place, name in enumerate(names, 1)}
    known = by_number | {folded(name): name for name in names}
    if folded(asked) not in known:
        raise unknown_name("sheet", asked, names)
    return [known[folded(asked)]]


def _cells(sheet: CalamineSheet, rows: int | None = None) -> list[list[Any]]:
    if sheet.start is None:
        return []
    grid = sheet.to_python(
        skip_empty_area=False, nrows=rows, preserve_errors=True, empty_as_none=True
    )
    return [[x.value if isinstance(x, CellError) else x for x in cells] for cells in grid]


def _head(sheet: CalamineSheet) -> Rows:
    return [[as_text(cell) for cell in cells] for cells in _cells(sheet, limits.TITLE_ROWS + 2)]


def _fill_merged_keys(rows: list[list[Any]], sheet: CalamineSheet, keys: list[int]) -> None:
    """A lot's name merged down the side of its replicates belongs to each of them."""
    if not keys or sheet.start is None:
        return
    for (top, left), (bottom, _) in _merged_ranges(sheet):
        if left in keys:
            for cells in rows[top + 1 : bottom + 1]:
                cells[left] = rows[top][left]


def _merged_ranges(sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges
    except CalamineError:  # the reader has none for ods
        return []


def _check_archive(raw: bytes, file: str) -> None:
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_BYTES:
            raise InputError(
                f"{file} unpacks to more than {limits.WORKBOOK_BYTES >> 30} GB, which is the "
                "limit for a workbook. Save the sheet as CSV."
            )
        if not {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
            raise InputError(f"{file} is a zip archive, not a workbook. Unpack it first.")
        if "content.xml" in archive.namelist():
            with archive.open("content.xml") as content:
                check_extent(content, file)
        for name in archive.namelist():
            if not name.startswith("xl/worksheets/"):
                continue
            # The reader keeps every cell up to the furthest one in use, empty or not.
            with archive.open(name) as sheet:
                corner = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
            if corner and _column_number(corner[1]) * int(corner[2]) > limits.WORKBOOK_CELLS:
                raise InputError(
                    f"A sheet of {file} reaches cell {(corner[1] + corner[2]).decode()}, and the "
                    f"limit is {limits.WORKBOOK_CELLS:,} cells. Delete stray cells, or save as CSV."
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
