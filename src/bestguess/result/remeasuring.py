"""The value of one more measurement, for any kind of result."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from bestguess.decisions import information
from bestguess.decisions.choices import Stakes
from bestguess.decisions.steps import backwards, forwards, reverses, unmapped
from bestguess.distributions.beta import Beta
from bestguess.distributions.coordinates import opening
from bestguess.distributions.gamma import Gamma
from bestguess.distributions.mapped import Affine
from bestguess.errors import InputError
from bestguess.models.belief import Belief, PartialBelief
from bestguess.models.outcomes import (
    Count,
    LogVariance,
    Outcome,
    Reading,
    Successes,
)
from bestguess.models.posterior import MeasuredBelief
from bestguess.models.reference.model import Solved
from bestguess.models.reference.poisson import ExpectedCount
from bestguess.numerics.arrays import Array, Indices, floats, quiet, shared, take
from bestguess.result import checks

if TYPE_CHECKING:
    from bestguess.result.result import Result


@quiet
def value_of_measurement(
    result: "Result",
    threshold: float | None,
    stakes: Stakes,
    amount: float | None = None,
    rows: Indices | None = None,
) -> Array:
    belief, steps = unmapped(result.belief if rows is None else take(result.belief, rows))
    amount = None if amount is None else checks.positive(amount, "amount")
    outcome = _next_outcome(belief, amount).with_arrays(shared)
    if isinstance(outcome, Successes) and amount is not None and amount % 1:
        raise InputError(f"`amount` is a number of trials, and must be whole; not {amount}.")
    if threshold is None:
        if stakes != Stakes():
            raise InputError("Costs need a `threshold`: the value that a unit has to beat.")
        shown = partial(forwards, steps) if steps else None
        return information.value_for_estimate(belief.posterior, outcome, shown)
    edge = checks.finite(threshold, "threshold")
    sign = -1.0 if stakes.lower_is_better != reverses(steps) else 1.0
    straight = stakes.by_distance and stakes.wrong_action == stakes.missed_action and not steps
    return information.value_for_choice(
        belief.posterior,
        outcome,
        lambda truth: sign * stakes.gain(forwards(steps, truth), edge),
        backwards(steps, floats([edge])),
        stakes.wrong_action if straight else None,
    )


def _next_outcome(belief: Belief, amount: float | None) -> Outcome:
    if isinstance(belief, MeasuredBelief):
        return belief.data.next_outcome(amount)
    more = np.full(1, amount or 1.0)
    answered = (belief.source if isinstance(belief, PartialBelief) else belief).posterior
    match answered:
        case Beta():
            return Successes(more if amount else floats(belief.observations))
        case Affine(source=Solved(model=ExpectedCount())):
            return Count(more if amount else floats(belief.observations))
        case Gamma(power=power) if power < 0:
            return LogVariance(more, -1 / power)
    # Otherwise further readings act about as a normal measurement, as precise as those in hand.
    lower, upper = answered.support()
    scale = opening((np.fmin(lower, 0.0), upper))
    ends = scale.forward(belief.posterior.ppf(special.ndtr(floats([[-1], [1]]))))
    return Reading((ends[1] - ends[0]) / 2 * np.sqrt(belief.observations / more), scale)
