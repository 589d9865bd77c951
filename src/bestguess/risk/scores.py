"""How estimates from one noisy score fare, under three different averages.

Each criterion is first found given the score. Averaging that over the scores of a population, or
of one true value, gives the other two.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from bestguess.decisions import intervals, points
from bestguess.distributions.base import QUADRATURE, Distribution
from bestguess.distributions.coordinates import Asinh
from bestguess.distributions.mixture import Mixture
from bestguess.distributions.point import Point
from bestguess.distributions.symmetric import Normal
from bestguess.errors import InputError
from bestguess.losses import Custom, Loss, ZeroOne
from bestguess.models.measurements.normal import NormalMeasurement
from bestguess.models.posterior import MeasuredBelief, Updated
from bestguess.models.update import update
from bestguess.numerics.adaptive import integrals
from bestguess.numerics.arrays import Array, Indices, floats, per_row, stack
from bestguess.numerics.blocks import map_blocks
from bestguess.numerics.roots import root_between
from bestguess.risk.criteria import nearer

CRITERIA = ("estimate", "risk", "bias", "coverage", "nearness")

Estimator: TypeAlias = Loss | Callable[[Array], Any] | None
"""The Bayes estimate under a loss, a function of the score, or None for the score itself."""

_SCORES = np.array([-9, -5, -2.5, 0, 2.5, 5, 9])[:, None]
# In asinh of the population's width. Further out, a score has too few digits for its error.
_FARTHEST = 18.0


@dataclass(frozen=True, eq=False)
class Trial:
    """A score is the mean of `repeats` tests. Answers are (estimators, CRITERIA, settings)."""

    estimators: Sequence[Estimator]
    prior: Mixture
    se: float
    repeats: float
    loss: Loss
    level: float

    @property
    def error(self) -> float:
        return self.se / self.repeats**0.5

    def among(self, scores: Array, population: Mixture) -> Array:
        """Over the members of the population who got each score."""
        posterior = self._belief(scores, self.prior)
        truth = posterior if population is self.prior else self._belief(scores, population)
        return self._judge(posterior, truth)

    def at(self, true: Array) -> Array:
        """Over the scores that each true value can get."""

        def integrand(z: Array, rows: Indices) -> Array:
            truths = np.broadcast_to(true[rows], z.shape).ravel()
            belief = self._belief(truths + self.error * z.ravel(), self.prior)
            known = MeasuredBelief(Point(truths), self.repeats, belief.data)
            return _weighted(self._judge(belief, known), Normal(0.0, 1.0).pdf(z))

        return self._average(integrand, per_row(_SCORES, true.size))

    def over(self, population: Mixture) -> Array:
        """Over the whole population, each member with one score."""
        low, centre, high = population.ppf(np.array([[0.16], [0.5], [0.84]]))[:, 0]
        axis = Asinh(centre, np.hypot(self.error, (high - low) / 2))

        def integrand(u: Array, rows: Indices | None = None) -> Array:
            scores = axis.back(u).ravel()
            data = self._data(scores)
            log_marginal = map_blocks(
                lambda block: update(data.take(block), population).log_marginal,
                scores.size,
                population.terms,
            )
            density = np.exp(log_marginal.reshape(u.shape) + axis.log_slope(u))
            return _weighted(self.among(scores, population), density)

        edges = np.clip(axis.forward(self._landmarks(population)), -_FARTHEST, _FARTHEST)
        averages = self._average(integrand, np.unique(edges)[:, None])
        if np.abs(edges).max() < _FARTHEST:
            return averages
        # A heavy tail falls geometrically on this axis, or else the average does not exist.
        ends = np.array([[-_FARTHEST, _FARTHEST]])
        last, before = (integrand(ends * share)[0] for share in (1, 1 - 2 / _FARTHEST))
        decay = np.log(np.abs(before / last)) / 2
        tails = np.where(decay > 0.01, last / decay, np.inf)
        matters = np.abs(last) > 1e-6 * self._units().reshape(-1, 1)
        return averages + np.where(matters, tails, 0.0).sum(axis=-1).reshape(averages.shape)

    def _landmarks(self, population: Mixture) -> Array:
        """Scores that span each component, so that no narrow one falls between nodes."""
        marks = [population.atoms().ravel()]
        for part in population.smooth:
            marks.append(part.components.coordinate.back(part.components.edges()).ravel())
        step = 5 * self.error
        rounded = np.unique(np.round(np.concatenate(marks) / step))
        return step * np.unique(rounded + np.array([[-2], [0], [2]]))

    def _units(self) -> Array:
        """A typical size for each criterion of each estimator."""
        return np.tile([np.inf, 0.0, self.error, 1.0, 1.0], len(self.estimators))

    def _average(self, integrand: Callable[[Array, Indices], Array], edges: Array) -> Array:
        averages = integrals(integrand, edges, floor=self._units()[:, None])
        return averages.reshape(len(self.estimators), len(CRITERIA), -1).copy()

    def _data(self, scores: Array) -> NormalMeasurement:
        return NormalMeasurement(scores, np.full(1, self.error))

    def _belief(self, scores: Array, prior: Mixture) -> MeasuredBelief:
        data = self._data(scores)
        posterior = Updated(data, lambda block: update(block, prior).posterior, smooth=False)
        # One block is updated once, and then serves every question.
        whole = update(data, prior).posterior if data.size * prior.terms < 1 << 18 else posterior
        return MeasuredBelief(whole, self.repeats, data)

    def _judge(self, belief: MeasuredBelief, truth: MeasuredBelief) -> Array:
        scores, actual = belief.data.raw(), truth.posterior

        def covered(posterior: Distribution) -> Array:
            lower, upper = intervals.equal_tailed(posterior, self.level)
            return 1 - actual.below(lower) - actual.sf(upper)

        credible, judged = covered(belief.posterior), []
        for estimator in self.estimators:
            if estimator is None:
                guess, coverage = scores, covered(belief.data.alone())
            elif isinstance(estimator, Loss):
                guess, coverage = points.point(belief, estimator), credible
            else:
                guess, coverage = _own_estimates(estimator, scores), floats(np.nan)
            # A mode that was searched for is not exactly the score, even where it should be.
            guess = np.where(np.abs(guess - scores) < 1e-6 * self.error, scores, guess)
            risk = points.expected_loss(truth, self.loss, guess)
            nearness = self._nearness(actual, guess, scores)
            judged.append(stack(guess, risk, guess - actual.mean(), coverage, nearness))
        return np.stack(judged)

    def _nearness(self, actual: Distribution, guess: Array, scores: Array) -> Array:
        """The chance that the guess loses less than the raw score."""
        if (guess == scores).all():
            return floats(0.5)
        cost = self.loss if self.loss.name != "intrinsic" else lambda a, b: (a - b) ** 2
        even = root_between(lambda x: cost(guess, x) - cost(scores, x), guess, scores, 0.0)
        if isinstance(self.loss, Custom | ZeroOne):
            return actual.solve(
                lambda block, own, raw, kink: block.expect(
                    lambda x: nearer(cost(own, x), cost(raw, x)), [kink]
                ),
                guess, scores, np.where(np.isnan(even), guess, even), cost=QUADRATURE,
            )  # fmt: skip
        lower_wins = (actual.below(even) + actual.cdf(even)) / 2
        return np.where(guess == scores, 0.5, np.where(guess < scores, lower_wins, 1 - lower_wins))


def _weighted(judged: Array, density: Array) -> Array:
    """From (estimators, criteria, points) to an integrand of (nodes, outputs, panels)."""
    values = judged.reshape(-1, *density.shape)
    return np.where(density > 0, values * density, 0.0).swapaxes(0, 1)


def _own_estimates(function: Callable[[Array], Any], scores: Array) -> Array:
    try:
        return np.broadcast_to(floats(function(scores)), scores.shape)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The estimator failed: {error}. "
            "It is given an array of scores, and must give an estimate for each."
        ) from error
