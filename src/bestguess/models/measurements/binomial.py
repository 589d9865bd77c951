"""Successes out of trials: successes ~ Binomial(trials, truth)."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy import special

from bestguess.distributions.base import Distribution
from bestguess.distributions.beta import Beta
from bestguess.distributions.coordinates import LOGIT
from bestguess.distributions.flat import Flat
from bestguess.distributions.mixture import Mixture, Part
from bestguess.distributions.point import Point
from bestguess.models.divergences import BINOMIAL
from bestguess.models.events import EVERY, NONE, Events, corrected
from bestguess.models.likelihood import Likelihood, Piece
from bestguess.models.outcomes import Outcome, Successes
from bestguess.models.quantity import Quantity
from bestguess.numerics.arrays import Array, Numbers, floats, per_row
from bestguess.numerics.special import log_rising


@dataclass(frozen=True, eq=False)
class BinomialMeasurement(Likelihood):
    successes: Array
    trials: Array
    shift: Array = field(default_factory=lambda: np.zeros(1))
    """Moves the row's prior along the logit. No change of the data could do that."""

    quantity = Quantity("proportion", lower=0.0, upper=1.0, default_loss="squared")
    scale = LOGIT
    divergence = BINOMIAL
    size_name = "Trials"
    conjugate_name = "beta"

    @property
    def failures(self) -> Array:
        return self.trials - self.successes

    def raw(self) -> Array:
        return self.successes / self.trials

    def log_likelihood(self, truth: Numbers) -> Array:
        # As a function of p, a binomial probability is a beta density over n + 1.
        return Beta(self.successes + 1, self.failures + 1).logpdf(truth) - np.log1p(self.trials)

    def chance_of_more(self, truth: Array, ties: Array) -> Array:
        return Successes(self.trials).more_than(self.successes, truth, ties)

    def next_outcome(self, amount: float | None) -> Outcome:
        # Rows that disagree are worth a fraction of their trials.
        return Successes(np.full(1, amount) if amount else np.ceil(self.trials))

    def noise_limits(self, truth: float, sizes: Array, tails: Array) -> Array:
        return np.minimum(corrected(floats(special.bdtrik(tails, sizes, truth))) / sizes, 1)

    def on_scale(self) -> Callable[[Array], Array] | None:
        if self.shift.any():
            return None
        # Not through the proportion itself, which near 1 has lost its digits.
        shape, ways = Beta(self.successes + 1, self.failures + 1), np.log1p(self.trials)
        return lambda u: shape.log_density(u) - LOGIT.log_slope(u) - ways

    def alone(self) -> Distribution:
        return Beta(self.successes + 0.5, self.failures + 0.5)

    def information(self) -> Array:
        return self.trials

    def working(self) -> tuple[Array, Array]:
        a, b = self.successes + 0.5, self.failures + 0.5
        return np.log(a / b) - self.shift, np.sqrt(1 / a + 1 / b)

    def extras(self) -> tuple[Array, ...]:
        return (self.shift,)

    def from_working(self, value: Array, se: Array, extras: tuple[Array, ...]) -> Self:
        odds = np.exp(value + extras[0])
        successes = np.maximum((1 + odds) / se**2 - 0.5, 0.0)
        failures = np.maximum((1 + 1 / odds) / se**2 - 0.5, 0.0)
        return type(self)(successes, successes + failures, *extras)

    def located(self, weights: Array) -> tuple[Array, Array]:
        (values, errors), kinds = self.working(), self.events()
        successes, failures = ((weights * kind.counts).sum() + 0.5 for kind in kinds)
        pooled = np.log(successes / failures) - (weights * self.shift).sum() / weights.sum()
        return values + sum(kind.placed(values, pooled) for kind in kinds), errors

    def events(self) -> list[Events]:
        log_trials = np.log(self.trials)
        return [
            Events(-1, per_row(self.successes, self.size), log_trials + self.shift, NONE),
            Events(1, per_row(self.failures, self.size), log_trials - self.shift, EVERY),
        ]

    def with_events(self, kind: Events, count: float) -> Self:
        events = np.minimum(count, self.trials)
        return replace(self, successes=events if kind.side < 0 else self.trials - events)

    def lean(self, centre: float) -> int:
        # A beta distribution about one half is even.
        return int(np.sign(centre)) if abs(centre) > 0.7 else 0

    def reweighted(self, raw: Array, information: Array) -> Self:
        return replace(self, successes=np.clip(raw, 0, 1) * information, trials=information)

    def linearised(self, centre: Numbers) -> tuple[Array, Array]:
        expected, other = special.expit(floats(centre)), special.expit(-floats(centre))
        spread = expected * other
        return centre + (self.raw() - expected) / spread, 1 / (self.trials * spread)

    def component(self, centre: Numbers, width: Numbers) -> Distribution:
        return Beta(*((1 + np.exp(side * centre)) / np.square(width) for side in (1, -1)))

    def outline(self, components: Distribution) -> tuple[Numbers, Numbers]:
        assert isinstance(components, Beta)
        return np.log(components.a / components.b), np.sqrt(1 / components.a + 1 / components.b)

    def skew(self, centre: Numbers) -> Numbers:
        return -np.tanh((centre + self.shift) / 2)

    def conjugate(self, components: Distribution) -> list[Piece] | None:
        components = Beta(1.0, 1.0) if isinstance(components, Flat) else self._moved(components)
        if not isinstance(components, Beta):
            return super().conjugate(components)
        a, b, successes, failures = components.a, components.b, self.successes, self.failures
        ways = -np.log1p(self.trials) - special.betaln(successes + 1, failures + 1)
        log_marginal = log_rising(a, successes) + log_rising(b, failures)
        log_marginal += ways - log_rising(a + b, self.trials)
        return [Piece(log_marginal, Beta(a + successes, b + failures))]

    def _moved(self, components: Distribution) -> Distribution:
        """The components with their means shifted, and their widths on the logit kept."""
        if not self.shift.any():
            return components
        if isinstance(components, Point):
            return Point(LOGIT.back(LOGIT.forward(components.value) + self.shift))
        assert isinstance(components, Beta)
        return self._moved_beta(components)

    def _moved_beta(self, components: Beta) -> Distribution:
        centre, width = self.outline(components)
        return self.component(centre + self.shift, width)

    def detrended(self, shift: Array, stretch: Numbers) -> Self:
        return replace(self, shift=shift)

    def retrended(self, posterior: Distribution, shift: Array, stretch: Numbers) -> Distribution:
        return posterior

    def uninformed(self, prior: Mixture) -> Distribution:
        rows = np.ones(self.shift.size)
        return Mixture(tuple(Part(p.weight * rows, self._moved(p.components)) for p in prior.parts))


class BetaRegression(BinomialMeasurement):
    """As in the textbook model, a shift keeps the concentration a + b instead of the width."""

    def _moved_beta(self, components: Beta) -> Distribution:
        centre, total = self.outline(components)[0] + self.shift, components.a + components.b
        return Beta(total * special.expit(centre), total * special.expit(-centre))
