"""The passes of a fit, over measured rows that lie in scratch files."""

import operator
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from itertools import count
from typing import Any

import numpy as np

from bestguess.learning.check import MOST_ROWS, sampled_rows
from bestguess.learning.observed import Categories, Covariate, Observed
from bestguess.learning.passes import Change, InMemory, Passes, Total
from bestguess.numerics.arrays import per_row, shared
from bestguess.partitioned.packing import Packing, loads, split
from bestguess.partitioned.scratch import Scratch, Stored, by_number
from bestguess.partitioned.workers import Workers


@dataclass(frozen=True)
class Spilled(Passes):
    """Workers load the rows and reduce them. Only their totals come here."""

    workers: Workers
    parts: Sequence[tuple[Stored, int]]
    """Each stored `Observed`, and its number of rows."""
    limit: int
    """The rows that one task should hold."""
    changes: tuple[Change, ...] = ()
    pass_numbers: Iterator[int] = field(default_factory=lambda: count(1))

    def total(
        self,
        of_part: Callable[[Observed], Total],
        merge: Callable[[Total, Total], Total] = operator.add,
    ) -> Total | None:
        totals = self._each(lambda rows: rows.total(of_part, merge))
        whole = None
        for total in totals:
            if total is not None:
                whole = total if whole is None else merge(whole, total)
        return whole

    def changed(self, change: Change) -> Passes:
        return replace(self, changes=(*self.changes, change))

    def sample(self, count: float) -> Observed:
        """Rows enough to check the fit of a table of `count` units: all of a short one."""

        def of_part(part: Observed) -> list[Observed]:
            if count <= 5 * MOST_ROWS:
                return [part]
            # Seeded by the rows, so that the rounding falls differently in each part.
            rng = np.random.default_rng(part.data.columns()[0][:8].copy().view(np.uint64))
            wanted = np.nansum(part.weights) * 2 * MOST_ROWS / count
            rows = sampled_rows(np.nan_to_num(part.weights), int(wanted + rng.random()), rng)
            if not rows.size:
                return []
            # What all rows share is a view, which would keep the whole part in memory.
            return [deepcopy(_compact(replace(part.take(rows), weight=np.ones(1))))]

        parts = self.total(of_part)
        assert parts
        return _joined(parts)

    def group_sizes(self) -> Counter[str]:
        """The rows of each label of `within`, in order of first appearance."""
        return self.total(_group_sizes, operator.iadd) or Counter()

    def per_group(self, work: Callable[[Passes], Total]) -> dict[str, Total]:
        """The rows are sorted by group once. A small group is then fitted by one worker alone."""
        sizes = self.group_sizes()
        packing, scratch = Packing.of(sizes, self.limit), self.workers.scratch
        buckets = by_number(self._each(lambda rows: _sorted(rows.rows, packing, scratch)))
        small = [buckets[number] for number in range(packing.shared)]
        found: dict[str, Total] = {}
        for fitted in self.workers.map(
            "Learning each group's prior", lambda own: _loaded(own).per_group(work), small
        ):
            found |= fitted
        for label in (label for label in sizes if label not in found):
            own = buckets[packing.bucket[label]]
            parts = [(stored, sizes[label] // len(own)) for stored in own]
            found[label] = work(replace(self, parts=parts, changes=()))
        return {label: found[label] for label in sizes}

    def _each(self, work: Callable[[Any], Any]) -> Iterator[Any]:
        changes = self.changes

        def of_load(load: Sequence[Stored]) -> Any:
            return work(reduce(lambda rows, change: rows.changed(change), changes, _loaded(load)))

        step = f"Learning the prior, pass {next(self.pass_numbers)}"
        return self.workers.map(step, of_load, loads(self.parts, self.limit))


def _loaded(load: Sequence[Stored]) -> Passes:
    return InMemory(_joined([stored.load() for stored in load]))


def _group_sizes(part: Observed) -> Counter[str]:
    assert part.within is not None
    sizes = np.bincount(per_row(part.within.codes, part.size)).tolist()
    return +Counter(dict(zip(part.within.labels, sizes, strict=False)))


def _sorted(rows: Observed | None, packing: Packing, scratch: Scratch) -> dict[int, Stored]:
    if rows is None:
        return {}
    assert rows.within is not None
    buckets = split(packing.buckets(rows.within))
    return scratch.store_each((number, _compact(rows.take(own))) for number, own in buckets)


def _compact(rows: Observed) -> Observed:
    """The rows without the labels that only other rows have."""

    def compact(values: Any) -> Any:
        if not isinstance(values, Categories):
            return values
        used, codes = np.unique(values.codes, return_inverse=True)
        return Categories(codes, [values.labels[code] for code in used])

    covariates = tuple(Covariate(each.name, compact(each.values)) for each in rows.covariates)
    return replace(rows, covariates=covariates, within=compact(rows.within))


def _joined(parts: Sequence[Observed]) -> Observed:
    first = parts[0]
    if len(parts) == 1:
        return first

    join = partial(_joined_column, sizes=[part.size for part in parts])
    leading, *others = map(join, zip(*(part.data.columns() for part in parts), strict=True))
    return Observed(
        first.data.with_columns([leading, *map(shared, others)]),
        shared(join([part.weight for part in parts])),
        tuple(
            Covariate(same[0].name, join([each.values for each in same]))
            for same in zip(*(part.covariates for part in parts), strict=True)
        ),
        None if first.within is None else join([part.within for part in parts]),
        first.repeats
        and first.repeats.joined([part.repeats for part in parts[1:] if part.repeats]),
        None if first.kurtosis is None else join([part.kurtosis for part in parts]),
    )


def _joined_column(columns: Sequence[Any], sizes: Sequence[int]) -> Any:
    if not isinstance(columns[0], Categories):
        return np.concatenate(
            [per_row(own, size) for own, size in zip(columns, sizes, strict=True)]
        )
    place: dict[str, int] = {}
    codes = [
        np.array([place.setdefault(label, len(place)) for label in own.labels])[own.codes]
        for own in columns
    ]
    return Categories(_joined_column(codes, sizes), list(place))
