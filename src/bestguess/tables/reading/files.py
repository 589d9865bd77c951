"""Reading a file of any kind, whole or in pieces. Its first bytes tell the kind, not its name."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import polars as pl

from bestguess.errors import InputError
from bestguess.tables.column import Origin
from bestguess.tables.reading.blocks import file_name, is_packed, opened, read_bytes, row_blocks
from bestguess.tables.reading.decimal_mark import proven_mark
from bestguess.tables.reading.delimited import Shape, as_utf8, find_shape
from bestguess.tables.reading.header import column_names
from bestguess.tables.reading.json_lines import read_json_lines
from bestguess.tables.reading.rows import settled, without_blank_columns
from bestguess.tables.table import Dialect, Table
from bestguess.tables.wanted import Wanted

_PARQUET = b"PAR1"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_HEAD_BYTES = 1 << 20
_BYTES_PER_CELL = 12


def read_table(path: str | Path, wanted: Wanted) -> Table:
    """All the rows of a file, or of the standard input for "-"."""
    table = without_blank_columns(_read_whole(path, wanted))
    if table.frame.is_empty():
        raise InputError(f"{file_name(path)} has no rows under its header. Give at least one.")
    return table


class Piece(Protocol):
    """Some rows of a file, which any process that sees the file can read by itself."""

    def batches(self) -> Iterator[Table]: ...


def pieces(path: str | Path, wanted: Wanted, size: int = 32 << 20) -> list[Piece]:
    """A file in pieces whose batches hold about `size` bytes. No batch is empty."""
    path = Path(path)
    with opened(path) as stream:
        packed, start = is_packed(stream), stream.read(4)
    if start == _PARQUET:
        return _parquet_pieces(path, wanted, size)
    if start in _WORKBOOKS:
        return [_WholeFile(path, wanted)]
    head = next(row_blocks(path, _HEAD_BYTES), b"")
    # In UTF-16, and where lines end in \r alone, a \n is no place to cut.
    if b"\0" in head or not head.endswith(b"\n"):
        return [_WholeFile(path, wanted)]
    text, marked = as_utf8(head, str(path))
    if _is_json(text):
        return [_Stream(path, wanted, None, size)]
    shape = find_shape(text, wanted, str(path), marked)
    wanted = replace(wanted, decimal=proven_mark(shape.table(text), wanted))
    # The first block must reach past the header.
    size = max(size, sum(map(len, head.splitlines(keepends=True)[: shape.header_rows + 1])))
    if packed:
        return [_Stream(path, wanted, shape, size)]
    ranges: list[Piece] = []
    offset = rows = 0
    for block in row_blocks(path, size):
        ranges.append(_ByteRange(path, wanted, shape, offset, len(block), rows))
        offset, rows = offset + len(block), rows + block.count(b"\n")
    return ranges


@dataclass(frozen=True)
class _WholeFile:
    path: Path
    wanted: Wanted

    def batches(self) -> Iterator[Table]:
        return _unless_empty(without_blank_columns(_read_whole(self.path, self.wanted)))


@dataclass(frozen=True)
class _Stream:
    path: Path
    wanted: Wanted
    shape: Shape | None
    size: int

    def batches(self) -> Iterator[Table]:
        rows = 0
        for block in row_blocks(self.path, self.size):
            text, _ = as_utf8(block, str(self.path))
            if self.shape is None:
                yield from _unless_empty(read_json_lines(text, self.wanted, str(self.path), rows))
            else:
                yield from _unless_empty(settled(self.shape.table(text, rows), self.wanted))
            rows += block.count(b"\n")


@dataclass(frozen=True)
class _ByteRange:
    path: Path
    wanted: Wanted
    shape: Shape
    offset: int
    length: int
    rows_before: int

    def batches(self) -> Iterator[Table]:
        with opened(self.path) as stream:
            stream.seek(self.offset)
            text, _ = as_utf8(stream.read(self.length), str(self.path))
        return _unless_empty(settled(self.shape.table(text, self.rows_before), self.wanted))


@dataclass(frozen=True)
class _RowRange:
    path: Path
    wanted: Wanted
    offset: int
    length: int

    def batches(self) -> Iterator[Table]:
        with _parquet_errors(str(self.path)):
            frame = _scan(self.path).slice(self.offset, self.length).collect()
        return _unless_empty(_parquet_table(frame, self.wanted, str(self.path), self.offset))


def _read_whole(path: str | Path, wanted: Wanted) -> Table:
    raw, file = read_bytes(path), file_name(path)
    if raw.startswith(_WORKBOOKS):
        from bestguess.tables.reading.workbook import read_workbook

        return read_workbook(raw, wanted, file)
    if wanted.sheet is not None:
        raise InputError(f"{file} is not a workbook, so it has no sheets. Leave out --sheet.")
    if raw.startswith(_PARQUET) and b"\0" in raw:
        with _parquet_errors(file):
            return _parquet_table(pl.read_parquet(io.BytesIO(raw)), wanted, file)
    text, marked = as_utf8(raw, file)
    if _is_json(text):
        return read_json_lines(text, wanted, file)
    return settled(find_shape(text, wanted, file, marked).table(text), wanted)


def _is_json(text: bytes) -> bool:
    return re.search(rb'(?m)^[\s\[]*\{\s*"[^"]', text[:1000]) is not None


def _unless_empty(table: Table) -> Iterator[Table]:
    return iter([table] if table.frame.height else [])


def _parquet_pieces(path: Path, wanted: Wanted, size: int) -> list[Piece]:
    with _parquet_errors(str(path)):
        names = column_names(_scan(path).collect_schema().names(), wanted, str(path))
        rows = _scan(path).select(pl.len()).collect().item()
    step = max(1, size // (_BYTES_PER_CELL * len(names)))
    return [_RowRange(path, wanted, offset, step) for offset in range(0, rows, step)]


def _scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)


def _parquet_table(frame: pl.DataFrame, wanted: Wanted, file: str, offset: int = 0) -> Table:
    column_names(frame.columns, wanted, file)
    return settled(Table(frame, Origin(file, offset + 1), Dialect(separator=None)), wanted)


@contextmanager
def _parquet_errors(file: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{file} cannot be read as Parquet ({cause}). Write it again.") from error
