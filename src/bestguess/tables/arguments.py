"""The one edge at which the arguments of a verb become arrays."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from bestguess.errors import InputError, unknown_name
from bestguess.tables import frames
from bestguess.tables.array_likes import as_column, is_list_of, is_sequence, origin_of, side_by_side
from bestguess.tables.column import LARGEST, Column, column_title
from bestguess.tables.forks import check_polars
from bestguess.tables.groups import Groups, group_rows
from bestguess.tables.layout import Layout
from bestguess.tables.notes import Notes
from bestguess.tables.samples import Samples, summarise
from bestguess.tables.text import quoted


class Arguments:
    """Collects the data arguments of one call, and checks that they belong to the same rows.

    >>> inputs = Arguments({"lot": ["a", "a", "b"], "assay": [1, 3, 5]}, by="lot")
    >>> inputs.samples(inputs.column("assay", "values")).mean
    array([2., 5.])
    """

    def __init__(self, data: Any = None, *, by: Any = None) -> None:
        self._file = data if frames.is_from("bestguess.tables.table", data, "Table") else None
        self._frame = _checked_frame(data) if self._file is None else self._file.frame
        self._origin = origin_of(self._frame) if self._file is None else self._file.origin
        self._rows: tuple[int, str] | None = None
        self._replicated = False
        self._used: dict[str, str] = {}
        self._index = self._frame.index if frames.is_pandas(self._frame) else None
        self.notes = Notes()
        """What was noticed about the input's rows."""
        self._by = None if by is None else self._key_columns(by, "by")

    @property
    def size(self) -> int:
        """The number of rows; 1 while all arguments are numbers."""
        return 1 if self._rows is None else self._rows[0]

    @property
    def has_table(self) -> bool:
        return self._frame is not None

    @property
    def is_part(self) -> bool:
        """Whether the table goes on beyond these rows."""
        return self._origin.is_part

    @cached_property
    def groups(self) -> Groups | None:
        return None if self._by is None else group_rows(self._by)

    def column(self, argument: Any, name: str, *, free_length: bool = False) -> Column:
        """A number, an array-like, a column's name, or several names for replicates."""
        column = argument if isinstance(argument, Column) else self._read(argument, name)
        if column.values.ndim > 2:
            raise InputError(f"`{name}` has {column.values.ndim} dimensions. Give one or two.")
        if column.values.size == 0:
            raise InputError(f"`{name}` holds no values. Give at least one.")
        if column.values.ndim == 2 or (column.values.ndim and not free_length):
            self._count_rows(len(column.values), name, argument)
        self.notes += column.notes
        self._replicated |= column.values.ndim == 2
        return self._without_keyless(column)

    def one_column(self, argument: Any, name: str) -> Column:
        """As `column`, where replicates would make no sense."""
        column = self.column(argument, name)
        if column.values.ndim == 2:
            raise InputError(f"`{name}` has several columns. Give one number for each row.")
        return column

    def keys(self, argument: Any, name: str) -> Groups:
        """The groups made by one or more columns, named or given."""
        return group_rows(self._key_columns(argument, name))

    def names(self, argument: Any, name: str) -> list[str]:
        """The columns that an argument names, as the table spells them."""
        listed = argument if is_list_of(argument, str) else [argument]
        named = [each for each in listed if isinstance(each, str)] if self.has_table else []
        return [self._find(each, name) for each in named]

    def is_numeric(self, argument: Any) -> bool:
        """Whether one column holds numbers, as against categories."""
        if isinstance(argument, str):
            name = self._find(argument, "covariates")
            if self._file is not None:
                return bool(self._file.holds_numbers(name))
            argument = self._cells(name)
        dtype = getattr(argument, "dtype", None)
        if hasattr(dtype, "kind") and not getattr(dtype, "hasobject", False):
            return getattr(dtype, "kind", "") in "iuf"
        if isinstance(argument, list | tuple) and np.asarray(argument).dtype.kind in "iuf":
            return True
        return frames.to_series(argument).dtype.is_numeric()

    def samples(self, column: Column) -> Samples:
        """One sample per key, else per row of 2-D values, else the one sample."""
        values = column.values
        width = values.shape[1] if values.ndim == 2 else 1
        if self.groups is None:
            sizes = np.full(len(values), width) if values.ndim == 2 else np.array([values.size])
        else:
            values = values if values.ndim else np.full(self.size, values)
            self._count_rows(len(values), "values")
            values, sizes = self.groups.arrange(values), self.groups.sizes * width
        samples = summarise(values.ravel(), sizes)
        if not np.isfinite(samples.sum_of_squares).all():
            column.refuse(
                np.abs(column.values) > LARGEST,
                "A reading must be finite, and under 1e150. Correct it or leave it empty.",
            )
        return samples

    def layout(
        self,
        *,
        rows: Literal["input", "samples"] = "input",
        shown: Mapping[str, Any] | None = None,
    ) -> Layout:
        """The layout of one answer per row or per sample.

        `shown` comes before the answers, unless these just follow the rows of a frame.
        """
        columns = {name: cells for name, cells in (shown or {}).items() if cells is not None}
        source = self._frame
        if isinstance(source, Mapping):
            usable = all(is_sequence(x) and len(x) == self.size for x in source.values())
            source = frames.to_polars(source) if usable else None
        if source is None and self._index is not None:
            source = self._index.to_frame().iloc[:, :0]
        layout = Layout(
            self.size, shown=columns, source=source, origin=self._origin, used=dict(self._used)
        )
        if rows == "samples" and (groups := self.groups) is not None:
            notes = Notes()
            for noted, text in self.notes.entries:
                notes = notes.add(True if noted is None else groups.codes[noted], text)
            columns = columns if "n" in columns else {"n": groups.sizes, **columns}
            return replace(layout, size=groups.count, shown=columns, groups=groups, notes=notes)
        if self._rows is None or (rows == "samples" and not self._replicated):
            notes = Notes(tuple((None, text) for _, text in self.notes.entries))
            return replace(layout, size=1, scalar=True, notes=notes)
        keeps_rows = source is not None and len(source) == self.size
        if keeps_rows and rows == "input" and self._frame is not None:
            columns = {}
        return replace(layout, shown=columns, keeps_rows=keeps_rows, notes=self.notes)

    def _without_keyless(self, column: Column) -> Column:
        """Rows with no key may be of any units, so their numbers count as missing."""
        keyless = None if self.groups is None else self.groups.keyless
        if keyless is None or column.values.shape[:1] != keyless.shape:
            return column
        self.notes = self.notes.add(keyless, "Rows with a blank `by` key are left out.")
        return replace(column, values=np.where(keyless, np.nan, column.values.T).T)

    def _read(self, argument: Any, name: str) -> Column:
        if argument is None:
            raise InputError(f"`{name}` is needed. Give a number, or a column of numbers.")
        if isinstance(argument, str):
            return self._named(argument, name)
        if self._frame is not None and is_list_of(argument, str):
            return side_by_side([self._named(each, name) for each in argument])
        origin = origin_of(argument)
        if isinstance(own := getattr(argument, "name", None), str) and own:
            self._used.setdefault(own, name)
        if frames.is_frame(argument):
            parts = [(argument[each], column_title(each)) for each in frames.column_names(argument)]
            return side_by_side([as_column(*part, origin) for part in parts])
        return as_column(argument, f"`{name}`", origin)

    def _named(self, argument: str, name: str) -> Column:
        found = self._find(argument, name)
        if self._file is None:
            cells, changeable = self._cells(found), isinstance(self._frame, Mapping)
            return as_column(cells, column_title(found), self._origin, copy=changeable)
        parsed = self._file.numbers(found)
        return Column(parsed.values, [column_title(found)], self._origin, parsed.notes)

    def _cells(self, name: str) -> Any:
        if frames.is_pandas(self._frame) and name not in self._frame.columns:
            return self._frame.index.get_level_values(name)
        return self._frame[name]

    def _find(self, argument: str, name: str) -> str:
        found = self._spelled(argument, name)
        self._used.setdefault(found, name)
        return found

    def _spelled(self, argument: str, name: str) -> str:
        if self._frame is None:
            raise InputError(
                f"`{name}` is {quoted(argument)}, which is not a number. "
                "If it names a column, give the table too."
            )
        if self._file is not None:
            return str(self._file.find(argument))
        names = frames.column_names(self._frame)
        if frames.is_pandas(self._frame):
            names += [level for level in self._frame.index.names if level is not None]
        if argument not in names:
            raise unknown_name("column", argument, map(str, names))
        return argument

    def _key_columns(self, argument: Any, name: str) -> dict[str, Any]:
        if frames.is_frame(argument) or isinstance(argument, Mapping):
            columns = {str(each): argument[each] for each in frames.column_names(argument)}
        else:
            if isinstance(argument, list) and is_list_of(argument, tuple):
                argument = list(zip(*argument, strict=False))
            parts = list(argument) if self._is_several(argument) else [argument]
            columns = {}
            for place, part in enumerate(parts, 1):
                if isinstance(part, str):
                    found = self._find(part, name)
                    file = self._file
                    columns[found] = self._cells(found) if file is None else file.keys(found)
                else:
                    unnamed = "group" if len(parts) == 1 else f"group_{place}"
                    columns[str(getattr(part, "name", None) or unnamed)] = part
        for cells in columns.values():
            if not is_sequence(cells) or getattr(cells, "ndim", 1) != 1 or not len(cells):
                raise InputError(f"`{name}` needs a column's name, or one key for each row.")
            self._count_rows(len(cells), name, cells)
        return columns

    def _is_several(self, argument: Any) -> bool:
        """Whether a list holds several key columns, and not the keys themselves."""
        if not isinstance(argument, list | tuple) or not argument:
            return False
        if self._frame is not None and is_list_of(argument, str):
            names = frames.column_names(self._frame)
            return argument[0] in names or len(argument) != len(self._frame[names[0]])
        return is_sequence(argument[0]) or is_sequence(argument[-1])

    def _count_rows(self, size: int, name: str, cells: Any = None) -> None:
        if self._rows is None:
            self._rows = size, name
        elif size != self.size:
            raise InputError(
                f"`{name}` has {size:,} rows but `{self._rows[1]}` has {self.size:,}. "
                "Give one entry for each row, or one number for all."
            )
        if not frames.is_from("pandas", cells, "Series", "DataFrame"):
            return
        if self._index is None:
            self._index = cells.index
        elif not cells.index.equals(self._index) and cells.index.isin(self._index).all():
            raise InputError(
                f"`{name}` has the same index as the other data, in another order. "
                "Align it with reindex(), or pass to_numpy() to pair the rows by position."
            )


def _checked_frame(data: Any) -> Any:
    if frames.is_from("polars", data, "LazyFrame"):
        check_polars()
        return data.collect()
    if data is None:
        return None
    if not (frames.is_frame(data) or isinstance(data, Mapping)):
        raise InputError(
            f"`data` is a {type(data).__name__}. "
            "Give a pandas, Polars or Arrow table, or a dictionary of columns."
        )
    names = frames.column_names(data)
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"Two columns are named {quoted(twice)}. Rename one of them.")
    # These share the cells. Sorting the caller's frame in place cannot then shift our rows.
    if frames.is_pandas(data):
        return data.copy(deep=False)
    return data.clone() if frames.is_from("polars", data, "DataFrame") else data
