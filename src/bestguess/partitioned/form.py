"""What the parts of one table must agree on: columns, types, and how numbers are written."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import polars as pl

from bestguess.errors import InputError
from bestguess.tables.cells import is_missing, tidy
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
    numeric: Mapping[str, bool]
    """For each covariate that has any entries, whether they are numbers."""
    key_names: tuple[str, ...]
    file: str | None = field(compare=False)
    empty: frozenset[str] = field(compare=False)
    """The columns with no entries, whose types are a writer's guess."""

    @classmethod
    def of(cls, table: Table, wanted: Wanted) -> "Form":
        frame = table.frame
        covariates = (frame[table.find(name)] for name in wanted.others)
        return cls(
            dict(frame.schema),
            table.dialect,
            {
                cells.name: table.holds_numbers(cells.name)
                for cells in covariates
                if _has_entries(cells)
            },
            tuple(table.find(name) for name in wanted.keys),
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
            numeric={**other.numeric, **self.numeric},
            empty=self.empty & other.empty,
        )

    def conformed(self, table: Table) -> Table:
        frame = table.frame.select(pl.selectors.by_name(list(self.schema)))
        frame = pl.DataFrame([cells.cast(self.schema[cells.name]) for cells in frame])
        return _Conformed(frame, table.origin, self.dialect, self.key_names, {}, self.numeric)

    def table(self, frame: pl.DataFrame | None = None) -> Table:
        """These rows, or none, as a part of the table."""
        return self.conformed(Table(pl.DataFrame(schema=self.schema) if frame is None else frame))

    def _common_type(self, other: "Form", name: str) -> pl.DataType:
        one, two = self.schema[name], other.schema[name]
        if one == two or name in other.empty:
            return one
        if name in self.empty:
            return two
        if all(kind in (pl.String, pl.Categorical, pl.Enum) for kind in (one, two)):
            return pl.String()
        times = isinstance(one, pl.Datetime) and isinstance(two, pl.Datetime)
        if (one.is_numeric() and two.is_numeric()) or (times and one.time_zone == two.time_zone):  # type: ignore[attr-defined]
            both = [pl.DataFrame(schema={name: kind}) for kind in (one, two)]
            return pl.concat(both, how="vertical_relaxed").schema[name]
        raise InputError(
            f"Column {quoted(name)} is of type {one} in {self.file} and of type {two} in "
            f"{other.file}. Write all parts in one format, with the same types."
        )


def _has_entries(cells: pl.Series) -> bool:
    present = cells.drop_nulls()
    if cells.dtype != pl.String:
        return not present.is_empty()
    return any(not is_missing(tidy(some)).all() for some in (present.head(100), present))
