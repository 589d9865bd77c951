"""Distributions of one reading that come from the user, and the divergence between two of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from bestguess.distributions.coordinates import Asinh, Coordinate, Log, Logit
from bestguess.distributions.foreign import ask_scipy
from bestguess.numerics.adaptive import integrals
from bestguess.numerics.arrays import Array, Batch, Indices, floats, per_row, stack, take
from bestguess.numerics.caching import cached_property

_TOLERANCE = 1e-6
_TAILS = special.ndtr(np.array([-7.3, -4, -1.7]))[:, None]


@dataclass(frozen=True, eq=False)
class Readings(Batch):
    """One distribution a row."""

    discrete: bool

    def logpdf(self, x: Array) -> Array:
        """The log density or, if discrete, the log probability."""
        raise NotImplementedError

    def support(self) -> Array:
        """The lower and upper ends, stacked; NaN where the parameters are not valid."""
        raise NotImplementedError

    def middle(self) -> Array:
        """A central value. A density with a corner usually has it there."""
        raise NotImplementedError

    def landmarks(self) -> Array:
        """Sorted values that span all but about 1e-12 of the mass."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class ScipyReadings(Readings):
    """`make(*parameters)` is a SciPy distribution, of the classic kind or the newer."""

    make: Callable[..., Any]
    parameters: tuple[Array, ...]

    @classmethod
    def of(cls, make: Callable[..., Any], parameters: tuple[Array, ...]) -> "ScipyReadings":
        made = make(*parameters)
        if not hasattr(made, "kwds"):
            newer_discrete = any("Discrete" in kind.__name__ for kind in type(made).__mro__)
            return cls(newer_discrete or hasattr(made, "xk"), make, parameters)
        # Freezing takes a millisecond, so rows are taken from the family's own arguments instead.
        count, names = len(made.args), list(made.kwds)

        def unfrozen(*own: Array) -> Any:
            return Unfrozen(made.dist, own[:count], dict(zip(names, own[count:], strict=True)))

        arguments = tuple(floats(each).ravel() for each in (*made.args, *made.kwds.values()))
        return cls(hasattr(made.dist, "pmf"), unfrozen, arguments)

    @cached_property
    def _made(self) -> Any:
        return self.make(*self.parameters)

    def logpdf(self, x: Array) -> Array:
        return floats(self._made.logpmf(x) if self.discrete else self._made.logpdf(x))

    def support(self) -> Array:
        return per_row(floats(stack(*self._made.support())), self.size)

    def middle(self) -> Array:
        return per_row(ask_scipy(self._made, "ppf", np.full(1, 0.5)), self.size)

    def landmarks(self) -> Array:
        lower = ask_scipy(self._made, "ppf", _TAILS)
        upper = ask_scipy(self._made, "isf", _TAILS[::-1])
        marks = np.concatenate(
            [per_row(lower, self.size), [self.middle()], per_row(upper, self.size)]
        )
        # Some families have no far quantiles.
        return np.where(np.isnan(marks), self.support()[[0, 0, 0, 0, 1, 1, 1]], marks)


@dataclass(frozen=True)
class Unfrozen:
    """A classic SciPy family with its arguments."""

    dist: Any
    args: tuple[Any, ...]
    kwds: dict[str, Any]

    def __getattr__(self, name: str) -> Callable[..., Any]:
        method = getattr(self.dist, name)
        return lambda *x: method(*x, *self.args, **self.kwds)


def opened(lower: Array, upper: Array, unbounded: Coordinate) -> Coordinate:
    """As `opening`, where the ends differ by row."""
    below, above = np.isfinite(lower).any(), np.isfinite(upper).any()
    ends: Any = lower, upper
    if below:
        return Logit(*ends) if above else Log(ends[0])
    return Log(ends[1], -1.0) if above else unbounded


def divergence(p: Readings, q: Readings) -> Array:
    """KL(p ‖ q), for rows that pair up. NaN where p's mass could not be found."""
    (lower, upper), (first, last) = np.broadcast_arrays(p.support(), q.support())
    answers = np.where(np.isnan([lower, upper, first, last]).any(axis=0), np.nan, np.inf)
    rows = np.flatnonzero((lower >= first) & (upper <= last))
    if rows.size:
        mass, area = _integrals(take(p, rows), take(q, rows), lower[rows], upper[rows])
        answers[rows] = np.where(np.abs(mass - 1) < 1e-4, np.maximum(area / mass, 0.0), np.nan)
    return answers


def total_mass(p: Readings) -> Array:
    return _integrals(p, p, *p.support())[0]


def _integrals(p: Readings, q: Readings, lower: Array, upper: Array) -> Array:
    """Of p, and of p·log(p/q)."""
    marks = per_row(p.landmarks(), lower.size)
    inner = np.nextafter(lower, upper), np.nextafter(upper, lower)
    axis, rounding = Coordinate(), np.full(lower.size, 1e-13)
    if p.discrete:
        # However rare the next few counts are under p, they may be all that tells q from it.
        edges = np.concatenate([marks[:1] - 8.5, marks[1:-1] + 0.5, marks[-1:] + 8.5])
        edges = np.clip(np.floor(np.clip(edges, -1e15, 1e15)) + 0.5, lower - 0.5, upper + 0.5)
        # A log probability is a difference of log factorials, with their rounding.
        rounding += 4e-15 * np.abs(np.where(np.isinf(upper), edges[-1], upper))
    else:
        centre = len(marks) // 2
        width = (marks[centre + 1] - marks[centre - 1]) / 2
        axis = opened(lower, upper, Asinh(marks[centre], width))
        edges = np.clip(axis.forward(np.clip(marks, *inner)), -700, 700)
        corner = np.fmin(np.fmax(axis.forward(q.middle()), edges[0]), edges[-1])
        edges = np.concatenate([edges, [corner]])

    def integrand(v: Array, rows: Indices) -> Array:
        own = take(axis, rows)
        x = v if p.discrete else np.clip(own.back(v), inner[0][rows], inner[1][rows])
        log_p = take(p, rows).logpdf(x)
        density, excess = np.exp(log_p + own.log_slope(v)), log_p - take(q, rows).logpdf(x)
        plain = np.where(density > 0, density * excess, 0.0)
        # Adding q − p, whose integral is 0, keeps the digits of a divergence between neighbours.
        close = np.where(np.abs(excess) < 5, plain + density * np.expm1(-excess), plain)
        return np.stack([np.broadcast_to(density, plain.shape), plain, close], axis=1)

    floor = stack(rounding, rounding, np.inf) / _TOLERANCE
    mass, plain, close = integrals(
        integrand, edges, tolerance=_TOLERANCE, floor=floor, discrete=p.discrete, most=24
    )
    return stack(mass, np.where(np.abs(plain - close) < 1e-10 + 10 * rounding, close, plain))
