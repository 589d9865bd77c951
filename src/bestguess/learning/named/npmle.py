"""The most likely prior of any shape, which is a few points (Kiefer and Wolfowitz 1956).

The candidates lie where the data are, and are refined around those that win weight. So a far
outlier costs a few more of them, and takes none from the other rows.
"""

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.distributions.point import Point
from bestguess.learning.fit import Fit, Options
from bestguess.learning.named.outcome import collapse_warning, column, mixture
from bestguess.learning.named.sketch import Sketch
from bestguess.learning.passes import Passes
from bestguess.learning.weights import Solution, peaks, solve_weights
from bestguess.numerics.arrays import Array, Mask

# The first candidates are from this far apart, in a row's errors, to twice as far.
_STEP = 0.3819660113
_MOST_PLACES = 400
_MOST_TERMS = 4_000_000
_MOST_ROUNDS = 16
# More would only creep, at great cost, into the ground that the covers were to spare.
_ROUNDS_WITH_COVERS = 3
# The log-likelihood that is worth a finer grid around one point: in all, and for each row.
_WORTHWHILE, _WORTHWHILE_EACH = 2e-3, 1e-7
_COVERS = 48


def learn_npmle(passes: Passes, options: Options) -> Fit:
    sketch = Sketch.of(passes)
    atoms, served = _candidates(sketch)
    densities = sketch.log_densities(Point(column(atoms))) if atoms.size else None
    covers = None if served.all() else _covers(sketch, ~served)
    blocks = [densities, None if covers is None else sketch.log_densities(covers)]
    table = np.vstack([block for block in blocks if block is not None])

    solution = solve_weights(table, sketch.weight)
    for _ in range(_MOST_ROUNDS if covers is None else _ROUNDS_WITH_COVERS):
        gaps = np.flatnonzero(_too_coarse(solution, atoms, sketch.summary.count)) + 1
        if not gaps.size:
            break
        middles = (atoms[gaps - 1] + atoms[gaps]) / 2
        atoms = np.insert(atoms, gaps, middles)
        table = np.insert(table, gaps, sketch.log_densities(Point(column(middles))), axis=0)
        solution = solve_weights(table, sketch.weight, start=np.insert(solution.weights, gaps, 0))

    weights, rest = np.split(solution.weights, [atoms.size])
    parts: list[tuple[Array, Distribution]] = [(weights, Point(column(atoms)))]
    used = atoms[weights > 0]
    description = f"{used.size} point{'s' * (used.size != 1)}, the most likely prior of any shape"
    warnings: tuple[str, ...] = ()
    if covers is not None and rest.any():
        parts.append((rest, covers))
        description = (
            f"{used.size} points where the rows are dense, and smooth components with "
            f"{rest.sum():.2%} of the weight where they are too scattered for points"
        )
    elif used.size == 1 or np.ptp(sketch.data.scale.forward(used)) < 0.1 * sketch.se.min():
        warnings = (collapse_warning("npmle"),)
    return Fit(
        predictive=mixture(*parts),
        description=description,
        warnings=warnings,
        gap=solution.gap,
        resolution=sketch.resolution,
    )


def _candidates(sketch: Sketch) -> tuple[Array, Mask]:
    """Points in increasing order, and the rows that have one near them.

    Each row names the nearest point of a lattice that suits its error, and both neighbours.
    The lattices are nested, so rows that agree name the same points.
    """
    unit = _STEP * sketch.se.min()
    step = 2.0 ** np.floor(np.log2(sketch.se / sketch.se.min()) + 1 - _STEP)
    nearest = np.round((sketch.value - sketch.median) / (unit * step)) * step
    places, kinds = np.unique(nearest, return_inverse=True)
    support = np.bincount(kinds, sketch.weight * sketch.sharp)
    most = int(np.clip(_MOST_TERMS / sketch.weight.size, _MOST_PLACES / 4, _MOST_PLACES))
    served = sketch.sharp.copy()
    if places.size > most:
        served &= support[kinds] > np.sort(support)[-most - 1] * (1 + 1e-9)
    lattice = np.unique((nearest + np.array([[-1], [0], [1]]) * step)[:, served])
    quantity = sketch.data.quantity
    ends = [end for end in (quantity.lower, quantity.upper) if np.isfinite(end)]
    return np.union1d(sketch.data.scale.back(sketch.median + unit * lattice), ends), served


def _covers(sketch: Sketch, rows: Mask) -> Distribution:
    """Wide components for rows that are too many and too far apart for a point each."""
    order = np.flatnonzero(rows)[np.argsort(sketch.value[rows], kind="stable")]
    runs = [sketch.value[run] for run in np.array_split(order, min(_COVERS, order.size))]
    lowest, highest = np.array([(run[0], run[-1]) for run in runs]).T
    width = np.hypot((highest - lowest) / 2, sketch.summary.quantiles(sketch.se, 0.5))
    return sketch.data.component(column((lowest + highest) / 2), column(width))


def _too_coarse(solution: Solution, atoms: Array, count: float) -> Mask:
    """For each gap between candidates, whether a point in it might raise the likelihood."""
    weights, gradient = solution.weights[: atoms.size], solution.gradient[: atoms.size]
    if atoms.size < 2:
        return np.zeros(0, np.bool_)
    beside = np.pad(gradient, 1, mode="edge")
    fall = gradient - np.minimum(beside[:-2], beside[2:])
    # The gradient is about a parabola there, whose top is at most a quarter of that fall higher.
    hidden = peaks(gradient) & (gradient + fall / 4 > 1) & (weights == 0)
    wanted = count * fall * np.where(hidden, 0.01, weights) > min(
        _WORTHWHILE, _WORTHWHILE_EACH * count
    )
    return (wanted[:-1] | wanted[1:]) & (np.diff(atoms) > 4 * np.spacing(np.abs(atoms[1:])))
