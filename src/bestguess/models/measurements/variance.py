"""A sample variance of normal readings: df · variance / truth is chi-squared."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy import special

from bestguess.distributions.base import Distribution
from bestguess.distributions.coordinates import LOG
from bestguess.distributions.flat import Flat
from bestguess.distributions.gamma import Gamma
from bestguess.models.divergences import SCALE
from bestguess.models.likelihood import Likelihood, Piece
from bestguess.models.outcomes import LogVariance, Outcome
from bestguess.models.quantity import Quantity
from bestguess.numerics.arrays import Array, Numbers, floats
from bestguess.numerics.distinct import once_each
from bestguess.numerics.special import log_rising


@dataclass(frozen=True, eq=False)
class VarianceMeasurement(Likelihood):
    variance: Array
    df: Array
    fitted: Array = field(default_factory=lambda: np.zeros(1), kw_only=True)
    """The readings beyond `df`: 1 where each row's own mean was estimated."""

    quantity = Quantity("variance", lower=0.0)
    scale = LOG
    divergence = SCALE
    size_name = "Degrees of freedom"
    upward = 0.85
    conjugate_name = "inverse-gamma"

    def raw(self) -> Array:
        return self.variance

    def log_likelihood(self, truth: Numbers) -> Array:
        half = self.df / 2
        return np.where(truth > 0, Gamma(half, truth / half).logpdf(self.variance), -np.inf)

    def chance_of_more(self, truth: Array, ties: Array) -> Array:
        return LogVariance(self.df).at_least(np.log(self.variance), truth)

    def next_outcome(self, amount: float | None) -> Outcome:
        return LogVariance(np.full(1, amount or 1.0))

    def sizes(self) -> Array:
        return self.df

    def noise_limits(self, truth: float, sizes: Array, tails: Array) -> Array:
        return truth * special.gammaincinv(sizes / 2, tails) * 2 / sizes

    def alone(self) -> Distribution:
        return Gamma(self.df / 2, self.df / 2 * self.variance, -1.0)

    def information(self) -> Array:
        return np.where(self.df > 0, self.observations() / 2, 0.0)

    def observations(self) -> Numbers:
        return self.df + self.fitted

    def working(self) -> tuple[Array, Array]:
        return np.log(self.variance), np.sqrt(2 / self.df)

    def from_working(self, value: Array, se: Array, extras: tuple[Array, ...]) -> Self:
        return type(self)(np.exp(value), 2 / se**2)

    def log_size(self) -> Array:
        # A variance is not taken to follow its degrees of freedom.
        return np.zeros(1)

    def lean(self, centre: float) -> int:
        return 1

    def linearised(self, centre: Numbers) -> tuple[Array, Array]:
        bias, variance = once_each(
            lambda half: np.stack([special.digamma(half) - np.log(half), special.zeta(2, half)]),
            self.df / 2,
        )
        return np.log(self.variance) - bias, variance

    def component(self, centre: Numbers, width: Numbers) -> Distribution:
        shape = 1 / np.square(width)
        return Gamma(shape, shape * np.exp(centre), -1.0)

    def outline(self, components: Distribution) -> tuple[Numbers, Numbers]:
        assert isinstance(components, Gamma)
        return np.log(components.scale / components.shape), components.shape**-0.5

    def skew(self, centre: Numbers) -> Numbers:
        return -1.0

    def conjugate(self, components: Distribution) -> list[Piece] | None:
        half = self.df / 2
        squares = half * self.variance
        # At a variance of exactly 0 the density is 0 or infinite, whatever the truth.
        positive = np.maximum(self.variance, 1e-300)
        if isinstance(components, Flat):
            shape = np.where((half > 1) & (squares > 0), half - 1, np.nan)
            return [Piece(np.log(half / shape) + 0 * squares, Gamma(shape, squares, -1.0))]
        if (posterior := self.posterior_under(components)) is not None:
            assert isinstance(components, Gamma)
            shape, scale = floats(components.shape), components.scale
            constant = log_rising(shape, half) - half * np.log(scale / half) - special.gammaln(half)
            log_marginal = constant - (shape + half) * np.log1p(squares / scale)
            log_marginal += special.xlogy(half - 1, positive)
            return [Piece(log_marginal, posterior)]
        return Likelihood.conjugate(replace(self, variance=positive), components)

    def posterior_under(self, components: Distribution) -> Distribution | None:
        if not (isinstance(components, Gamma) and components.power == -1):
            return None
        half = self.df / 2
        return Gamma(components.shape + half, components.scale + half * self.variance, -1.0)

    def detrended(self, shift: Array, stretch: Numbers) -> Self:
        return replace(self, variance=np.exp(-shift) * self.variance)
