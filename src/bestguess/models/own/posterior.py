"""The posterior of the user's model, with its nuisance parameters integrated out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import product

import numpy as np

from bestguess.distributions.coordinates import Coordinate
from bestguess.distributions.tabulated import Tabulated
from bestguess.errors import InputError
from bestguess.models.own.family import Family, Parameter
from bestguess.numerics.arrays import Array, Indices, Numbers, floats
from bestguess.numerics.caching import cached_property
from bestguess.numerics.search import Valley, lowest_if_unknown, summit, valley
from bestguess.numerics.series import Series
from bestguess.numerics.special import log_sum_exp

MOST_NUISANCE = 3
# By the number of nuisance parameters: the grid along each, and the nodes that then stand for it.
_GRIDS = {1: np.linspace(-3.6, 3.6, 37), 2: np.linspace(-3, 3, 21), 3: np.linspace(-2.4, 2.4, 13)}
_NODES = {1: 5, 2: 2, 3: 2}
# How far the log density falls before a tail is taken as straight, and before it is dropped.
_FALL, _END = 32.0, 80.0
# The series stops short of this fall, as the nuisance parameters may run wild further out.
_DEEPEST = 40.0

_IMPROPER = (
    "The posterior does not die away{}, so it is improper or beyond floating point. "
    "Give more readings, a proper `prior`, or other parameters."
)


def grid_size(nuisance: int) -> int:
    return _GRIDS[nuisance].size ** nuisance if nuisance else 1


def highest(
    family: Family, log_joint: Callable[[Array], Array], hints: Array
) -> tuple[Array, Array]:
    """A place near the mode and a width along each axis, from a scan of one axis at a time."""
    count = len(family.parameters)
    place = floats([0.0 if own.bounded else np.median(hints) for own in family.parameters])
    width = np.ones(count)
    if not np.isfinite(log_joint(place[:, None])[0]):
        place[:] = 0.0
    for which in [*range(count)][::-1] * (3 if family.nuisance else 1):
        height = partial(_along, log_joint, place, which)
        best, spread = summit(height, family.parameters[which].scan(hints)[:, None])
        if np.isfinite(best[0]):
            place[which], width[which] = best[0], spread[0]
    if not np.isfinite(log_joint(place[:, None])[0]):
        raise InputError(
            "No value of the parameters was found at which the readings can arise and the prior "
            "is positive. Check the readings, the model and the ranges in `parameters`."
        )
    return place, width


def check_no_peak_is_missed(
    log_joint: Callable[[Array], Array], place: Array, posterior: "Marginal", hints: Array
) -> None:
    """Quadrature works outwards from one peak, and stops in a deep valley. Look beyond it."""
    scan, (first, last) = posterior.quantity.scan(hints), posterior.series.edges[[0, -1]]
    height = partial(_along, log_joint, place, 0)
    for beyond in (scan[scan < first], scan[scan > last]):
        if beyond.size:
            best = summit(height, beyond[:, None])[0]
            if height(best[:, None])[0, 0] > log_joint(place[:, None])[0] - _FALL / 2:
                one, other = posterior.coordinate.back(np.append(place[0], best))
                raise InputError(
                    f"The posterior of {posterior.quantity.name} has separate peaks, near "
                    f"{one:.4g} and {other:.4g}. Check that the model suits the readings, narrow "
                    "the range in `parameters`, or give `draws`."
                )


def _along(log_joint: Callable[[Array], Array], place: Array, which: int, grid: Array) -> Array:
    line = np.repeat(place[:, None], len(grid), axis=1)
    line[which] = grid[:, 0]
    return log_joint(line)[:, None]


@dataclass(frozen=True, eq=False)
class Slices:
    """The joint density, cut at values of the quantity's coordinate."""

    log_joint: Callable[[Array], Array]
    start: Array
    width: Array
    _seen: dict[float, Array] = field(default_factory=dict)
    """The nuisance parameters' modes and log widths so far, from which later searches start."""

    def __call__(self, u: Array) -> Array:
        """The log marginal density, then the weights and the places of nodes for the nuisance."""
        count = self.start.size - 1
        if not count:
            return self.log_joint(u[None])[None]
        mode = self._modes(u)
        s = floats(list(product(_GRIDS[count], repeat=count))).T
        offsets = np.einsum("rij,jp->ipr", mode.spread, 2 * np.sinh(s))
        heights = lowest_if_unknown(self._joint(u, mode.place[:, None] + offsets))
        heights += np.log(np.cosh(s)).sum(axis=0)[:, None]
        total = log_sum_exp(heights)
        shares = np.exp(heights - total)
        on_rim = shares[(np.abs(s) == s.max()).any(axis=0)].sum(axis=0)
        log_density = total + np.linalg.slogdet(mode.spread)[1]
        weights, nodes = _condensed(np.nan_to_num(offsets), np.nan_to_num(shares), _NODES[count])
        places = (mode.place[:, None] + nodes).reshape(-1, u.size)
        log_density = np.where(mode.depth == np.inf, -np.inf, log_density)
        return np.concatenate([[np.where(on_rim > 1e-3, np.nan, log_density)], weights, places])

    def _joint(self, u: Array, nuisance: Array) -> Array:
        place = np.concatenate([np.broadcast_to(u, (1, *nuisance.shape[1:])), nuisance])
        return self.log_joint(place.reshape(len(place), -1)).reshape(place.shape[1:])

    def _modes(self, u: Array) -> Valley:
        seen = self._seen or {self.start[0]: np.append(self.start[1:], np.log(self.width[1:]))}
        known = sorted(seen)
        guesses = [np.interp(u, known, each) for each in floats([seen[at] for at in known]).T]
        start, log_width = np.split(floats(guesses), 2)

        def depth(nuisance: Array, rows: Indices) -> Array:
            return -self._joint(u[rows], nuisance)

        mode = valley(depth, start, 0.03 * np.exp(log_width), lambda at: 1 + 1e-6 * np.abs(at))
        found = np.concatenate([mode.place, np.log(np.linalg.norm(mode.spread, axis=2)).T])
        good = np.isfinite(found).all(axis=0) & np.isfinite(mode.depth)
        self._seen.update(zip(u[good], found.T[good], strict=True))
        return mode


def _condensed(points: Array, shares: Array, count: int) -> tuple[Array, Array]:
    """A few nodes for many points: the product of Gauss rules along uncorrelated axes.

    `points` is (dimensions, points, rows). Gives weights (nodes, rows) and nodes like `points`.
    """
    mean = (points * shares).sum(axis=1, keepdims=True)
    covariance = np.einsum("ipr,jpr,pr->rij", points - mean, points - mean, shares)
    axes = np.eye(len(points))
    usable = np.linalg.det(covariance)[:, None, None] > 0
    root = np.linalg.cholesky(np.where(usable, covariance * (1 + 1e-9 * axes), axes))
    white = np.einsum("rij,jpr->ipr", np.linalg.inv(root), points - mean)
    nodes, weights = zip(*(_gauss(axis, shares, count) for axis in white), strict=True)
    picks = np.array(list(product(range(count), repeat=len(points)))).T
    chosen = np.stack([own[index] for own, index in zip(nodes, picks, strict=True)])
    weight = np.prod([own[index] for own, index in zip(weights, picks, strict=True)], axis=0)
    return weight, mean + np.einsum("rij,jnr->inr", root, chosen)


def _gauss(x: Array, shares: Array, count: int) -> tuple[Array, Array]:
    """Nodes and weights from the recurrence of orthogonal polynomials (Golub and Welsch)."""
    jacobi = np.zeros((x.shape[1], count + 1, count + 1))
    before, now, link = np.zeros_like(x), np.ones_like(x), np.zeros(x.shape[1])
    for k in range(count):
        jacobi[:, k, k] = (shares * x * now**2).sum(axis=0)
        after = (x - jacobi[:, k, k]) * now - link * before
        link = jacobi[:, k + 1, k] = np.sqrt((shares * after**2).sum(axis=0))
        before, now = now, after / link
    nodes, vectors = np.linalg.eigh(np.nan_to_num(jacobi[:, :count, :count], posinf=0, neginf=0))
    return nodes.T, vectors[:, 0].T ** 2


@dataclass(frozen=True, eq=False)
class Marginal(Tabulated):
    """A log density that is a series in the middle, and straight in each tail that is no cliff."""

    quantity: Parameter
    series: Series
    slopes: tuple[float, float]
    """How fast it falls beyond each end of the series; infinite at a cliff."""

    @classmethod
    def of(
        cls, quantity: Parameter, slices: Callable[[Array], Array], start: float, width: float
    ) -> "Marginal":
        def height(u: Array) -> Array:
            return slices(u)[0]

        if not np.isfinite(top := height(floats([start]))[0]):
            raise InputError(_IMPROPER.format(" in the nuisance parameters"))
        sides = [_march(height, start, top, width, limit) for limit in quantity.limits]
        top = max(peak for _, peak, _ in sides)
        series = Series.fit(
            slices,
            np.unique([*sides[0][0], *sides[1][0]]),
            lambda own: 1e-7 * np.exp(np.clip(top - 3 - own.max(axis=0), 0, 12)),
            halvings=10,
        )
        ends = series.edges[[0, -1]]
        inside = ends + (start - ends) / 8
        falls = top - series(ends)[0]
        slopes = (series(inside)[0] - series(ends)[0]) / np.abs(ends - inside)
        slopes = np.where([cliff for _, _, cliff in sides], np.inf, slopes)
        for name, fall, slope in zip(("small", "large"), falls, slopes, strict=True):
            if not (slope == np.inf or (slope > 0 and fall > 8)):
                raise InputError(_IMPROPER.format(f" for {name} values of {quantity.name}"))
        if not np.isfinite(series.coefficients[0]).all():
            raise InputError(
                "The posterior density is 0 or undefined between values at which it is positive. "
                "Narrow the ranges in `parameters`, or give `draws`."
            )
        return cls(quantity, series, (slopes[0], slopes[1]))

    @property
    def coordinate(self) -> Coordinate:
        return self.quantity.coordinate

    def support(self) -> tuple[Numbers, Numbers]:
        ends = np.where(np.isinf(self.slopes), self.series.edges[[0, -1]], [-np.inf, np.inf])
        lower, upper = self.coordinate.back(ends)
        return lower, upper

    @cached_property
    def _height(self) -> Series:
        return self.series.first()

    def log_kernel(self, u: Array) -> Array:
        first, last = self.series.edges[[0, -1]]
        below = np.where(u < first, (first - u) * self.slopes[0], 0.0)
        return self._height(u)[0] - below - np.where(u > last, (u - last) * self.slopes[1], 0.0)

    def edges(self) -> Array:
        own, falls = self.series.edges, np.array([0.1, 0.4, 1]) * _END
        tails = [own[0] - falls / self.slopes[0], own[-1] + falls / self.slopes[1]]
        edges = np.concatenate([own, *tails])
        return np.unique(np.clip(edges, -300, 300))[:, None]

    def nuisance(self, u: Array, count: int) -> tuple[Array, Array]:
        """Given the quantity: weights (nodes, points), and places (count, nodes, points)."""
        weights, *places = np.split(self.series(u)[1:], count + 1)
        return weights, np.stack(places)

    def summary(self, count: int) -> tuple[Array, Array]:
        """A central place, and a width along each axis."""
        centre, width = map(floats, self.rough())
        if not count:
            return centre, width
        weights, places = self.nuisance(centre, count)
        middle = (weights * places).sum(axis=1, keepdims=True)
        spread = np.sqrt((weights * (places - middle) ** 2).sum(axis=1))
        return np.append(centre, middle), np.append(width, spread)


def _march(
    height: Callable[[Array], Array], start: float, top: float, width: float, limit: float
) -> tuple[list[float], float, bool]:
    """Edges from `start` out to a tail, the greatest height met, and whether a cliff ends them."""
    edges, step = [start], np.copysign(2 * width, limit - start)
    while edges[-1] != limit:
        ahead = edges[-1] + step if abs(step) < abs(limit - edges[-1]) else limit
        there = height(floats([ahead]))[0]
        if not top - _DEEPEST < there < np.inf:
            break
        edges.append(ahead)
        top, step = max(top, there), 1.7 * step
        if there < top - _FALL:
            return edges, top, False
    else:
        return edges, top, False
    inside = edges[-1]
    for _ in range(18):
        line = np.linspace(inside, ahead, 9)
        heights = np.append(height(line[1:-1]), there)
        out = np.argmin(np.append(lowest_if_unknown(heights[:-1]) > top - _DEEPEST, False))
        inside, ahead, there = line[out], line[out + 1], heights[out]
        top = np.max(heights[:out], initial=top)
        if out and heights[out - 1] < top - _FALL:
            return [*edges, inside], top, False
    # A last edge a hair from the one before would give a panel of rounding noise.
    kept = edges[:-1] if len(edges) > 1 and abs(inside - edges[-1]) < 1e-3 * width else edges
    return [*kept, inside], top, there == -np.inf
