"""Rows sorted into buckets, so that those of one key meet, and their answers sorted back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from bestguess.errors import InputError
from bestguess.numerics.arrays import Indices
from bestguess.partitioned.chunks import Chunk, Reading, with_columns
from bestguess.partitioned.memory import check_fit
from bestguess.partitioned.origins import Gathered, batch_of, positions
from bestguess.partitioned.packing import split
from bestguess.partitioned.scratch import Scratch, Stored, by_number
from bestguess.partitioned.workers import Workers
from bestguess.tables.groups import comparable
from bestguess.tables.table import Table

# Memory at the peak of a task, over the size of its bucket on disk.
_WORKING_FACTOR = 3


@dataclass(frozen=True)
class Bucket:
    """Rows from any chunks, in the input's order, with only the columns in use."""

    shares: Sequence[Stored]
    is_part: bool

    @property
    def size(self) -> int:
        return sum(share.size for share in self.shares)

    def table(self, reading: Reading) -> Table:
        remedy = "Add a column to `by`, or give summary figures in place of the rows."
        check_fit(_WORKING_FACTOR * self.size, "The largest key of `by` needs its rows", remedy)
        places, frame = _joined(self.shares)
        origin = Gathered(positions=places, files=reading.files, is_part=self.is_part)
        return reading.form.table(frame, origin)


def regrouped(
    workers: Workers,
    chunks: Sequence[Chunk],
    reading: Reading,
    bucket_of: Callable[[Table, Chunk], Indices],
) -> list[Bucket]:
    scratch = workers.scratch

    def deal(chunk: Chunk) -> tuple[dict[int, Stored], Any]:
        table = with_columns(reading.table(chunk), reading.wanted.names)
        places, buckets = positions(table), bucket_of(table, chunk)
        return _dealt(scratch, places, table.frame, buckets), _hash_sample()

    shelves, samples = zip(*workers.map("Sorting the rows by key", deal, chunks), strict=True)
    if len(set(samples)) > 1:
        raise InputError(
            "The workers would sort one key into different places. Give them all the same "
            "version of Polars, and the same kind of processor."
        )
    buckets = by_number(shelves).values()
    return [Bucket(shares, is_part=len(buckets) > 1) for shares in buckets]


def hashed(table: Table, names: Sequence[str], buckets: int) -> Indices:
    """A bucket for each row, which depends on its keys alone."""
    keys = (comparable(table.keys(table.find(name))) for name in names)
    # The codes behind categories differ from part to part.
    plain = [cells.cast(pl.String) if cells.dtype == pl.Categorical else cells for cells in keys]
    frame = pl.DataFrame({str(place): cells for place, cells in enumerate(plain)})
    return (frame.hash_rows() % buckets).to_numpy().astype(np.intp)


def sent_home(
    scratch: Scratch, reading: Reading, places: Indices, answers: pl.DataFrame
) -> dict[int, Stored]:
    """Store each answer under the chunk in which its row, or its key's first row, stands."""
    return _dealt(scratch, places, answers, reading.homes[batch_of(places)])


def in_order(shares: Sequence[Stored]) -> pl.DataFrame:
    """The answers that were sent home to one chunk."""
    places, frame = _joined(shares)
    return frame[np.argsort(places, kind="stable")]


def _dealt(
    scratch: Scratch, places: Indices, frame: pl.DataFrame, buckets: Indices
) -> dict[int, Stored]:
    return scratch.store_each((number, (places[own], frame[own])) for number, own in split(buckets))


def _joined(shares: Sequence[Stored]) -> tuple[Indices, pl.DataFrame]:
    places, frames = zip(*(share.load() for share in shares), strict=True)
    return np.concatenate(places), pl.concat(frames, how="vertical_relaxed", rechunk=True)


def _hash_sample() -> int:
    return pl.DataFrame({"text": ["key"], "number": [1]}).hash_rows().item()
