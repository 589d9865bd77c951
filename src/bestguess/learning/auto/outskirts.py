"""Components beyond the cells, for rows that no shape has room for.

A table of components has three rows: their weights, centres and widths, in the rows' units.
"""

import numpy as np

from bestguess.distributions.coordinates import IDENTITY
from bestguess.learning.auto.cells import OVERLAP, Cells
from bestguess.learning.auto.standardised import Standardised
from bestguess.numerics.arrays import Array, floats

# How far beyond the cells, in logs, lie the rates that are as good as none.
DEPTHS = np.array([2.0, 6.0, 14.0])
# And how far beyond all fitted rows lie the last few components for new ones.
REMOTE = np.array([6.5, 9.0, 12.0, 16.0, 21.0])
# The SD of an outlier's component, as a share of its distance from the origin.
_BREADTH = 0.3


def for_outliers(rows: Standardised, log_densities: Array, widest: float) -> tuple[Array, float]:
    """Components where the outliers lie, and the outliers' log-likelihood with them.

    They get the share of the rows that they explain better than the rest of the prior does, whose
    `log_densities` are given. So no likelihood has a heavier tail than the prior.
    """
    far = rows.inlier < 1
    if not far.any():
        return np.empty((3, 0)), 0.0
    weights, values = (rows.weights * (1 - rows.inlier))[far], rows.values[far]
    # A lattice whose steps are the components' widths: even ratios, then even steps.
    width = min(OVERLAP * widest, 1e290)
    knee = width / _BREADTH
    places = np.log(np.minimum(np.abs(values), knee)) / _BREADTH
    places += np.maximum(np.abs(values) - knee, 0) / width
    steps = np.concatenate([np.floor(places), np.floor(places) + 1])
    lattice, which = np.unique([np.tile(np.sign(values), 2), steps], axis=1, return_inverse=True)
    beyond = np.maximum(lattice[1] - np.log(knee) / _BREADTH, 0)
    centres = lattice[0] * (np.exp(_BREADTH * (lattice[1] - beyond)) + width * beyond)
    widths = np.minimum(_BREADTH * np.abs(centres), width)
    shares = np.concatenate([weights * (1 - places % 1), weights * (places % 1)])
    masses = floats(np.bincount(which.ravel(), shares)) / rows.count

    terms = np.vstack([rows.log_marginals(centres, widths)[:, far], log_densities[far]])
    top = terms.max(axis=0)
    own, rest = np.exp(terms[:-1] - top), np.exp(terms[-1] - top)
    for _ in range(3):  # EM steps
        masses = masses * (own @ (weights / (masses @ own + rest + 1e-300))) / rows.count
    log_likelihood = weights @ (np.log(masses @ own + rest + 1e-300) + top)
    return np.stack([masses, centres, widths])[:, masses > 1e-30], float(log_likelihood)


def far_tails(rows: Standardised, cells: Cells, widest: float) -> Array:
    """Faint components that let a far new row keep its value."""
    first, last = cells.edges[0], cells.edges[-1]
    far = min(1000 * (last - first), 4 * widest)
    every = cells.extended(first - far, last + far, widest)
    centres, sizes = every.middles, every.sizes
    if in_logs := rows.data.scale is not IDENTITY:
        remote = np.concatenate([first - REMOTE / rows.unit, last + REMOTE / rows.unit])
        centres, sizes = np.append(centres, remote), np.append(sizes, 0 * remote + widest)
    # Steep enough to add little to the variance.
    weights = 0.003 / rows.count * sizes * np.hypot(centres, 1) ** -2.7
    if (df := rows.data.error_df()) is not None:
        # Under a Student likelihood the prior's tail must be the heavier.
        heaviness = rows.votes @ (np.minimum(6 / df, 1) ** 2 + 0 * rows.votes)
        weights += heaviness / (rows.count + 3) * sizes * np.hypot(centres, 1) ** -2
    beyond = np.maximum(np.maximum(first - centres, centres - last), 0)
    if in_logs:
        # The evidence for a tiny variance grows slowly, and must not be outrun by the prior.
        gentle = (centres < 0) & (not rows.data.events())
        weights *= np.exp(-np.where(gentle, 0.5, 2) * rows.unit * beyond)
    return np.stack([weights, centres, OVERLAP * sizes])[:, beyond > 0]


def depths(
    rows: Standardised, cells: Cells, masses: Array, widest: float
) -> tuple[Array, Array, Array]:
    """Move part of the mass that could give no events to rates that are smaller still.

    The rows cannot tell these apart, so an interval should not either: some units may have no
    events in them at all. Gives the priors' masses, and the new components' centres and widths.
    """
    centres, moved = [np.empty(0)], []
    for kind in rows.data.events():
        if not (empty := rows.weights @ kind.absence):
            continue
        # The events that a row of typical size would expect in each cell, were they few.
        log_size = (rows.weights * kind.log_exposure).sum() / rows.count
        expected = np.exp(log_size - kind.side * (rows.origin + rows.unit * cells.middles))
        # Too few to show beside the other rows' events, or even in the whole table.
        unseen = max((0.15 + 3 / rows.count) * (1 - empty / rows.count), 0.5 / rows.count)
        leaving = masses * 0.3 * np.maximum(1 - expected / unseen, 0)
        if leaving.sum(axis=1).mean() > 1e-4:
            masses = masses - leaving
            moved += [leaving.sum(axis=1, keepdims=True) / len(DEPTHS)] * len(DEPTHS)
            centres.append(cells.edges[min(-kind.side, 0)] + kind.side * DEPTHS / rows.unit)
    every = np.concatenate(centres)
    return np.hstack([masses, *moved]), every, np.full(len(every), OVERLAP * widest)
