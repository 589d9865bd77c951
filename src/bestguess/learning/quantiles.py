"""Exact quantiles of a table that is seen only in passes."""

from collections.abc import Callable
from functools import partial

import numpy as np

from bestguess.learning.observed import Observed
from bestguess.learning.passes import InMemory, Passes
from bestguess.numerics.arrays import Array, floats, per_row

_BITS = 16


def quantiles(passes: Passes, column: Callable[[Observed], Array], shares: list[float]) -> Array:
    """Quantiles of `column` over the rows, interpolated as NumPy and R do by default."""
    if isinstance(passes, InMemory) and passes.rows is not None and np.all(passes.rows.weight == 1):
        return _selected(column(passes.rows), shares)
    places = floats(shares) * max(passes.sum(lambda part: part.weights.sum()) - 1, 0)
    ranks = np.concatenate([np.floor(places), np.ceil(places)])
    # The bits of the wanted values are found sixteen at a time, from a histogram of each.
    found = np.zeros(ranks.size, np.uint64)
    for shift in range(64 - _BITS, -1, -_BITS):
        histograms = partial(_histograms, column=column, prefixes=found, shift=shift)
        reached = np.cumsum(passes.sum(histograms), axis=1)
        digit = (reached <= np.minimum(ranks, reached[:, -1] * (1 - 1e-15))[:, None]).sum(axis=1)
        ranks = ranks - np.where(digit > 0, reached[np.arange(ranks.size), digit - 1], 0)
        found = found << np.uint64(_BITS) | digit.astype(np.uint64)
    below, above = np.split(_unordered_bits(found).view(np.float64), 2)
    return below + (above - below) * (places % 1)


def _histograms(
    part: Observed, column: Callable[[Observed], Array], prefixes: np.ndarray, shift: int
) -> Array:
    """For each prefix, the weight of each digit at `shift` among the values that start so."""
    bits = _ordered_bits(per_row(column(part), part.size).view(np.uint64)) >> np.uint64(shift)
    digits, leading = (bits & np.uint64(2**_BITS - 1)).astype(np.intp), bits >> np.uint64(_BITS)
    chosen = (leading == prefix for prefix in prefixes)
    return np.stack([np.bincount(digits[own], part.weights[own], 2**_BITS) for own in chosen])


def _selected(values: Array, shares: list[float]) -> Array:
    """As `np.quantile`, which selects several ranks at once and so cannot use its quick method."""
    values, found = values.copy(), []
    for place in floats(shares) * (values.size - 1):
        values.partition(rank := int(place))
        above = values[rank + 1 :].min() if place > rank else values[rank]
        found.append(values[rank] + (above - values[rank]) * (place - rank))
    return floats(found)


_SIGN = np.uint64(1 << 63)


def _ordered_bits(bits: np.ndarray) -> np.ndarray:
    """Whole numbers in the order of the doubles that have these bits."""
    return np.where(bits >= _SIGN, ~bits, bits | _SIGN)


def _unordered_bits(keys: np.ndarray) -> np.ndarray:
    return np.where(keys >= _SIGN, keys ^ _SIGN, ~keys)
