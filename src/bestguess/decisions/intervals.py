"""Intervals that hold a given share of the posterior."""

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.numerics.arrays import Array, per_row, pick, quiet, stack
from bestguess.numerics.roots import root_between


@quiet
def equal_tailed(posterior: Distribution, level: float) -> tuple[Array, Array]:
    lower, upper = posterior.between((1 - level) / 2)
    return lower, upper


def shortest(posterior: Distribution, level: float) -> tuple[Array, Array]:
    """The narrowest single interval; for one mode, the region of highest density."""
    lower, upper = posterior.solve(
        lambda block: _shortest(block, 1 - level), cost=8, smooth="linear"
    )
    return lower, upper


def _shortest(block: Distribution, outside: float) -> Array:
    def ends(share: Array) -> Array:
        """The interval that leaves this share of `outside` below it."""
        return stack(block.ppf(outside * share), block.isf(outside * (1 - share)))

    def slope(share: Array) -> Array:
        """Has the sign of the width's derivative, and is bounded."""
        lower, upper = ends(share)
        return np.nan_to_num(np.tanh((block.logpdf(lower) - block.logpdf(upper)) / 2))

    steps = 1 if block.unimodal else 8
    shares = per_row(np.linspace(0, 1, steps + 1)[:, None], block.size)
    if len(atoms := block.atoms()):
        # The width drops where an end comes to rest on a point mass.
        resting = np.concatenate(
            [block.below(atoms) / outside + 1e-9, 1 - 1e-9 - block.sf(atoms) / outside]
        )
        shares = np.concatenate([shares, np.clip(per_row(resting, block.size), 0, 1)])
    candidates = per_row(ends(shares), block.size)
    widths = np.nan_to_num(candidates[1] - candidates[0], nan=np.inf, posinf=np.inf)
    best = widths.argmin(axis=0)
    near = pick(shares, best)
    bracket = np.clip(near + np.array([[-1], [1]]) / steps, 1e-16, 1 - 1e-16)
    refined = ends(root_between(slope, bracket[0], bracket[1], 1e-11))
    scanned = stack(pick(candidates[0], best), pick(candidates[1], best))
    return np.where(refined[1] - refined[0] <= pick(widths, best), refined, scanned)
