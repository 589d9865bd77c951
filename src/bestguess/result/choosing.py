"""Acting on each unit, picking some of them, and the rates of error that go with that."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from bestguess.decisions import choices, selection
from bestguess.decisions.steps import backwards, forwards, reverses, unmapped
from bestguess.errors import InputError
from bestguess.models.belief import Belief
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


@dataclass(frozen=True, eq=False)
class Claims:
    """Each row's claim: that its truth is past an edge. Of two, it makes the likelier."""

    result: "Result"
    tails: list[tuple[Array, bool]]
    """For each side, its edge on the model's own scale, and whether the claim lies below that."""
    false: Array
    """The chance that the claim is false."""
    sides: dict[str, Mask]
    """The rows that claim "above", and those that claim "below"."""
    has_margin: bool
    """Whether a truth just past an edge counts as false."""

    @classmethod
    @quiet
    def of(cls, result: "Result", edges: Mapping[str, float]) -> "Claims":
        belief, steps = unmapped(result.belief)
        tails, has_margin = [], False
        for side, value in edges.items():
            edge, lower = backwards(steps, floats([value])), (side == "below") != reverses(steps)
            if result.shrinkage is not None:
                asked, edge = edge, result.shrinkage.clear_of(edge, lower=lower)
                has_margin |= bool((np.abs(edge - asked) > 0).any())
            tails.append((edge, lower))
        short = [
            per_row(choices.chance_short(belief.posterior, edge, lower=lower), result.layout.size)
            for edge, lower in tails
        ]
        false = np.min(short, axis=0)
        likelier = np.argmin(short, axis=0)
        sides = {side: likelier == place for place, side in enumerate(edges)}
        return cls(result, tails, false, sides, has_margin)

    @quiet
    def probability(self) -> Array:
        """The chance that the claim is true: 1 − `false`, but from its own tail where small."""
        posterior = unmapped(self.result.belief)[0].posterior
        true = 1 - self.false
        if (small := true < 1e-6).any():
            own = [choices.chance_beyond(posterior, x, lower=lower) for x, lower in self.tails]
            true = np.where(small, np.max(np.broadcast_arrays(*own), axis=0), true)
        return true

    @quiet
    def discoveries(self, rate: float) -> Mask:
        """As many rows as the false discovery rate allows, on all sides together."""
        units = units_of(self.result)
        if has_prior(self.result):
            return (selection.running_rate(self.false, units) <= rate) & (units > 0)
        # With no prior `false` is a one-sided p-value, and twice the smaller of two is two-sided.
        p_values = np.minimum(len(self.tails) * self.false, 1)
        return selection.step_up(p_values, rate, units) & (units > 0)


def has_prior(result: "Result") -> bool:
    return result.shrinkage is not None and result.shrinkage.has_prior


def is_ratio(result: "Result") -> bool:
    """Whether t and 1/t lie equally far from no effect."""
    if result.ratio is not None:
        return result.ratio
    return result.quantity.lower == 0 and "ratio" in result.quantity.name.split()


@quiet
def stays_ratio(result: "Result", transformed: Belief) -> bool:
    """Whether a transform of a ratio keeps reciprocals reciprocal, as a power does."""
    if not is_ratio(result):
        return False
    # The transform is the last step, and the steps are listed last first.
    images = forwards(unmapped(transformed)[1][:1], floats([0.5, 0.8, 1, 1.25, 2]))
    return bool((images > 0).all() and np.allclose(images * images[::-1], 1))


def both_edges(result: "Result", value: float, name: str) -> dict[str, float]:
    """The value that a discovery has to be above, and the one that it has to be below."""
    quantity = result.quantity
    if is_ratio(result):
        if value <= 0:
            raise InputError(
                f"For a ratio, `{name}` must be above 0, not {value:g}. Give 1 for any change, "
                "or a ratio such as 1.25 for changes past 1.25 or 1/1.25."
            )
        return {"above": max(value, 1 / value), "below": min(value, 1 / value)}
    if _has_sign(result):
        if value < 0:
            raise InputError(
                f"On two sides, `{name}` is a distance from 0 and cannot be negative. "
                f"Give {-value:g} for true values above {-value:g} or below {value:g}."
            )
        return {"above": abs(value), "below": 0.0 - value}
    if not quantity.lower <= value <= quantity.upper:
        raise InputError(
            f"The {quantity.name} cannot be {value:g}. As `{name}`, give the value that a row has "
            f"to be above or below, between {quantity.lower:g} and {quantity.upper:g}."
        )
    return {"above": value, "below": value}


@quiet
def distance_out(result: "Result", values: Array, edges: Mapping[str, float]) -> Array:
    """How far each value lies past the nearer of two edges; for ratios, in logs."""
    above, below = edges["above"], edges["below"]
    if is_ratio(result):
        values, above, below = np.log(values), np.log(above), np.log(below)
    return np.maximum(values - above, below - values)


def _has_sign(result: "Result") -> bool:
    return result.quantity.lower < 0 < result.quantity.upper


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
