"""The result of `compare`."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np

from bestguess.errors import unknown_name
from bestguess.numerics.arrays import Array
from bestguess.tables.short_table import ShortTable, short_table
from bestguess.tables.text import number, safe

_WHOLE = ("n", "repeats")
_ROWS_SHOWN = 60


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """One row for each estimator in each setting."""

    settings: Mapping[str, Array]
    """Each has one entry for each combination."""
    figures: Mapping[str, Mapping[str, Any]]
    """By estimator and then by column, with one entry for each combination."""
    loss: str
    method: Sequence[str]

    def columns(self) -> dict[str, Any]:
        """The table as a dictionary of arrays, with NaN or None where there is no figure."""
        count, size = len(self.figures), len(next(iter(self.settings.values())))
        columns = {"estimator": np.tile(np.array(list(self.figures), object), size)}
        for name, values in self.settings.items():
            columns[name] = np.repeat(values.astype(int) if name in _WHOLE else values, count)
        for name in next(iter(self.figures.values())):
            columns[name] = np.stack([own[name] for own in self.figures.values()], axis=1).ravel()
        return columns

    def table(self) -> Any:
        """A Polars frame. A risk that is infinite is so; a figure that does not exist is null."""
        import polars as pl

        return pl.DataFrame(
            pl.Series(name, cells.tolist(), pl.String)
            if cells.dtype == object
            else pl.Series(name, cells, nan_to_null=True)
            for name, cells in self.columns().items()
        )

    def sentences(self) -> list[str]:
        """Which estimator wins, and what the figures mean."""
        return [*self._verdict(), *self.method]

    def plot(
        self, y: str | None = None, *, ax: Any = None, path: str | PathLike[str] | None = None
    ) -> Any:
        """Matplotlib axes of the risk, or of column `y`, against the setting that varies most."""
        from bestguess import plots

        columns, y = self.columns(), y or self._criterion
        drawable = [name for name in self._first if columns[name].dtype != object]
        if y not in drawable:
            raise unknown_name("column to draw called", y, drawable)
        counts = {name: np.unique(values).size for name, values in self.settings.items()}
        x, *others = sorted(counts, key=lambda name: -counts[name])
        for name in (name for name in others if counts[name] > 1):
            labels = zip(columns["estimator"], columns[name], strict=True)
            columns["estimator"] = np.array([f"{own}, {name} {value:g}" for own, value in labels])
        label = y.replace("_", " ") + (f" ({self.loss})" if y == self._criterion else "")
        return plots.risk_curves(
            columns, x=x if counts[x] > 1 else None, y=y, ylabel=label, ax=ax, path=path
        )

    def short_table(self) -> ShortTable:
        return short_table(self.columns(), max_rows=_ROWS_SHOWN)

    def __repr__(self) -> str:
        return "\n".join([self.short_table().text(), "", *map(safe, self.sentences())])

    def _repr_html_(self) -> str:
        paragraphs = (f"<p>{html.escape(sentence)}</p>" for sentence in self.sentences())
        return self.short_table().html() + "".join(paragraphs)

    @property
    def _first(self) -> Mapping[str, Any]:
        return next(iter(self.figures.values()))

    @property
    def _criterion(self) -> str:
        return "expected_loss" if "expected_loss" in self._first else "risk"

    def _verdict(self) -> list[str]:
        losses = np.stack([own[self._criterion] for own in self.figures.values()])
        least = np.fmin.reduce(losses, axis=0)
        if len(losses) < 2 or not np.isfinite(least).all():
            return []
        best = np.isclose(losses, least, rtol=1e-9, atol=0)
        wins = best.sum(axis=1)
        names = [name for name, own in zip(self.figures, wins, strict=True) if own == wins.max()]
        what = f"{self._criterion.replace('_', ' ')} under the {self.loss} loss"
        if wins.min() == least.size:
            return [f"All have the same {what}."]
        who = " and ".join(names) + (" has" if len(names) == 1 else " have")
        leaders = best[wins == wins.max()]
        each = "" if (leaders == leaders[0]).all() else ", each"
        where = f"{each} in {wins.max():,} of the {least.size:,} settings"
        if wins.max() == least.size:
            where = " in every setting" if least.size > 1 else f", {number(least[0])}"
        return [f"Of these, {who} the least {what}{where}."]
