"""Roots of many increasing functions at once. A root that is not found is NaN."""

from collections.abc import Callable

import numpy as np

from bestguess.numerics.arrays import Array, Indices, Numbers, floats, quiet

_MOST_STEPS = 200
_ROUNDING = 4 * float(np.finfo(np.float64).eps)


@quiet
def newton(
    function: Callable[[Array, Indices | slice], tuple[Array, Array]],
    start: Array,
    scale: Numbers,
    *,
    tolerance: float = 1e-7,
) -> Array:
    """Newton's method, kept inside a bracket that it learns on the way.

    `function(x, rows)` gives value and slope for those rows of the one-dimensional problem.
    `scale` is a plausible distance to the root. A row stops once its value is within
    `tolerance` of 0, after one more step, which about squares that error.
    """
    x = floats(start).copy()
    roots = np.full_like(x, np.nan)
    reach = np.broadcast_to(scale, x.shape) * 2.0
    lower, (upper, last, before) = np.full_like(x, -np.inf), np.full((3, x.size), np.inf)
    rows = np.arange(x.size)
    for _ in range(_MOST_STEPS):
        value, slope = function(x, rows if rows.size < roots.size else slice(None))
        lower, upper = np.where(value < 0, x, lower), np.where(value > 0, x, upper)
        step = np.where(value == 0, 0.0, -value / slope)
        close = (np.abs(value) <= tolerance) & (np.abs(step) <= 1e-3 * reach)
        done = close | ~(upper - lower > _ROUNDING * np.abs(x) + 1e-14 * reach) | np.isnan(value)
        roots[rows[done]] = np.where(close, x + step, np.where(np.isnan(value), np.nan, x))[done]

        bracketed = np.isfinite(upper - lower)
        # An unchanged value means that the function has rounded flat, whatever its slope says.
        trusted = (x + step > lower) & (x + step < upper) & (value != before)
        trusted &= np.abs(step) <= np.where(bracketed, 0.7 * last, reach)
        fallback = np.where(bracketed, (lower + upper) / 2 - x, -np.sign(value) * reach)
        step = np.where(trusted, step, fallback)
        reach = np.where(trusted | bracketed, reach, 2 * reach)
        x, last, before = x + step, np.abs(step), value
        if done.all():
            break
        if done.any():
            x, lower, upper, last, before, reach, rows = (
                array[~done] for array in (x, lower, upper, last, before, reach, rows)
            )
    return roots


@quiet
def find_root(
    function: Callable[[Array], Array], start: Numbers, scale: Numbers, *, tolerance: float = 1e-12
) -> Array:
    """The root nearest `start`, with no derivative, to `tolerance` times `scale`."""
    at_near = function(floats(start))
    near = far = np.broadcast_to(start, at_near.shape)
    at_far = at_near
    step = -np.sign(at_near) * scale
    searching = np.abs(at_near) > 0
    for _ in range(64):
        near, at_near = np.where(searching, far, near), np.where(searching, at_far, at_near)
        far = np.where(searching, far + step, far)
        at_far = function(far)
        searching = np.sign(at_far) * np.sign(at_near) > 0
        step = 2 * step
        if not searching.any():
            break
    return root_between(function, near, far, tolerance * floats(scale), (at_near, at_far))


@quiet
def root_between(
    function: Callable[[Array], Array],
    one: Numbers,
    other: Numbers,
    tolerance: Numbers,
    values: tuple[Array, Array] | None = None,
) -> Array:
    """The root between two points at which the signs differ (Chandrupatla 1997)."""
    a, b = floats(one), floats(other)
    at_a, at_b = values or (function(a), function(b))
    a, b, at_a, at_b = np.broadcast_arrays(a, b, at_a, at_b)
    found = np.sign(at_a) * np.sign(at_b) <= 0
    share = at_a / (at_a - at_b)
    for _ in range(_MOST_STEPS):
        least = (tolerance + _ROUNDING * np.abs(a)) / np.abs(b - a)
        moving = found & (least < 0.5) & (at_a != 0) & (at_b != 0)
        if not moving.any():
            break
        share = np.clip(np.nan_to_num(share, nan=0.5), least, 1 - least)
        x = np.where(moving, a + share * (b - a), a)
        at_x = np.where(moving, function(x), at_a)
        found = found & ~np.isnan(at_x)
        kept = np.sign(at_x) == np.sign(at_a)
        c, at_c = np.where(kept, a, b), np.where(kept, at_a, at_b)
        b, at_b = np.where(kept, b, a), np.where(kept, at_b, at_a)
        a, at_a = x, at_x
        spacing, rise = (a - b) / (c - b), (at_a - at_b) / (at_c - at_b)
        regular = (rise**2 < spacing) & ((1 - rise) ** 2 < 1 - spacing)
        inverse_quadratic = at_a / (at_b - at_a) * at_c / (at_b - at_c) + (c - a) / (
            b - a
        ) * at_a / (at_c - at_a) * at_b / (at_c - at_b)
        share = np.where(regular, inverse_quadratic, 0.5)
    return np.where(found, np.where(np.abs(at_a) < np.abs(at_b), a, b), np.nan)
