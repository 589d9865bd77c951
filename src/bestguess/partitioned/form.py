"""What the parts of one table must agree on: columns, types, and how numbers are written."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import polars as pl

from bestguess.errors import InputError
from bestguess.tables.cells import is_missing, tidy
from bestguess.tables.column import Origin
from bestguess.tables.scanning import TEXT_TYPES
from bestguess.tables.table import Dialect, Table
from bestguess.tables.text import quoted
from bestguess.tables.wanted import Wanted


@dataclass(frozen=True, eq=False)
class _Conformed(Table):
    """A part whose covariates are numbers or categories as the whole table has them."""

    numeric: Mapping[str, bool] = field(default_factory=dict)

    def holds_numbers(self, name: str) -> bool:
        return self.numeric[name] if name in self.numeric else super().holds_numbers(name)


@dataclass(frozen=True)
class Form:
    """Forms add up to one that suits all their parts, or raise an error that names two."""

    schema: Mapping[str, pl.DataType]
    dialect: Dialect
    key_names: tuple[str, ...]
    votes: Mapping[str, int] = field(compare=False)
    """For each covariate, the entries in parts that show numbers, less those in other parts."""
    file: str | None = field(compare=False)
    empty: frozenset[str] = field(compare=False)
    """The columns with no entries, whose types are a writer's guess."""

    @classmethod
    def of(cls, table: Table, wanted: Wanted) -> "Form":
        frame = table.frame
        return cls(
            dict(frame.schema),
            table.dialect,
            tuple(map(table.find, wanted.keys)),
            {name: _vote(table, name) for name in map(table.find, wanted.others)},
            table.origin.file,
            frozenset(cells.name for cells in frame if cells.null_count() == frame.height),
        )

    def __add__(self, other: "Form") -> "Form":
        for has, lacks in ((self, other), (other, self)):
            for name in has.schema:
                if name not in lacks.schema:
                    raise InputError(
                        f"{has.file} has a column {quoted(name)} and {lacks.file} has none. "
                        "Give all parts the same columns, or leave one out."
                    )
        if self.dialect.decimal != other.dialect.decimal:
            where = self.file if self.file == other.file else f"{self.file} and {other.file}"
            raise InputError(
                f"The rows of {where} do not show the same decimal mark. If they have the same, "
                "add --decimal point or --decimal comma."
            )
        return replace(
            self,
            schema={name: self._common_type(other, name) for name in self.schema},
            votes={name: vote + other.votes[name] for name, vote in self.votes.items()},
            empty=self.empty & other.empty,
        )

    def conformed(self, frame: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame([frame[name].cast(kind) for name, kind in self.schema.items()])

    def table(self, frame: pl.DataFrame | None = None, origin: Origin | None = None) -> Table:
        """Conformed rows, or none, as a part of the table."""
        frame = pl.DataFrame(schema=self.schema) if frame is None else frame
        numeric = {name: vote > 0 for name, vote in self.votes.items() if vote}
        return _Conformed(frame, origin or Origin(), self.dialect, self.key_names, {}, numeric)

    def _common_type(self, other: "Form", name: str) -> pl.DataType:
        one, two = self.schema[name], other.schema[name]
        if one == two or name in other.empty:
            return one
        if name in self.empty:
            return two
        if all(kind in TEXT_TYPES for kind in (one, two)):
            return pl.String()
        times = isinstance(one, pl.Datetime) and isinstance(two, pl.Datetime)
        if (one.is_numeric() and two.is_numeric()) or (times and one.time_zone == two.time_zone):  # type: ignore[attr-defined]
            both = [pl.DataFrame(schema={name: kind}) for kind in (one, two)]
            return pl.concat(both, how="vertical_relaxed").schema[name]
        raise InputError(
            f"Column {quoted(name)} is of type {one} in {self.file} and of type {two} in "
            f"{other.file}. Write all parts in one format, with the same types."
        )


def _vote(table: Table, name: str) -> int:
    cells = table.frame[name]
    entries = int((~is_missing(tidy(cells))).sum()) if cells.dtype == pl.String else cells.count()
    return entries if table.holds_numbers(name) else -entries
