"""Find the distinct rows of a table, so that each is solved once."""

from collections.abc import Callable

import numpy as np

from bestguess.numerics.arrays import Array, Indices, Numbers, row_count, shared


def distinct(*columns: Array) -> tuple[Indices, Indices]:
    """One row of each kind, in sorted order, and the kind of every row."""
    size = row_count(*columns)
    kinds, count = np.zeros(size, np.intp), min(size, 1)
    for column in columns:
        if column.size > 1:
            codes, choices = _codes(column)
            if count * choices > 1 << 62:
                kinds, count = _ranks(kinds, count)
            kinds, count = kinds * choices + codes, count * choices
    kinds, count = _ranks(kinds, count)
    examples = np.empty(count, np.intp)
    examples[kinds] = np.arange(size)
    return examples, kinds


def _codes(column: Array) -> tuple[Indices, int]:
    """Small whole numbers in the order of the values, and a bound on them."""
    lowest, highest = column.min(), column.max()
    if -(2**52) < lowest <= highest < lowest + 2**24 < 2**52:
        whole = column.astype(np.intp)
        if (whole == column).all():
            return whole - int(lowest), int(highest - lowest) + 1
    values, codes = np.unique(column, return_inverse=True)
    return codes, values.size


def _ranks(codes: Indices, bound: int) -> tuple[Indices, int]:
    """Close the gaps between codes, without a sort where a table of them is small."""
    if bound > 8 * codes.size + 1024:
        values, ranks = np.unique(codes, return_inverse=True)
        return ranks, values.size
    seen = np.zeros(bound, np.bool_)
    seen[codes] = True
    return (np.cumsum(seen) - 1)[codes], int(seen.sum())


def once_each(function: Callable[[Array], Array], values: Numbers) -> Array:
    """A costly elementwise `function`, evaluated once for each distinct value."""
    array = np.asarray(values, dtype=np.float64)
    if array.ndim > 1:
        return function(array)
    array = shared(array)
    if array.size < 64:
        return function(array)
    # Degrees of freedom make shapes that are multiples of a half, which then need no sort.
    examples, kinds = distinct(2 * array)
    return function(array[examples])[..., kinds]
