"""Answer a costly smooth function of two numbers at millions of points from a few thousand.

The plane is cut into patches. One that holds many points gets a Chebyshev interpolant, if its
last coefficients show it accurate; otherwise it is quartered. All other points are computed.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bestguess.numerics.arrays import Array, Indices, per_row, quiet, take
from bestguess.numerics.blocks import map_threads, slices
from bestguess.numerics.chebyshev import basis

_TERMS = (14, 9)
_FINE, _COARSE = 2e-8, 1e-3
_LEVELS = 5
# Points per node from which a patch repays its nodes, given that some patches fail.
_PAYOFF = 2.5


def worthwhile(size: int, *, second_varies: bool) -> bool:
    """Whether `size` points are enough to fill some patches."""
    return size >= (8000 if second_varies else 1000)


@dataclass(frozen=True)
class _Axis:
    """One coordinate of points sorted by patch, and each patch's extent along it."""

    values: Array
    middle: Array
    half: Array
    terms: int

    @classmethod
    def of(cls, values: Array, rows: Indices, starts: Indices, terms: int) -> "_Axis":
        if values.size == 1:
            return cls(values, per_row(values, starts.size), np.zeros(starts.size), 1)
        values = values[rows]
        low, high = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
        return cls(values, (low + high) / 2, (high - low) / 2, terms)

    def nodes(self, patches: Indices) -> Array:
        standard = basis(self.terms, ends=True).nodes
        return self.middle[patches, None] + self.half[patches, None] * standard

    def polynomials(self, patch: int, span: slice) -> Array:
        doubled = (take(self.values, span) - self.middle[patch]) * (2 / (self.half[patch] or 1))
        terms = np.empty((self.terms, doubled.size))
        terms[0], terms[1:2] = 1, doubled / 2
        for degree in range(2, self.terms):
            np.multiply(doubled, terms[degree - 1], out=terms[degree])
            terms[degree] -= terms[degree - 2]
        return terms


@quiet
def interpolate(
    at_points: Callable[[Array, Array], Array],
    at_rows: Callable[[Indices], Array],
    first: Array,
    second: Array,
    *,
    logarithmic: bool,
    coarse: bool = False,
) -> Array:
    """The function at every (first, second), as (..., rows).

    `at_points` computes it anywhere, and `at_rows` at some of the given points. The error is
    about 1e-8 of the function's range over a patch or, if `logarithmic`, of its value;
    1e-3 if `coarse`. A unit step in `second` must be a large one.
    """
    probe = at_rows(np.arange(2))
    answers = np.empty((probe.size // 2, first.size))
    sample = first[:: max(first.size // 1000, 1)]
    low, centre, high = np.quantile(sample, [0.1, 0.5, 0.9])
    across = np.arcsinh((first - centre) / ((high - low) or 1.0)) * 2.5
    along = (second - np.median(second[:: max(second.size // 1000, 1)])) * 1.25

    rows, computed = np.arange(first.size), []
    for level in range(_LEVELS):
        if rows.size < 500:
            break
        rows, starts, counts = _patches(rows, across, along, 2.0**level)
        axes = [
            _Axis.of(values, rows, starts, terms)
            for values, terms in zip((first, second), _TERMS, strict=True)
        ]
        crowded = counts > _PAYOFF * axes[0].terms * axes[1].terms
        failed = crowded.copy()
        if crowded.any():
            patches = np.flatnonzero(crowded)
            series, error = _fit(at_points, axes, patches, logarithmic)
            accurate = error <= (_COARSE if coarse else _FINE)
            failed[patches[accurate]] = False
            jobs = [
                (patch, slice(start + span.start, start + span.stop), series[:, index])
                for index, patch in enumerate(patches.tolist())
                if accurate[index]
                for start in [starts[patch]]
                for span in slices(counts[patch], 8192)
            ]
            _evaluate(jobs, axes, rows, answers, logarithmic)
        computed.append(rows[np.repeat(~crowded, counts)])
        rows = rows[np.repeat(failed, counts)]
    if (rest := np.concatenate([*computed, rows])).size:
        answers[:, rest] = at_rows(rest).reshape(len(answers), -1)
    return answers.reshape(*probe.shape[:-1], -1)


def _patches(
    rows: Indices, across: Array, along: Array, zoom: float
) -> tuple[Indices, Indices, Indices]:
    """The rows sorted by patch, with each patch's start and count."""

    def index(position: Array) -> Array:
        position = position if rows.size == position.size else take(position, rows)
        return np.clip(position * zoom + 128.5, 0, 255).astype(np.uint16)

    # Sixteen-bit keys are sorted by radix, in linear time.
    keys = index(across) * np.uint16(256) + index(along)
    counts = np.bincount(keys)
    counts = counts[counts > 0]
    return rows[np.argsort(keys, kind="stable")], np.cumsum(counts) - counts, counts


def _fit(
    at_points: Callable[[Array, Array], Array],
    axes: list[_Axis],
    patches: Indices,
    logarithmic: bool,
) -> tuple[Array, Array]:
    """Coefficients as (outputs, patches, terms, terms), and each patch's relative error."""
    first, second = np.broadcast_arrays(
        axes[0].nodes(patches)[:, :, None], axes[1].nodes(patches)[:, None, :]
    )
    values = at_points(first.ravel(), second.ravel()).reshape(-1, *first.shape)
    if logarithmic:
        values = np.log(values)
    # With the corner taken out, a constant comes back exactly, as a point mass must.
    corner = values[:, :, :1, :1]
    rise = np.where(values == corner, 0.0, values - corner)
    across, along = (basis(axis.terms, ends=True).transform for axis in axes)
    series = across @ rise @ along.T
    error = np.abs(series[:, :, -2:]).max(axis=(2, 3))
    if axes[1].terms > 1:
        error += np.abs(series[..., -1]).max(axis=2)
    unit = 1.0 if logarithmic else np.ptp(rise, axis=(2, 3))
    series[:, :, :1, :1] += corner
    return series, np.where(error == 0, 0.0, error / unit).max(axis=0)


def _evaluate(
    jobs: list[tuple[int, slice, Array]],
    axes: list[_Axis],
    rows: Indices,
    answers: Array,
    logarithmic: bool,
) -> None:
    def fill(job: tuple[int, slice, Array]) -> None:
        patch, span, series = job
        first, second = (axis.polynomials(patch, span) for axis in axes)
        for answer, coefficients in zip(answers, series, strict=True):
            partial = coefficients.T @ first
            values = np.einsum("tn,tn->n", partial, second) if len(second) > 1 else partial[0]
            answer[rows[span]] = np.exp(values) if logarithmic else values

    map_threads(fill, jobs)
