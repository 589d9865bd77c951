"""The weights of fixed components that make a table most likely.

The problem is concave, and each step solves its quadratic model with no weight below zero
(Wang 2007). If g is the greatest gradient per row, no weights raise the log-likelihood of n rows
by more than n·log g (Jensen's inequality), so the solver knows how far it has to go.
"""

from dataclasses import dataclass

import numpy as np

from bestguess.numerics.arrays import Array, Mask, quiet

_MOST_STEPS = 200
# With more components than this, a step considers only the promising ones.
_FEW = 40
# Spares the arithmetic from subnormal numbers, which are slow.
_LOG_FLOOR = -230.0
# Near copies of a component make the quadratic model singular. This damps, and moves no optimum.
_DAMPING = 1e-13


@dataclass(frozen=True, eq=False)
class Solution:
    weights: Array
    log_likelihood: float
    """Without the penalty."""
    gradient: Array
    """Per row, for each component: 1 at the optimum where it has weight, and no more elsewhere."""
    gap: float
    """No weights give a penalised log-likelihood that is higher by more than this."""


@quiet
def solve_weights(
    log_densities: Array,
    counts: Array,
    *,
    start: Array | None = None,
    favour_first: float = 0.0,
    tolerance: float = 1e-11,
) -> Solution:
    """Maximise Σ counts · log(weights @ densities) + favour_first · log weights[0].

    `log_densities` is (components, rows); it is quickest if like components are neighbours.
    `tolerance` is the gap per row at which to stop.

    >>> solve_weights(np.log([[0.9, 0.1], [0.1, 0.9]]), np.array([7.0, 3.0])).weights.round(6)
    array([0.75, 0.25])
    """
    size, rows = log_densities.shape
    top = log_densities.max(axis=0)
    # The penalty is one more row, which only the first component explains.
    densities = np.zeros((size, rows + 1))
    own = np.subtract(log_densities, top, out=densities[:, :rows])
    np.exp(np.fmax(own, _LOG_FLOOR, out=own), out=own)
    densities[: 1 if favour_first else size, rows] = 1.0
    total = counts.sum() + favour_first
    shares = np.append(counts, favour_first) / total

    weights = _first_weights(densities, shares, start)
    for steps_left in range(_MOST_STEPS, -1, -1):
        fitted = _mixed(weights, densities)
        gradient = densities @ (shares / fitted)
        if gradient.max() <= 1 + tolerance or not steps_left:
            break
        better = _step(densities, shares, weights, fitted, gradient, tolerance)
        if better is None:
            break
        weights = better
    log_likelihood = counts @ (np.log(fitted[:rows]) + top)
    gap = total * max(np.log(gradient.max()), 0.0)
    return Solution(weights, float(log_likelihood), gradient, float(gap))


def peaks(values: Array) -> Mask:
    """Where a sequence has its local maxima."""
    padded = np.concatenate([[-np.inf], values, [-np.inf]])
    return (values > padded[:-2]) & (values >= padded[2:])


def _mixed(weights: Array, densities: Array) -> Array:
    used = np.flatnonzero(weights)
    return weights @ densities if 3 * used.size > weights.size else weights[used] @ densities[used]


def _first_weights(densities: Array, shares: Array, start: Array | None) -> Array:
    size = len(densities)
    weights = 1.0 * (np.arange(size) % (1 if size <= _FEW else 4) == 0) if start is None else start
    weights = weights / weights.sum()
    # At the optimum no row's density is below its share. Newton's steps would only double it.
    starved = np.flatnonzero(weights @ densities < shares / 8)
    weights = weights + np.bincount(densities[:, starved].argmax(axis=0), shares[starved], size)
    for _ in range(3 if start is None else 1):
        weights = weights * (densities @ (shares / (weights @ densities)))
    return weights


def _step(
    densities: Array, shares: Array, weights: Array, fitted: Array, gradient: Array, least: float
) -> Array | None:
    """Better weights, or None if rounding hides them."""
    promising = (weights > 0) | (weights.size <= _FEW) | (peaks(gradient) & (gradient > 1))
    chosen = np.flatnonzero(promising)
    ratios = densities[chosen]
    ratios *= np.sqrt(shares) / fitted
    curvature = ratios @ ratios.T
    lengths = np.sqrt(np.maximum(curvature.diagonal(), 1e-30))
    curvature /= np.outer(lengths, lengths)
    np.fill_diagonal(curvature, 1 + _DAMPING)
    now, slope = weights[chosen] * lengths, (gradient[chosen] - 1) / lengths
    best = _best_non_negative(curvature, slope, now, least / 4 / lengths)
    move = -weights
    move[chosen[best > 0]] = ((best - now) / lengths)[best > 0]

    change, promised = _mixed(move, densities) / fitted, move @ (gradient - 1)
    if not promised > 0:
        return None
    # The model underrates what it costs to starve a row, so none may lose all at once.
    length = 0.95 / max(-change.min(), 0.95)
    for _ in range(30):
        gain = shares @ np.log1p(length * change) - length * move.sum()
        if gain > 0.1 * length * promised or promised < 1e-15:
            weights = np.maximum(weights + length * move, 0.0)
            return weights / weights.sum()
        length /= 2
    return None


def _best_non_negative(curvature: Array, slope: Array, now: Array, least: Array) -> Array:
    """The x ≥ 0 that maximises d·slope − d·curvature·d/2, with d = x − now.

    It is Lawson and Hanson's active-set method. Slopes below `least` are not followed.
    """

    def best_among(free: Mask) -> Array:
        rows, best = curvature[free], np.zeros_like(now)
        pull = slope[free] + rows @ np.where(free, 0.0, now)
        best[free] = now[free] + np.linalg.solve(rows[:, free], pull)
        return best

    def without_negatives(free: Mask) -> Array:
        while ((best := best_among(free)) < 0).any():
            free = best > 0
        return best

    x = without_negatives(now > 0)
    refused = np.zeros(now.size, np.bool_)
    for _ in range(3 * now.size):
        free = x > 0
        rise = slope - curvature @ (x - now)
        wanted = np.where(free | refused, 0.0, rise - least)
        if wanted[entering := wanted.argmax()] <= 0:
            break
        # Letting many in at once saves most of the work, but is not sure to gain.
        if np.count_nonzero(many := peaks(wanted) & (wanted > 0)) > 2:
            leap = without_negatives(free | many) - x
            if leap @ (rise - curvature @ leap / 2) > 0:
                x = x + leap
                continue
        free[entering] = True
        while (blocked := np.flatnonzero((best := best_among(free)) < 0)).size:
            reach = x[blocked] / (x[blocked] - best[blocked])
            x = np.maximum(x + reach.min() * (best - x), 0.0)
            free[blocked[reach.argmin()]] = False
        x = best
        refused[entering] = x[entering] == 0
    return x
