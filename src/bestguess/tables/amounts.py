"""Counts and other figures that cannot be negative, and their totals over a group."""

from typing import Any

import numpy as np

from bestguess.numerics.arrays import Array, Numbers
from bestguess.tables.arguments import Arguments
from bestguess.tables.column import LARGEST, Column


def amount(
    inputs: Arguments, argument: Any, name: str, what: str, *, whole: bool = False
) -> Column:
    column = inputs.one_column(argument, name)
    values = column.values
    column.refuse_negative(what)
    column.refuse(
        values > (2.0**53 if whole else LARGEST),
        f"{what} cannot be so large. Correct it or leave it empty.",
    )
    if whole:
        column.refuse(
            np.abs(values - np.rint(values)) > 1e-6,
            f"{what} must be a whole number: give the count, not a share or a rate.",
        )
        return Column(np.rint(values), column.titles, column.origin)
    return column


def successes_and_trials(inputs: Arguments, successes: Any, trials: Any) -> tuple[Array, Array]:
    hits = amount(inputs, successes, "successes", "A number of successes", whole=True)
    tries = amount(inputs, trials, "trials", "A number of trials", whole=True).values
    hits.refuse(
        hits.values > tries,
        "There cannot be more successes than trials. Correct it, or swap the two.",
    )
    return hits.values, tries


def count_and_exposure(
    inputs: Arguments, count: Any, exposure: Any, names: tuple[str, str] = ("count", "exposure")
) -> tuple[Array, Array]:
    events = amount(inputs, count, names[0], "A count", whole=True)
    extent = amount(inputs, exposure, names[1], "An exposure").values
    events.refuse(
        (events.values > 0) & (extent == 0),
        "There can be no events in an exposure of 0. Correct one of the two.",
    )
    return events.values, extent


def both_totals(inputs: Arguments, one: Array, other: Array) -> tuple[Array, Array]:
    return unit_totals(inputs, one, other), unit_totals(inputs, other, one)


def unit_totals(inputs: Arguments, values: Array, *others: Numbers) -> Array:
    """Each unit's total over the rows in which nothing is missing; NaN if there are none."""
    if inputs.groups is None:
        return np.atleast_1d(values)
    present = ~np.isnan(sum(others, values))
    total = inputs.groups.sum(np.where(present, values, 0.0))
    return np.where(inputs.groups.sum(present) > 0, total, np.nan)
