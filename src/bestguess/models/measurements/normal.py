"""A measurement with a known standard error: value ~ N(truth, se²)."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.distributions.coordinates import IDENTITY
from bestguess.distributions.flat import Flat
from bestguess.distributions.mapped import Affine
from bestguess.distributions.symmetric import Laplace, Normal, Uniform
from bestguess.distributions.truncated import TruncatedNormal
from bestguess.models.likelihood import Likelihood, Piece
from bestguess.models.quantity import Quantity
from bestguess.numerics.arrays import Array, Numbers
from bestguess.numerics.special import LOG_ROOT_TWO_PI


@dataclass(frozen=True, eq=False)
class NormalMeasurement(Likelihood):
    value: Array
    se: Array
    repeats: Array = field(default_factory=lambda: np.ones(1), kw_only=True)
    """The number of readings of which `value` is the mean."""

    quantity = Quantity("true value", default_loss="squared")
    scale = IDENTITY

    def raw(self) -> Array:
        return self.value

    def log_likelihood(self, truth: Numbers) -> Array:
        return self.alone().logpdf(truth)

    def alone(self) -> Distribution:
        return Normal(self.value, self.se)

    def information(self) -> Array:
        return 1 / (self.se * self.se)

    def observations(self) -> Numbers:
        return self.repeats

    def working(self) -> tuple[Array, Array]:
        return self.value, self.se

    def from_working(self, value: Array, se: Array, extra: Array) -> Likelihood:
        return NormalMeasurement(value, se)

    def component(self, centre: Numbers, width: Numbers) -> Distribution:
        return Normal(centre, width)

    def outline(self, components: Distribution) -> tuple[Numbers, Numbers]:
        return components.rough()

    def conjugate(self, components: Distribution) -> list[Piece] | None:
        match components:
            case Normal(centre, width):
                log_marginal, distance, total = self._normal_marginal(centre, width)
                kept = np.square(width) / total
                mean = centre + kept * distance
                # From the nearer of the two, or a far and wide prior would cancel the digits.
                if kept.max(initial=0) > 0.999:
                    mean = np.where(kept > 0.5, self.value - self.se**2 / total * distance, mean)
                return [Piece(log_marginal, Normal(mean, self.se * np.sqrt(kept)))]
            case Uniform(centre, half):
                cut = TruncatedNormal(self.value, self.se, centre - half, centre + half)
                return [Piece(cut.log_mass - np.log(2 * half), cut)]
            case Laplace(centre, width):
                return [self._exponential_half(centre, width, side) for side in (-1.0, 1.0)]
            case Flat():
                return [Piece(np.zeros(self.size), self.alone())]
        return super().conjugate(components)

    def log_marginal(self, components: Distribution) -> Array:
        if isinstance(components, Normal):
            return np.atleast_2d(self._normal_marginal(components.centre, components.scale)[0])
        return super().log_marginal(components)

    def _normal_marginal(self, centre: Numbers, width: Numbers) -> tuple[Array, Array, Array]:
        distance, total = self.value - centre, self.se * self.se + np.square(width)
        log_marginal = distance * distance / total
        log_marginal += np.log(total)
        log_marginal *= -0.5
        log_marginal -= LOG_ROOT_TWO_PI
        return log_marginal, distance, total

    def _exponential_half(self, centre: Numbers, width: Numbers, side: float) -> Piece:
        ends = (centre, np.inf) if side > 0 else (-np.inf, centre)
        steepness = self.se / width
        cut = TruncatedNormal(self.value - side * self.se * steepness, self.se, *ends)
        tilt = steepness**2 / 2 - side * (self.value - centre) / width
        return Piece(tilt + cut.log_mass - np.log(2 * width), cut)

    def detrended(self, shift: Array, stretch: Numbers) -> Self:
        return replace(self, value=(self.value - shift) / stretch, se=self.se / stretch)

    def retrended(self, posterior: Distribution, shift: Array, stretch: Numbers) -> Distribution:
        return Affine(posterior, shift, stretch)
