"""What every distribution can do, and the generic way of doing it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy import special

from bestguess.distributions.coordinates import IDENTITY, Coordinate
from bestguess.distributions.tabulation import Tabulation
from bestguess.numerics.arrays import (
    Array,
    Batch,
    Indices,
    Numbers,
    floats,
    per_row,
    quiet,
    row_count,
    stack,
    take,
)
from bestguess.numerics.blocks import map_blocks
from bestguess.numerics.caching import cached_property
from bestguess.numerics.roots import newton
from bestguess.numerics.special import LOG_ROOT_TWO_PI

Question: TypeAlias = Callable[..., Array]
Smooth: TypeAlias = Literal["linear", "log", "coarse"] | None

# Panel edges as normal scores. The outer ones leave out 1e-33 of the mass.
SCORES = np.array([-12, -7.5, -4.5, -2, 0, 2, 4.5, 7.5, 12.0])[:, None]
# The `cost` of a question that integrates: fewer than its nodes, as each call has much overhead.
QUADRATURE = 64


def scores_before(*parameters: Numbers) -> Array:
    """SCORES on an axis of their own, in front of those of the parameters."""
    return SCORES.reshape(-1, *[1] * max(1, *map(np.ndim, parameters)))


@dataclass(frozen=True, eq=False)
class Distribution(Batch):
    """One distribution per row. Arguments broadcast with the rows on their last axis.

    A subclass gives `logpdf`, `cdf`, `sf` and `rough`, and whatever else it has a formula for.
    The rest falls back on inversion and quadrature. An infinite moment is one that does not exist.
    """

    @property
    def coordinate(self) -> Coordinate:
        """The scale on which to integrate and to search."""
        return IDENTITY

    @property
    def terms(self) -> int:
        """The numbers per row that one evaluation of the density works on."""
        return 1

    @property
    def unimodal(self) -> bool:
        return True

    def support(self) -> tuple[Numbers, Numbers]:
        return self.coordinate.back(-np.inf), self.coordinate.back(np.inf)

    def rough(self) -> tuple[Numbers, Numbers]:
        """A cheap centre and width, in the coordinate."""
        raise NotImplementedError

    def logpdf(self, x: Numbers) -> Array:
        """The log density, point masses aside."""
        raise NotImplementedError

    def cdf(self, x: Numbers) -> Array:
        raise NotImplementedError

    def sf(self, x: Numbers) -> Array:
        """P(X > x), computed from the upper tail."""
        raise NotImplementedError

    def below(self, x: Numbers) -> Array:
        """P(X < x)."""
        return self.cdf(x)

    def mass(self, x: Numbers) -> Array:
        """P(X = x)."""
        return np.zeros(np.broadcast_shapes(np.shape(x), (self.size,)))

    def atoms(self) -> Array:
        """Where the point masses are, as (atoms, rows)."""
        return np.empty((0, 1))

    def pdf(self, x: Numbers) -> Array:
        return np.exp(self.logpdf(x))

    def ppf(self, q: Numbers) -> Array:
        return self.quantile(q, upper=False)

    def isf(self, q: Numbers) -> Array:
        return self.quantile(q, upper=True)

    def quantile(self, tail: Numbers, *, upper: bool) -> Array:
        """The value that leaves `tail` below it, or above it if `upper`."""
        shape = np.broadcast_shapes(np.shape(tail), (self.size,))
        tails = np.broadcast_to(tail, shape).ravel()
        inside = (tails > 0) & (tails < 1)
        sign = -1.0 if upper else 1.0
        target = sign * special.ndtri(np.where(inside, tails, np.nan))

        centre, width = (np.broadcast_to(each, shape).ravel() for each in self.rough())
        # A posterior narrower than the spacing of the doubles still has its quantiles there.
        width = np.maximum(width, 1e-15 * np.abs(centre))
        trial = centre + target * width

        # As a normal score the distribution function is nearly straight, and Newton is quick.
        def scored(part: Distribution, u: Array) -> tuple[Array, Array]:
            x = part.coordinate.back(u)
            score = sign * special.ndtri(np.minimum(part.sf(x) if upper else part.cdf(x), 1))
            return score, part.density(u) * np.exp(score**2 / 2 + LOG_ROOT_TWO_PI)

        def excess(u: Array, rows: Indices | slice) -> tuple[Array, Array]:
            if len(shape) == 1:
                score, slope = scored(take(self, rows), u)
            else:
                # Several tails for each row: evaluate the rows that have any still open.
                trial[rows] = u
                if isinstance(rows, slice) or 2 * rows.size > self.size or rows.size < 50:
                    both = stack(*scored(self, trial.reshape(shape)))
                else:
                    own, both = np.unique(rows % self.size), np.empty((2, *shape))
                    both[..., own] = scored(take(self, own), trial.reshape(shape)[..., own])
                score, slope = both.reshape(2, -1)[:, rows]
            return score - target[rows], slope

        found = self.coordinate.back(newton(excess, trial, width).reshape(shape))
        if inside.all():
            return found
        first, last = self.support()[:: int(sign)]
        return np.where(tail == 0, first, np.where(tail == 1, last, found))

    def coarse_quantile(self, tail: Numbers, *, upper: bool) -> Array:
        """`quantile`, which in a long table may have only three or four digits."""
        return self.quantile(tail, upper=upper)

    def between(self, tail: float) -> Array:
        """The values that leave `tail` below and above, stacked."""
        return stack(self.ppf(tail), self.isf(tail))

    def mean(self) -> Array:
        origin = self.coordinate.back(self.rough()[0])
        return origin + self.expect(lambda x: x - origin)

    def var(self) -> Array:
        mean = self.mean()
        return np.where(np.isinf(mean), np.inf, self.expect(lambda x: (x - mean) ** 2))

    def std(self) -> Array:
        return np.sqrt(self.var())

    def moment(self, power: float) -> Array:
        """E X^power, for a positive X."""
        shape = np.broadcast_shapes(
            *(value.shape for _, value in self._fields() if isinstance(value, np.ndarray))
        )
        if len(shape) > 1:
            # The components of a mixture, which quadrature needs as a flat batch of rows.
            flat = self.with_arrays(lambda values: np.broadcast_to(values, shape).ravel())
            return flat.moment(power).reshape(shape)
        # Quadrature cannot see that the integral diverges at an end of the support.
        pole = power <= -1 and (self.support()[0] == 0) & (self.pdf(np.zeros(1)) > 0)
        return np.where(pole, np.inf, self.expect(lambda x: x**power))

    def log_mgf(self, t: Numbers) -> Array:
        """log E exp(t X)."""
        if (formula := self.log_mgf_formula(t)) is not None:
            return formula
        origin = self.coordinate.back(self.rough()[0])
        return t * origin + np.log(self.expect(lambda x: np.exp(t * (x - origin))))

    def log_mgf_formula(self, t: Numbers) -> Array | None:
        return None

    def mode(self) -> Array:
        return self.peak(lambda x: 0.0)

    def peak(self, log_stretch: Callable[[Array], Numbers]) -> Array:
        """Where the density is highest once the axis is stretched by `exp(log_stretch(x))`."""
        coordinate, log_density = self.coordinate, self.tabulation.log_density

        def height(u: Array) -> Array:
            return log_density(u) - coordinate.log_slope(u) - log_stretch(coordinate.back(u))

        return np.clip(coordinate.back(self.tabulation.highest(height)), *self.support())

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """Random values, as (count, rows)."""
        return self.ppf(rng.random((count, self.size)))

    def expect(self, function: Callable[[Array], Array], kinks: Iterable[Numbers] = ()) -> Array:
        """E function(X) by quadrature, for the rows of one block (see `solve`).

        Naming the values at which the function has `kinks` saves searching for them.
        """
        coordinate = self.coordinate
        return self.tabulation.expect(function, [coordinate.forward(kink) for kink in kinks])

    def log_density(self, u: Array) -> Array:
        """The log density of the coordinate."""
        return self.logpdf(self.coordinate.back(u)) + self.coordinate.log_slope(u)

    def density(self, u: Array) -> Array:
        return np.exp(self.log_density(u))

    def edges(self) -> Array:
        """Sorted points of the coordinate that span the mass and mark its kinks: (edges, rows)."""
        centre, width = self.rough()
        return centre + SCORES * width

    def breaks(self) -> Array:
        """The values at which the density jumps or has a corner, on a new first axis."""
        return np.empty((0, 1))

    @cached_property
    def tabulation(self) -> Tabulation:
        return Tabulation.of(self.log_density, self.coordinate, per_row(self.edges(), self.size))

    @quiet
    def solve(
        self, question: Question, *arguments: Numbers, cost: int = 1, smooth: Smooth = None
    ) -> Array:
        """`question(block, *arguments)` for every block of rows, joined on the last axis.

        This is how to ask anything of a posterior: memory stays bounded, all cores work, and a
        block is always a concrete distribution. Whatever differs by row must be in `arguments`.
        `cost` is the number of evaluations per row that the question holds at once. `smooth`
        allows interpolation between rows, of the answer or (if it is positive) of its log; a
        coarse one needs few digits.
        """

        def ask(rows: slice) -> Array:
            return floats(question(take(self, rows), *take(arguments, rows)))

        return map_blocks(ask, row_count(self, arguments), cost * self.terms)

    def moments(self) -> Array:
        """The mean and the variance, stacked."""
        return stack(self.mean(), self.var())
