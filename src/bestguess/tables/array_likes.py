"""Numbers from whatever Python holds them in: lists, arrays with masks, series and frames."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from numbers import Number
from typing import Any

import numpy as np

from bestguess.errors import InputError
from bestguess.numerics.arrays import Array
from bestguess.tables import frames
from bestguess.tables.column import Column, Origin


def as_column(cells: Any, title: str, origin: Origin, *, copy: bool = True) -> Column:
    """A result computes its answers later, so it copies what its caller could change meanwhile."""
    values = _plain_numbers(cells, copy)
    if values is not None:
        return Column(values, [title], origin)
    if not hasattr(cells, "__iter__") or isinstance(cells, Mapping | set | str | bytes):
        raise InputError(f"{title} is a {type(cells).__name__}. Give a number or a list.")
    cells = cells if hasattr(cells, "__len__") else list(cells)
    if len(cells) and all(map(is_sequence, cells)):
        # Samples of different sizes are padded with missing replicates.
        return side_by_side([as_column(part, title, origin) for part in zip_longest(*cells)])

    from bestguess.tables.cells import parse_typed

    parsed = parse_typed(frames.to_series(cells), title, origin)
    return Column(parsed.values, [title], origin, parsed.notes)


def side_by_side(columns: Sequence[Column]) -> Column:
    """Several columns as the replicates of one."""
    first, *others = columns
    if not others:
        return first
    if len({column.values.shape for column in columns}) > 1:
        raise InputError(f"{first.titles[0]} and its replicates differ in length. Add NaN.")
    return replace(
        first,
        values=np.column_stack([column.values for column in columns]),
        titles=[column.titles[0] for column in columns],
        notes=sum((column.notes for column in others), first.notes),
    )


def origin_of(cells: Any) -> Origin:
    labelled = frames.is_from("pandas", cells, "Series", "DataFrame")
    return Origin(index=cells.index if labelled else None)


def is_sequence(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | bytes)


def is_list_of(value: Any, kind: type) -> bool:
    listed = isinstance(value, list | tuple) and len(value) > 0
    return listed and all(isinstance(item, kind) for item in value)


def _plain_numbers(cells: Any, copy: bool) -> Array | None:
    if type(cells) is int:  # through text, one beyond floating point becomes infinite
        cells = float(str(cells))
    if isinstance(cells, Number) and not isinstance(cells, complex):
        return np.asarray(cells, np.float64)
    if frames.is_from("polars", cells, "Series") and not cells.dtype.is_numeric():
        return None
    try:
        array = np.asanyarray(cells)
    except ValueError:  # rows of different lengths
        return None
    if array.dtype.kind not in "biuf":
        return None
    return np.asarray(np.ma.filled(array.astype(np.float64, copy=copy), np.nan))
