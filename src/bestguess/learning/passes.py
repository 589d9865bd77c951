"""How a fit sees its table: only through totals over parts, which may be anywhere.

A fit written against `Passes` works unchanged in memory, on files larger than memory, and on a
cluster. Each `total` is one pass over all the rows, so a fit should make few.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeVar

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
        raise NotImplementedError

    def per_group(self, work: Callable[["Passes"], Total]) -> dict[str, Total]:
        """`work` on the rows of each label of `within`."""
        raise NotImplementedError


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

    def per_group(self, work: Callable[[Passes], Total]) -> dict[str, Total]:
        if (rows := self.rows) is None or rows.within is None:
            return {}
        return {label: work(InMemory(rows.take(own))) for label, own in rows.within.rows().items()}
