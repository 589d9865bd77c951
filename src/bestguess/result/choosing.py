"""Acting on each unit, picking some of them, and the rates of error that go with that."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from bestguess.decisions import choices, selection
from bestguess.decisions.steps import backwards, reverses, unmapped
from bestguess.errors import InputError
from bestguess.numerics.arrays import Array, Mask, floats, per_row, quiet
from bestguess.result import checks
from bestguess.result.shrinkage import needed

if TYPE_CHECKING:
    from bestguess.result.result import Result


@dataclass(frozen=True, eq=False)
class Decision:
    """Numbers for one unit, arrays for many. A row with no answer has NaN, and is not acted on."""

    probability: Any
    """The chance that acting is right."""
    loss_if_act: Any
    loss_if_not: Any

    @property
    def act(self) -> Any:
        """Whether acting has the smaller expected loss."""
        return self.loss_if_act < self.loss_if_not


@quiet
def discoveries(result: "Result", threshold: float, rate: float, *, lower: bool) -> Mask:
    """As many rows beyond the threshold as the false discovery rate allows."""
    belief, steps = unmapped(result.belief)
    edge, lower = backwards(steps, floats([threshold])), lower != reverses(steps)
    shrinkage = result.shrinkage
    if shrinkage is not None:
        edge = shrinkage.clear_of(edge, lower=lower)
    false = per_row(choices.chance_short(belief.posterior, edge, lower=lower), result.layout.size)
    units = units_of(result)
    if shrinkage is None or not shrinkage.has_prior:
        # With no prior these are one-sided p-values, whose mean is no false discovery rate.
        return selection.step_up(false, rate, units) & (units > 0)
    return (selection.running_rate(false, units) <= rate) & (units > 0)


@quiet
def false_sign_rate(result: "Result", null: float | None) -> Array:
    belief, steps = unmapped(result.belief)
    shrinkage = result.shrinkage
    if null is not None:
        nulls = backwards(steps, floats([checks.finite(null, "null")]))
    else:
        quantity = result.quantity if shrinkage is None else shrinkage.rows.data.quantity
        if quantity.lower >= 0 and not (shrinkage and shrinkage.has_point_mass):
            raise InputError(
                f"The {quantity.name} cannot be negative, so it has no sign. "
                "Give the value to compare it with as `null`."
            )
        nulls = backwards(steps, np.zeros(1)) if shrinkage is None else shrinkage.nulls()
    return per_row(selection.false_sign_rate(belief.posterior, nulls), result.layout.size)


def null_probability(result: "Result") -> Array:
    shrinkage = needed(result.shrinkage, "null_probability")
    if not shrinkage.has_point_mass:
        raise InputError(
            "This prior has no point mass, so the chance of an exact null is 0 by assumption. Use "
            "the false sign rate, or a `prior` that has one: scale-mixture, unimodal, "
            "point-normal or point-laplace."
        )
    return shrinkage.null_probability()


def running_rate(result: "Result", chances: Array) -> Array:
    return selection.running_rate(chances, units_of(result))


def units_of(result: "Result") -> Array:
    """How many units each row stands for."""
    return np.ones(result.layout.size) if result.shrinkage is None else result.shrinkage.weights()
