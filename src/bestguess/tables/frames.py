"""What differs between pandas, Polars and Arrow. None of them is imported until it is met."""

import sys
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from bestguess.numerics.arrays import Indices
from bestguess.tables.forks import watched
from bestguess.tables.notes import Notes

if TYPE_CHECKING:
    import polars as pl

_BLANKS = 1 << 16


def is_from(library: str, value: object, *classes: str) -> bool:
    """Whether `value` is of one of a library's classes, without importing the library."""
    module = sys.modules.get(library)
    return any(isinstance(value, getattr(module, name, ())) for name in classes)


def is_pandas(value: object) -> bool:
    return is_from("pandas", value, "DataFrame", "Series", "Index")


def is_arrow_table(value: object) -> bool:
    return is_from("pyarrow", value, "Table", "RecordBatch")


def is_frame(value: object) -> bool:
    in_pandas_or_polars = (is_from(library, value, "DataFrame") for library in ("pandas", "polars"))
    return any(in_pandas_or_polars) or is_arrow_table(value)


def column_names(frame: Any) -> list[Any]:
    if isinstance(frame, Mapping):
        return list(frame)
    return list(frame.column_names if is_arrow_table(frame) else frame.columns)


def take_rows(cells: Any, rows: Indices) -> Any:
    """Some rows of a frame or a column."""
    return cells.take(rows) if is_pandas(cells) or is_arrow_table(cells) else cells[rows]


def take_unless_shared(cells: Any, rows: Indices) -> Any:
    """Some rows of a column. One entry that stands for all rows is kept as it is."""
    return cells if np.shape(cells) in ((), (1,)) else take_rows(cells, rows)


@watched
def to_series(cells: Any) -> "pl.Series":
    """Any one-dimensional array-like as a Polars series, with null for what is missing."""
    import polars as pl

    if isinstance(cells, pl.Series):
        return cells
    if is_from("pyarrow", cells, "Array", "ChunkedArray"):
        return pl.Series(cells)
    if isinstance(cells, np.ma.MaskedArray):
        return to_series(cells.data).scatter(np.flatnonzero(np.ma.getmaskarray(cells)), None)
    dtype = getattr(cells, "dtype", None)
    if isinstance(cells, list | tuple) and set(map(type, cells)) in ({str}, {float}):
        return pl.Series(cells).fill_nan(None) if isinstance(cells[0], float) else pl.Series(cells)
    if isinstance(dtype, np.dtype) and dtype.kind in "biufU":
        return pl.Series(np.asarray(cells), nan_to_null=True)
    if getattr(dtype, "storage", None) == "pyarrow":
        return pl.Series(cells.array.__arrow_array__())
    if hasattr(cells, "factorize"):
        # pandas' own types would need pyarrow to cross over, so only the distinct values do.
        codes, distinct = cells.factorize()
        return to_series([*distinct.tolist(), None]).gather(codes)
    plain = (item.item() if isinstance(item, np.number | np.bool_) else item for item in cells)
    items = [None if _is_missing(item) else item for item in plain]
    kinds = {type(item) for item in items if item is not None}
    if kinds <= {str} or kinds <= {bool} or kinds <= {int, float}:
        series = pl.Series(items, strict=False)
        if series.null_count() == items.count(None):  # else an integer was too large
            return series
    return pl.Series([None if item is None else str(item) for item in items], dtype=pl.String)


@watched
def to_polars(frame: Any, only: Collection[str] | None = None) -> "pl.DataFrame":
    """Any frame as a Polars one. A pandas index that names its rows becomes a column."""
    import polars as pl

    def wanted(name: object) -> bool:
        return only is None or str(name) in only

    if is_arrow_table(frame):
        frame = pl.DataFrame(frame)
    if isinstance(frame, pl.DataFrame):
        return frame if only is None else pl.DataFrame([x for x in frame if wanted(x.name)])
    if is_pandas(frame) and has_named_rows(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    return pl.DataFrame({str(name): to_series(x) for name, x in frame.items() if wanted(name)})


def has_named_rows(index: Any) -> bool:
    return index.name is not None or index.dtype.kind not in "iu"


def extend(frame: Any, columns: Mapping[str, Any], size: int) -> Any:
    """`frame` with more columns of `size` rows: arrays, series or notes."""
    if is_pandas(frame):
        import pandas as pd

        added = {name: _for_pandas(cells, size) for name, cells in columns.items()}
        return pd.concat([frame, pd.DataFrame(added, index=frame.index, copy=False)], axis=1)
    series = [_for_polars(cells, size).alias(name) for name, cells in columns.items()]
    if is_arrow_table(frame):
        for cells in series:
            frame = frame.append_column(cells.name, cells.to_arrow())
        return frame
    return type(frame)([*frame.get_columns(), *series])


def _for_polars(cells: Any, size: int) -> "pl.Series":
    return cells.column(size) if isinstance(cells, Notes) else to_series(_filled(cells, size))


def _for_pandas(cells: Any, size: int) -> Any:
    import pandas as pd

    if isinstance(cells, Notes):
        codes, texts = cells.coded(size if cells else min(size, _BLANKS))
        # The empty text makes it a column of text even when no row has a note.
        notes = pd.Series([*texts, ""]).array.take(codes)
        if len(notes) == size:
            return notes
        # With no notes, one block of blanks can be shared along the whole column.
        blocks = [pd.Series(notes)] * (size // _BLANKS + 1)
        return pd.concat(blocks, ignore_index=True).array[:size]
    if is_pandas(cells):
        return cells.array
    # A copy, since pandas would let a user write into the arrays that a result keeps.
    return np.array(_filled(cells, size))


def _filled(cells: Any, size: int) -> Any:
    if np.isscalar(cells) or isinstance(cells, np.ndarray):
        return cells if np.shape(cells) == (size,) else np.full(size, cells)
    return cells


def _is_missing(item: Any) -> bool:
    if isinstance(item, float):
        return item != item
    return item is None or type(item).__name__ in ("NAType", "NaTType")
