"""Chebyshev nodes on [-1, 1], and the step from values there to coefficients."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from bestguess.numerics.arrays import Array, floats


class Basis(NamedTuple):
    nodes: Array
    transform: Array
    """`transform @ values` are the coefficients of the series through the values at the nodes."""


@cache
def basis(count: int, *, ends: bool = False) -> Basis:
    """With `ends` among the nodes, neighbouring pieces meet. Without, an end may be a cliff."""
    nodes = np.cos(np.linspace(np.pi, 0, count)) if ends else chebyshev.chebpts1(count)
    return Basis(nodes, floats(np.linalg.inv(chebyshev.chebvander(nodes, count - 1))))
