"""From a model and its statistics to a result, leaving out the rows that have no answer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np

from bestguess.distributions.point import Point
from bestguess.errors import InputError
from bestguess.models.belief import Belief, PartialBelief
from bestguess.models.quantity import Quantity
from bestguess.numerics.arrays import Array, Mask, Numbers, floats, per_row, quiet
from bestguess.result import Result
from bestguess.tables.calls import written_call
from bestguess.tables.layout import Layout
from bestguess.tables.notes import Detail, Notes

Call = ParamSpec("Call")
Outcome = TypeVar("Outcome", bound=Result)


def verb(function: Callable[Call, Outcome]) -> Callable[Call, Outcome]:
    """Keep NumPy's warnings in, and record the call for the result's report."""

    @wraps(function)
    @quiet
    def recorded(*arguments: Call.args, **keywords: Call.kwargs) -> Outcome:
        call = written_call(function, arguments, keywords)
        return replace(function(*arguments, **keywords), call=call)

    return recorded


class NoAnswerError(InputError):
    """The only sample has no proper posterior. Among other samples it would get a note."""


@dataclass(frozen=True, eq=False)
class Remark:
    """A note on some rows."""

    rows: Mask
    text: str
    detail: Detail | None = field(default=None, kw_only=True)


@dataclass(frozen=True, eq=False)
class Gap(Remark):
    """Rows that get no answer, and why."""

    refused_alone: bool = True


class _Ignorance(Belief):
    """Stands in for the model where no row has an answer."""

    symmetric = True

    def expected_discrepancy(self, value: Numbers) -> Array:
        return np.atleast_1d(value) * np.nan

    def intrinsic_estimate(self) -> Array:
        return self.posterior.mean()


def missing(*statistics: Array) -> Gap:
    absent = np.isnan(sum(statistics[1:], statistics[0]))
    return Gap(absent, "A value is missing, so there is no answer.", refused_alone=False)


def answer(
    quantity: Quantity,
    layout: Layout,
    model: Callable[..., Belief],
    statistics: Sequence[Array],
    remarks: Sequence[Remark],
    method: Sequence[str],
    columns: Mapping[str, Any] | None = None,
) -> Result:
    """`model(*statistics)` for the rows that have an answer. A row's first gap is its only note."""
    answered, notes = sift(layout, remarks)
    arrays = [per_row(floats(each), layout.size) for each in statistics]
    if not answered.all():
        arrays = [each[answered] for each in arrays]
    source = model(*arrays) if answered.any() else _Ignorance(Point(np.full(1, np.nan)), np.nan)
    return Result(
        belief=PartialBelief.of(source, answered),
        quantity=quantity,
        layout=layout,
        notes=notes,
        method=partial(list, method),
        columns=columns or {},
    )


def sift(layout: Layout, remarks: Sequence[Remark]) -> tuple[Mask, Notes]:
    """Which rows have an answer, and the notes on all."""
    answered, notes = np.ones(layout.size, np.bool_), layout.notes
    for remark in sorted(remarks, key=lambda each: not isinstance(each, Gap)):
        if not np.any(remark.rows) or not (rows := answered & remark.rows).any():
            continue
        if layout.scalar and remark.detail:
            notes = notes.add(rows, f"{remark.text} {remark.detail.of(0)}")
        else:
            notes = notes.add(rows, remark.text, remark.detail)
        if isinstance(remark, Gap):
            if remark.refused_alone and layout.size == 1 and not layout.origin.is_part:
                raise NoAnswerError(remark.text)
            answered &= ~rows
    return answered, notes
