"""The intrinsic region: the values of lowest expected discrepancy (Bernardo 2005)."""

from functools import partial

import numpy as np
from scipy import special

from bestguess.decisions.intervals import equal_tailed
from bestguess.models.belief import Belief
from bestguess.numerics.arrays import Array, Mask, per_row, quiet, stack
from bestguess.numerics.roots import find_root, root_between

# The log odds of the two tails at which the lighter one has ceased to count.
_LOPSIDED = 30.0
_BALANCED, _TOLERANCE = 1e-10, 1e-12


@quiet
def intrinsic_region(belief: Belief, level: float) -> tuple[Array, Array]:
    """The ends of {value: d(value) ≤ k}, for the least k at which that holds `level`.

    It follows any one-to-one map of the quantity. d must fall and then rise.
    """
    one, other = belief.invariant(partial(_region, level=level))
    return np.minimum(one, other), np.maximum(one, other)


def _region(belief: Belief, level: float) -> Array:
    """Share the mass outside between the two tails so that d is the same at both ends."""
    posterior = belief.posterior
    if belief.symmetric:
        return stack(*equal_tailed(posterior, level))
    best = belief.intrinsic_estimate()
    least = belief.expected_discrepancy(best)

    def ends(odds: Array) -> Array:
        below, above = (1 - level) * special.expit(stack(odds, -odds))
        return stack(posterior.ppf(below), posterior.isf(above))

    def distance(values: Array) -> Array:
        """Rises through 0 at the estimate, and is nearly straight."""
        rise = np.maximum(belief.expected_discrepancy(values) - least, 0.0)
        return np.sign(values - best) * np.sqrt(np.minimum(rise, 1e300))

    def imbalance(odds: Array) -> Array:
        both = distance(ends(odds))
        lean = both.sum(axis=0) / (np.abs(both).sum(axis=0) + 1e-300)
        return np.where(np.abs(lean) < _BALANCED, 0.0, lean)

    near = far = np.zeros(belief.size)
    at_near = at_far = imbalance(near)
    side = -np.sign(at_near)
    for reach in (1.5, 6.0, _LOPSIDED):
        if not (short := at_far * side < 0).any():
            break
        near, at_near = np.where(short, far, near), np.where(short, at_far, at_near)
        far = np.where(short, side * reach, far)
        at_far = imbalance(far)
    one_tailed = at_far * side < 0
    odds = root_between(imbalance, near, far, _TOLERANCE, (at_near, at_far))
    odds = np.where(one_tailed, far, odds)
    region = ends(odds)
    if posterior.mass(region).any():
        # Between point masses an end jumps, and the better side of the jump is wanted.
        before, after = (ends(odds + step * _TOLERANCE) for step in (-3, 3))
        reach_before, reach_after = (np.abs(distance(x)).max(axis=0) for x in (before, after))
        region = np.where(reach_before <= reach_after, before, after)
    if one_tailed.any():
        region = _extended(belief, region, side > 0, one_tailed)
    return np.where(np.isnan(odds), np.nan, region)


def _extended(belief: Belief, region: Array, upwards: Mask, rows: Mask) -> Array:
    """Move one end out, through values of no mass, until d is as high as at the other."""
    loose, fixed = np.where(upwards, region[::-1], region)
    first, last = belief.posterior.support()
    bound = per_row(np.where(upwards, last, first), belief.size)
    height = belief.expected_discrepancy(fixed)
    inside = rows & ~(belief.expected_discrepancy(bound) <= height)

    def moved(step: Array) -> Array:
        closing_in = bound + (loose - bound) * np.exp(-step)
        return np.where(np.isinf(bound), loose + (loose - fixed) * np.expm1(step), closing_in)

    def excess(step: Array) -> Array:
        rise = belief.expected_discrepancy(moved(step)) - height
        return np.where(inside, np.minimum(rise, 1e300), 0.0)

    end = np.where(inside, moved(find_root(excess, np.zeros(belief.size), 1.0)), bound)
    return np.where(rows, np.where(upwards, stack(fixed, end), stack(end, fixed)), region)
