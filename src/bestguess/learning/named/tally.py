"""Weighted positive numbers, reduced to a few that give the same sums of smooth functions."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bestguess.numerics.arrays import Array, Indices, per_row, quiet

# A double's bits above these name its cell: 128 cells to each doubling.
_INNER_BITS = 45


@dataclass(frozen=True, eq=False)
class Tally:
    """For each cell, the total weight and the first three moments of the place within it."""

    cells: Indices
    sums: Array

    @classmethod
    def of(cls, values: Array, weights: Array) -> Self:
        """`values` has one entry for each row. Zeros are left out."""
        if not values.all():
            kept = np.flatnonzero(values)
            values, weights = values[kept], weights if weights.size == 1 else weights[kept]
        bits = np.ascontiguousarray(values).view(np.int64)
        cells = bits >> _INNER_BITS
        first = cells.min() if cells.size else 0
        cells -= first
        place = (bits & (1 << _INNER_BITS) - 1) * 0.5**_INNER_BITS
        sums, term = np.zeros((4, cells.max(initial=0) + 1)), per_row(weights, values.size)
        # Small whole numbers lie at the start of their cells.
        for power in range(4 if place.any() else 1):
            term = term * place if power else term
            sums[power] = np.bincount(cells, term, sums.shape[1])
        used = np.flatnonzero(sums[0])
        return cls(used + first, sums[:, used])

    def __add__(self, other: "Tally") -> "Tally":
        cells, kinds = np.unique(np.append(self.cells, other.cells), return_inverse=True)
        both = np.hstack([self.sums, other.sums])
        return Tally(cells, np.stack([np.bincount(kinds, row, cells.size) for row in both]))

    @quiet
    def points(self) -> tuple[Array, Array]:
        """Values and weights: Gauss's two-point rule in each cell, exact for small counts."""
        weight = self.sums[0]
        mean, second, third = self.sums[1:] / weight
        variance = second - mean**2
        spread = variance > 1e-10
        skew = np.where(spread, (third - mean * (3 * variance + mean**2)) / variance, 0.0)
        gap = np.where(spread, np.sqrt(skew**2 + 4 * variance), 0.0)
        upper_share = np.where(spread, (1 - skew / gap) / 2, 0.0)
        start, end = (((self.cells + step) << _INNER_BITS).view(np.float64) for step in (0, 1))
        values = start + (end - start) * (mean + (skew + np.array([[-1], [1]]) * gap) / 2)
        weights = weight * np.stack([1 - upper_share, upper_share])
        return values[weights > 0], weights[weights > 0]
