"""The steps of a job: read the chunks, learn from all of them, and answer each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bestguess.errors import InputError, unknown_name
from bestguess.learning.check import check
from bestguess.learning.observed import Categories
from bestguess.learning.population import Population
from bestguess.numerics.arrays import Indices
from bestguess.partitioned.answers import Outcome, Writer, Written, combined
from bestguess.partitioned.chunks import Chunk, Reader, Reading, Survey, parsed, survey
from bestguess.partitioned.origins import positions
from bestguess.partitioned.packing import Packing
from bestguess.partitioned.passes import Spilled
from bestguess.partitioned.regrouping import Bucket, hashed, in_order, regrouped, sent_home
from bestguess.partitioned.scratch import Scratch, Stored, by_number
from bestguess.partitioned.workers import Workers
from bestguess.result import Result
from bestguess.shrink.job import Job
from bestguess.tables.arguments import Arguments
from bestguess.tables.groups import as_label
from bestguess.tables.layout import Layout
from bestguess.tables.table import Table

Solve = Callable[[Table], Result]

_BYTES_PER_ROW = 48
_LARGE_BUCKET = 5  # chunks
# With more groups than this, setting up each in every chunk costs more than sorting the rows.
_FEW_GROUPS = 32
_LABELS_LISTED = 20


@dataclass(frozen=True)
class Steps:
    workers: Workers
    paths: Sequence[Path]
    reader: Reader
    writer: Writer
    by: Sequence[str]
    options: Mapping[str, Any]
    """Those of `Result.table`."""

    def estimate(self, solve: Solve, group: Any, labels: Any) -> Written:
        seen = self._survey()
        if group is not None and np.iterable(labels) and not isinstance(labels, str):
            self._check_labels(seen, group, [*map(as_label, labels)])
        return self._answers(seen, self._units(seen), solve)

    def shrink(self, job: Job) -> Written:
        spill = partial(_spill, job=job, scratch=self.workers.scratch)
        # Rows are measured as they are first read, unless that depends on the other batches.
        at_once = not (self.by or self.reader.wanted.others)
        seen = self._survey(inspect=spill) if at_once else self._survey()
        buckets, reading = self._units(seen), seen.reading

        def of_part(part: Chunk | Bucket) -> _Spill:
            return spill(reading.table(part) if isinstance(part, Chunk) else part.table(reading))

        spills = seen.findings
        if not (at_once and spills):
            units: Sequence[Chunk | Bucket] = buckets or seen.chunks
            spills = list(self._workers_for(buckets).map("Measuring", of_part, units))
        passes = Spilled(self.workers, [(each.stored, each.rows) for each in spills], self._limit)
        population = job.learn(passes, replicates=spills[0].replicates)
        if not self.by and len(seen.chunks) > 1 and len(population.every_model()) > _FEW_GROUPS:
            buckets = self._groups(seen, job.context["within"], passes.group_sizes())
        solve = partial(_shrunk, job=job, population=population)
        found = check(population, population.adjusted(passes.sample(population.count)))
        outcome, parts = self._answers(seen, buckets, solve, found.faults if found else ())
        return replace(outcome, prior=population.prior), parts

    @property
    def _limit(self) -> int:
        """The rows of one task."""
        return max(self.reader.size // _BYTES_PER_ROW, 1)

    def _workers_for(self, buckets: list[Bucket] | None) -> Workers:
        """A key with very many rows makes a bucket far larger than a chunk."""
        large = any(bucket.size > _LARGE_BUCKET * self.reader.size for bucket in buckets or ())
        return self.workers.one_by_one() if large else self.workers

    def _survey(self, inspect: Callable[[Table], Any] = lambda _: None) -> Survey:
        typed = self.writer.has_types
        return survey(self.workers, self.paths, self.reader, typed=typed, inspect=inspect)

    def _check_labels(self, seen: Survey, group: Any, labels: list[str]) -> None:
        """One part may lack a label, but not all of them."""

        def labels_in(chunk: Chunk) -> list[str]:
            own = Arguments(seen.reading.table(chunk)).keys(group, "group").labels
            return own[:_LABELS_LISTED] + [label for label in labels if label in own]

        found: dict[str, None] = {}
        for chunks in (seen.chunks[:1], seen.chunks[1:]):  # the first usually has both
            for own in self.workers.map("Finding the labels", labels_in, chunks):
                found |= dict.fromkeys(own)
            if found.keys() >= set(labels):
                return
        raise unknown_name("label", next(name for name in labels if name not in found), found)

    def _units(self, seen: Survey) -> list[Bucket] | None:
        """Buckets in which the rows of each key of `by` are together."""
        if not (by := self.by):
            return None
        count = max(sum(chunk.rows for chunk in seen.chunks) // self._limit + 1, len(seen.chunks))
        return regrouped(
            self.workers, seen.chunks, seen.reading, lambda table, _: hashed(table, by, count)
        )

    def _groups(self, seen: Survey, within: Any, sizes: Mapping[str, int]) -> list[Bucket]:
        """Buckets that each hold a few small groups, or one chunk's rows of the large ones."""
        packing = Packing.of(sizes, self._limit)

        def bucket_of(table: Table, chunk: Chunk) -> Indices:
            groups = Arguments(table).keys(within, "within")
            buckets = packing.buckets(Categories(groups.codes, groups.labels))
            return np.where(buckets < packing.shared, buckets, packing.shared + chunk.number)

        return regrouped(self.workers, seen.chunks, seen.reading, bucket_of)

    def _answers(
        self, seen: Survey, buckets: list[Bucket] | None, solve: Solve, faults: Sequence[str] = ()
    ) -> Written:
        reading, workers = seen.reading, self.workers
        writer = replace(self.writer, types=reading.types)
        answering = _Answering(reading, solve, self.options, writer, keeps_rows=not self.by)
        if buckets is None:
            said, written = (), list(workers.map("Answering", answering.chunk, seen.chunks))
        else:
            answered = self._workers_for(buckets).map("Answering", answering.bucket, buckets)
            shelves, said = zip(*answered, strict=True)
            homes = [(seen.chunks[number], own) for number, own in by_number(shelves).items()]
            written = list(workers.map("Writing", answering.home, homes))
        outcome = combined([*said, *(own for own, _ in written)], faults)
        parts = [path for _, paths in written for path in paths]
        return outcome, parts


@dataclass(frozen=True)
class _Answering:
    """The tasks of the last step."""

    reading: Reading
    solve: Solve
    options: Mapping[str, Any]
    writer: Writer
    keeps_rows: bool

    def chunk(self, chunk: Chunk) -> Written:
        result = self.solve(table := self.reading.table(chunk))
        if not result.layout.keeps_rows or result.layout.scalar:
            raise InputError("These arguments make one sample of all the rows. Give `by`.")
        answers = result.table(**self.options)
        return self.writer.write(answers, table, chunk.number, Outcome.of(result, self.options))

    def bucket(self, bucket: Bucket) -> tuple[dict[int, Stored], Outcome]:
        result = self.solve(table := bucket.table(self.reading))
        places, answers = positions(table), result.table(**self.options)
        if result.layout.groups is None:
            answers = answers[:, table.frame.width :]
        else:
            places = places[result.layout.groups.first]
        shelf = sent_home(self.writer.scratch, self.reading, places, answers)
        return shelf, Outcome.of(result, self.options)

    def home(self, home: tuple[Chunk, list[Stored]]) -> Written:
        chunk, shares = home
        answers, source = in_order(shares), self.reading.form.table()
        if self.keeps_rows:
            source = parsed(self.reading.table(chunk), self.reading.wanted)
            layout = Layout(chunk.rows, source=source.frame, keeps_rows=True)
            answers = layout.table(answers.to_dict())
        return self.writer.write(answers, source, chunk.number, Outcome())


class _Spill(NamedTuple):
    stored: Stored
    rows: int
    replicates: bool


def _spill(table: Table, job: Job, scratch: Scratch) -> _Spill:
    measured = job.measure(table)
    return _Spill(scratch.store(measured.rows), measured.rows.size, measured.units.replicates)


def _shrunk(table: Table, job: Job, population: Population) -> Result:
    return job.answer(job.measure(table), population)
