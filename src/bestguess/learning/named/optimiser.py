"""Newton's method for the few parameters of a family, with derivatives by differences."""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np

from bestguess.numerics.arrays import Array, Numbers

Objective = Callable[[Array], Array]
"""The log-likelihoods at points given as (parameters, points)."""

_NUDGE = 1e-3
_MOST_STEPS = 100
_LONGEST_STEP = 2.0


class Best(NamedTuple):
    point: Array
    value: float

    def beats(self, value: float) -> bool:
        """Whether it is above `value` by more than rounding."""
        return self.value > value + 1e-7 + 1e-12 * abs(self.value)


def maximise(
    objective: Objective,
    starts: Array,
    *,
    units: Callable[[Array], Array] = np.ones_like,
    lower: Numbers = -np.inf,
    upper: Numbers = np.inf,
    climbs: int = 1,
) -> Best:
    """Climb from the best `climbs` of `starts`, given as (parameters, points), within the bounds.

    `units` gives, near a point, the change in each parameter that one row would notice.
    """
    chosen = np.argsort(-objective(starts), kind="stable")[:climbs]
    best, *others = (_climb(objective, starts[:, i], units, lower, upper) for i in chosen)
    for other in others:
        best = other if other.beats(best.value) else best
    return best


def _climb(
    objective: Objective,
    point: Array,
    units: Callable[[Array], Array],
    lower: Numbers,
    upper: Numbers,
) -> Best:
    size = point.size
    axes, pairs = np.eye(size), list(combinations(range(size), 2))
    directions = np.stack([*axes, *(axes[i] + axes[j] for i, j in pairs)], axis=1)
    stencil = _NUDGE * np.hstack([np.zeros((size, 1)), directions, -directions])

    def around(point: Array) -> Array:
        return objective(point[:, None] + units(point)[:, None] * stencil)

    values, reach = around(point), _LONGEST_STEP
    for _ in range(_MOST_STEPS):
        slope, curvature = _derivatives(values, size, pairs)
        free = np.where(slope < 0, point > lower, point < upper)
        if not (np.isfinite(values).all() and slope[free].any()):
            break
        bends, turn = np.linalg.eigh(curvature[free][:, free])
        step = np.zeros(size)
        step[free] = turn @ (slope[free] @ turn / np.maximum(np.abs(bends), 1e-12))
        if (length := np.abs(step).max()) < 1e-9:
            break
        step *= min(1.0, reach / length)
        # So near the top the values differ by rounding alone, and the slope is the better guide.
        near = length < 1e-4
        while True:
            moved = np.clip(point + units(point) * step, lower, upper)
            if near or objective(moved[:, None])[0] > values[0]:
                break
            if np.abs(step := step / 4).max() < 1e-7:
                return Best(point, float(values[0]))
        reach = max(_LONGEST_STEP, 2 * np.abs(step).max())
        point = moved
        if length < 1e-6 or slope @ step < 1e-11:
            return Best(point, float(objective(point[:, None])[0]))
        values = around(point)
    return Best(point, float(values[0]))


def _derivatives(values: Array, size: int, pairs: list[tuple[int, int]]) -> tuple[Array, Array]:
    ahead, behind = np.split(values[1:] - values[0], 2)
    bends = (ahead + behind) / _NUDGE**2
    curvature = np.diag(bends[:size])
    for (i, j), both in zip(pairs, bends[size:], strict=True):
        curvature[i, j] = curvature[j, i] = (both - bends[i] - bends[j]) / 2
    return (ahead - behind)[:size] / (2 * _NUDGE), curvature
