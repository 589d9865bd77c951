"""The peaks and valleys of many functions at once, with no derivative and no known scale."""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np

from bestguess.numerics.arrays import Array, Indices, pick


def lowest_if_unknown(heights: Array) -> Array:
    return np.where(heights < np.inf, heights, -np.inf)


def summit(height: Callable[[Array], Array], grid: Array) -> tuple[Array, Array]:
    """Where a log density is highest, and a distance over which it falls by less than 1.

    It zooms in on the best point of a sorted `grid`, which is (points, rows).
    """
    for _ in range(40):
        heights = lowest_if_unknown(height(grid))
        index = heights.argmax(axis=0)
        best, top = pick(grid, index), pick(heights, index)
        below = np.maximum((grid < best).sum(axis=0) - 1, 0)
        above = np.minimum((grid <= best).sum(axis=0), len(grid) - 1)
        left, right = pick(grid, below), pick(grid, above)
        # A neighbour beyond a cliff says nothing of the width.
        falls = top - np.stack([pick(heights, below), pick(heights, above)])
        falls = np.where(falls == np.inf, np.nan, falls)
        found = (np.fmax.reduce(falls) < 1) | (top == -np.inf)
        if found.all():
            break
        shares = np.linspace(0, 1, 5)[:, None]
        grid = np.concatenate([left + shares * (best - left), best + shares[1:] * (right - best)])
        grid = np.where(found, np.repeat([left, best, right], 3, axis=0), grid)
    return np.where(top == -np.inf, np.nan, best), (right - left) / 2


class Valley(NamedTuple):
    place: Array
    """(dimensions, rows)."""
    depth: Array
    spread: Array
    """A square root of the inverse curvature, as (rows, dimensions, dimensions)."""
    nudge: Array
    """Steps for differences that suit the valley."""


def valley(
    function: Callable[[Array, Indices], Array],
    start: Array,
    nudge: Array,
    unit: Callable[[Array], Array],
) -> Valley:
    """The least value of each row's function, by Newton steps on differences.

    `function` takes (dimensions, points, rows) and the rows' numbers. `nudge` is a first step for
    the differences. `unit` gives, from a value, a rise over which the function is about a parabola.
    """
    count, size = start.shape
    axes, pairs = np.eye(count), list(combinations(range(count), 2))
    ways = np.array([*axes, *(axes[i] + axes[j] for i, j in pairs)]).T
    stencil = np.concatenate([np.zeros((count, 1)), ways, -ways], axis=1)[..., None]
    x, nudge = start.copy(), np.broadcast_to(nudge, start.shape).copy()
    place, depth, spread = (
        start.copy(),
        np.full(size, np.nan),
        np.full((size, count, count), np.nan),
    )
    rows, reach = np.arange(size), np.full(size, 100.0)
    for attempt in range(40):
        values = function(x[:, None, rows] + stencil * nudge[:, None, rows], rows)
        here, (ahead, behind) = values[0], np.split(values[1:], 2)
        rise = unit(here)
        bends, slope = (ahead + behind - 2 * here) / rise, (ahead - behind)[:count] / 2 / rise
        curvature = bends[:count].T[:, :, None] * axes
        for (i, j), bend in zip(pairs, bends[count:], strict=True):
            curvature[:, i, j] = curvature[:, j, i] = (bend - bends[i] - bends[j]) / 2
        known = np.isfinite(bends).all(axis=0)
        sizes, turns = np.linalg.eigh(np.where(known[:, None, None], curvature, axes))
        root = turns / np.sqrt(np.abs(sizes) + 1e-14)[:, None]
        pull = np.einsum("rij,ir->rj", root, slope)
        step, gain = -np.einsum("rij,rj->ir", root, pull), (pull**2).sum(axis=1) / 2

        first = np.isnan(depth[rows])
        better = first | (here <= depth[rows] + 1e-6 * rise)
        scaled = ((bends[:count] > 1e-6) & (bends[:count] < 3e-2)).all(axis=0)
        done = better & scaled & (gain < 1e-5)
        # A valley that only levels out, as towards the end of a range, has no parabola.
        level = (attempt > 4) & (np.abs(here - depth[rows]) < 1e-6 * rise)
        moved = x[:, rows] + step * nudge[:, rows] * np.minimum(
            1, reach[rows] / np.abs(step).max(0)
        )
        kept = rows[better]
        place[:, kept] = np.where(done, moved, x[:, rows])[:, better]
        depth[kept] = np.where(done, here - gain * rise, here)[better]
        spread[kept] = (root * (nudge[:, rows] / np.sqrt(rise)).T[:, :, None])[better]

        retreat = place[:, rows] + (x[:, rows] - place[:, rows]) / 4
        x[:, rows] = np.where(better & known, moved, retreat)
        reach[rows] = np.where(better, 2 * reach[rows], np.maximum(reach[rows] / 4, 20))
        change = np.clip(np.sqrt(1e-3 / np.abs(bends[:count])), 0.03, 30)
        nudge[:, rows] *= np.where(better, np.where(np.isnan(change), 0.1, change), 1.0)
        rows = rows[~done & ~level & np.isfinite(depth[rows]) & (rise > 0)]
        if not rows.size:
            break
    return Valley(place, depth, spread, nudge)
