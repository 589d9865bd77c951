"""One integral per row, on panels that are split until each is resolved."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.polynomial import legendre

from bestguess.numerics.arrays import Array, Indices, Numbers, per_row

Integrand = Callable[[Array], Array]


def _lobatto(count: int) -> tuple[Array, Array]:
    """Nodes on [0, 1], and rows of weights: the integral, then the last two Legendre terms."""
    last = legendre.Legendre.basis(count - 1)
    nodes = np.concatenate([[-1.0], np.real(last.deriv().roots()), [1.0]])
    terms = np.linalg.inv(legendre.legvander(nodes, count - 1))
    # The ends reveal a jump anywhere in the panel. Moved in a hair, they ignore one at its edge.
    return np.clip((nodes + 1) / 2, 1e-11, 1 - 1e-11), terms[[0, -2, -1]]


NODES, _WEIGHTS = _lobatto(15)


def nodes(left: Array, right: Array) -> Array:
    """The points at which panels are sampled, on a new first axis."""
    return left + np.multiply.outer(NODES, right - left)


@dataclass(frozen=True)
class Panels:
    """Pieces of the rows' integrals, in no order. Every array is (panels, rows)."""

    left: Array
    right: Array
    area: Array
    error: Array

    @classmethod
    def of(cls, left: Array, right: Array, values: Array) -> Self:
        """From the integrand's values at `nodes(left, right)`."""
        area, odd, even = np.tensordot(_WEIGHTS, values, 1) * (right - left)
        return cls(np.broadcast_to(left, area.shape), np.broadcast_to(right, area.shape), area,
                   np.abs(odd) + np.abs(even))  # fmt: skip

    @property
    def edges(self) -> Array:
        return np.concatenate([np.sort(self.left, axis=0), self.right.max(axis=0, keepdims=True)])


Measure = Callable[[Array, Array], Panels]


def measuring(integrand: Integrand) -> Measure:
    return lambda left, right: Panels.of(left, right, integrand(nodes(left, right)))


def refine(
    panels: Panels, measure: Measure, *, cuts: Iterable[Numbers] = (), tolerance: float = 1e-7
) -> Panels:
    """Split at the known kinks in `cuts`, then halve the worst panels until all are resolved.

    `tolerance` bounds the error of interpolation. That of a smooth integral is about its square.
    """
    rows = np.arange(panels.area.shape[-1])
    for cut in cuts:
        at = per_row(np.nan_to_num(cut), rows.size)
        holding = np.argmax((panels.left <= at) & (at < panels.right), axis=0)[None]
        at = np.clip(at, panels.left[holding, rows], panels.right[holding, rows])
        panels = _split(panels, measure, holding, at)
    for _ in range(40):
        unresolved = (panels.error > tolerance * np.abs(panels.area).sum(axis=0)).sum(axis=0)
        count = min(int(unresolved.max(initial=0)), 6)
        if not count:
            break
        worst = np.argpartition(-panels.error, count - 1, axis=0)[:count]
        middle = (panels.left[worst, rows] + panels.right[worst, rows]) / 2
        panels = _split(panels, measure, worst, middle)
    return panels


def _split(panels: Panels, measure: Measure, which: Indices, at: Array) -> Panels:
    index = (which, np.arange(which.shape[-1]))
    halves = measure(
        np.concatenate([panels.left[index], at]), np.concatenate([at, panels.right[index]])
    )

    def merged(old: Array, new: Array) -> Array:
        joined = np.concatenate([old, new[len(which) :]])
        joined[index] = new[: len(which)]
        return joined

    return Panels(*map(merged, vars(panels).values(), vars(halves).values()))
