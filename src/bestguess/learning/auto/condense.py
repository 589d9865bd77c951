"""A few broad components in place of many narrow ones that add up to nearly the same prior.

Every answer costs time for each component. The sum of a few is also smoother, so that more
answers can be interpolated.
"""

import numpy as np

from bestguess.learning.auto.cells import OVERLAP, Cells
from bestguess.learning.auto.standardised import Standardised
from bestguess.numerics.arrays import Array, Indices

# The error allowed in the fullest cell, as a share of its mass. Emptier cells are allowed more.
TOLERANCE = 0.03


def condensed(
    rows: Standardised, cells: Cells, masses: Array, at_null: float, widest: float
) -> Array:
    """Weights, centres and widths, stacked, of a mixture with about `masses` in the cells.

    Beside a point mass of `at_null`, their detail matters less.
    """
    count = len(masses)
    widths = np.outer(1.4 ** np.arange(14), cells.widths)
    useful = widths <= min(OVERLAP * widest, (cells.edges[-1] - cells.edges[0]) / 3)
    useful[0] = True
    centres, widths = cells.middles[useful.nonzero()[1]], widths[useful]
    borders = rows.data.scale.back(rows.origin + rows.unit * cells.edges[1:-1])
    shares = np.diff(rows.components(centres, widths).cdf(borders), prepend=0, append=1)
    target = masses @ shares[:count]
    allowed = target * np.minimum(TOLERANCE * ((target.max() + at_null) / target) ** 0.3, 0.3)
    found = _few_that_add_up(shares / allowed, target / allowed, most=count // 2)
    chosen, weights = found or (np.arange(count), masses)
    return np.stack([weights, centres[chosen], widths[chosen]])


def _few_that_add_up(terms: Array, target: Array, most: int) -> tuple[Indices, Array] | None:
    """Some rows of `terms`, with positive weights, whose sum is everywhere within 1 of `target`.

    Forward selection: each step adds the row that most reduces the squared error.
    """
    lengths = np.sqrt(np.vecdot(terms, terms))
    terms = terms / lengths[:, None]
    chosen, basis, residual = np.empty(0, np.intp), np.empty((len(target), 0)), target
    for _ in range(2 * most):
        known = terms @ basis
        gains = terms @ residual / np.sqrt(1 + 1e-4 - np.vecdot(known, known))
        chosen = np.append(chosen, gains.argmax())
        while True:
            basis, triangle = np.linalg.qr(terms[chosen].T)
            weights = np.linalg.solve(triangle, target @ basis)
            if weights.min() > 0:
                break
            chosen = np.delete(chosen, weights.argmin())
        residual = target - weights @ terms[chosen]
        if np.abs(residual).max() < 1:
            return chosen, weights / lengths[chosen]
        if len(chosen) >= most:
            break
    return None
