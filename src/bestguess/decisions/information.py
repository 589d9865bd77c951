"""The expected value of sample information (Raiffa and Schlaifer 1961, chapter 4)."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from bestguess.decisions.bells import Bells
from bestguess.distributions.base import QUADRATURE, Distribution, Question
from bestguess.distributions.composite import Repeated
from bestguess.distributions.coordinates import IDENTITY
from bestguess.models.outcomes import Outcome, Reading
from bestguess.numerics.arrays import Array, floats, per_row, quiet, row_count, stack, take
from bestguess.numerics.roots import root_between

Function = Callable[[Array], Array]

_REACH = 6.5
_SCORES = np.linspace(-4.8, 4.8, 49)[:, None]


@quiet
def value_for_choice(
    posterior: Distribution, outcome: Outcome, gain: Function, turn: Array, slope: float | None
) -> Array:
    """How far an outcome would cut the expected loss of a choice between two acts.

    `gain` is what one act saves over the other: negative below the truth `turn`, positive above,
    and with a `slope` if it is a straight line. The best rule takes that act for outcomes from
    some c up, at which the expected gain becomes 0. So

        value = E[gain · P(outcome ≥ c | truth)] − max(E gain, 0).
    """

    def question(block: Distribution, outcome: Outcome, turn: Array) -> Array:
        if slope and isinstance(outcome, Reading) and (bells := _bells(block, outcome)):
            return slope * bells.value_of_reading(outcome.se, turn)
        return _for_choice(block, outcome, turn, gain, [] if slope else [turn])

    return _solve(posterior, question, outcome, turn)


def _bells(block: Distribution, reading: Reading) -> Bells | None:
    return Bells.of(block) if reading.scale is IDENTITY else None


def _solve(posterior: Distribution, question: Question, *arguments: Any) -> Array:
    """The arguments follow from each row's data, so rows that are copies share them too."""
    if isinstance(posterior, Repeated):
        examples = np.zeros(posterior.distinct.size, np.intp)
        examples[posterior.kinds] = np.arange(posterior.size)
        return _solve(posterior.distinct, question, *take(arguments, examples))[posterior.kinds]
    return posterior.solve(question, *arguments, cost=QUADRATURE // 8, smooth="linear")


def _for_choice(
    block: Distribution, outcome: Outcome, turn: Array, gain: Function, kinks: list[Array]
) -> Array:
    now = block.expect(gain, kinks)
    if np.isinf(now).any():
        # One act may have an infinite expected loss. The other is then taken, and has a finite one.
        saved = block.expect(lambda truth: np.maximum(gain(truth), 0.0), [turn])
        lost = block.expect(lambda truth: np.maximum(-gain(truth), 0.0), [turn])
        now = np.where(np.isinf(now), saved - lost, now)

    def gain_after(y: Array) -> Array:
        weighted = block.expect(lambda truth: gain(truth) * outcome.likelihood(y, truth), kinks)
        after = weighted / block.expect(lambda truth: outcome.likelihood(y, truth))
        # The expected gain may be infinite after the outcome too.
        after = np.where(np.isinf(weighted), np.sign(now), after)
        # An outcome that no node can explain is so sharp that it speaks for itself.
        return np.where(
            np.isfinite(after) & (after != 0), after, np.sign(y - outcome.near(turn, 0.0))
        )

    tail = special.ndtr(-_REACH)
    ends = stack(outcome.near(block.ppf(tail), -_REACH), outcome.near(block.isf(tail), _REACH))
    lowest, highest = per_row(ends, row_count(block, outcome, turn))
    step = np.minimum(outcome.near(turn, 1.0) - outcome.near(turn, -1.0), highest - lowest)
    cut = root_between(gain_after, lowest, highest, 1e-4 * step)
    # Changing course pays only on the side not now taken, which avoids a difference of sums.
    taken = now > 0
    value = block.expect(lambda truth: gain(truth) * (outcome.at_least(cut, truth) - taken), [turn])
    value = np.where(np.isnan(cut), 0.0, np.fmax(value, 0.0))
    return np.where(np.isnan(now) | np.isinf(value), np.nan, value)


@quiet
def value_for_estimate(posterior: Distribution, outcome: Outcome, shown: Function | None) -> Array:
    """How far an outcome would cut the variance of the truth, or of a function `shown` of it."""

    def question(block: Distribution, outcome: Outcome) -> Array:
        value = None
        if not shown and isinstance(outcome, Reading) and (bells := _bells(block, outcome)):
            value = bells.variance_explained(outcome.se)
        return _for_estimate(block, outcome, shown or floats) if value is None else value

    return _solve(posterior, question, outcome)


def _for_estimate(block: Distribution, outcome: Outcome, shown: Function) -> Array:
    # The borders of bins that hold the outcomes: half even, and half following the quantiles.
    following = outcome.near(block.ppf(special.ndtr(_SCORES)), _SCORES / 2)
    first, last = (outcome.near(block.ppf(special.ndtr(z)), z) for z in _SCORES[[0, -1], 0])
    borders = (following + np.linspace(first, last, len(_SCORES))) / 2
    mean = block.expect(shown)
    variance = block.expect(lambda truth: (shown(truth) - mean) ** 2)

    def above(y: Array) -> Array:
        return stack(
            block.expect(lambda truth: outcome.at_least(y, truth)),
            block.expect(lambda truth: (shown(truth) - mean) * outcome.at_least(y, truth)),
        )

    rows = row_count(block, outcome)
    chances, shifts = per_row(np.stack([above(y) for y in borders], axis=1), rows)

    def explained(every: int) -> Array:
        chance = -np.diff(chances[::every], axis=0, prepend=1, append=0)
        shift = np.diff(shifts[::every], axis=0, prepend=0, append=0)
        return np.where(chance > 1e-10, shift**2 / chance, 0.0).sum(axis=0)

    # Bins lose a share that goes as their width squared, unless each holds one whole number.
    value = explained(1) if outcome.discrete else (4 * explained(1) - explained(2)) / 3
    return np.where(np.isfinite(variance), np.minimum(value, variance), variance)
