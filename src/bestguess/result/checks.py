"""The checks on what users pass to a result's methods."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from bestguess.decisions.choices import Stakes
from bestguess.errors import InputError, unknown_name
from bestguess.models.quantity import Quantity
from bestguess.numerics.arrays import Array


def share(value: Any, name: str, example: float) -> float:
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise InputError(
            f"`{name}` must lie between 0 and 1, such as {example}; not {value!r:.80}."
        )
    return float(value)


def finite(value: Any, name: str) -> float:
    if not (isinstance(value, Real) and math.isfinite(value)):
        raise InputError(f"`{name}` must be one finite number, not {value!r:.80}.")
    return float(value)


def positive(value: Any, name: str) -> float:
    if finite(value, name) <= 0:
        raise InputError(f"`{name}` must be above 0, not {value}.")
    return float(value)


def whole(value: Any, name: str) -> int:
    if isinstance(value, bool) or not (isinstance(value, Integral) and int(value) >= 1):
        raise InputError(f"`{name}` must be a whole number from 1 up, not {value!r:.80}.")
    return int(value)


def per_unit(threshold: Array) -> Array:
    if threshold.ndim > 1:
        raise InputError("Give one `threshold`, or one for each row.")
    return threshold


def null_value(null: Array, quantity: Quantity) -> Array:
    if not (
        possible := np.isfinite(null) & (null >= quantity.lower) & (null <= quantity.upper)
    ).all():
        raise InputError(
            f"The {quantity.name} cannot be {null[~possible][0]:g}. "
            f"Give a `null` between {quantity.lower:g} and {quantity.upper:g}."
        )
    return null


def stakes(cost_wrong: Any, cost_missed: Any, cost_by: Any, lower_is_better: bool) -> Stakes:
    if cost_by not in (ways := ("distance", "mistake")):
        raise unknown_name("`cost_by`", cost_by, ways)
    costs = positive(cost_wrong, "cost_wrong"), positive(cost_missed, "cost_missed")
    return Stakes(*costs, cost_by == "distance", lower_is_better)
