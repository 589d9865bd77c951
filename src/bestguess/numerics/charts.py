"""Answer a costly function at many points from a few large Chebyshev fits.

Where `interpolation` covers awkward functions with many small patches, this serves those that are
smooth over most of their range, in any number of coordinates, and needs far fewer evaluations.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from bestguess.numerics.arrays import Array, Indices, quiet
from bestguess.numerics.blocks import map_blocks
from bestguess.numerics.chebyshev import basis

# A bound on the last coefficients. The error is several times smaller.
_TOLERANCE = 1e-8
_FIRST_TERMS = {1: 24, 2: 12}
_MOST_TERMS = 40
# Points per node from which a fit is worth trying.
_PAYOFF = 2


@quiet
def charted(
    at_points: Callable[..., Array],
    at_rows: Callable[[Indices], Array],
    points: Array,
    *,
    logarithmic: bool,
) -> Array:
    """The function at each of `points`, which is (coordinates, rows), as (..., rows).

    `at_points(*coordinates)` computes it anywhere, and `at_rows` at some of the given points.
    It may have a corner where the first coordinate is 0. The error is under 1e-8 of its size.
    """
    size = points.shape[-1]
    start = np.full(len(points), _FIRST_TERMS.get(int(np.count_nonzero(np.ptp(points, axis=1))), 8))
    pending = [(np.flatnonzero(side), start) for side in (points[0] < 0, points[0] >= 0)]
    found: list[tuple[Indices, Array]] = []
    unsolved, budget = np.ones(size, np.bool_), size
    while pending:
        rows, terms = pending.pop()
        if not rows.size:
            continue
        own = points[:, rows]
        middle, half = (own.max(axis=1) + own.min(axis=1)) / 2, np.ptp(own, axis=1) / 2
        terms = np.where(half > 0, terms, 1)
        if terms.prod() > min(rows.size / _PAYOFF, budget):
            continue
        budget -= int(terms.prod())
        grid = np.meshgrid(*(basis(count).nodes for count in terms), indexing="ij")
        values = at_points(*(m + h * x.ravel() for m, h, x in zip(middle, half, grid, strict=True)))
        in_logs = logarithmic and bool((values > 0).all())
        unit = 1.0 if in_logs else np.abs(values).max(axis=-1, keepdims=True) + 1e-300
        series, errors = _fit(np.log(values) if in_logs else values / unit, terms)
        if not np.isfinite(series).all():
            continue
        if (errors <= _TOLERANCE).all():
            fitted = _evaluate(series, np.nan_to_num((own - middle[:, None]) / half[:, None]))
            fitted = fitted.reshape(*values.shape[:-1], -1)
            found.append((rows, np.exp(fitted) if in_logs else fitted * unit))
            # Next to much larger answers, a small one would keep too few digits.
            unsolved[rows] = not in_logs and (np.abs(fitted) < 1e-3).reshape(-1, rows.size).any(0)
            continue
        # Coefficients fall about geometrically, which tells how many are needed.
        needed = terms * np.log(_TOLERANCE / 10) / np.log(np.clip(errors, 1e-300, 0.1))
        terms = np.where(errors > _TOLERANCE, np.ceil(needed) + 1, terms).astype(np.intp)
        halved = (terms > _MOST_TERMS) | (errors > 1e-3)
        sides = (1 << np.flatnonzero(halved)) @ (own < middle[:, None])[halved]
        terms = np.where(halved, _FIRST_TERMS[1], terms)
        pending += [(rows[sides == side], terms) for side in np.flatnonzero(np.bincount(sides))]
    if unsolved.any():
        rest = np.flatnonzero(unsolved)
        found.append((rest, at_rows(rest)))
    answers = np.empty((*found[0][1].shape[:-1], size))
    for rows, part in found:
        answers[..., rows] = part
    return answers


def _fit(values: Array, terms: Indices) -> tuple[Array, Array]:
    """Coefficients as (outputs, *terms), and the size of the last two along each coordinate."""
    series = values.reshape(-1, *terms)
    for count in terms:
        series = np.tensordot(series, basis(count).transform, (1, 1))
    errors = [
        np.abs(series.take([-2, -1], axis)).max() if count > 1 else 0.0
        for axis, count in enumerate(terms, 1)
    ]
    return series, np.array(errors)


def _evaluate(series: Array, points: Array) -> Array:
    def at(rows: slice) -> Array:
        *others, last = (
            chebyshev.chebvander(x[rows], count - 1).T
            for x, count in zip(points, series.shape[1:], strict=True)
        )
        total = series @ last
        for polynomials in reversed(others):
            total = np.einsum("...tn,tn->...n", total, polynomials)
        return total

    return map_blocks(at, points.shape[-1], max(math.prod(series.shape[:-1]) // 2, 8))
