"""The sampling distribution of a divisor estimator, at a true variance of 1.

S is χ²(n − 1), and Z = √n·(mean − target) is normal about √n·offset. A constant divisor gives a
gamma distribution. One that depends on t = |Z|/√S gives that of its base, plus a correction that
is integrated by itself: so a gain of a millionth keeps its sign.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from bestguess.distributions.gamma import Gamma
from bestguess.numerics.adaptive import gauss_rule, integrals
from bestguess.numerics.arrays import (
    Array,
    Batch,
    Indices,
    Numbers,
    per_row,
    row_totals,
    stack,
    take,
)
from bestguess.numerics.caching import cached_property
from bestguess.numerics.special import LOG_ROOT_TWO_PI
from bestguess.risk.estimators import Divisor

_T_SCORES = np.array([-6, -3.5, -1.7, 0, 1.7, 3.5, 6])[:, None]
_S_SCORES = np.array([-7.5, -4, -1.5, 1.5, 4.5, 9])[:, None]


@dataclass(frozen=True)
class Rule:
    """Values of t with their weights, and the row that each serves."""

    t: Array
    weight: Array
    rows: Indices
    size: int

    def total(self, values: Array) -> Array:
        """From (outputs, nodes) to each row's integral, as (outputs, rows)."""
        return row_totals(self.weight * values, self.rows, self.size)


@dataclass(frozen=True, eq=False)
class Sampling(Batch):
    """One setting a row."""

    n: Array
    offset: Array

    @cached_property
    def squares(self) -> Gamma:
        """The distribution of S."""
        return Gamma((self.n - 1) / 2, 2.0)

    @cached_property
    def shift(self) -> Array:
        """The mean of Z."""
        return np.sqrt(self.n) * np.abs(self.offset)

    @cached_property
    def _t_edges(self) -> Array:
        roots = np.sqrt(self.squares.isf(special.ndtr(_T_SCORES)))
        return np.maximum(self.shift + _T_SCORES, 0.0) / roots

    def rule(self, reach: Numbers, cuts: Sequence[Numbers] = ()) -> Rule:
        """A rule over the likely values of t up to `reach`."""
        edges = np.concatenate([self._t_edges, per_row(stack(0.0, *cuts), self.size)])
        edges = np.fmin(np.fmax(edges, self._t_edges[0]), np.minimum(reach, self._t_edges[-1]))
        unit = (self.n - 1) ** -0.5
        u, weight, rows = gauss_rule(np.arcsinh(edges / unit), 16)
        return Rule(unit[rows] * np.sinh(u), weight * unit[rows] * np.cosh(u), rows, self.size)

    def expect(
        self, rule: Rule, function: Callable[[Array, Indices], Array], kinks: Array, floor: Array
    ) -> Array:
        """E function(S, node) over S and the rule's t, to about 1e-9 of `floor`.

        The function gives (points, outputs, panels), and has `kinks` in S that are (kinks, nodes).
        """
        t, df, shift = rule.t, self.n[rule.rows] - 1, self.shift[rule.rows]
        steepness = 1 + t * t
        mode = (t * shift + np.hypot(t * shift, 2 * np.sqrt(steepness * (df + 1)))) / steepness / 2
        reach = _S_SCORES / np.sqrt(steepness * mode**2 + df + 1)
        edges = 2 * np.log(mode) + np.where(
            reach < 0, 2 * reach - _S_SCORES**2 / (df + 1), 2 * np.log1p(np.abs(reach))
        )
        edges = np.concatenate([edges, np.fmin(np.fmax(np.log(kinks), edges[0]), edges[-1])])
        # The log density of log S is df/2 · (v − expm1(v)) + height, with v = log(S/df).
        height = self.squares.log_density(np.log(self.n - 1))[rule.rows] - LOG_ROOT_TWO_PI
        height += np.log(rule.weight)

        def integrand(log_squares: Array, node: Indices) -> Array:
            root = np.exp(log_squares / 2)
            squares, z, own = root * root, t[node] * root, df[node]
            log_density = (own * (log_squares - np.log(own) + 1) - squares) / 2 + height[node]
            density = root * np.exp(log_density - (z - shift[node]) ** 2 / 2)
            density *= 1 + np.exp(-2 * z * shift[node])
            return np.where(density[:, None] > 0, function(squares, node) * density[:, None], 0.0)

        parts = integrals(integrand, edges, tolerance=1e-6, floor=floor[:, rule.rows])
        return rule.total(parts / rule.weight)

    def cdf(self, divisor: Divisor, values: Array) -> Array:
        """P(estimate ≤ value), for values of shape (values, rows)."""
        below = self.squares.cdf(values * divisor.base)
        rule = self.rule(divisor.reach)
        if not rule.t.size:
            return below
        # A sample with S between value·base and value·divisor(t) passes below the value.
        own, part = take(divisor, rule.rows), self.take(rule.rows)
        step = 1e-5 * rule.t
        fall = (own.extra(rule.t - step) - own.extra(rule.t + step)) / (2 * step * own(rule.t))
        squares = np.clip(values[:, rule.rows] * own(rule.t), 1e-300, 1e300)
        z = rule.t * np.sqrt(squares)
        within = special.ndtr(z - part.shift) - special.ndtr(-z - part.shift)
        return below + rule.total(np.exp(part.squares.log_density(np.log(squares))) * within * fall)
