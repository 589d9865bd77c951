"""Several integrals per row from one costly integrand, which is asked only where it is needed.

`quadrature.refine` keeps all rows' panels in step, as a tabulated density needs. Here the panels
are one flat list, so a row with many jumps costs the others nothing.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from bestguess.numerics.arrays import Array, Indices, Numbers, per_row, row_totals
from bestguess.numerics.blocks import slices
from bestguess.numerics.quadrature import NODES, Panels, nodes

Integrand: TypeAlias = Callable[[Array, Indices], Array]
"""From points (nodes, panels) and each panel's row, to values (nodes, outputs, panels)."""

_MOST_HALVINGS = 45
_PANELS_AT_ONCE = 4096
# A sum of this many terms takes as long as a panel that is not summed term by term.
_SHORT = 3 * len(NODES)


def integrals(
    integrand: Integrand,
    edges: Array,
    *,
    tolerance: float = 1e-7,
    floor: Numbers = 0.0,
    discrete: bool = False,
    most: int = 2000,
) -> Array:
    """The integrals over each row's `edges`, which are (edges, rows), as (outputs, rows).

    `tolerance` is relative to `floor` plus the integral of the absolute value. It bounds the
    error at a jump; that of a smooth integral is about its square. If `discrete`, the edges lie
    halfway between whole numbers, and the answer is the sum over those.
    """
    edges, size = np.sort(edges, axis=0), edges.shape[-1]
    wide = edges[1:] > edges[:-1]
    wide[0] |= ~wide.any(axis=0)
    left, right, rows = edges[:-1][wide], edges[1:][wide], np.nonzero(wide)[1]
    measure = _summed if discrete else _integrated

    total: Numbers = 0.0
    magnitude = floor
    for halvings in range(_MOST_HALVINGS + 1):
        parts = slices(rows.size, _PANELS_AT_ONCE)
        area, error = np.concatenate(
            [measure(integrand, left[part], right[part], rows[part]) for part in parts], axis=-1
        )
        allowed = tolerance * (magnitude + row_totals(np.abs(area), rows, size))
        rough = (error > allowed[:, rows]).any(axis=0) & (halvings < _MOST_HALVINGS)
        # Over `most` unresolved panels in a row are rounding noise, which no halving removes.
        rough &= np.bincount(rows[rough], minlength=size)[rows] < most
        total = total + row_totals(area[:, ~rough], rows[~rough], size)
        magnitude = magnitude + row_totals(np.abs(area[:, ~rough]), rows[~rough], size)
        if not rough.any():
            break
        left, right, rows = left[rough], right[rough], np.tile(rows[rough], 2)
        middle = np.floor((left + right) / 2) + 0.5 if discrete else (left + right) / 2
        left, right = np.concatenate([left, middle]), np.concatenate([middle, right])
    return per_row(total, size)


def _integrated(integrand: Integrand, left: Array, right: Array, rows: Indices) -> Array:
    panels = Panels.of(left, right, integrand(nodes(left, right), rows))
    return np.stack([panels.area, panels.error])


def _summed(integrand: Integrand, left: Array, right: Array, rows: Indices) -> Array:
    """Term by term in a short panel. In a long one, the integral of a parabola about each term."""
    short = right - left <= _SHORT
    if short.all():
        steps = np.arange(max(int((right - left).max()), 1))[:, None]
        terms = integrand(np.minimum(left + 0.5 + steps, right - 0.5), rows)
        area = np.where((steps < right - left)[:, None], terms, 0.0).sum(axis=0)
        return np.stack([area, np.zeros_like(area)])
    if short.any():
        pieces = [_summed(integrand, left[own], right[own], rows[own]) for own in (short, ~short)]
        places = np.argsort(np.argsort(~short, kind="stable"))
        return np.concatenate(pieces, axis=-1)[..., places]
    x = nodes(left, right)
    middle = np.clip(np.round(x), left + 1.5, right - 1.5)
    before, at, after = np.split(
        integrand(np.concatenate([middle - 1, middle, middle + 1]), rows), 3
    )
    shift = (x - middle)[:, None]
    # Less 1/24 of the curvature, the parabola's area over each unit step is exactly the term.
    parabola = (
        at + shift * (after - before) / 2 + (shift**2 / 2 - 1 / 24) * (after - 2 * at + before)
    )
    panels = Panels.of(left, right, np.where(np.isinf(at), at, parabola))
    return np.stack([panels.area, panels.error])


def gauss_rule(edges: Array, count: int) -> tuple[Array, Array, Indices]:
    """Gauss-Legendre nodes, weights and rows, as flat lists, on the panels that have a width."""
    edges = np.sort(edges, axis=0)
    wide = edges[1:] > edges[:-1]
    left, half = edges[:-1][wide], np.diff(edges, axis=0)[wide] / 2
    points, weights = np.polynomial.legendre.leggauss(count)
    return (
        (left + np.outer(points + 1, half)).ravel(),
        np.outer(weights, half).ravel(),
        np.tile(np.nonzero(wide)[1], count),
    )
