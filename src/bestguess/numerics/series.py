"""A costly function of one number, as Chebyshev series on panels."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.polynomial import chebyshev

from bestguess.numerics.arrays import Array, Numbers, floats
from bestguess.numerics.chebyshev import basis

_TERMS = 13
_MOST_PANELS = 256


def sample_points(left: Array, right: Array, terms: int) -> Array:
    """Where to sample each panel, as (terms, panels). None is at an end, which may be a cliff."""
    return left + np.multiply.outer(basis(terms).nodes + 1, (right - left) / 2)


@dataclass(frozen=True, eq=False)
class Series:
    edges: Array
    coefficients: Array
    """(outputs, terms, panels)."""

    @classmethod
    def through(cls, edges: Array, values: Array) -> Self:
        """From the values at the `sample_points`, as (outputs, terms, panels)."""
        return cls(edges, basis(values.shape[1]).transform @ values)

    @classmethod
    def fit(
        cls,
        function: Callable[[Array], Array],
        edges: Array,
        tolerance: Callable[[Array], Numbers],
        *,
        halvings: int,
    ) -> Self:
        """Halve the panels until the first output is within `tolerance` of its values there.

        The function takes a flat array and gives (outputs, points).
        """
        left, right = edges[:-1], edges[1:]
        starts, kept, before = [], [], np.full(left.size, np.inf)
        for remaining in range(halvings, -1, -1):
            points = sample_points(left, right, _TERMS)
            values = function(points.ravel()).reshape(-1, *points.shape)
            series = basis(_TERMS).transform @ values
            excess = np.abs(series[0, -2:]).max(axis=0) / tolerance(values[0])
            # A small error that halving did not lessen is rounding noise.
            rough = (excess > 1) & ((excess > 1000) | (excess < before / 3))
            rough &= remaining > 0 and rough.sum() < _MOST_PANELS
            starts.append(left[~rough])
            kept.append(series[..., ~rough])
            if not rough.any():
                break
            middle, before = (left + right)[rough] / 2, np.tile(excess[rough], 2)
            left, right = np.append(left[rough], middle), np.append(middle, right[rough])
        lefts = np.concatenate(starts)
        order = np.argsort(lefts)
        return cls(np.append(lefts[order], edges[-1]), np.concatenate(kept, axis=-1)[..., order])

    def __call__(self, x: Numbers) -> Array:
        """The outputs on a new first axis. Beyond the edges, those at the edge."""
        x = np.clip(floats(x), self.edges[0], self.edges[-1])
        panel = np.searchsorted(self.edges[1:-1], x)
        left, right = self.edges[panel], self.edges[panel + 1]
        own = self.coefficients.swapaxes(0, 1)[..., panel]
        return floats(chebyshev.chebval((2 * x - left - right) / (right - left), own, tensor=False))

    def first(self) -> Self:
        """The series of the first output alone."""
        return type(self)(self.edges, self.coefficients[:1])

    def derivative(self) -> Self:
        slopes = chebyshev.chebder(self.coefficients, axis=1) * 2 / np.diff(self.edges)
        return type(self)(self.edges, slopes)
