"""Array types, and the base of every value that holds one entry per row."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Any, Self, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from bestguess.numerics.caching import cached_property

Array: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.intp]
Numbers: TypeAlias = Array | float
Rows: TypeAlias = Indices | Mask | slice
Kind = TypeVar("Kind", bound=np.generic)

# Decorates the entrances to code in which infinities and NaN are answers, not accidents.
quiet = np.errstate(all="ignore")


@dataclass(frozen=True, eq=False)
class Batch:
    """A frozen record of arrays that broadcast together, with the rows on the last axis.

    A field that is a scalar, or has one entry on that axis, is shared by all rows.
    """

    @cached_property
    def size(self) -> int:
        """The number of rows."""
        return row_count(*(value for _, value in self._fields()))

    def take(self, rows: Rows) -> Self:
        """The same record for some of the rows."""
        return type(self)(**{name: take(value, rows) for name, value in self._fields()})

    def with_arrays(self, change: Callable[[Array], Numbers]) -> Self:
        """The same record with `change` applied to each of its own arrays."""
        arrays = {name: value for name, value in self._fields() if isinstance(value, np.ndarray)}
        return replace(self, **{name: change(value) for name, value in arrays.items()})

    def _fields(self) -> list[tuple[str, Any]]:
        kind: type = type(self)
        return [(name, getattr(self, name)) for name in _field_names(kind)]


@cache
def _field_names(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind))


def row_count(*values: Any) -> int:
    """The number of rows of arrays and batches that broadcast together."""
    for value in values:
        if isinstance(value, Batch):
            size = value.size
        elif isinstance(value, tuple):
            size = row_count(*value)
        else:
            size = value.shape[-1] if isinstance(value, np.ndarray) and value.ndim else 1
        if size != 1:
            return size
    return 1


def take(value: Any, rows: Rows) -> Any:
    """Some rows of an array or a batch; whatever all rows share is returned as it is."""
    if isinstance(value, Batch):
        return value.take(rows) if value.size != 1 else value
    if isinstance(value, tuple):
        return tuple(take(item, rows) for item in value)
    if isinstance(value, np.ndarray) and value.ndim and value.shape[-1] != 1:
        return value[..., rows]
    return value


def floats(value: Any) -> Array:
    return np.asarray(value, dtype=np.float64)


@overload
def per_row(value: Numbers, size: int) -> Array: ...
@overload
def per_row(value: NDArray[Kind], size: int) -> NDArray[Kind]: ...
def per_row(value: Any, size: int) -> Any:
    """A read-only view with `size` entries on the last axis."""
    return np.broadcast_to(value, (*np.shape(value)[:-1], size))


def shared(values: Array) -> Array:
    """One entry in place of many equal ones, so that what depends on it is computed once."""
    values = np.atleast_1d(values)
    equal = values.size > 1 and values[0] == values[-1] and (values == values[0]).all()
    return values[:1] if equal else values


def stack(*values: Numbers) -> Array:
    """Broadcast the values together and stack them on a new first axis."""
    return np.stack(np.broadcast_arrays(*(np.atleast_1d(value) for value in values)))


def pick(values: Array, index: Indices) -> Array:
    """From (choices, rows), each row's entry at `index`, which is (..., rows)."""
    return values[index, np.arange(values.shape[-1])]


def row_totals(values: Array, rows: Indices, size: int) -> Array:
    """From (outputs, terms) and the row that each term belongs to, sums as (outputs, rows)."""
    return np.stack([np.bincount(rows, each, size) for each in values])
