"""The data arguments of each quantity, checked and combined into one row for each unit."""

from typing import Any

import numpy as np

from bestguess.errors import InputError
from bestguess.models.measurements.binomial import BinomialMeasurement
from bestguess.models.measurements.normal import NormalMeasurement
from bestguess.models.measurements.poisson import PoissonMeasurement
from bestguess.models.measurements.student import MOST_DF, StudentMeasurement
from bestguess.models.measurements.variance import VarianceMeasurement
from bestguess.numerics.arrays import Array, floats, per_row, quiet
from bestguess.shrink.measured import Units
from bestguess.tables.amounts import (
    amount,
    both_totals,
    count_and_exposure,
    successes_and_trials,
    unit_totals,
)
from bestguess.tables.arguments import Arguments
from bestguess.tables.column import LARGEST, Column
from bestguess.tables.errors_given import standard_errors

_RANGE = "Numbers over 1e150, or errors under 1e-150, cannot be squared. Change the unit."


@quiet
def of_means(inputs: Arguments, values: Any, *, ratio: bool, **errors: Any) -> Units:
    column = inputs.column(values, "values")
    if all(form is None for form in errors.values()):
        return _of_replicates(inputs, column, ratio)
    if column.values.ndim == 2 and errors["se"] is not None and errors["df"] is None and not ratio:
        samples = inputs.samples(column)
        _, each, _ = standard_errors(inputs, 0.0, **errors)
        if inputs.groups is None or each.ndim == 0:
            data = NormalMeasurement(
                samples.mean, each / np.sqrt(samples.count), repeats=floats(samples.count)
            )
            return Units(data, {"n": samples.count, "mean": data.value, "se": data.se}, True)
    value, se, df = standard_errors(inputs, column, ratio=ratio, **errors)
    column.refuse(np.abs(value) > LARGEST, _RANGE)
    if ((se > 0) & (se < 1 / LARGEST) | (se > LARGEST) & (se < np.inf)).any():
        raise InputError(_RANGE)
    repeats = (
        np.ones(1)
        if errors["n"] is None
        else np.maximum(inputs.one_column(errors["n"], "n").values, 1)
    )
    shown = {"value": column.values, "se": se, "df": df}
    if inputs.groups is not None:
        value, se, df, count = _combined(inputs, column, value, se, df)
        repeats = count if errors["n"] is None else unit_totals(inputs, repeats, column.values)
        shown = {"n": count.astype(np.intp), "mean": np.exp(value) if ratio else value, "se": se}
    value, se, repeats = np.atleast_1d(value, se, repeats)
    data = NormalMeasurement(value, se, repeats=repeats)
    if df is not None and not np.all(df == np.inf):
        data = StudentMeasurement(
            value, se, np.atleast_1d(np.minimum(df, MOST_DF)), repeats=repeats
        )
    return Units(
        data, shown, inputs.groups is not None, replicates=errors["sd"] is not None, ratio=ratio
    )


def _of_replicates(inputs: Arguments, column: Column, ratio: bool) -> Units:
    if inputs.groups is None and column.values.ndim < 2:
        raise InputError(
            "The values have no errors. Give `se` (or `lower` and `upper`, `p_value`, or "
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
    data = StudentMeasurement(samples.mean, se, df, repeats=count)
    return Units(data, shown, True, replicates=True, ratio=ratio)


def _combined(
    inputs: Arguments, column: Column, value: Array, se: Array, df: Array | None
) -> tuple[Array, Array, Array | None, Array]:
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
        # Welch and Satterthwaite's degrees of freedom.
        df = 1 / groups.sum(np.where(share > 0, share**2 / df, 0.0))
    error = np.where(overruled[groups.first], 0.0, total**-0.5)
    return np.where(count > 0, mean, np.nan), error, df, count


@quiet
def of_proportions(inputs: Arguments, successes: Any, trials: Any) -> Units:
    data = BinomialMeasurement(
        *both_totals(inputs, *successes_and_trials(inputs, successes, trials))
    )
    return Units(
        data, {"successes": data.successes, "trials": data.trials}, inputs.groups is not None
    )


@quiet
def of_rates(inputs: Arguments, count: Any, exposure: Any) -> Units:
    data = PoissonMeasurement(*both_totals(inputs, *count_and_exposure(inputs, count, exposure)))
    return Units(data, {"count": data.count, "exposure": data.exposure}, inputs.groups is not None)


@quiet
def of_variances(
    inputs: Arguments, variances: Any, df: Any, *, sample_sd: Any, n: Any, keep_ties: bool
) -> Units:
    if (variances is None) == (sample_sd is None) or not (df is None or n is None):
        raise InputError(
            "Give `variances` or `sample_sd`, with `df` or `n`; or give readings with `by`."
        )
    fitted = np.full(1, float(df is None))
    if sampled := df is None and n is None:
        if sample_sd is not None:
            raise InputError("`sample_sd` needs `df` or `n`. Give one of them.")
        column = inputs.column(variances, "variances")
        if inputs.groups is None and column.values.ndim < 2:
            raise InputError(
                "Variances need degrees of freedom. Give `df` or `n`, or readings with `by`."
            )
        samples = inputs.samples(column)
        freedom = np.where(samples.count > 0, samples.count - 1.0, np.nan)
        variance = samples.sum_of_squares / freedom
    else:
        if sample_sd is None:
            variance = amount(inputs, variances, "variances", "A variance").values
        else:
            variance = amount(inputs, sample_sd, "sample_sd", "A standard deviation").values ** 2
        if n is None:
            freedom = amount(inputs, df, "df", "Degrees of freedom").values
        else:
            freedom = np.maximum(
                amount(inputs, n, "n", "A number of readings", whole=True).values - 1, 0
            )
        if inputs.groups is not None:
            squares = np.where(freedom == 0, 0.0, variance * freedom)
            freedom = unit_totals(inputs, freedom, squares)
            variance = unit_totals(inputs, squares) / freedom
    variance, freedom = np.atleast_1d(variance, freedom)
    shown = {**({"n": samples.count} if sampled else {}), "variance": variance, "df": freedom}
    raw = variance
    if (freedom == 0).any():
        variance = np.where(freedom == 0, 0.0, variance)
    if (tied := (variance == 0) & (freedom > 0)).any() and not keep_ties:
        freedom = np.where(tied, 0.0, freedom)
    data = VarianceMeasurement(variance, freedom, fitted=fitted)
    return Units(data, shown, sampled or inputs.groups is not None, tied, raw=raw)
