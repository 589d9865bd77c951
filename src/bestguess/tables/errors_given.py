"""Standard errors from the forms in which tables give them."""

import re
from typing import Any

import numpy as np
from scipy import special

from bestguess.errors import InputError
from bestguess.numerics.arrays import Array
from bestguess.tables.arguments import Arguments
from bestguess.tables.column import Column

_FORMS = "`se`, or `lower` and `upper`, or `p_value`, or `t`, or `sample_sd` and `n`"
_ENOUGH_ROWS = 10_000
# As PLINK, DESeq2, limma, edgeR and others head their columns, with spaces for their punctuation.
_RATIO = re.compile(r"\b(or|hr|rr|irr|(odds|hazard|risk|rate) ?ratio|relative ?risk)\b")
_LOG = re.compile(r"\b(se)?(log|ln)")
_ADJUSTED = re.compile(r"\b(p?adj\w*|p ?corr\w*|fdr|bh|bonf\w*|holm|q ?val\w*|q)\b")


def standard_errors(
    inputs: Arguments,
    values: Any,
    *,
    se: Any = None,
    lower: Any = None,
    upper: Any = None,
    p_value: Any = None,
    t: Any = None,
    sd: Any = None,
    n: Any = None,
    df: Any = None,
    ratio: bool = False,
    level: float = 0.95,
) -> tuple[Array, Array, Array | None]:
    """The values, their standard errors and the errors' degrees of freedom, if estimated.

    An interval at `level` gives se = (upper − lower)/2z, a two-sided p-value gives
    se = |value|/z(p), and an SD gives se = sd/√n on n − 1 degrees of freedom. With `df`, z is
    Student's quantile. With `ratio`, all of it is on the log scale.

    >>> standard_errors(Arguments(), 2.0, lower=1.0, upper=4.0, ratio=True)[1].round(4)
    np.float64(0.3537)
    """
    forms = [(se,), (lower, upper), (p_value,), (t,), (sd, n)]
    given = [form for form in forms if any(part is not None for part in form)]
    if len(given) != 1 or any(part is None for part in given[0]):
        raise InputError(f"Give the errors of the values in exactly one way: {_FORMS}.")
    value = _on_scale(inputs.one_column(values, "values"), ratio)
    freedom = None
    if df is not None:
        freedom = _not_negative(inputs, df, "df", "Degrees of freedom").values
    with np.errstate(divide="ignore", invalid="ignore"):
        if se is not None:
            error = (errors := _not_negative(inputs, se, "se", "A standard error")).values
            if not ratio:
                _refuse_named_ratios(inputs.one_column(values, "values"), errors)
        elif p_value is not None:
            p = inputs.one_column(p_value, "p_value")
            _refuse_adjusted(p)
            error = _from_p_value(inputs, value, p, freedom)
            if not ratio:
                _refuse_ratios(value, p.values)
        elif t is not None:
            error = _from_statistic(inputs, value, inputs.one_column(t, "t"))
        elif lower is not None:
            ends = inputs.one_column(lower, "lower"), inputs.one_column(upper, "upper")
            error = _width(value, *ends, ratio) / (2 * _quantile(np.asarray(1 - level), freedom))
        elif ratio:
            raise InputError("An SD does not give the error of a ratio. Give `se` of its log.")
        else:
            size = _not_negative(inputs, n, "n", "A number of readings")
            size.refuse(size.values % 1 > 0, "A number of readings must be whole. Correct it.")
            spread = _not_negative(inputs, sd, "sample_sd", "A standard deviation").values
            # One reading has no SD: an estimated error of 0 on 0 df says just that.
            spread = np.where(size.values == 1, np.nan_to_num(spread), spread)
            error = np.where(size.values == 0, np.inf, spread / np.sqrt(size.values))
            freedom = np.maximum(size.values - 1, 0) if freedom is None else freedom
    return value, error, freedom


def _not_negative(inputs: Arguments, argument: Any, name: str, what: str) -> Column:
    column = inputs.one_column(argument, name)
    column.refuse_negative(what)
    return column


def _on_scale(column: Column, ratio: bool) -> Array:
    column.refuse(np.isinf(column.values), "A value must be finite. Correct it or leave it empty.")
    if not ratio:
        return column.values
    advice = "A ratio must be above 0. If the values are logs already, leave out `ratio`."
    column.refuse(column.values <= 0, advice)
    return np.log(column.values)


def _quantile(both_tails: Array, df: Array | None) -> Array:
    half = both_tails / 2
    return np.abs(special.ndtri(half) if df is None else special.stdtrit(df, half))


def _from_p_value(inputs: Arguments, value: Array, p: Column, df: Array | None) -> Array:
    p.refuse((p.values < 0) | (p.values > 1), "A p-value lies between 0 and 1. Correct it.")
    p.refuse(p.values == 0, "A p-value rounded to 0 gives no error. Give more digits, or `se`.")
    inputs.notes = inputs.notes.add(
        value == 0, "A p-value gives no error for a value of no effect."
    )
    return np.where(value == 0, np.nan, np.abs(value) / _quantile(p.values, df))


def _from_statistic(inputs: Arguments, value: Array, t: Column) -> Array:
    t.refuse(np.isinf(t.values), "An infinite statistic gives no error. Give `se`.")
    silent = (value == 0) | (t.values == 0)
    inputs.notes = inputs.notes.add(silent, "A statistic gives no error for a value of no effect.")
    return np.where(silent, np.nan, np.abs(value / t.values))


def _words(column: Column) -> str:
    """The words of a column's name; none for an argument that has no name."""
    name = column.titles[0].partition("Column ")[2]
    return re.sub(r"[^a-z]+", " ", name.lower())


def _refuse_named_ratios(values: Column, se: Column) -> None:
    named = _RATIO.search(_words(values)) and not _LOG.search(_words(values))
    if named and _LOG.search(_words(se)) and not (values.values <= 0).any():
        raise InputError(
            f"{values.titles[0]} holds ratios, and the errors are those of their logs. Add `ratio`."
        )


def _refuse_adjusted(p: Column) -> None:
    if _ADJUSTED.search(_words(p)):
        raise InputError(
            f"{p.titles[0]} holds p-values that were adjusted for multiple tests, and those give "
            "no errors. Use the plain p-values, or `se`, or `t` with `df`."
        )


def _refuse_ratios(value: Array, p: Array) -> None:
    """Against 0, the smallest positive values would have the largest p-values, not the least."""
    if not value.ndim or value.shape != p.shape or (value <= 0).any():
        return
    known = ~np.isnan(value + p)
    value, p = value[known][:_ENOUGH_ROWS], p[known][:_ENOUGH_ROWS]

    def falls_from_one(side: Any) -> bool:
        if side.sum() < 4 or np.ptp(value[side]) == 0 or np.ptp(p[side]) == 0:
            return False
        ranks = (np.searchsorted(np.sort(x), x) for x in (np.abs(np.log(value[side])), p[side]))
        return bool(np.corrcoef(*ranks)[0, 1] < -max(0.5, min(0.99, 2.5 / side.sum() ** 0.5)))

    if falls_from_one(value < 1) and falls_from_one(value > 1):
        raise InputError(
            "The values are all positive, and their p-values fall with the distance from 1, as "
            "those of odds ratios and the like do. Add `ratio`, or give `se`."
        )


def _width(value: Array, lower: Column, upper: Column, ratio: bool) -> Array:
    low, high = lower.values, upper.values
    lower.refuse(low > high, "It is above the upper end. Correct it, or swap the two columns.")
    if ratio:
        lower.refuse(low < 0, "The interval of a ratio cannot reach below 0. Correct it.")
        low, high = np.log(low), np.log(high)
    outside = "The interval does not hold the value. Check that both are in the same unit."
    lower.refuse(low > value, outside)
    upper.refuse(high < value, outside)
    if not ratio and np.all(~(low <= 0)):
        even_in_logs = _lopsidedness(np.log(value), np.log(low), np.log(high)) < 0.02
        if _lopsidedness(value, low, high) > 0.1 and even_in_logs:
            raise InputError(
                "The intervals are lopsided about their values, and even on the log scale, as "
                "those of odds ratios and the like are. Add `ratio`, or give `se`."
            )
    return high - low


def _lopsidedness(value: Array, low: Array, high: Array) -> float:
    """The typical distance of a value from its interval's middle, in half widths."""
    shares = np.atleast_1d((high + low - 2 * value) / (high - low))
    known = shares[np.isfinite(shares)]
    return abs(float(np.median(known))) if known.size else 0.0
