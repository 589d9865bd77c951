"""The data arguments of counts and variances, checked and combined into one row for each unit."""

from typing import Any

import numpy as np

from bestguess.errors import InputError
from bestguess.models.measurements.binomial import BinomialMeasurement
from bestguess.models.measurements.poisson import PoissonMeasurement
from bestguess.models.measurements.variance import VarianceMeasurement
from bestguess.models.repeats import Repeats
from bestguess.numerics.arrays import per_row, quiet
from bestguess.shrink.measured import Units
from bestguess.tables.amounts import (
    amount,
    both_totals,
    count_and_exposure,
    successes_and_trials,
    unit_totals,
)
from bestguess.tables.arguments import Arguments


@quiet
def of_proportions(inputs: Arguments, successes: Any, trials: Any) -> Units:
    rows = successes_and_trials(inputs, successes, trials)
    data = BinomialMeasurement(*both_totals(inputs, *rows))
    shown = {"successes": data.successes, "trials": data.trials}
    if (groups := inputs.groups) is None:
        return Units(data, shown)
    hits, tries = (per_row(each, inputs.size) for each in rows)
    repeats = Repeats.of(
        groups.sum,
        groups.codes,
        hits / tries,
        tries,
        scale=data.raw() * data.failures / (data.trials - 1),
        # A beta-binomial row of n trials has the variance p(1 − p)(1/n + ρ(1 − 1/n)).
        factor=1 - groups.sum(tries + 0 * hits > 0) / data.trials,
        events=np.minimum(data.successes, data.failures),
        curvature=-1.0,
    )
    return Units(data, shown, True, repeats=repeats)


@quiet
def of_rates(inputs: Arguments, count: Any, exposure: Any) -> Units:
    rows = count_and_exposure(inputs, count, exposure)
    data = PoissonMeasurement(*both_totals(inputs, *rows))
    shown = {"count": data.count, "exposure": data.exposure}
    if (groups := inputs.groups) is None:
        return Units(data, shown)
    events, extent = (per_row(each, inputs.size) for each in rows)
    repeats = Repeats.of(
        groups.sum,
        groups.codes,
        events / extent,
        extent,
        scale=data.raw(),
        # A negative binomial row has the variance rate · (1/exposure + CV² · rate).
        factor=np.maximum(data.count, 0.5) / data.exposure,
        events=np.maximum(data.count - 1, 0),
        curvature=1.0,
    )
    return Units(data, shown, True, repeats=repeats)


@quiet
def of_variances(inputs: Arguments, variances: Any, df: Any, *, sample_sd: Any, n: Any) -> Units:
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
    tied = (variance == 0) & (freedom > 0)
    data = VarianceMeasurement(variance, freedom, fitted=fitted)
    return Units(
        data,
        shown,
        sampled or inputs.groups is not None,
        tied,
        raw=raw,
        kurtosis=samples.kurtosis() if sampled else None,
    )
