"""The count, mean and sum of squares of many samples at once."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from bestguess.numerics.arrays import Array, Indices

_BLOCK = 1 << 15  # readings that stay in the cache between passes
_SHORT = 16  # samples up to this size are summed faster side by side than one by one


@dataclass(frozen=True, eq=False)
class Samples:
    """One entry per sample. A sample with no readings has count 0 and NaN for the rest."""

    count: Indices
    mean: Array
    sum_of_squares: Array
    readings: Array = field(repr=False)
    """The readings that are not missing, sample after sample."""

    @cached_property
    def minimum(self) -> Array:
        return self._of_each(np.minimum, self.readings)

    @cached_property
    def maximum(self) -> Array:
        return self._of_each(np.maximum, self.readings)

    def kurtosis(self) -> Array:
        """Fisher's excess kurtosis k₄/k₂², whose mean is 0 for normal readings. It needs four."""
        n = self.count.astype(np.float64)
        if n.max() < 4:
            return np.full(n.size, np.nan)
        with np.errstate(all="ignore"):
            squares = np.square(self.readings - np.repeat(self.mean, self.count))
            squares /= np.repeat(self.sum_of_squares, self.count)
            fourth = self._of_each(np.add, squares**2)
            excess = (n - 1) * (n * (n + 1) * fourth - 3 * (n - 1)) / ((n - 2) * (n - 3))
        return np.where(n >= 4, excess, np.nan)

    def _of_each(self, reduce: np.ufunc, values: Array) -> Array:
        """Reduce `values`, one for each reading, over each sample. An empty one gets NaN."""
        filled = self.count > 0
        starts = np.cumsum(self.count) - self.count
        reduced = np.full(self.count.size, np.nan)
        reduced[filled] = reduce.reduceat(values, starts[filled])
        return reduced


def summarise(readings: Array, sizes: Indices) -> Samples:
    """Summarise consecutive runs of `sizes` readings, skipping NaN.

    >>> summarise(np.array([1, 3, np.nan, 0.1, 0.1, 0.1]), np.array([3, 3])).sum_of_squares
    array([2., 0.])
    """
    missing = np.isnan(readings)
    if missing.any():
        owners = np.searchsorted(np.cumsum(sizes), np.flatnonzero(missing), side="right")
        sizes = sizes - np.bincount(owners, minlength=sizes.size)
        readings = readings[~missing]
    if sizes.all():
        return Samples(sizes, *_moments(readings, sizes), readings)
    mean, squares = np.full((2, sizes.size), np.nan)
    filled = sizes > 0
    mean[filled], squares[filled] = _moments(readings, sizes[filled])
    return Samples(sizes, mean, squares, readings)


def _moments(readings: Array, sizes: Indices) -> tuple[Array, Array]:
    mean, squares = np.empty((2, sizes.size))
    ends = np.cumsum(sizes)
    cuts = np.searchsorted(ends, np.arange(0, readings.size, _BLOCK), side="right")
    with np.errstate(over="ignore", invalid="ignore"):
        for start, stop in pairwise([*np.unique(cuts), sizes.size]):
            block = readings[ends[start] - sizes[start] : ends[stop - 1]]
            mean[start:stop], squares[start:stop] = _block_moments(block, sizes[start:stop])
    return mean, squares


def _block_moments(readings: Array, sizes: Indices) -> tuple[Array, Array]:
    # Measuring from each sample's first reading keeps the digits of 10000000.1, 10000000.2,
    # and gives equal readings a sum of squares of exactly 0.
    size = sizes[0]
    if size <= _SHORT and (sizes == size).all():
        side_by_side = readings.reshape(-1, size).T
        first = side_by_side[0]
        offsets = np.subtract(side_by_side, first, order="C")
        shift = offsets.sum(axis=0) / size
        offsets -= shift
        return first + shift, np.einsum("ij,ij->j", offsets, offsets)
    starts = np.cumsum(sizes) - sizes
    first = readings[starts]
    offsets = readings - np.repeat(first, sizes)
    shift = np.add.reduceat(offsets, starts) / sizes
    offsets -= np.repeat(shift, sizes)
    return first + shift, np.add.reduceat(offsets * offsets, starts)
