"""Components beyond the cells, for rows that no shape has room for.

A table of components has three rows: their weights, centres and widths, in the rows' units.
"""

import numpy as np

from bestguess.distributions.coordinates import IDENTITY
from bestguess.learning.auto.cells import OVERLAP, Cells
from bestguess.learning.auto.events import kinds_of_events
from bestguess.learning.auto.standardised import Standardised
from bestguess.models.measurements.variance import VarianceMeasurement
from bestguess.numerics.arrays import Array

# How far beyond the cells, in logs, lie the rates that are as good as none.
DEPTHS = np.array([2.0, 6.0, 14.0])
# And how far beyond all fitted rows lie the last few components for new ones.
REMOTE = np.array([6.5, 9.0, 12.0, 16.0, 21.0])


def far_tails(rows: Standardised, cells: Cells, widest: float) -> tuple[Array, Array]:
    """Faint components that let the wild rows keep their values, and more for wild new rows."""
    wild, spare = rows.values[~rows.tame], 2.5 * rows.errors[~rows.tame]
    fitted = cells.extended((wild - spare).min(initial=0), (wild + spare).max(initial=0), widest)
    first, last = fitted.edges[0], fitted.edges[-1]
    far = min(1000 * (last - first), 4 * widest)
    every = fitted.extended(first - far, last + far, widest)
    centres, sizes = every.middles, every.sizes
    if in_logs := rows.data.scale is not IDENTITY:
        remote = np.concatenate([first - REMOTE / rows.unit, last + REMOTE / rows.unit])
        centres, sizes = np.append(centres, remote), np.append(sizes, 0 * remote + widest)
    # Steep enough to add little to the variance, yet heavier than a Student likelihood's tail.
    weights = 0.003 / rows.count * sizes * np.hypot(centres, 1) ** -2.7
    beyond = np.maximum(np.maximum(first - centres, centres - last), 0)
    if in_logs:
        # The evidence for a tiny variance grows slowly, and must not be outrun by the prior.
        gentle = isinstance(rows.data, VarianceMeasurement) & (centres < 0)
        weights *= np.exp(-np.where(gentle, 0.5, 2) * rows.unit * beyond)
    table = np.stack([weights, centres, OVERLAP * sizes])
    outside = (centres < cells.edges[0]) | (centres > cells.edges[-1])
    for_wild = np.hstack([table[:, outside & (beyond == 0)], _shoulders(rows, cells, widest)])
    return for_wild, table[:, beyond > 0]


def _shoulders(rows: Standardised, cells: Cells, widest: float) -> Array:
    """Broad mass for the wild rows near each end, which the outermost cells would else pull in."""
    ends = cells.edges[[0, -1], None]
    near = ~rows.tame & (rows.values / ends > 0) & (rows.values / ends < 2)
    counts = near @ rows.weights
    centres = near @ (rows.weights * rows.values) / (counts + 1e-300)
    widths = np.minimum(0.3 * np.abs(centres), OVERLAP * widest)
    return np.stack([counts / rows.count, centres, widths])[:, counts > 0]


def depths(
    rows: Standardised, cells: Cells, masses: Array, widest: float
) -> tuple[Array, Array, Array]:
    """Move part of the mass that could give no events to rates that are smaller still.

    The rows cannot tell these apart, so an interval should not either: some units may have no
    events in them at all. Gives the priors' masses, and the new components' centres and widths.
    """
    centres, moved = [np.empty(0)], []
    for kind in kinds_of_events(rows.data):
        if not (empty := rows.weights @ kind.absence):
            continue
        # The events that a row of typical size would expect in each cell, were they few.
        log_sizes = np.log(rows.data.information()) - kind.side * rows.data.extra()
        log_size = (rows.weights * log_sizes).sum() / rows.count
        expected = np.exp(log_size - kind.side * (rows.origin + rows.unit * cells.middles))
        # Too few to show beside the other rows' events, or even in the whole table.
        unseen = max((0.15 + 3 / rows.count) * (1 - empty / rows.count), 0.5 / rows.count)
        leaving = masses * 0.3 * np.maximum(1 - expected / unseen, 0)
        if leaving.sum(axis=1).mean() > 0.005:
            masses = masses - leaving
            moved += [leaving.sum(axis=1, keepdims=True) / len(DEPTHS)] * len(DEPTHS)
            centres.append(cells.edges[min(-kind.side, 0)] + kind.side * DEPTHS / rows.unit)
    every = np.concatenate(centres)
    return np.hstack([masses, *moved]), every, np.full(len(every), OVERLAP * widest)
