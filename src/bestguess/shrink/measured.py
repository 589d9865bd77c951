"""From the arguments of a call to rows of data, with every check on them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bestguess.errors import InputError
from bestguess.learning.observed import Categories, Covariate, Observed
from bestguess.models.likelihood import Likelihood
from bestguess.models.repeats import Repeats
from bestguess.numerics.arrays import Array, Mask, per_row, shared
from bestguess.tables import frames
from bestguess.tables.arguments import Arguments
from bestguess.tables.layout import Layout


@dataclass(frozen=True, eq=False)
class Units:
    """One row of data for each unit, and what to show beside its answer."""

    data: Likelihood
    shown: Mapping[str, Any]
    pooled_rows: bool = False
    """Whether a unit is a sample of readings and not a row of the input."""
    tied: Mask = field(default_factory=lambda: np.zeros(1, np.bool_))
    """The variances that are 0, though of two readings or more."""
    replicates: bool = False
    """Whether the errors are those of replicates, which are always worth pooling."""
    ratio: bool = False
    raw: Array | None = None
    """What the units measured, where `data` holds something else in its place."""
    repeats: Repeats | None = None
    kurtosis: Array | None = None
    warnings: tuple[str, ...] = ()
    """Doubts about the arguments."""


@dataclass(frozen=True, eq=False)
class Measured:
    """A table, or one part of one, that is ready to be learned from and answered."""

    rows: Observed
    layout: Layout
    units: Units

    def raw(self) -> Array:
        own = self.units.raw
        return self.rows.data.raw() if own is None else per_row(own, self.layout.size)


def measured(
    inputs: Arguments, units: Units, *, covariates: Any, within: Any, weights: Any
) -> Measured:
    found = tuple(
        _covariate(inputs, name, cells)
        for name, cells in _named(covariates, inputs.has_table).items()
    )
    groups = None if within is None else _categories(inputs, within, "within")
    weight = np.ones(1)
    if weights is not None:
        column = inputs.one_column(weights, "weights")
        column.refuse(
            (column.values < 0) | np.isinf(column.values),
            "A weight is a number of units: finite, and not negative. Correct it.",
        )
        weight = _per_unit(inputs, column.values, "weights")
    layout = inputs.layout(rows="samples" if units.pooled_rows else "input", shown=units.shown)
    first, *others = units.data.columns()
    # The first column sets the size. Equal entries elsewhere are kept once, which saves work.
    columns = [per_row(np.atleast_1d(first), layout.size), *map(shared, others)]
    data = units.data.with_columns(columns)
    return Measured(
        Observed(data, weight, found, groups, units.repeats, units.kurtosis), layout, units
    )


def _named(covariates: Any, has_table: bool) -> dict[str, Any]:
    """Each covariate by the name under which a saved prior will look for it."""
    if covariates is None:
        return {}
    if frames.is_frame(covariates) or isinstance(covariates, Mapping):
        return {str(name): covariates[name] for name in frames.column_names(covariates)}
    if isinstance(covariates, np.ndarray) and covariates.ndim == 2:
        several = list(covariates.T)
    elif (
        isinstance(covariates, list | tuple) and covariates and _are_columns(covariates, has_table)
    ):
        several = list(covariates)
    else:
        several = [covariates]
    return {
        cells
        if isinstance(cells, str)
        else str(getattr(cells, "name", None) or f"covariate_{place}"): cells
        for place, cells in enumerate(several, 1)
    }


def _are_columns(items: list[Any] | tuple[Any, ...], has_table: bool) -> bool:
    """Whether a list holds several covariates, and not the entries of one."""
    if isinstance(items[0], str):
        return has_table and len(set(map(str, items))) == len(items)
    return hasattr(items[0], "__len__")


def _covariate(inputs: Arguments, name: str, cells: Any) -> Covariate:
    if not inputs.is_numeric(cells):
        return Covariate(name, _categories(inputs, cells, "covariates"))
    column = inputs.one_column(cells, "covariates")
    column.refuse(
        np.isinf(column.values), "A covariate must be finite. Correct it or leave it empty."
    )
    return Covariate(name, _per_unit(inputs, column.values, name))


def _categories(inputs: Arguments, argument: Any, name: str) -> Categories:
    groups = inputs.keys(argument, name)
    return Categories(_per_unit(inputs, groups.codes, name), groups.labels)


def _per_unit(inputs: Arguments, values: Any, name: str) -> Any:
    """A property of each unit, from one that is given for each of its rows."""
    values = np.atleast_1d(values)
    if (groups := inputs.groups) is None or values.size == 1:
        return values
    first = values[groups.first]
    repeated = first[groups.codes]
    differs = (values != repeated) & ((values == values) | (repeated == repeated))
    if groups.keyless is not None:
        differs &= ~groups.keyless
    if differs.any():
        unit = groups.labels_of(groups.codes[[differs.argmax()]])[0]
        raise InputError(
            f"`{name}` differs between the rows of {unit!r}, but belongs to the unit as a whole. "
            "If those are different units, add the column to `by`."
        )
    return first
