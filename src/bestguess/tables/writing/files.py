"""Writing a table to a file or a stream, in the format that its name asks for."""

import gzip
import io
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, cast

import polars as pl

from bestguess.atomic import replacing
from bestguess.errors import InputError
from bestguess.tables import conversion
from bestguess.tables.table import Dialect, Table

_FORMATS = {
    ".csv": "csv",
    ".txt": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".xlsx": "xlsx",
}


def format_of(path: str | Path) -> str:
    """The format that a file's name asks for: csv, tsv, parquet, jsonl or xlsx."""
    name = Path(path).name.lower()
    kind = _FORMATS.get(Path(name.removesuffix(".gz")).suffix)
    if kind is None or (name.endswith(".gz") and kind in ("parquet", "xlsx")):
        raise InputError(
            f"The name {path} does not say which format to write. End it in .csv, .tsv, .xlsx, "
            ".parquet or .jsonl; text can also take .gz."
        )
    return kind


def write_table(
    frame: pl.DataFrame,
    path: str | Path,
    *,
    source: Table | None = None,
    header: bool = True,
    types: conversion.Types | None = None,
    about: Sequence[str] = (),
) -> int:
    """Write the output made from `source`. Returns the number of cells given an apostrophe."""
    kind = format_of(path)
    with replacing(path) as temporary, _writing(temporary, packed=_is_packed(path)) as stream:
        if kind in ("csv", "tsv"):
            separator = "\t" if kind == "tsv" else None
            return write_csv_file(frame, stream, source, header=header, separator=separator)
        frame = conversion.without_missing_moments(frame)
        if source is not None:
            frame = conversion.with_numbers(frame, source, types)
        if kind == "parquet":
            frame.write_parquet(stream)
        elif kind == "jsonl":
            frame.with_columns(pl.col(pl.Binary).bin.encode("hex")).write_ndjson(stream)
        else:
            from bestguess.tables.writing.workbook import write_workbook

            decimals = pl.col(pl.Decimal).cast(pl.Float64)
            write_workbook(conversion.flattened(frame).with_columns(decimals), stream, about)
    return 0


def write_csv_file(
    frame: pl.DataFrame,
    stream: BinaryIO,
    source: Table | None,
    *,
    header: bool = True,
    separator: str | None = None,
) -> int:
    """CSV for a spreadsheet: as the input was written, and with no cell that would run."""
    dialect = Dialect() if source is None else source.dialect
    if source is not None and dialect.separator is None:
        frame = conversion.with_decimal_mark(frame, source, ".")
        dialect = replace(dialect, decimal=".")
    frame, guarded = conversion.without_formulas(_for_text(frame), source)
    frame.write_csv(
        stream,
        include_header=header,
        include_bom=header and dialect.byte_order_mark,
        separator=separator or dialect.separator or {".": ",", ",": ";"}[dialect.decimal],
        decimal_comma=dialect.decimal == ",",
    )
    return guarded


def write_csv_pipe(
    frame: pl.DataFrame, stream: BinaryIO, source: Table | None, *, header: bool = True
) -> None:
    """CSV for a program: commas, points, and all text exactly as it is."""
    if source is not None:
        frame = conversion.with_decimal_mark(frame, source, ".")
    _for_text(frame).write_csv(stream, include_header=header)


def join_files(parts: Sequence[Path], path: str | Path) -> None:
    """One file from parts in its own format. Parts of CSV after the first have no header."""
    kind = format_of(path)
    if kind == "xlsx":
        raise InputError("A workbook cannot be written in parts. Write CSV or Parquet instead.")
    with replacing(path) as temporary, _writing(temporary, packed=False) as stream:
        if kind == "parquet":
            pl.scan_parquet(list(parts), glob=False, hive_partitioning=False).sink_parquet(stream)
            return
        for part in parts:
            with part.open("rb") as piece:
                shutil.copyfileobj(piece, stream)


def _for_text(frame: pl.DataFrame) -> pl.DataFrame:
    return conversion.flattened(conversion.without_missing_moments(frame))


def _is_packed(path: str | Path) -> bool:
    return str(path).lower().endswith(".gz")


@contextmanager
def _writing(path: Path, packed: bool) -> Iterator[BinaryIO]:
    try:
        with path.open("wb") as stream:
            if not packed:
                yield stream
                return
            # Polars would write past a gzip stream, straight to the file under it.
            text = io.BytesIO()
            yield cast(BinaryIO, text)
            stream.write(gzip.compress(text.getbuffer(), compresslevel=3))
    except pl.exceptions.ComputeError as error:  # how the Parquet writer reports a full disk
        raise OSError(str(error)) from error
