"""Array types, and the base of every value that holds one entry per row."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.intp]
Numbers: TypeAlias = Array | float
Rows: TypeAlias = Indices | Mask | slice


@dataclass(frozen=True, eq=False)
class Batch:
    """A frozen record of arrays that broadcast together, with the rows on the last axis.

    A field that is a scalar, or has one entry on that axis, is shared by all rows.
    """

    @cached_property
    def shape(self) -> tuple[int, ...]:
        values = (getattr(self, field.name) for field in fields(self))
        shapes = (value.shape for value in values if isinstance(value, np.ndarray | Batch))
        return np.broadcast_shapes((1,), *shapes)

    @property
    def size(self) -> int:
        """The number of rows."""
        return self.shape[-1]

    def take(self, rows: Rows) -> Self:
        """The same record for some of the rows."""
        return replace(self, **{f.name: take(getattr(self, f.name), rows) for f in fields(self)})


def take(value: Any, rows: Rows) -> Any:
    """Some rows of an array or a batch; whatever all rows share is returned as it is."""
    if isinstance(value, Batch):
        return value.take(rows)
    if isinstance(value, np.ndarray) and value.ndim and value.shape[-1] != 1:
        return value[..., rows]
    return value


def floats(value: Any) -> Array:
    return np.asarray(value, dtype=np.float64)
