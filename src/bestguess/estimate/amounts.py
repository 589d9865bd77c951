"""Counts and other figures that cannot be negative, and their totals over a group."""

from typing import Any

import numpy as np

from bestguess.numerics.arrays import Array, Numbers
from bestguess.tables.arguments import Arguments
from bestguess.tables.column import Column

LARGEST = 1e150  # squares of larger numbers overflow


def amount(
    inputs: Arguments, argument: Any, name: str, what: str, *, whole: bool = False
) -> Column:
    column = inputs.one_column(argument, name)
    values = column.values
    column.refuse(values < 0, f"{what} cannot be negative. Correct it or leave it empty.")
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


def unit_totals(inputs: Arguments, values: Array, *others: Numbers) -> Array:
    """Each unit's total over the rows in which nothing is missing; NaN if there are none."""
    if inputs.groups is None:
        return np.atleast_1d(values)
    present = ~np.isnan(sum(others, values))
    total = inputs.groups.sum(np.where(present, values, 0.0))
    return np.where(inputs.groups.sum(present) > 0, total, np.nan)
