"""Two normal samples compared, and pairs of readings."""

from dataclasses import replace
from typing import Any

import numpy as np

from bestguess.errors import InputError
from bestguess.estimate import doubts
from bestguess.estimate.answers import Gap, Remark, answer, missing, verb
from bestguess.estimate.pairing import refuse_shared, two_samples
from bestguess.estimate.readings import (
    Sample,
    either,
    layout_of,
    pooled,
    whole,
)
from bestguess.models.quantity import Quantity
from bestguess.models.reference import behrens_fisher
from bestguess.models.reference.correlation import correlation as fisher_correlation
from bestguess.models.reference.student import normal_mean
from bestguess.models.reference.variance_ratio import variance_ratio as ratio_of_variances
from bestguess.numerics.arrays import Array, floats
from bestguess.result import Result
from bestguess.tables.amounts import amount
from bestguess.tables.arguments import Arguments
from bestguess.tables.samples import summarise

DIFFERENCE = Quantity("difference of the means")
VARIANCE_RATIO = Quantity("ratio of the variances", lower=0.0)
CORRELATION = Quantity("correlation", lower=-1.0, upper=1.0)

TWO_NORMALS = "Assumes two independent samples of normal readings"
# A perfect line comes out this far from ±1 by rounding alone.
_ROUNDING = 2e-15


@verb
def difference(
    x: Any = None,
    y: Any = None,
    *,
    data: Any = None,
    by: Any = None,
    values: Any = None,
    group: Any = None,
    labels: Any = None,
    equal_sd: bool = False,
    sample_mean: Any = None,
    sample_sd: Any = None,
    n: Any = None,
) -> Result:
    """The mean of x less that of y, from two independent normal samples.

    The estimate is the difference of the sample means. The posterior is Behrens and Fisher's, a
    sum of two Student variables; with `equal_sd` it is Student's on the pooled SD (Bernardo and
    Pérez 2007). Pairs of `sample_mean`, `sample_sd` and `n` may stand in for the readings. For
    paired readings, give their differences to `mean`.

    In a long table, `values` has all the readings and `group` says which sample each is in. x is
    the label that comes first, unless `labels` names those of x and y.

    >>> result = difference(sample_mean=(12, 10), sample_sd=(3, 1), n=(5, 20))
    >>> result.point(), [round(end, 2) for end in result.interval()]
    (2.0, [-1.75, 5.75])
    """
    inputs = Arguments(data, by=by)
    two = two_samples(inputs, x, y, values, group, labels, sample_mean, sample_sd, n)
    first, second = two.first, two.second
    layout, centre = two.layout, first.mean - second.mean
    remarks = doubts.outliers(first, second)
    method = ["The difference is the mean of x less that of y.", *two.sentences]
    if equal_sd:
        both, gaps = pooled(first, second)
        se = both.sd * np.sqrt(1 / first.n + 1 / second.n)
        remarks += [*gaps, doubts.unequal_sds(first, second, "Leave out `equal_sd`.")]
        method.append(f"{TWO_NORMALS}, with the same SD.")
        statistics = (centre, se, both.df, both.n)
        return answer(DIFFERENCE, layout, normal_mean, statistics, remarks, method)
    remarks += _gaps_of_each(first, second, ", or give `equal_sd=True` if the SDs are the same")
    method.append(f"{TWO_NORMALS}, whose SDs may differ.")
    errors = [each.sd / np.sqrt(each.n) for each in (first, second)]
    model = behrens_fisher.difference
    return answer(
        DIFFERENCE, layout, model, (centre, *errors, first.df, second.df), remarks, method
    )


@verb
def variance_ratio(
    x: Any = None,
    y: Any = None,
    *,
    data: Any = None,
    by: Any = None,
    values: Any = None,
    group: Any = None,
    labels: Any = None,
    sample_mean: Any = None,
    sample_sd: Any = None,
    n: Any = None,
) -> Result:
    """The variance of x over that of y, from two independent normal samples.

    Under the prior 1/(σ₁σ₂) the posterior is the ratio of the sample variances times Fisher's F.
    For samples of one size, that ratio is also the intrinsic estimate. Pairs of `sample_sd` and
    `n` may stand in for the readings; `.transform(numpy.sqrt)` gives the ratio of the SDs.
    A long table is given as `values`, `group` and `labels`, as for `estimate.difference`.

    >>> round(variance_ratio(sample_sd=(2, 2), n=(5, 12)).point(), 4)
    1.1634
    """
    inputs = Arguments(data, by=by)
    two = two_samples(inputs, x, y, values, group, labels, sample_mean, sample_sd, n)
    first, second = two.first, two.second
    return answer(
        VARIANCE_RATIO,
        two.layout,
        ratio_of_variances,
        (first.squares / second.squares, first.df, second.df),
        [*_gaps_of_each(first, second), *doubts.outliers(first, second)],
        [
            "The ratio is the variance of x over that of y.",
            *two.sentences,
            f"{TWO_NORMALS}. With heavier tails the interval is too narrow.",
        ],
    )


@verb
def correlation(
    x: Any = None,
    y: Any = None,
    *,
    data: Any = None,
    by: Any = None,
    sample_correlation: Any = None,
    n: Any = None,
) -> Result:
    """The correlation of pairs of normal readings. A pair that lacks one is left out.

    The prior is 1/((1 − ρ²)σ₁σ₂), and the intrinsic estimate solves E tanh(atanh ρ − atanh ρ₀) = 0
    (Juárez 2005). It is a little nearer 0 than the sample correlation. `sample_correlation` and
    `n` may stand in for the readings.

    >>> round(correlation(sample_correlation=0.5, n=10).point(), 4)
    0.4787
    """
    inputs = Arguments(data, by=by)
    remarks: list[Remark]
    if summarised := either({"x": x, "y": y}, {"sample_correlation": sample_correlation, "n": n}):
        column = inputs.one_column(sample_correlation, "sample_correlation")
        column.refuse(np.abs(column.values) > 1, "A correlation lies between -1 and 1. Correct it.")
        seen, count = column.values, amount(inputs, n, "n", "A number of pairs", whole=True).values
        if (groups := inputs.groups) is not None and groups.count < inputs.size:
            raise InputError(
                "Correlations of several rows cannot be merged. Leave out `by`, or give readings."
            )
        remarks = [missing(seen, count)]
    else:
        seen, count, remarks = _sample_correlation(inputs, x, y)
    return answer(
        CORRELATION,
        layout_of(inputs, summarised, n=whole(inputs, count), sample_correlation=seen),
        fisher_correlation,
        (seen, count),
        [
            *remarks,
            Gap(count < 3, _FEW_PAIRS),
            Gap(1 - np.abs(seen) < _ROUNDING, _ON_A_LINE),
        ],
        ["Assumes independent pairs from one bivariate normal distribution."],
    )


_FEW_PAIRS = "A correlation needs at least 3 pairs. Take more."
_ON_A_LINE = "The pairs lie exactly on a line, so they show no scatter. Record more digits."


def _sample_correlation(inputs: Arguments, x: Any, y: Any) -> tuple[Array, Array, list[Remark]]:
    refuse_shared(inputs, x, y)
    columns = inputs.column(x, "x"), inputs.column(y, "y")
    if columns[0].values.shape != columns[1].values.shape:
        raise InputError("`x` and `y` must have the same shape: one reading of each for a pair.")
    broken = np.isnan(columns[0].values) | np.isnan(columns[1].values)
    first, second = (
        inputs.samples(replace(each, values=np.where(broken, np.nan, each.values)))
        for each in columns
    )
    count = first.count
    one, other = (
        (each.readings - np.repeat(each.mean, count))
        / np.repeat(np.sqrt(each.sum_of_squares), count)
        for each in (first, second)
    )
    # The squared distances between the scaled readings keep the digits of a correlation near ±1.
    apart, together = (summarise(each, count).sum_of_squares for each in (one - other, one + other))
    constant = (first.sum_of_squares == 0) | (second.sum_of_squares == 0)
    remarks = [
        Gap(count < 3, _FEW_PAIRS),
        Gap(constant, "The readings of x or of y are all equal. Record more digits."),
        *doubts.outliers(Sample.of(first), Sample.of(second)),
    ]
    return (together - apart) / (together + apart), floats(count), remarks


def _gaps_of_each(first: Sample, second: Sample, way_out: str = "") -> list[Gap]:
    return [
        replace(gap, text=f"In {name}: {gap.text[0].lower()}{gap.text[1:]}")
        for name, sample in (("x", first), ("y", second))
        for gap in sample.gaps(way_out)
    ]
