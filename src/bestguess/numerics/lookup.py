"""A costly function of one number, read from a table of polynomials in constant time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.polynomial import polynomial

from bestguess.numerics.arrays import Array, floats, quiet
from bestguess.numerics.chebyshev import basis

_CELLS = 1024
_TERMS = 8
# A bound on the last Chebyshev term. The error is several times smaller.
_TOLERANCE = 5e-9


@dataclass(frozen=True)
class Lookup:
    """Cells are even near `centre` and grow beyond `scale`. Where none is accurate, it computes."""

    function: Callable[[Array], Array]
    centre: float
    scale: float
    first: float
    step: float
    coefficients: Array
    """(powers, cells), with NaN for the cells that failed and for one more at each end."""

    @classmethod
    @quiet
    def of(
        cls,
        function: Callable[[Array], Array],
        ends: tuple[float, float],
        centre: float,
        scale: float,
    ) -> Self:
        """`function` takes and gives a flat array. The absolute error is about 1e-9."""
        first, last = np.clip(np.arcsinh((floats(ends) - centre) / scale), -12, 12)
        step = (last - first) / _CELLS
        chebyshev = basis(_TERMS, ends=True)
        nodes = (chebyshev.nodes + 1) / 2
        places = centre + scale * np.sinh(first + step * (np.arange(_CELLS) + nodes[:, None]))
        values = function(places.ravel()).reshape(places.shape)
        rise = values - values[0]
        last_term = chebyshev.transform[-1] @ rise
        powers = np.linalg.inv(polynomial.polyvander(nodes, _TERMS - 1)) @ rise
        powers[0] += values[0]
        powers = np.where(np.abs(last_term) < _TOLERANCE, powers, np.nan)
        padded = np.pad(powers, ((0, 0), (1, 1)), constant_values=np.nan)
        return cls(function, centre, scale, first - step, step, padded)

    @quiet
    def __call__(self, x: Array) -> Array:
        place = (np.arcsinh((x - self.centre) / self.scale) - self.first) / self.step
        cell = np.fmin(np.fmax(place, 0), _CELLS + 1).astype(np.intp)
        place -= cell
        values = self.coefficients[-1].take(cell)
        for row in self.coefficients[-2::-1]:
            values *= place
            values += row.take(cell)
        if (unknown := np.isnan(values) & ~np.isnan(x)).any():
            values[unknown] = self.function(x[unknown])
        return values
