"""Rows that summarise other rows, such as Total, Mean and SD.

Most of these words can also be names: SD is a state, MAX a gene and Average a grade. So all but
the plain words for a total need evidence from the rows around them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from bestguess.numerics.arrays import Array, Indices, Mask, quiet
from bestguess.tables.cells import is_missing, tidy
from bestguess.tables.column import column_title
from bestguess.tables.scanning import CELLS, rows_where
from bestguess.tables.table import Table
from bestguess.tables.wanted import Wanted

_TOTAL = (
    r"((grand|sub|overall)[ -]?)?(totals?|totale|totaal|sum|summe|(ins)?gesamt"
    r"|gesamt(summe|ergebnis))"
)
_CENTRE = r"((grand|overall) )?(mean|average|avg\.?|median|mittelwert|moyenne)"
_SPREAD = (
    r"s\.?d\.?|s\.?e\.?m?\.?|std?\.? ?(dev|err)?\.?|stdevp|standard (deviation|error)|stabw"
    r"|standardabweichung|%? ?(cv|rsd) ?%?|var|variance"
)
_WHOLE = "all|overall"
_OTHER = r"min\.?|max\.?|minimum|maximum|range|count|n"
_OF_GROUP = "total|subtotal|sum|ergebnis|mean|average|mittelwert"
_ENDING = r"\s*(\(.*\))?\s*:?\s*$"
_ANY = (
    rf"(?i)^\s*({_TOTAL}|{_CENTRE}|{_SPREAD}|{_WHOLE}|{_OTHER}"
    rf"|({_OF_GROUP})\s.*|.*\s({_OF_GROUP}|sd|stdd?ev)){_ENDING}"
)
_FOOT_ROWS = 3
_LABEL_COLUMNS = 6
_QUICK_LOOK = 1000


def summary_rows(table: Table, wanted: Wanted) -> list[int]:
    """The rows to drop. Unless the user has said what to do with them, the first is refused."""
    frame = table.frame
    numbers = [table.find(name) for name in wanted.numbers]
    if wanted.totals == "keep" or not numbers:
        return []
    texts = [cells.name for cells in frame if cells.dtype == pl.String]
    texts = [name for name in texts if name not in numbers]
    leading = frame.columns[: min(_LABEL_COLUMNS, *map(frame.columns.index, numbers))]
    labels = {*map(table.find, wanted.keys), *texts[:2], *leading}
    found: list[int] = []
    for name in texts:
        cells = frame[name]
        if name in labels:
            rows = rows_where(cells, CELLS.str.contains(_ANY)).to_numpy().astype(np.intp)
            if 0 < rows.size < frame.height:
                beside = [frame[other] for other in texts if other in labels and other != name]
                rows = _Suspects(cells, rows, frame[numbers[0]], beside).summaries()
            elif rows.size:
                rows = rows[_is(cells, _TOTAL) & ~_is_usual(cells, frame.height)]
        else:
            foot = cells.tail(_FOOT_ROWS)
            rows = np.flatnonzero(_is(foot, _TOTAL)) + frame.height - len(foot)
            if rows.size and 2 * (cells == cells[int(rows[0])]).sum() > frame.height:
                continue
        rows = rows[has_numbers(table, wanted, rows)]
        if rows.size and wanted.totals is None:
            raise table.origin.error(
                column_title(name),
                int(rows[0]),
                cells[int(rows[0])],
                "It looks like a summary of other rows, and would count as one of them. "
                "Add --totals drop to leave such rows out, or --totals keep if it is a name.",
            )
        found += rows.tolist()
    return found


def has_numbers(table: Table, wanted: Wanted, rows: Indices) -> Mask:
    """Whether each of these rows has an entry in any column of numbers in use."""
    filled = np.zeros(rows.size, np.bool_)
    for name in wanted.numbers if rows.size else ():
        cells = table.frame[table.find(name)].gather(rows).cast(pl.String, strict=False)
        filled |= ~is_missing(tidy(cells)).to_numpy()
    return filled


@dataclass(frozen=True, eq=False)
class _Suspects:
    """The rows of a column of labels whose words could mean a summary."""

    cells: pl.Series
    rows: Indices
    values: pl.Series
    beside: list[pl.Series]
    """The other columns of labels."""

    def summaries(self) -> Indices:
        words = self._words
        kinds = _TOTAL, _CENTRE, _SPREAD, _WHOLE, _OTHER
        total, centre, spread, whole, other = (_is(words, kind) for kind in kinds)
        of_group = ~(total | centre | spread | whole | other)
        # A word that most rows share is a category, such as "total" as against "dissolved".
        possible = ~_is_usual(words, len(self.cells))
        if not (possible & ~other).any():
            return self.rows[:0]
        at_foot = self.rows[self._runs[1]] >= max(1, len(self.cells) - _FOOT_ROWS)
        at_foot &= self.rows > 0
        sure = total.copy()
        if at_foot.any():
            alone = at_foot & words.is_unique().to_numpy()
            sure |= alone & (centre | whole | _is(words, r"total\s.*|.*\stotal"))
            sure |= alone & (spread | of_group) & self._stands_alone()
        ordinary = self.cells.head(_QUICK_LOOK).drop_nulls()
        ordinary = ordinary.filter(~ordinary.str.contains(_ANY))
        if ordinary.str.contains(r"\d\s*$").all():
            sure |= centre
            if len(ordinary) and ordinary.str.contains(r"^\s*\d+\s*$").all():
                sure |= spread
        if of_group.any():
            sure |= of_group & self._names_group_above()
        if (unsure := possible & ~sure & (centre | of_group)).any():
            sure |= self._by_majority(unsure & self._adds_up(), exactly=True)
        if not (sure := sure & possible).any():
            return self.rows[:0]
        sure |= self._beside(sure, total | whole | of_group & _is(words, ".*total.*"), spread)
        return self.rows[self._by_majority(sure) & possible]

    @cached_property
    def _words(self) -> pl.Series:
        return self.cells.gather(self.rows)

    @cached_property
    def _runs(self) -> tuple[Indices, Indices]:
        """For each suspect, the places of the first and the last in its run of adjacent ones."""
        starts = np.diff(self.rows, prepend=-2) > 1
        first, run = np.flatnonzero(starts), np.cumsum(starts) - 1
        return first[run], np.append(first[1:], self.rows.size)[run] - 1

    @cached_property
    def _above(self) -> Indices:
        """The nearest ordinary row above each suspect."""
        return np.maximum(self.rows[self._runs[0]] - 1, 0)

    def _stands_alone(self) -> Mask:
        """Whether a row lacks the other labels that the ordinary row above it has."""
        named = [cells.is_not_null().to_numpy() for cells in self.beside]
        had, has = (np.any([x[rows] for x in named], axis=0) for rows in (self._above, self.rows))
        return np.asarray(had & ~has)

    def _names_group_above(self) -> Mask:
        """As "A Total" does under the rows of A."""
        stems = self._words.str.strip_chars(" :").str.replace(
            rf"(?i)^({_OF_GROUP})\s+((of|for)\s+)?|\s+({_OF_GROUP}|sd|stdd?ev)$", ""
        )
        above = self.cells.forward_fill().gather(self._above).str.strip_chars()
        return stems.eq_missing(above).to_numpy()

    @quiet
    def _adds_up(self) -> Mask:
        """Whether a value is, as rounded, the mean or the sum of the ordinary rows just above."""
        text = self.values.cast(pl.String, strict=False).str.strip_chars(" %")
        text = text.str.replace(",", ".", literal=True)
        values = text.cast(pl.Float64, strict=False).to_numpy()
        present = np.isfinite(values)
        first = self._runs[0]
        start, stop = np.where(first > 0, self.rows[first - 1] + 1, 0), self.rows[first]

        def above(each: Array) -> Array:
            running = np.concatenate(([0.0], np.cumsum(each)))
            return running[stop] - running[start]

        total, count = above(np.where(present, values, 0.0)), above(present.astype(float))
        decimals = text.gather(self.rows).str.extract(r"\.(\d+)").str.len_bytes().fill_null(0)
        own = values[self.rows]
        slack = 0.51 * 10.0 ** -decimals.to_numpy().astype(float) + 1e-7 * np.abs(own)
        is_sum = _is(self._words, r".*\b(total|subtotal|sum|ergebnis)\b.*")
        return (count > 1) & (np.abs(own - np.where(is_sum, total, total / count)) <= slack)

    def _beside(self, sure: Mask, total: Mask, spread: Mask) -> Mask:
        """The rest of a block such as N, Mean, SD, Min, Max."""
        first, last = self._runs

        def any_between(marks: Mask, start: Indices, stop: Indices) -> Mask:
            running = np.concatenate(([0], np.cumsum(marks)))
            return running[stop] > running[start]

        own = np.arange(self.rows.size)
        capitals = self._words.str.contains(r"^\s*[A-Z]{2,3}\s*$").to_numpy()
        shouting = (self._words == self._words.str.to_uppercase()).to_numpy()
        # The last name above a block, or the first under a subtotal, may be SD or MAX.
        ends_table = self.rows[last] == len(self.cells) - 1
        below = any_between(sure & ~total, first, own) | (
            any_between(sure, first, own) & (ends_table | ~capitals)
        )
        over = any_between(sure, own, last + 1) & ~capitals
        over |= any_between(sure & shouting & ~total, own, last + 1) & ~spread
        bare = _is(self._words, f"{_CENTRE}|{_SPREAD}|{_OTHER}")
        return bare & (below | over)

    def _by_majority(self, sure: Mask, exactly: bool = False) -> Mask:
        """What most uses of a word are, the others are too, such as one at the edge of a part.

        With `exactly`, a minority is dismissed as chance.
        """
        word = self._words.str.to_lowercase().str.replace(rf"^.*\s({_OF_GROUP})$", "… $1")
        votes = pl.DataFrame({"word": word, "sure": sure})
        most = votes.select(pl.col("sure").mean().over("word") > 0.5).to_series().to_numpy()
        return most if exactly else most | sure


def _is(words: pl.Series, pattern: str) -> Mask:
    return words.str.contains(rf"(?i)^\s*({pattern}){_ENDING}").fill_null(False).to_numpy()


def _is_usual(words: pl.Series, rows: int) -> Mask:
    if 2 * len(words) <= rows:
        return np.zeros(len(words), np.bool_)
    return words.to_frame("word").select(2 * pl.len().over("word") > rows).to_series().to_numpy()
