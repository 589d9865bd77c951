"""Normal samples, from their readings or from summary figures."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bestguess.errors import InputError
from bestguess.estimate.answers import Gap, missing
from bestguess.numerics.arrays import Array, floats, per_row
from bestguess.tables.amounts import amount, unit_totals
from bestguess.tables.arguments import Arguments
from bestguess.tables.column import LARGEST
from bestguess.tables.layout import Layout
from bestguess.tables.samples import Samples

_ROUNDING = 1e-15


@dataclass(frozen=True, eq=False)
class Sample:
    """One entry for each answer. The mean is None if it was neither given nor needed."""

    n: Array
    df: Array
    squares: Array
    """About the mean, or about the fit whose residuals have `df`."""
    centre: Array | None
    readings: Samples | None = None

    @classmethod
    def of(cls, readings: Samples) -> Self:
        n = floats(readings.count)
        # Readings such as 0.1 + 0.2 and 0.3 differ only by the arithmetic that made them.
        squares = readings.sum_of_squares
        squares = np.where(np.sqrt(squares) < _ROUNDING * np.abs(readings.mean), 0.0, squares)
        return cls(n, n - 1, squares, readings.mean, readings)

    @property
    def mean(self) -> Array:
        if self.centre is None:
            raise InputError("`sample_mean` is needed too. Give it, or give the readings.")
        return self.centre

    @property
    def sd(self) -> Array:
        return np.sqrt(self.squares / self.df)

    def absent(self) -> list[Gap]:
        if self.readings is not None:
            return [Gap(self.n == 0, "There are no readings.")]
        figures = [self.n, self.df, self.squares, *([] if self.centre is None else [self.centre])]
        return [
            missing(*figures),
            Gap((self.n == 0) | (self.df == 0) & (self.n > 1), _NO_INFORMATION, False),
        ]

    def gaps(self, way_out: str = "") -> list[Gap]:
        """The samples that tell nothing of their SD."""
        return [
            *self.absent(),
            Gap(self.df <= 0, f"One reading shows no spread. Take another{way_out}."),
            Gap(self.squares == 0, f"{ALL_EQUAL} Record more digits{way_out}."),
        ]


ALL_EQUAL = "The readings are all equal, so their spread is below what was recorded."
_NO_INFORMATION = "With no readings or no degrees of freedom there is no answer."


def whole(inputs: Arguments, counts: Array) -> Any:
    """Counts as a table shows them. A group with only missing rows has counted nothing."""
    if inputs.groups is None and np.isnan(counts).any():
        return counts
    return np.nan_to_num(counts).astype(np.int64)


def either(readings: dict[str, Any], figures: dict[str, Any]) -> bool:
    """Whether summary figures were given. They and the readings exclude each other."""
    has_readings, has_figures = (
        any(value is not None for value in each.values()) for each in (readings, figures)
    )
    if has_readings == has_figures:
        one, other = (", ".join(f"`{name}`" for name in each) for each in (readings, figures))
        both = ", but not both" if has_readings else ""
        raise InputError(f"Give the readings ({one}) or summary figures ({other}){both}.")
    return has_figures


def figure(inputs: Arguments, argument: Any, name: str) -> Array:
    """A finite number for each row."""
    column = inputs.one_column(argument, name)
    column.refuse(np.abs(column.values) > LARGEST, "It must be finite, and under 1e150.")
    return column.values


def per_sample(inputs: Arguments, argument: Any, name: str) -> Array:
    """A figure that goes with readings, and so is the same in all rows of one sample."""
    values = figure(inputs, argument, name)
    if not values.ndim or (inputs.groups is None and not inputs.layout(rows="samples").scalar):
        return values
    groups = inputs.groups
    first = values[:1] if groups is None else values[groups.first]
    repeated = first if groups is None else first[groups.codes]
    inputs.one_column(argument, name).refuse(
        (values != repeated) & ~(np.isnan(values) & np.isnan(repeated)),
        "It must be the same in all rows of one sample.",
    )
    return first


def from_readings(inputs: Arguments, values: Any, name: str, *, paired: bool = True) -> Sample:
    return Sample.of(inputs.samples(inputs.column(values, name, free_length=not paired)))


def from_figures(inputs: Arguments, mean: Any, sd: Any, n: Any, df: Any = None) -> Sample:
    """With `by`, rows with means are parts of one sample, and rows without are pooled."""
    spread = amount(inputs, sd, "sample_sd", "A standard deviation").values
    if df is None:
        count = amount(inputs, n, "n", "A number of readings", whole=True).values
        freedom = np.maximum(count - 1, 0.0)
    else:
        column = amount(inputs, df, "df", "Degrees of freedom")
        freedom, count = column.values, column.values + 1
        if n is not None:
            count = amount(inputs, n, "n", "A number of readings", whole=True).values
            column.refuse(freedom > count, "It cannot exceed `n`. Correct one of the two.")
    centre = None if mean is None else figure(inputs, mean, "sample_mean")
    # One reading has no SD, so that cell may be empty.
    squares = np.where(freedom == 0, 0.0, spread**2 * freedom)
    if inputs.groups is None:
        return Sample(np.atleast_1d(count), np.atleast_1d(freedom), np.atleast_1d(squares), centre)
    present = (count, freedom, squares, 0.0 if centre is None else centre)
    total, df_total, within = (unit_totals(inputs, x, *present) for x in (count, freedom, squares))
    if centre is None:
        return Sample(total, df_total, within, None)
    grand = unit_totals(inputs, count * centre, *present) / total
    between = unit_totals(inputs, count * (centre - grand[inputs.groups.codes]) ** 2, *present)
    parts = unit_totals(inputs, floats(count > 0), *present)
    return Sample(total, df_total + np.maximum(parts - 1, 0), within + between, grand)


def one_sample(
    inputs: Arguments, values: Any, mean: Any, sd: Any, n: Any, df: Any = None, name: str = "values"
) -> Sample:
    if either({name: values}, {"sample_mean": mean, "sample_sd": sd, "n": n}):
        return from_figures(inputs, mean, sd, n, df)
    if df is not None:
        raise InputError("Here `df` goes with summary figures. Readings bring their own.")
    return from_readings(inputs, values, name)


def pair(argument: Any, name: str, *, shared: bool = True) -> tuple[Any, Any]:
    """The two members of a pair; if `shared`, a single number or name serves both."""
    single = isinstance(argument, str) or not np.iterable(argument)
    if single and (shared or argument is None):
        return argument, argument
    if single or len(argument) != 2 or hasattr(argument, "columns"):
        raise InputError(
            f"`{name}` must be a pair, one member for each sample: two numbers, two arrays or two "
            "names of columns."
        )
    first, second = argument
    return first, second


def pooled(first: Sample, second: Sample) -> tuple[Sample, list[Gap]]:
    """Two samples with one SD, and the rows that tell nothing of it."""
    both = Sample(first.n + second.n, first.df + second.df, first.squares + second.squares, None)
    return both, [
        *first.absent(),
        *second.absent(),
        Gap(both.df == 0, "One reading in each sample shows no spread. Take another."),
        Gap(
            both.squares == 0, "The readings within each sample are all equal. Record more digits."
        ),
    ]


def layout_of(inputs: Arguments, summarised: bool, **shown: Any) -> Layout:
    """One answer for each sample; summary figures have one sample in each row."""
    by_row = summarised and inputs.groups is None
    layout = inputs.layout(rows="input" if by_row else "samples", shown=shown)
    return replace(layout, shown={k: per_row(v, layout.size) for k, v in layout.shown.items()})


def sample_layout(inputs: Arguments, *samples: Sample, **labels: Any) -> Layout:
    names = ["n"] if len(samples) == 1 else ["n_x", "n_y"]
    counts = {
        name: whole(inputs, sample.n) if sample.readings is None else sample.readings.count
        for name, sample in zip(names, samples, strict=True)
    }
    if len(samples) > 1 and inputs.groups is not None:
        counts = {"n": counts["n_x"] + counts["n_y"], **counts}
    return layout_of(inputs, samples[0].readings is None, **labels, **counts)
