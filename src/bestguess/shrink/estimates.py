"""The data arguments of means, checked and combined into one row for each unit."""

from dataclasses import replace
from typing import Any

import numpy as np

from bestguess.errors import InputError
from bestguess.models.measurements.normal import NormalMeasurement
from bestguess.models.measurements.student import MOST_DF, ReadingsMeasurement, StudentMeasurement
from bestguess.models.repeats import Repeats
from bestguess.models.selection import Rule
from bestguess.numerics.arrays import Array, floats, per_row, quiet
from bestguess.shrink.measured import Units
from bestguess.tables.amounts import unit_totals
from bestguess.tables.arguments import Arguments
from bestguess.tables.column import LARGEST, Column
from bestguess.tables.errors_given import standard_errors
from bestguess.tables.samples import summarise

_RANGE = "Numbers over 1e150, or errors under 1e-150, cannot be squared. Change the unit."
_LARGE_SAMPLE = (
    "The errors were taken from test results as if each sample were large. If it is not, the "
    "intervals are too narrow: give the tests' degrees of freedom as `df`."
)
# How far short of a rule's cut rounding, or another kind of test, may leave a row that passed it.
_SLACK = 0.15


@quiet
def of_means(
    inputs: Arguments, values: Any, *, ratio: bool, rule: Rule | None, **errors: Any
) -> Units:
    column = inputs.column(values, "values")
    units = _units(inputs, column, ratio, errors)
    if rule is None or rule.partial:
        return units
    failed = rule.failed(units.data, _SLACK) & units.data.usable()
    advice = "does not pass the rule in `kept`. Correct the rule, or leave out such rows."
    if inputs.groups is None:
        column.refuse(failed, f"It {advice}")
    elif failed.any():
        raise InputError(f"{inputs.groups.labels_of(failed.nonzero()[0][:1])[0]!r} {advice}")
    return units


def _units(inputs: Arguments, column: Column, ratio: bool, errors: dict[str, Any]) -> Units:
    if all(form is None for form in errors.values()):
        return _of_replicates(inputs, column, ratio)
    if column.values.ndim == 2 and errors["se"] is not None and errors["df"] is None and not ratio:
        samples = inputs.samples(column)
        _, each, _ = standard_errors(inputs, 0.0, **errors)
        if inputs.groups is None or each.ndim == 0:
            data = NormalMeasurement(
                samples.mean, each / np.sqrt(samples.count), repeats=floats(samples.count)
            )
            columns = {"n": samples.count, "mean": data.value, "se": data.se}
            return Units(data, columns, True, repeats=_between_rows(inputs, column, each))
    value, se, df = standard_errors(inputs, column, ratio=ratio, **errors)
    column.refuse(np.abs(value) > LARGEST, _RANGE)
    if ((se > 0) & (se < 1 / LARGEST) | (se > LARGEST) & (se < np.inf)).any():
        raise InputError(_RANGE)
    readings = (
        np.ones(1)
        if errors["n"] is None
        else np.maximum(inputs.one_column(errors["n"], "n").values, 1)
    )
    shown: dict[str, Any] = {"value": column.values, "se": se, "df": df}
    repeats = None
    # Only a number says this of every part of a table.
    known = df is None or (df.ndim == 0 and df == np.inf)
    if inputs.groups is not None:
        value, se, df, count, repeats = _combined(inputs, column, value, se, df)
        readings = count if errors["n"] is None else unit_totals(inputs, readings, column.values)
        shown = {"n": count.astype(np.intp), "mean": np.exp(value) if ratio else value, "se": se}
    value, se, readings = np.atleast_1d(value, se, readings)
    data, replicates = NormalMeasurement(value, se, repeats=readings), errors["sd"] is not None
    if df is not None and not known:
        kind = ReadingsMeasurement if replicates else StudentMeasurement
        data = kind(value, se, np.atleast_1d(np.minimum(df, MOST_DF)), repeats=readings)
    tested = df is None and (errors["p_value"] is not None or errors["t"] is not None)
    units = Units(data, shown, inputs.groups is not None, replicates=replicates, ratio=ratio)
    return replace(units, repeats=repeats, warnings=(_LARGE_SAMPLE,) * tested)


def _of_replicates(inputs: Arguments, column: Column, ratio: bool) -> Units:
    if inputs.groups is None and column.values.ndim < 2:
        raise InputError(
            "The values have no errors. Give `se` (or `lower` and `upper`, `p_value`, `t`, or "
            "`sample_sd` and `n`), or give replicates with `by`."
        )
    if ratio:
        column.refuse(column.values <= 0, "A ratio must be above 0. Correct it or leave it empty.")
        column = Column(np.log(column.values), column.titles, column.origin)
    samples = inputs.samples(column)
    count, df = floats(samples.count), np.maximum(samples.count - 1.0, 0.0)
    se = np.sqrt(samples.sum_of_squares / np.maximum(df, 1) / count)
    mean = np.exp(samples.mean) if ratio else samples.mean
    shown = {"n": samples.count, "mean": mean, "se": np.where(df > 0, se, np.nan)}
    data = ReadingsMeasurement(samples.mean, se, df, repeats=count)
    repeats = _between_rows(inputs, column, None)
    return Units(data, shown, True, replicates=True, ratio=ratio, repeats=repeats)


def _between_rows(inputs: Arguments, column: Column, sd: Array | None) -> Repeats | None:
    """Where each of a unit's rows holds several readings, whose `sd` may be known."""
    if (groups := inputs.groups) is None or column.values.ndim < 2:
        return None
    rows = summarise(column.values.ravel(), np.full(inputs.size, column.values.shape[1]))
    df = groups.sum(np.maximum(rows.count - 1, 0))
    variance = groups.sum(np.nan_to_num(rows.sum_of_squares)) / df if sd is None else sd**2 + 0 * df
    precisions = rows.count / variance[groups.codes]
    return Repeats.of(
        groups.sum, groups.codes, rows.mean, precisions, error_df=df if sd is None else np.inf
    )


def _combined(
    inputs: Arguments, column: Column, value: Array, se: Array, df: Array | None
) -> tuple[Array, Array, Array | None, Array, Repeats]:
    """The precision-weighted mean of each unit's measurements, its error, df and count."""
    groups = inputs.groups
    assert groups is not None
    value, se = per_row(value, inputs.size), per_row(se, inputs.size)
    present = ~np.isnan(value) & ~np.isnan(se)
    if df is not None:
        present &= ~np.isnan(df)
    exact = present & (se == 0)
    # A known error of 0 overrules the unit's other rows. An estimated one gives way to them.
    rivals = groups.sum(exact if df is None else present & ~exact)[groups.codes] > 0
    decisive = exact & (rivals if df is None else ~rivals)
    overruled = groups.sum(decisive)[groups.codes] > 0
    weight = np.where(overruled, decisive, np.where(present & ~exact, se**-2.0, 0.0))
    total, count = groups.sum(weight), groups.sum(present)
    share = np.nan_to_num(weight / total[groups.codes])
    mean = groups.sum(np.where(share > 0, share * value, 0.0))
    if df is None:
        column.refuse(
            exact & ~np.isclose(value, mean[groups.codes], rtol=1e-12, atol=0),
            "It has an error of 0, and so has a different value of the same unit. Correct one.",
        )
    else:
        # Meier's (1953) allowance for estimated weights, and Satterthwaite's degrees of freedom.
        total /= 1 + 4 * groups.sum(
            np.where(share > 0, share * (1 - share) / np.maximum(df, 1), 0.0)
        )
        df = 1 / groups.sum(np.where(share > 0, share**2 / df, 0.0))
    error = np.where(overruled[groups.first], 0.0, total**-0.5)
    precisions, error_df = np.where(overruled, 0.0, weight), np.inf if df is None else df / count
    repeats = Repeats.of(groups.sum, groups.codes, value, precisions, error_df=error_df)
    return np.where(count > 0, mean, np.nan), error, df, count, repeats
