"""A count of events in some exposure: count ~ Poisson(truth · exposure)."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from bestguess.distributions.base import Distribution
from bestguess.distributions.coordinates import LOG
from bestguess.distributions.flat import Flat
from bestguess.distributions.gamma import Gamma
from bestguess.models.divergences import POISSON
from bestguess.models.events import NONE, Events, corrected
from bestguess.models.likelihood import Likelihood, Piece
from bestguess.models.outcomes import Count, Outcome
from bestguess.models.quantity import Quantity
from bestguess.numerics.arrays import Array, Numbers, floats, per_row
from bestguess.numerics.special import log_rising


@dataclass(frozen=True, eq=False)
class PoissonMeasurement(Likelihood):
    count: Array
    exposure: Array

    quantity = Quantity("rate", lower=0.0, default_loss="squared")
    scale = LOG
    divergence = POISSON
    size_name = "Exposure"
    conjugate_name = "gamma"

    def raw(self) -> Array:
        return self.count / self.exposure

    def log_likelihood(self, truth: Numbers) -> Array:
        # As a function of its mean, a Poisson probability is a gamma density.
        return Gamma(self.count + 1).logpdf(truth * self.exposure)

    def chance_of_more(self, truth: Array, ties: Array) -> Array:
        return Count(self.exposure).more_than(self.count, truth, ties)

    def next_outcome(self, amount: float | None) -> Outcome:
        return Count(np.full(1, amount) if amount else self.exposure)

    def noise_limits(self, truth: float, sizes: Array, tails: Array) -> Array:
        return corrected(floats(special.pdtrik(tails, truth * sizes))) / sizes

    def alone(self) -> Distribution:
        return Gamma(self.count + 0.5, 1 / self.exposure)

    def information(self) -> Array:
        return self.exposure

    def working(self) -> tuple[Array, Array]:
        return np.log((self.count + 0.5) / self.exposure), (self.count + 0.5) ** -0.5

    def from_working(self, value: Array, se: Array, extras: tuple[Array, ...]) -> Self:
        padded = np.maximum(se**-2, 0.5)
        return replace(self, count=padded - 0.5, exposure=padded * np.exp(-value))

    def located(self, weights: Array) -> tuple[Array, Array]:
        (values, errors), (kind,) = self.working(), self.events()
        pooled = np.log(((weights * self.count).sum() + 0.5) / (weights * self.exposure).sum())
        return values + kind.placed(values, pooled), errors

    def events(self) -> list[Events]:
        return [Events(-1, per_row(self.count, self.size), np.log(self.exposure), NONE)]

    def with_events(self, kind: Events, count: float) -> Self:
        return replace(self, count=np.full(self.size, count))

    def lean(self, centre: float) -> int:
        return -1

    def reweighted(self, raw: Array, information: Array) -> "QuasiPoisson":
        # The likelihood of a negative binomial total leans the other way, by up to one event.
        count, lost = raw * information, np.nan_to_num(1 - information / self.exposure)
        return QuasiPoisson(count + lost * count / (count + 1), information, self.exposure)

    def linearised(self, centre: Numbers) -> tuple[Array, Array]:
        expected = self.exposure * np.exp(centre)
        return centre + self.count / expected - 1, 1 / expected

    def component(self, centre: Numbers, width: Numbers) -> Distribution:
        return Gamma(1 / np.square(width), np.square(width) * np.exp(centre))

    def outline(self, components: Distribution) -> tuple[Numbers, Numbers]:
        assert isinstance(components, Gamma)
        return np.log(components.mean()), components.shape**-0.5

    def skew(self, centre: Numbers) -> Numbers:
        return 1.0

    def conjugate(self, components: Distribution) -> list[Piece] | None:
        count, exposure = self.count, self.exposure
        if isinstance(components, Flat):
            return [Piece(0 * count - np.log(exposure), Gamma(count + 1, 1 / exposure))]
        if (posterior := self.posterior_under(components)) is not None:
            assert isinstance(components, Gamma)
            shape, odds = components.shape, components.scale * exposure
            log_marginal = log_rising(shape, count) - special.gammaln(count + 1)
            log_marginal = log_marginal + count * np.log(odds) - (shape + count) * np.log1p(odds)
            return [Piece(log_marginal, posterior)]
        return super().conjugate(components)

    def posterior_under(self, components: Distribution) -> Distribution | None:
        if not (isinstance(components, Gamma) and components.power == 1):
            return None
        return Gamma(components.shape + self.count, 1 / (1 / components.scale + self.exposure))

    def detrended(self, shift: Array, stretch: Numbers) -> Self:
        return replace(self, exposure=self.exposure * np.exp(shift))


@dataclass(frozen=True, eq=False)
class QuasiPoisson(PoissonMeasurement):
    """What an overdispersed count is worth. A high one loses more, so that is not its size."""

    whole_exposure: Array

    def log_size(self) -> Array:
        return np.log(self.whole_exposure)

    def extras(self) -> tuple[Array, ...]:
        return (self.log_size() / 2,)

    def from_working(self, value: Array, se: Array, extras: tuple[Array, ...]) -> Self:
        rows = super().from_working(value, se, ())
        return replace(rows, whole_exposure=np.exp(2 * extras[0]))
