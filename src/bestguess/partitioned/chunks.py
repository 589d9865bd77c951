"""The input as chunks, each small enough for one task and readable by any worker."""

import operator
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from bestguess.errors import InputError
from bestguess.numerics.arrays import Indices
from bestguess.partitioned.form import Form
from bestguess.partitioned.origins import gathered
from bestguess.partitioned.packing import even_runs, split
from bestguess.partitioned.scratch import Scratch, Stored
from bestguess.partitioned.sources import BYTES_PER_CELL
from bestguess.partitioned.workers import Workers
from bestguess.tables.conversion import Types, column_types, merge_types
from bestguess.tables.reading import Piece, pieces
from bestguess.tables.table import Table, folded
from bestguess.tables.wanted import Wanted

_BATCHES_PER_CHUNK = 3  # so that chunks can be made about equal
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Reader:
    """How the files are read. In folders such as year=2024/ the name is a column."""

    wanted: Wanted
    size: int
    root: Path
    only_wanted: bool

    @classmethod
    def of(
        cls, paths: Sequence[Path], wanted: Wanted, size: int, only_wanted: bool = False
    ) -> "Reader":
        root = os.path.commonpath([path.absolute().parent for path in paths])
        return cls(wanted, size, Path(root), only_wanted)

    def pieces(self, path: Path) -> list[Piece]:
        pairs = (
            name.split("=", 1)
            for name in path.absolute().parent.relative_to(self.root).parts
            if "=" in name
        )
        constants = {
            unquote(name): None if value == _NO_VALUE else unquote(value) for name, value in pairs
        }
        outside = set(map(folded, constants))
        inside: dict[str, Any] = {
            role: tuple(name for name in getattr(self.wanted, role) if folded(name) not in outside)
            for role in ("numbers", "keys", "others", "counts")
        }
        kept = self.wanted.names if self.only_wanted else None
        found = pieces(path, replace(self.wanted, **inside), self.size // _BATCHES_PER_CHUNK + 1)
        return [_Dressed(piece, constants, kept) for piece in found]


@dataclass(frozen=True)
class _Dressed:
    piece: Piece
    constants: Mapping[str, str | None]
    kept: tuple[str, ...] | None

    def batches(self) -> Iterator[Table]:
        for table in self.piece.batches():
            added = {
                name: pl.lit(value, pl.String)
                for name, value in self.constants.items()
                if name not in table.frame
            }
            table = replace(table, frame=table.frame.with_columns(**added))
            yield table if self.kept is None else with_columns(table, self.kept)


@dataclass(frozen=True)
class Batch:
    rows: int
    size: int
    """About the bytes that its cells take."""
    place: Piece | Stored

    def read(self) -> Table:
        return self.place.load() if isinstance(self.place, Stored) else next(self.place.batches())


@dataclass(frozen=True)
class Chunk:
    """A run of batches. Small files are answered together, since a row then costs far less."""

    number: int
    batches: Mapping[int, Batch]

    @property
    def rows(self) -> int:
        return sum(batch.rows for batch in self.batches.values())


@dataclass(frozen=True)
class Reading:
    """What a task needs to see a chunk as a part of the whole table."""

    form: Form
    wanted: Wanted
    types: Types
    files: Sequence[str | None]
    """The file of each batch."""
    homes: Indices
    """The chunk of each batch."""

    def table(self, chunk: Chunk) -> Table:
        tables = {number: batch.read() for number, batch in chunk.batches.items()}
        return gathered(tables, self.form, self.files, is_part=len(tables) < len(self.files))


@dataclass(frozen=True)
class Survey:
    chunks: list[Chunk]
    reading: Reading
    findings: list[Any] | None
    """What `inspect` gave for each batch; None if the batches differ in form."""


def survey(
    workers: Workers,
    paths: Sequence[Path],
    reader: Reader,
    *,
    typed: bool,
    inspect: Callable[[Table], Any] = lambda _: None,
) -> Survey:
    """Read all rows once, and check that they make one table. If `typed`, find its types too."""
    found = list(chain.from_iterable(workers.map("Opening", reader.pieces, paths)))
    look = partial(
        _look, scratch=workers.scratch, wanted=reader.wanted, typed=typed, inspect=inspect
    )
    seen = list(chain.from_iterable(workers.map("Reading", look, found)))
    check_any_rows(len(seen), paths)
    batches, forms, types, findings = zip(*seen, strict=True)
    form = reduce(operator.add, forms)
    homes = even_runs([batch.size for batch in batches], reader.size, workers.pool.slots)
    files = [own.file for own in forms]
    return Survey(
        [
            Chunk(number, {own: batches[own] for own in run.tolist()})
            for number, run in split(homes)
        ],
        Reading(form, reader.wanted, reduce(merge_types, types), files, homes),
        list(findings) if all(own == form for own in forms) else None,
    )


def check_any_rows(count: int, paths: Sequence[Path]) -> None:
    if not count:
        others = ", nor have the other parts" if len(paths) > 1 else ""
        raise InputError(f"{paths[0]} has no rows under its header{others}. Give at least one.")


def _look(
    piece: Piece, scratch: Scratch, wanted: Wanted, typed: bool, inspect: Callable[[Table], Any]
) -> list[tuple[Batch, Form, Types, Any]]:
    seen: list[tuple[Batch, Form, Types, Any]] = []
    for table in piece.batches():
        # Only the start of a gzip stream can be read again without unpacking all before it.
        rows, columns = table.frame.shape
        size = max(rows * columns * BYTES_PER_CELL, int(table.frame.estimated_size()))
        batch = Batch(rows, size, scratch.store(table) if seen else piece)
        finding = inspect(parsed(table, wanted))
        seen.append((batch, Form.of(table, wanted), column_types(table) if typed else {}, finding))
    return seen


def parsed(table: Table, wanted: Wanted) -> Table:
    """The table with its numbers read, which is how a writer tells them from text."""
    for name in map(table.find, wanted.numbers):
        table.numbers(name)
    for name in filter(table.holds_numbers, map(table.find, wanted.others)):
        # One batch can look like numbers in a column of categories. If not, measuring refuses it.
        with suppress(InputError):
            table.numbers(name)
    return table


def with_columns(table: Table, names: Sequence[str]) -> Table:
    kept = dict.fromkeys(map(table.find, names))
    return replace(table, frame=pl.DataFrame([table.frame[name] for name in kept]))
