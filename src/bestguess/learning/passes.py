"""How a fit sees its table: only through totals over parts, which may be anywhere.

A fit written against `Passes` works unchanged in memory, on files larger than memory, and on a
cluster. Each `total` is one pass over all the rows, so a fit should make few.
"""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeVar

import numpy as np

from bestguess.learning.observed import Observed
from bestguess.numerics.arrays import quiet
from bestguess.numerics.blocks import map_threads, slices

Total = TypeVar("Total")
Change = Callable[[Observed], Observed | None]

_PART = 1 << 17


class Passes:
    def total(
        self,
        of_part: Callable[[Observed], Total],
        merge: Callable[[Total, Total], Total] = operator.add,
    ) -> Total | None:
        """`of_part` of each part that has rows, merged; None if none has.

        The answer must not depend on how the rows are split or ordered, rounding aside.
        """
        raise NotImplementedError

    def sum(self, of_part: Callable[[Observed], Any]) -> Any:
        """The total of numbers or arrays, for a table that is known to have rows."""
        return self.total(of_part)

    def changed(self, change: Change) -> "Passes":
        """The same table with each part changed, or dropped where `change` gives None."""
        return _Changed(self, change)

    def groups(self) -> Iterator[tuple[str, "Passes"]]:
        """The rows of each label of `within`."""

        def labels(part: Observed) -> set[str]:
            assert part.within is not None
            return set(part.within.present())

        for label in sorted(self.total(labels, lambda one, other: one | other) or ()):

            def only(part: Observed, label: str = label) -> Observed | None:
                assert part.within is not None
                rows = np.flatnonzero(part.within.among([label]) == 0)
                return part.take(rows) if rows.size else None

            yield label, self.changed(only)


@dataclass(frozen=True)
class _Changed(Passes):
    source: Passes
    change: Change

    def total(
        self,
        of_part: Callable[[Observed], Total],
        merge: Callable[[Total, Total], Total] = operator.add,
    ) -> Total | None:
        change = self.change

        @quiet
        def of_changed(part: Observed) -> Any:
            return None if (changed := change(part)) is None else of_part(changed)

        def merge_present(one: Any, other: Any) -> Any:
            return other if one is None else one if other is None else merge(one, other)

        return self.source.total(of_changed, merge_present)


@dataclass(frozen=True)
class InMemory(Passes):
    rows: Observed | None

    @quiet
    def total(
        self,
        of_part: Callable[[Observed], Total],
        merge: Callable[[Total, Total], Total] = operator.add,
    ) -> Total | None:
        if (rows := self.rows) is None:
            return None
        if rows.size <= _PART:
            return of_part(rows)
        totals = map_threads(lambda part: of_part(rows.take(part)), slices(rows.size, _PART))
        return reduce(merge, totals)

    @quiet
    def changed(self, change: Change) -> Passes:
        return InMemory(None if self.rows is None else change(self.rows))

    def groups(self) -> Iterator[tuple[str, Passes]]:
        if self.rows is not None and self.rows.within is not None:
            for label, rows in self.rows.within.rows().items():
                yield label, InMemory(self.rows.take(rows))
