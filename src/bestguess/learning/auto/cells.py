"""Cut the working scale into cells: fine where the rows can show detail, coarse elsewhere."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bestguess.learning.auto.standardised import NUDGE, Standardised, quantiles
from bestguess.numerics.arrays import Array
from bestguess.numerics.caching import cached_property

# A cell is at most this much wider than its neighbour, in logs.
GROWTH = 0.45
MOST_CELLS = 160
# A component's SD as a share of its cell: neighbours then add up to a density without ripples.
OVERLAP = 0.6


@dataclass(frozen=True, eq=False)
class Cells:
    """Adjacent intervals in the units of `Standardised` rows, whose typical error is `error`."""

    edges: Array
    error: float
    null: float = 0.0
    """Where the value of no effect lies."""
    null_plausibility: float = 0.0
    """From 0 to 1: how far any of the truths may lie exactly there."""

    @classmethod
    def around(cls, rows: Standardised, widest: float) -> Self:
        """Cells that span the inliers, no wider than `widest` unless they would be too many."""
        anchors, sizes = _wanted_sizes(rows)
        steps, places = _walk(anchors, sizes, _margins(rows, anchors[[0, -1]]))
        # The empty stretch before a remote cluster must not use up the cells.
        steps /= 1 + np.log1p(np.abs(places[1:] + places[:-1]) / 100) / 2
        counts = np.concatenate([[0], np.maximum(steps, np.diff(places) / widest).cumsum()])
        marks = np.linspace(0, counts[-1], min(2 * round(counts[-1] / 2 + 0.25), MOST_CELLS) + 1)
        return cls(np.sinh(np.interp(marks, counts, np.arcsinh(places))), rows.error)

    def extended(self, lowest: float, highest: float, widest: float) -> "Cells":
        """With as few further cells as will reach `lowest` and `highest`."""
        span = (self.edges[-1] - self.edges[0]) / 8
        below = _outwards(-self.edges[0], -lowest, span, widest)
        above = _outwards(self.edges[-1], highest, span, widest)
        return Cells(np.concatenate([-below[::-1], self.edges, above]), self.error)

    @cached_property
    def middles(self) -> Array:
        return (self.edges[1:] + self.edges[:-1]) / 2

    @cached_property
    def sizes(self) -> Array:
        return self.edges[1:] - self.edges[:-1]

    @property
    def widths(self) -> Array:
        """The SD of the conjugate component that stands for each cell."""
        return OVERLAP * self.sizes


def _outwards(edge: float, goal: float, size: float, widest: float) -> Array:
    edges = []
    while edge < goal:
        size = min(4 * size, widest)
        edge += size
        edges.append(edge)
    return np.array(edges)


def _wanted_sizes(rows: Standardised) -> tuple[Array, Array]:
    """Quantiles of the values, closer together in the tails, and the cell size at each."""
    count = 2 * int(min(7 + 0.4 * np.log(rows.count) ** 2, 40))
    angles = np.linspace(-1, 1, count) * (np.pi / 2 - 1e-3)
    levels = (1 + np.sin(angles)) / 2
    spacing = (angles[1] - angles[0]) * np.maximum(np.cos(angles), 0.1) / 2
    window = np.maximum(spacing, (1.5 + NUDGE) / rows.count)
    around = levels + np.array([[-1], [0], [1]]) * window
    values, errors, weights, votes = (
        each[rows.inlier > 0] for each in (rows.values, rows.errors, rows.weights, rows.votes)
    )
    before, anchors, after = quantiles(values, votes, around)
    # A very noisy row lies far out by chance, which calls for no cells there.
    telling = values[(errors < 30) | (np.abs(values) > 4 * errors)]
    anchors[0], anchors[-1] = telling.min(initial=anchors[1]), telling.max(initial=anchors[-2])
    gaps = (after - before) * np.minimum(0.5, spacing / window) * max(0.4, count / 90)
    # What rows tell about a small variance v nearby grows as v² Σ 1/se⁴.
    squares = np.maximum(errors, rows.error / 8) ** 2 + (values - anchors[:, None]) ** 2
    detail = ((1 / squares) ** 2 @ weights) ** -0.25
    sizes = np.maximum(np.maximum(0.6 * detail, gaps), 1e-9 * (1 + np.abs(anchors)))
    return anchors, (sizes + GROWTH * np.abs(anchors - anchors[:, None])).min(axis=1)


def _margins(rows: Standardised, ends: Array) -> Array:
    """How far the truth may lie beyond the two outermost values: far, below a count of zero."""
    near = np.abs(rows.values - ends[:, None]) <= rows.error * (1 + NUDGE)
    errors = np.exp(near @ (rows.votes * np.log(rows.errors)) / (near @ rows.votes))
    errors = np.maximum(np.minimum(errors, 3 * rows.error + np.abs(ends)), max(rows.error, 0.4))
    return 2.5 * rows.uncertainty_of_errors * errors


def _walk(anchors: Array, sizes: Array, margins: Array) -> tuple[Array, Array]:
    """The number of cells between each of many places and the next, and those places.

    The cell size rises from each anchor at the rate `GROWTH`, until it must fall for the next.
    """
    rise = (np.diff(anchors) + np.diff(sizes) / GROWTH) / 2
    reaches = np.empty((len(anchors), 2))
    reaches[1:, 0], reaches[:-1, 1] = np.diff(anchors) - rise, rise
    reaches[0, 0], reaches[-1, 1] = margins
    lengths = np.log1p(GROWTH * np.maximum(reaches, 0) / sizes[:, None])
    shares = np.linspace(0, 1, 9)
    walked = np.hstack([-lengths[:, :1] * shares[:0:-1], lengths[:, 1:] * shares])
    places = anchors[:, None] + np.sign(walked) * sizes[:, None] * np.expm1(np.abs(walked)) / GROWTH
    steps = np.diff(walked, append=walked[:, -1:]) / GROWTH
    return steps.ravel()[:-1], np.maximum.accumulate(places.ravel())
