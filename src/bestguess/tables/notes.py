"""Remarks on rows, kept as one text per kind of remark and never as one per row."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from bestguess.numerics.arrays import Array, Indices

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False)
class Detail:
    """A sentence that follows a note and gives each row's own number, unless that is NaN."""

    template: str
    values: Array

    def of(self, row: int) -> str:
        return self.template.format(self.values[row])


@dataclass(frozen=True, eq=False)
class Notes:
    """Texts, each with the rows that it is about; None stands for every row.

    >>> notes = Notes().add([True, False, True], "No value.").add([2], "No error.")
    >>> notes.counts()
    {'No value.': 2, 'No error.': 1}
    >>> notes.column(3).to_list()
    ['No value.', None, 'No value. No error.']
    """

    entries: tuple[tuple[Indices | None, str], ...] = ()
    details: tuple[tuple[str, Detail], ...] = ()
    """Each with the text that it follows. They are in the column, and not in the counts."""

    def add(self, rows: ArrayLike, text: str, detail: Detail | None = None) -> "Notes":
        """These notes and one more, on a mask or on indices. A bare True means every row."""
        if detail is not None:
            return replace(self.add(rows, text), details=(*self.details, (text, detail)))
        chosen = np.asarray(rows)
        if chosen.dtype == bool and chosen.ndim == 0:
            return self._with(None, text) if chosen else self
        indices = np.flatnonzero(chosen) if chosen.dtype == bool else np.unique(chosen)
        return self._with(indices.astype(np.intp, copy=False), text) if indices.size else self

    def __add__(self, other: "Notes") -> "Notes":
        merged = self
        for rows, text in other.entries:
            merged = merged._with(rows, text)
        return replace(merged, details=self.details + other.details)

    def __bool__(self) -> bool:
        return bool(self.entries)

    def take(self, rows: Indices) -> "Notes":
        """The notes of some rows, numbered anew."""
        taken = Notes()
        for noted, text in self.entries:
            taken = taken.add(True if noted is None else np.isin(rows, noted), text)
        details = ((text, replace(own, values=own.values[rows])) for text, own in self.details)
        return replace(taken, details=tuple(details))

    def numbered(self) -> "Notes":
        """These notes with 1, 2 and so on in place of their texts."""
        numbers = {text: str(place) for place, (_, text) in enumerate(self.entries, 1)}
        return Notes(
            tuple((rows, numbers[text]) for rows, text in self.entries),
            tuple((numbers[text], own) for text, own in self.details if text in numbers),
        )

    def counts(self, size: int = 1) -> dict[str, int]:
        """How many of `size` rows have each note."""
        return {text: size if rows is None else rows.size for rows, text in self.entries}

    def coded(self, size: int) -> tuple[Indices, list[str | None]]:
        """A code for each row, and the joined notes of each code. Code 0 has none."""
        codes = np.zeros(size, np.intp)
        texts: list[str | None] = [None]
        for rows, text in self.entries:
            chosen = slice(None) if rows is None else rows
            renamed = np.zeros(len(texts), np.intp)
            for code in np.flatnonzero(np.bincount(codes[chosen])):
                renamed[code] = len(texts)
                texts.append(_joined(texts[code], text))
            codes[chosen] = renamed[codes[chosen]]
            for detail in (own for followed, own in self.details if followed == text):
                _add_detail(codes, texts, np.arange(size)[chosen], detail)
        return codes, texts

    def column(self, size: int) -> "pl.Series":
        """The `note` column, null where there is nothing to say."""
        import polars as pl

        if not self.entries:
            # Unlike `clear`, this needs none of Polars' threads, which a forked process lacks.
            return pl.Series("note", [None], dtype=pl.String).new_from_index(0, size)
        codes, texts = self.coded(size)
        return pl.Series("note", texts, dtype=pl.String).gather(codes)

    def _with(self, rows: Indices | None, text: str) -> "Notes":
        rows_of = {known: noted for noted, known in self.entries}
        if text in rows_of:
            earlier = rows_of[text]
            rows = None if earlier is None or rows is None else np.union1d(earlier, rows)
        rows_of[text] = rows
        return Notes(tuple((noted, known) for known, noted in rows_of.items()), self.details)


def _add_detail(codes: Indices, texts: list[str | None], rows: Indices, detail: Detail) -> None:
    """Give the rows new codes, one for each pair of a text and a number."""
    rows = rows[~np.isnan(detail.values[rows])]
    rows = rows[np.argsort(codes[rows], kind="stable")]
    for own in np.split(rows, np.flatnonzero(np.diff(codes[rows])) + 1) if rows.size else []:
        start = _joined(texts[codes[own[0]]], "")
        values, kinds = np.unique(detail.values[own], return_inverse=True)
        codes[own] = len(texts) + kinds
        texts += [start + detail.template.format(value) for value in values.tolist()]


def _joined(earlier: str | None, text: str) -> str:
    if earlier is None:
        return text
    return f"{earlier} {text}" if earlier.endswith(".") else f"{earlier}; {text}"
