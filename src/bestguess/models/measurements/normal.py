"""A measurement with a known standard error: value ~ N(truth, se²)."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy import special

from bestguess.distributions.base import Distribution
from bestguess.distributions.coordinates import IDENTITY
from bestguess.distributions.flat import Flat
from bestguess.distributions.mapped import Affine
from bestguess.distributions.symmetric import Laplace, Normal, Uniform
from bestguess.distributions.truncated import TruncatedNormal
from bestguess.models.likelihood import Likelihood, Piece
from bestguess.models.outcomes import Outcome, Reading
from bestguess.models.quantity import Quantity
from bestguess.models.variance_function import VarianceFunction
from bestguess.numerics.arrays import Array, Numbers
from bestguess.numerics.special import LOG_ROOT_TWO_PI


@dataclass(frozen=True, eq=False)
class NormalMeasurement(Likelihood):
    value: Array
    se: Array
    repeats: Array = field(default_factory=lambda: np.ones(1), kw_only=True)
    """The number of readings of which `value` is the mean."""
    variance_function: VarianceFunction | None = field(default=None, kw_only=True)
    """With one, `se` holds at `value` only, and the likelihood is a quasi-likelihood."""
    origin: Array = field(default_factory=lambda: np.zeros(1), kw_only=True)
    """The level from which `value` is measured, which only a variance function needs."""

    quantity = Quantity("true value", default_loss="squared")
    scale = IDENTITY
    conjugate_name = "normal"
    size_name = "Standard error"
    null = 0.0

    def raw(self) -> Array:
        return self.value

    def log_likelihood(self, truth: Numbers) -> Array:
        return self.alone().logpdf(self._equivalent(truth))

    def chance_of_more(self, truth: Array, ties: Array) -> Array:
        return self.error_cdf((self._equivalent(truth) - self.value) / self.se)

    def next_outcome(self, amount: float | None) -> Outcome:
        # An estimated standard error is taken at face value.
        return Reading(self.se * np.sqrt(self.repeats / (amount or 1.0)))

    def sizes(self) -> Array:
        return self.se

    def noise_limits(self, truth: float, sizes: Array, tails: Array) -> Array:
        df = self.error_df()
        scores = special.ndtri(tails) if df is None else special.stdtrit(np.median(df), tails)
        return truth + sizes * scores

    def errors_given(self) -> bool:
        return True

    def _equivalent(self, truth: Numbers) -> Numbers:
        """The truth that is as far from the value, were the error the same at every level."""
        if self.variance_function is None:
            return truth
        return self.value + (truth - self.value) / self._stretch(truth)

    def _stretch(self, truth: Numbers) -> Array:
        assert self.variance_function is not None
        return self.variance_function.stretch(self.origin + self.value, self.origin + truth)

    def _stretch_under(self, components: Distribution) -> Numbers:
        """The factor on each row's error, where each component's posterior has its mode."""
        if self.variance_function is None:
            return 1.0
        centre, width = self.outline(components)
        stretch = self._stretch(centre)
        for _ in range(2):
            pull = 1 / (1 + (width / (stretch * self.se)) ** 2)
            stretch = self._stretch(self.value + pull * (centre - self.value))
        return stretch

    def _relative_variance(self, level: Numbers) -> Numbers:
        """The variance of each row at this level, over that at its own value."""
        if (function := self.variance_function) is None:
            return 1.0
        return np.exp(function.log(self.origin + level) - function.log(self.origin + self.value))

    def on_scale(self) -> Callable[[Array], Array] | None:
        return super().on_scale() if self.variance_function is None else None

    def alone(self) -> Distribution:
        return Normal(self.value, self.se)

    def information(self) -> Array:
        return 1 / (self.se * self.se)

    def observations(self) -> Numbers:
        return self.repeats

    def working(self) -> tuple[Array, Array]:
        return self.value, self.se

    def extras(self) -> tuple[Array, ...]:
        if (function := self.variance_function) is None:
            return ()
        return (np.arcsinh((self.origin - function.powers[0].end) / function.powers[0].offset),)

    def from_working(self, value: Array, se: Array, extras: tuple[Array, ...]) -> Self:
        origin = np.zeros(1)
        if (function := self.variance_function) is not None and self.origin.any():
            origin = function.powers[0].end + function.powers[0].offset * np.sinh(extras[-1])
        return replace(self, value=value, se=se, repeats=np.ones(1), origin=origin)

    def linearised(self, centre: Numbers) -> tuple[Array, Array]:
        return self.value, self.se**2 * self._relative_variance(centre)

    def located(self, weights: Array) -> tuple[Array, Array]:
        mean = (weights * self.value).sum() / weights.sum()
        return self.value, self.se * np.sqrt(self._relative_variance(mean))

    def log_size(self) -> Array:
        return -2 * np.log(self.se)

    def reweighted(self, raw: Array, information: Array) -> Self:
        return replace(self, value=raw, se=information**-0.5)

    def following(self, function: VarianceFunction) -> Self:
        return replace(self, se=function.smoothed(self.value, self.se), variance_function=function)

    def component(self, centre: Numbers, width: Numbers) -> Distribution:
        return Normal(centre, width)

    def outline(self, components: Distribution) -> tuple[Numbers, Numbers]:
        return components.rough()

    def conjugate(self, components: Distribution) -> list[Piece] | None:
        match components:
            case Normal() if self.variance_function is not None:
                stretch = self._stretch_under(components)
                plain = NormalMeasurement(self.value, self.se * stretch)
                # The saddlepoint density keeps the scale of the error at the value.
                return [
                    Piece(log_marginal + np.log(stretch), posterior)
                    for log_marginal, posterior in plain.conjugate(components) or ()
                ]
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
        if isinstance(components, Normal) and self.variance_function is None:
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
        origin = self.origin if self.variance_function is None else self.origin + shift
        value, se = (self.value - shift) / stretch, self.se / stretch
        return replace(self, value=value, se=se, origin=origin)

    def retrended(self, posterior: Distribution, shift: Array, stretch: Numbers) -> Distribution:
        return Affine(posterior, shift, stretch)
