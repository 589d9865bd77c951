"""Further shapes, made to measure for a table that none of the usual ones fits."""

import numpy as np

from bestguess.learning.auto.evidence import Evidence
from bestguess.learning.auto.shapes import JOHNSON, Bump, Shape, Unknown
from bestguess.learning.fit import ramp
from bestguess.numerics.arrays import Array, floats

MOST_CLUSTERS = 16


def tailored_shapes(evidence: Evidence, fitted: Array) -> list[Shape]:
    """Shapes with a bump at each peak of a free-form prior, if that beats the `fitted` masses."""
    free = _free_masses(evidence, fitted)
    # Capped, since a few wild rows are no reason to doubt the shape of the rest.
    gains = np.minimum(np.log(evidence.densities(free) / evidence.densities(fitted)), 2)
    if (gain := gains @ evidence.weights) < 3:
        return []
    free = free[: len(evidence.cells.sizes)]
    peaks, shares, widths = _clusters(evidence, free)
    # Shapes that are drawn from the rows would flatter a short table.
    odds = 0.2 * float(ramp(gain - len(peaks), 3, 5) * ramp(evidence.count, 30, 150))
    if not odds:
        return []
    shapes = _smooth_shapes(
        evidence, free / free.sum(), odds * float(ramp(evidence.count, 300, 700))
    )
    if len(peaks) < 2:
        return shapes
    offsets = [Unknown(peak, 0.5 + abs(peak) / 4) for peak in peaks]
    log_shares = [Unknown(log_share, 1) for log_share in np.log(shares)]
    own = [Unknown(log_width, 0.8) for log_width in np.log(widths)]
    common = [Unknown(shares @ np.log(widths) / shares.sum() - 0.5, 0.8)] * len(peaks)
    for log_widths in (common, own):
        shapes.append(Shape(odds, tuple(map(Bump, log_widths, offsets, log_shares))))
    return shapes


def _free_masses(evidence: Evidence, fitted: Array) -> Array:
    """EM steps towards the nonparametric maximum likelihood, which itself is too rough."""
    masses = fitted + 0.1 / len(fitted)
    for _ in range(min(int(5 + np.sqrt(evidence.count)), 60)):
        masses = masses * (evidence.likelihoods @ (evidence.weights / evidence.densities(masses)))
        masses /= masses.sum()
    return masses


def _clusters(evidence: Evidence, masses: Array) -> tuple[Array, Array, Array]:
    """The mean, share and SD of the mass between troughs, where it amounts to some rows."""
    cells = evidence.cells
    slope = np.diff(masses / cells.sizes)
    labels = np.concatenate([[0, 0], np.cumsum((slope[:-1] < 0) & (slope[1:] >= 0))])
    shares = floats(np.bincount(labels, masses)) + 1e-300
    means = np.bincount(labels, masses * cells.middles) / shares
    squares = (cells.middles - means[labels]) ** 2 + cells.sizes**2 / 12
    widths = np.sqrt(np.bincount(labels, masses * squares) / shares)
    kept = np.argsort(-shares)[:MOST_CLUSTERS]
    kept = kept[shares[kept] * evidence.count > 2.5]
    return means[kept], shares[kept], widths[kept]


def _smooth_shapes(evidence: Evidence, masses: Array, odds: float) -> list[Shape]:
    """Overlapping bumps of any width, which can take on nearly any smooth form."""
    if not odds:
        return []
    edges, running = evidence.cells.edges, np.concatenate([[0], np.cumsum(masses)])
    shapes = []
    for cuts in ([0.02, 0.2, 0.8, 0.98], [0.002, 0.05, 0.3, 0.7, 0.95, 0.998]):
        places = np.interp(cuts, running, edges)
        bumps = [
            Bump(
                Unknown(np.log((high - low) / 2), 0.8),
                Unknown((low + high) / 2, 0.2 + (high - low) / 2),
                Unknown(np.log(share), 0.8),
                log_tail=Unknown(-1, 0.5),
                curb=JOHNSON,
            )
            for low, high, share in zip(places[:-1], places[1:], np.diff(cuts), strict=True)
        ]
        shapes.append(Shape(odds, tuple(bumps)))
    return shapes
