"""The answers of each part: written by the worker that made them, and summed up for the caller."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from bestguess.partitioned.scratch import Scratch
from bestguess.priors import Prior
from bestguess.result import Result
from bestguess.result.request import Request
from bestguess.result.sentences import remarks
from bestguess.tables.conversion import Types
from bestguess.tables.short_table import best_selected, short_table
from bestguess.tables.table import Table
from bestguess.tables.writing import format_of, write_csv_pipe, write_table

_HEAD_ROWS = 20


@dataclass(frozen=True, eq=False, repr=False)
class Outcome:
    """What a job did. The answers themselves are in its output."""

    rows: int = 0
    """The number of answers."""
    head: pl.DataFrame = field(default_factory=pl.DataFrame)
    """The first of them; with `top` or `fdr`, the best of any that are selected."""
    prior: Prior | None = None
    """For `shrink`: the prior for a new row."""
    sentences: list[str] = field(default_factory=list)
    """What the rows' notes say, and how the answers were made."""
    warnings: tuple[str, ...] = ()
    """Reasons to doubt the answers."""
    notes: Counter[str] = field(default_factory=Counter)
    """How many rows have each note."""
    guarded: int = 0
    """How many cells got an apostrophe, so that a spreadsheet will not run them."""

    @classmethod
    def of(cls, result: Result, options: Mapping[str, Any]) -> "Outcome":
        notes = Counter(result.asked(**options).notes.counts(result.layout.size))
        warnings = result.shrinkage.warnings_of_fit if result.shrinkage else ()
        return cls(sentences=list(result.method()), warnings=warnings, notes=notes)

    def showing(self, frame: pl.DataFrame, request: Request) -> "Outcome":
        """This outcome of a whole table, with any selected rows as its head."""
        if not request.selects or frame.height <= _HEAD_ROWS:
            return self
        best = best_selected(frame, _HEAD_ROWS, lowest=request.lower_is_better)
        return replace(self, head=best) if best.height else self

    def __repr__(self) -> str:
        return "\n".join([short_table(self.head, size=self.rows).text(), *self.sentences])


Written = tuple[Outcome, list[Path]]
"""An outcome, and the files in scratch that hold its answers."""


def combined(outcomes: Iterable[Outcome], faults: Iterable[str] = ()) -> Outcome:
    """The outcome of several parts, in their order, with the `faults` of the whole table."""
    whole = Outcome()
    for each in outcomes:
        heads = [head for head in (whole.head, each.head) if head.width]
        whole = Outcome(
            rows=whole.rows + each.rows,
            head=pl.concat(heads, how="vertical_relaxed").head(_HEAD_ROWS) if heads else whole.head,
            sentences=whole.sentences or each.sentences,
            warnings=tuple(dict.fromkeys(whole.warnings + each.warnings)),
            notes=whole.notes + each.notes,
            guarded=whole.guarded + each.guarded,
        )
    warnings = tuple(dict.fromkeys([*whole.warnings, *faults]))
    said = [*remarks(whole.notes, whole.rows), *warnings, *whole.sentences]
    return replace(whole, sentences=list(dict.fromkeys(said)), warnings=warnings)


@dataclass(frozen=True)
class Writer:
    scratch: Scratch
    suffix: str | None
    repeats_header: bool
    before_writing: Callable[[pl.DataFrame], pl.DataFrame] | None
    types: Types | None = None

    @property
    def has_types(self) -> bool:
        return bool(self.suffix) and format_of(f"part{self.suffix}") in ("parquet", "jsonl")

    def write(self, frame: pl.DataFrame, source: Table, number: int, known: Outcome) -> Written:
        """Write the answers of chunk `number`, and add that to what is `known` of them."""
        frame = self.before_writing(frame) if self.before_writing else frame
        # Picking the rows copies them; a slice would keep the whole frame alive.
        head = frame[list(range(min(frame.height, _HEAD_ROWS)))]
        known = replace(known, rows=frame.height, head=head)
        if self.suffix is None:
            return known, []
        path, header = self.scratch.new_path(self.suffix), self.repeats_header or number == 0
        if self.suffix:
            guarded = write_table(
                frame, path, source=source, header=header, types=self.types, about=known.sentences
            )
            return replace(known, guarded=guarded), [path]
        with path.open("xb") as file:
            write_csv_pipe(frame, file, source, header=header)
        return known, [path]
