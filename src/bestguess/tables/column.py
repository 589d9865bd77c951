"""Numbers that know where they came from, so that a refusal can name the place."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bestguess.errors import InputError
from bestguess.numerics.arrays import Array, Indices
from bestguess.tables.notes import Notes
from bestguess.tables.text import quoted

LARGEST = 1e150  # squares of larger numbers overflow


@dataclass(frozen=True, eq=False)
class Origin:
    """How the user would find a row: by its number in a file, or by a pandas index."""

    file: str | None = None
    first_row: int = 1
    kept_rows: Indices | None = None
    """Where the rows stood before blank ones were dropped."""
    index: Any = None
    is_part: bool = False
    """Whether the table goes on beyond these rows."""

    def number(self, row: int) -> int:
        return self.first_row + int(row if self.kept_rows is None else self.kept_rows[row])

    def place(self, row: int) -> str:
        label = "" if self.index is None else f" (index {quoted(self.index[row])})"
        return f"row {self.number(row)}{label}" + (f" of {self.file}" if self.file else "")

    def error(self, title: str, row: int | None, cell: object, advice: str) -> InputError:
        """The one form of every complaint about a cell."""
        place = "" if row is None else f", {self.place(row)},"
        return InputError(f"{title}{place} is {quoted(cell)}. {advice}")


def column_title(name: object) -> str:
    return f"Column {quoted(name)}"


@dataclass(frozen=True, eq=False)
class Column:
    """One data argument. NaN is a missing value."""

    values: Array
    """0-d for a number, else one entry per row, or (rows, replicates)."""
    titles: Sequence[str]
    """What messages call it: one title, or one for each replicate."""
    origin: Origin = Origin()
    notes: Notes = field(default_factory=Notes)

    def refuse(self, bad: ArrayLike, advice: str) -> None:
        """Raise an InputError on the first bad entry, if there is one.

        >>> se = Column(np.array([1.0, -2.0]), ["Column 'se'"])
        >>> se.refuse(se.values < 0, "It cannot be negative.")
        Traceback (most recent call last):
        bestguess.errors.InputError: Column 'se', row 2, is -2. It cannot be negative.
        """
        mask = np.asarray(bad, bool)
        if not mask.any():
            return
        if mask.ndim == 1 and self.values.ndim == 2:
            mask = mask[:, None]
        mask, values = np.broadcast_arrays(mask, self.values)
        at = np.unravel_index(mask.argmax(), mask.shape)
        title = self.titles[int(at[1]) if len(at) == 2 and len(self.titles) > 1 else 0]
        others = np.count_nonzero(mask) - 1
        if others:
            advice += f" The same goes for {others:,} more."
        row = int(at[0]) if at and (self.values.ndim or mask.size > 1) else None
        raise self.origin.error(title, row, values[at], advice)

    def refuse_negative(self, what: str) -> None:
        self.refuse(self.values < 0, f"{what} cannot be negative. Correct it or leave it empty.")
