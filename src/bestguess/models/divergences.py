"""The intrinsic discrepancy of one observation, for the models with one parameter.

Each has a `slope`, its derivative in the log (for a proportion, the logit) of the guess. The
intrinsic estimate is the root of the expected slope: minimising would lose half the digits.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from bestguess.distributions.base import QUADRATURE, Distribution
from bestguess.distributions.gamma import Gamma
from bestguess.distributions.mapped import Affine, Line, MappedBlock
from bestguess.distributions.point import Point
from bestguess.models.mixed_scales import least_mixed_scale
from bestguess.numerics.arrays import Array, Numbers, floats
from bestguess.numerics.blocks import BLOCK
from bestguess.numerics.distinct import once_each
from bestguess.numerics.roots import find_root


@dataclass(frozen=True)
class Divergence:
    value: Callable[[Array, Array], Array]
    slope: Callable[[Array, Array], Array]
    kinks: Callable[[Array], list[Array]] = lambda guess: [guess]
    """The true values at which the smaller divergence changes sides."""

    def expected(self, posterior: Distribution, value: Numbers) -> Array:
        return posterior.solve(self.average, np.atleast_1d(value), cost=QUADRATURE, smooth="log")

    def average(self, block: Distribution, guess: Array) -> Array:
        """As `expected` for one block. Leading axes of `guess` hold several guesses for a row."""
        if guess.ndim == 1:
            return block.expect(lambda truth: self.value(guess, truth), self.kinks(guess))
        if block.size == 1 and guess.shape[-1] == 1 and guess.size <= BLOCK // QUADRATURE:
            return self.average(block, guess.ravel()).reshape(guess.shape)
        return np.stack([self.average(block, each) for each in guess])

    def least(self, posterior: Distribution) -> Array:
        """The guess with the least expected discrepancy."""
        # A trend only stretches a rate or a variance, and the estimate follows it.
        if isinstance(posterior, Affine) and self is not BINOMIAL and not np.any(posterior.shift):
            return posterior.stretch * self.least(posterior.source)
        return posterior.solve(self._least, cost=QUADRATURE // 4, smooth="log")

    def _least(self, block: Distribution) -> Array:
        if isinstance(block, Point):
            return block.value
        if self is SCALE and isinstance(block, Gamma):
            return block.scale * best_pivot(block.shape) ** block.power
        if isinstance(block, MappedBlock) and isinstance(line := block.map, Line):  # noqa: SIM102
            if self is not BINOMIAL and not np.any(line.shift):
                return line.stretch * self._least(block.source)
        mixed = least_mixed_scale(block) if self is SCALE else None
        return self.search(block) if mixed is None else mixed

    def search(self, block: Distribution) -> Array:
        """As `least` for one block, with no shortcut."""
        back = block.coordinate.back
        centre, width = block.rough()

        def slope(u: Array) -> Array:
            guess = np.clip(back(u), *block.support())
            return block.expect(lambda truth: self.slope(guess, truth), self.kinks(guess))

        root = find_root(slope, centre, width / 8, tolerance=1e-9)
        return np.where(width == 0, back(centre), np.clip(back(root), *block.support()))


def _scale(guess: Array, truth: Array) -> Array:
    distance = np.abs(np.log(guess / truth))
    return distance + np.expm1(-distance)


def _scale_slope(guess: Array, truth: Array) -> Array:
    return (guess - truth) / np.maximum(guess, truth)


def _poisson(guess: Array, truth: Array) -> Array:
    return special.kl_div(np.minimum(guess, truth), np.maximum(guess, truth))


def _poisson_slope(guess: Array, truth: Array) -> Array:
    return np.where(truth < guess, guess - truth, special.rel_entr(guess, truth))


def bernoulli_kl(p: Array, q: Array) -> Array:
    """KL(p || q) for one trial, keeping its digits when the two are close."""
    # A ratio under 1e-16 would round to log 0, although its term is next to nothing.
    up, down = (np.maximum(step, -1 + 2e-16) for step in ((p - q) / q, (q - p) / (1 - q)))
    return p * np.log1p(up) + (1 - p) * np.log1p(down)


def _binomial(guess: Array, truth: Array) -> Array:
    # The divergence from the more extreme of the two is the smaller.
    extreme = truth * (1 - truth) < guess * (1 - guess)
    # A truth that only rounds to 1 must not make the divergence infinite.
    inside = np.minimum(truth, 1 - 1e-16)
    divergence = bernoulli_kl(np.where(extreme, truth, guess), np.where(extreme, guess, inside))
    return np.where(guess == truth, 0.0, divergence)


def _binomial_slope(guess: Array, truth: Array) -> Array:
    spread = guess * (1 - guess)
    outwards = np.where(spread > 0, spread * (special.logit(guess) - special.logit(truth)), 0.0)
    return np.where(truth * (1 - truth) <= spread, guess - truth, outwards)


SCALE = Divergence(_scale, _scale_slope)
"""For the rate of an exponential reading. For the variance of a normal one it is half this."""
POISSON = Divergence(_poisson, _poisson_slope)
"""For a rate, per unit of exposure."""
BINOMIAL = Divergence(_binomial, _binomial_slope, lambda guess: [guess, 1 - guess])


def best_pivot(shape: Numbers) -> Array:
    """The c that minimises E SCALE(c, Y) for Y gamma of this shape; about shape − 1/2.

    It gives every intrinsic estimate of a scale: a variance with sum of squares S is S/(2c).
    """

    def solve(shapes: Array) -> Array:
        flat = Gamma(shapes.ravel())
        return flat.solve(SCALE.search, cost=QUADRATURE).reshape(shapes.shape)

    return once_each(solve, floats(shape))
