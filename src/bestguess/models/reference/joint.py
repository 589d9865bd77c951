"""A normal mean and SD together (Bernardo 2007).

Under the prior 1/σ, with c = S/(2σ₀²) and a gamma pivot Y = S/(2σ²), the expected discrepancy of
(μ₀, σ₀) is floor(c) + curvature(c)·((μ₀ − mean)/σ₀)².
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from bestguess.distributions.gamma import Gamma
from bestguess.models.divergences import SCALE
from bestguess.numerics.arrays import Array, Batch, Indices, quiet, shared, stack
from bestguess.numerics.caching import cached_property
from bestguess.numerics.distinct import once_each
from bestguess.numerics.roots import find_root, newton, root_between

# The midpoint rule over an angle, which also smooths the square roots at a region's two ends.
_ANGLES = (np.arange(128)[:, None] + 0.5) * np.pi / 128


@dataclass(frozen=True, eq=False)
class _Standard:
    """Everything that depends on the sample size alone. Arguments are log c."""

    n: Array

    @cached_property
    def pivot(self) -> Gamma:
        return Gamma((self.n - 1) / 2)

    def _ratios(self, u: Array) -> tuple[Array, Array, Array]:
        """P(Y < c), E[Y/c; Y < c] and E[c/Y; Y > c]."""
        a, c = self.pivot.shape, np.exp(u)
        above = special.gammaincc(a, c) - np.exp(self.pivot.log_density(u) - u)
        inverse = c * np.where(a == 1, special.exp1(c), above / (a - 1))
        return self.pivot.cdf(c), a / c * special.gammainc(a + 1, c), inverse

    def floor(self, u: Array) -> Array:
        """d at the sample mean."""
        below, _, inverse = self._ratios(u)
        shapes = shared(np.broadcast_to(self.pivot.shape, below.shape).ravel())
        spread = SCALE.expected(Gamma(shapes), np.broadcast_to(np.exp(u), below.shape).ravel())
        return (self.n * spread.reshape(below.shape) + below + inverse) / 2

    def curvature(self, u: Array) -> Array:
        below, ratio, _ = self._ratios(u)
        return self.n / 2 * (ratio + 1 - below)

    def slope(self, u: Array) -> Array:
        """The derivative of `floor`."""
        below, ratio, inverse = self._ratios(u)
        return (self.n * (2 * below - 1 - ratio + inverse) + inverse) / 2

    @cached_property
    def best(self) -> Array:
        return find_root(self.slope, *self.pivot.rough())

    @cached_property
    def least(self) -> Array:
        return self.floor(self.best)

    def ends(self, threshold: Array) -> Array:
        """The least and the greatest log c at which d can be as low as `threshold`."""
        reach = np.sqrt(threshold - self.least)
        start = np.log(reach * self.pivot.rough()[1])
        side = np.repeat([-1.0, 1.0], self.n.size)
        n, best, least, reach = np.tile(stack(self.n, self.best, self.least, reach), 2)

        def excess(log_distance: Array, rows: Indices | slice) -> tuple[Array, Array]:
            standard, step = _Standard(n[rows]), side[rows] * np.exp(log_distance)
            rise = standard.floor(best[rows] + step) - least[rows]
            slope = standard.slope(best[rows] + step) * step / (2 * rise)
            return np.log(np.sqrt(rise) / reach[rows]), slope

        found = newton(excess, np.tile(start, 2), 1.0, tolerance=1e-6)
        return (best + side * np.exp(found)).reshape(2, -1)

    def half_width(self, u: Array, threshold: Array) -> Array:
        """How far the region reaches from the sample mean, in units of σ₀."""
        return np.sqrt(np.maximum(threshold - self.floor(u), 0.0) / self.curvature(u))

    def mass(self, threshold: Array) -> Array:
        """The posterior probability that d is at most `threshold`."""
        low, high = self.ends(threshold)
        u = (low + high) / 2 + (high - low) / 2 * np.cos(_ANGLES)
        inside = special.erf(self.half_width(u, threshold) * np.sqrt(self.n / 2))
        terms = np.exp(self.pivot.log_density(u)) * inside * np.sin(_ANGLES)
        return np.pi / 2 * (high - low) * terms.mean(axis=0)

    def region(self, level: float) -> Array:
        """The threshold, the two ends of c, and the reach from the sample mean over √(S/2)."""
        # In a large sample, d less its least is half a χ² on 2 degrees of freedom.
        target = np.log(-np.log1p(-level))

        def excess(log_rise: Array) -> Array:
            mass = np.minimum(self.mass(self.least + np.exp(log_rise)), 1 - 1e-16)
            return np.log(-np.log1p(-mass)) - target

        log_rise = find_root(excess, np.full(self.n.size, target), 0.1, tolerance=1e-9)
        threshold = self.least + np.exp(log_rise)
        low, high = self.ends(threshold)

        def reach(u: Array) -> Array:
            return self.half_width(u, threshold) * np.exp(-u / 2)

        nudge = 1e-5 * (high - low)
        widest = root_between(lambda u: reach(u + nudge) - reach(u - nudge), low, self.best, nudge)
        return stack(threshold, np.exp(low), np.exp(high), reach(widest))


@dataclass(frozen=True, eq=False)
class JointBelief(Batch):
    """What is known of each row's pair. A row of NaN has NaN for every answer."""

    mean: Array
    squares: Array
    n: Array

    def _standard(self, question: Callable[[_Standard], Array]) -> Array:
        sizes = np.nan_to_num(self.n, nan=2.0)
        return once_each(lambda n: question(_Standard(n)), sizes) + 0 * self.n

    def _sd(self, c: Array) -> Array:
        return np.sqrt(self.squares / (2 * c))

    @quiet
    def best_sd(self) -> Array:
        """The intrinsic estimate is this SD with the sample mean."""
        return self._sd(np.exp(self._standard(lambda standard: standard.best)))

    def least_discrepancy(self) -> Array:
        return self._standard(lambda standard: standard.least)

    def expected_discrepancy(self, mean: Array, sd: Array) -> Array:
        standard, u = _Standard(self.n), np.log(self.squares / 2) - 2 * np.log(sd)
        return standard.floor(u) + standard.curvature(u) * ((mean - self.mean) / sd) ** 2

    def region(self, level: float) -> Array:
        """The threshold of the intrinsic region, and its bounds on the mean and on the SD."""
        threshold, low, high, reach = self._standard(lambda standard: standard.region(level))
        reach = reach * np.sqrt(self.squares / 2)
        return stack(threshold, self.mean - reach, self.mean + reach, self._sd(high), self._sd(low))
