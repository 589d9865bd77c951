"""CSV, TSV and other text with separators. Every cell is read as the text that was typed."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise

import polars as pl

from bestguess.errors import InputError
from bestguess.tables import limits
from bestguess.tables.column import Origin
from bestguess.tables.reading.header import column_names, likely_header, matching_header
from bestguess.tables.table import Dialect, Table
from bestguess.tables.text import quoted
from bestguess.tables.wanted import Wanted

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_SPACES = " "
_NO_SEPARATOR = "\x1f"
_SEPARATORS = (_NO_SEPARATOR, "\t", ";", ",", "|")
_HEAD_BYTES = 1 << 21
_END = "\0"
_ROWS_TO_COMPARE = 20
# The end-of-file character of DOS, or the fence of a table that was copied from Markdown.
_CLOSING = re.compile(rb"\x1a\Z|(?<=\n)```\s*\Z")


@dataclass(frozen=True)
class Shape:
    """What the head of a file says about the rest of it."""

    file: str
    separator: str
    names: list[str]
    header_rows: int
    byte_order_mark: bool

    def table(self, text: bytes, rows_before: int = 0) -> Table:
        """The rows in UTF-8 `text`, which follows `rows_before` rows or starts the file."""
        skipped = 0 if rows_before else self.header_rows
        first_row = rows_before + skipped + 1
        frame = self._regular_cells(text, skipped)
        if frame is None:
            frame = self._irregular_cells(text, skipped, first_row)
        separator = {_SPACES: "\t", _NO_SEPARATOR: ""}.get(self.separator, self.separator)
        dialect = Dialect(separator, byte_order_mark=self.byte_order_mark)
        return Table(frame, Origin(self.file, first_row), dialect)

    def _regular_cells(self, text: bytes, skipped: int) -> pl.DataFrame | None:
        """Polars' quick read; None for aligned columns, stray quotes and ragged rows."""
        if self.separator == _SPACES or f'{self.separator} "'.encode() in text[:_HEAD_BYTES]:
            return None
        # Polars counts the columns in the first row that it reads, so that is the header.
        if not skipped:
            text = self.separator.join("_" * len(self.names)).encode() + b"\n" + text
        try:
            return pl.read_csv(
                text,
                has_header=False,
                separator=self.separator,
                skip_rows=max(skipped - 1, 0),
                schema=dict.fromkeys(self.names, pl.String),
            )[1:]
        except (pl.exceptions.PolarsError, OSError):
            return None

    def _irregular_cells(self, text: bytes, skipped: int, first_row: int) -> pl.DataFrame:
        width = len(self.names)
        rows: list[list[str]] = []
        try:
            for cells in islice(_split(text, self.separator, last_line=_END), skipped, None):
                if "".join(cells[width:]).strip():
                    raise InputError(
                        f"Row {first_row + len(rows)} of {self.file} has {len(cells)} cells, but "
                        f"the header has {width}. Quote any cell that holds the separator."
                    )
                rows.append(cells[:width] + [""] * (width - len(cells)))
        except csv.Error as error:
            raise _long_cell(self.file, first_row + len(rows)) from error
        if not rows or rows.pop()[0] != _END:
            raise InputError(
                f"Row {first_row + len(rows)} of {self.file} opens a quote that is never closed. "
                "Close it or remove it."
            )
        frame = pl.DataFrame(rows, dict.fromkeys(self.names, pl.String), orient="row")
        return pl.DataFrame([cells.replace("", None) for cells in frame])


def as_utf8(raw: bytes, file: str) -> tuple[bytes, bool]:
    """Text in UTF-8 with \\n or \\r\\n line ends, and whether it was not plain UTF-8."""
    encoding = "utf-8"
    text = raw
    if not raw.isascii() or b"\0" in raw:
        import chardet

        found = chardet.detect(raw, include_encodings=_ENCODINGS, max_bytes=len(raw))
        encoding = found["encoding"] or encoding
        try:
            text = raw if found["encoding"] == "utf-8" else raw.decode(encoding).encode()
        except UnicodeError:
            text = b"\0"
    if b"\0" in text:
        raise _not_text(raw, file)
    if b"\r" in text[:_HEAD_BYTES] and _lacks_line_feeds(text):
        text = re.sub(rb"\r+\n|\r", b"\n", text)
    if closing := _CLOSING.search(text, max(0, len(text) - 20)):
        text = text[: closing.start()]
    return text, encoding != "utf-8"


def find_shape(text: bytes, wanted: Wanted, file: str, byte_order_mark: bool) -> Shape:
    head = text[:_HEAD_BYTES]
    present = [mark for mark in _SEPARATORS if mark == _NO_SEPARATOR or mark.encode() in head]
    # Nearly every header is among the first rows, and those are quick to search.
    for rows in (20, limits.TITLE_ROWS + 2):
        readings = {separator: _first_rows(head, separator, rows) for separator in present}
        header = matching_header(readings, wanted)
        if header and header.row < rows - 2:
            break
    if header is None:
        # Spaces come last, since they would find a name in any sentence of a title.
        spaced = {_SPACES: _first_rows(head, _SPACES, rows)}
        header = matching_header(spaced, wanted)
        if header is None or not _is_aligned(spaced[_SPACES][header.row :]):
            if not any(readings.values()) and len(head) > limits.CELL_LENGTH:
                raise _long_cell(file, 1)
            header = likely_header(readings, file)
    top = _first_rows(head, header.reading, header.row + _ROWS_TO_COMPARE)
    if header.row >= 0 and _has_row_names(top[header.row :], header.reading):
        header = replace(header, cells=["", *header.cells])
    skipped = header.end(top, wanted)
    if len(header.cells) == 1:
        header = replace(header, reading=_NO_SEPARATOR)
    names = column_names(header.cells, wanted, file)
    return Shape(file, header.reading, names, skipped, byte_order_mark)


def _split(text: bytes, separator: str, last_line: str | None = None) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(text), "utf-8", errors="ignore", newline="")
    trimmed = (line.strip() + "\n" for line in lines) if separator == _SPACES else lines
    ended = chain(trimmed, [last_line] if last_line else [])
    return csv.reader(ended, delimiter=separator, skipinitialspace=True)


def _first_rows(text: bytes, separator: str, count: int) -> list[list[str]]:
    rows: list[list[str]] = []
    try:
        rows.extend(islice(_split(text, separator), count))
    except csv.Error:
        return rows  # under the wrong separator a whole line can be too long for one cell
    return rows


def _is_aligned(rows: list[list[str]]) -> bool:
    header, *below = (cells for cells in rows if cells)
    return bool(below) and (len(below[0]) == len(header) or _has_row_names(rows, _SPACES))


def _has_row_names(rows: list[list[str]], separator: str) -> bool:
    """Whether the header lacks a name for a first column of distinct names, as R writes it."""
    header, *below = (cells for cells in rows if cells)
    # Between commas, the extra cell may as well come from a name such as Smith, J.
    if separator == "," or any(len(cells) != len(header) + 1 for cells in below):
        return False
    names = [cells[0] for cells in below]
    # A separator at the end of each row adds a cell too, and so does the space in 1 234.
    split_numbers = separator == _SPACES and all(
        any(re.fullmatch(r"[-+−]?\d+ \d+%?", f"{a} {b}") for a, b in pairwise(cells))
        for cells in below
    )
    return (
        len(set(names)) == len(names) > 1
        and all(cells[-1].strip() for cells in below)
        and not split_numbers
    )


def _lacks_line_feeds(text: bytes) -> bool:
    """Whether carriage returns end lines by themselves, and are not just inside quoted cells."""
    unquoted = b"".join(text[:_HEAD_BYTES].split(b'"')[::2])
    return re.search(rb"\r(?!\n)", unquoted) is not None


def _not_text(raw: bytes, file: str) -> InputError:
    # UTF-16 and the binary formats have one within their first bytes.
    if (place := raw.find(b"\0")) > 0 and raw[:place].isascii() and b"\n" in raw[:place]:
        before = raw[raw.rfind(b"\n", 0, place) + 1 : place].decode()
        return InputError(
            f"{file} is not text: it has a NUL character after {quoted(before)}. "
            "Remove such characters, or save it again as CSV in UTF-8."
        )
    return InputError(
        f"{file} is not text in UTF-8, UTF-16 or Windows-1252, nor a workbook or a Parquet "
        "file. Save it as CSV in UTF-8."
    )


def _long_cell(file: str, row: int) -> InputError:
    return InputError(
        f"Row {row} of {file} has a cell of more than {limits.CELL_LENGTH:,} bytes, which is "
        "the limit. Look for an unclosed quote."
    )
