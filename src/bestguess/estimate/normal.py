"""The spread and the mean of one normal sample."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from bestguess.errors import InputError
from bestguess.estimate import doubts
from bestguess.estimate.answers import Gap, Remark, answer, missing, verb
from bestguess.estimate.readings import Sample, figure, one_sample, per_sample, sample_layout
from bestguess.models.belief import Belief
from bestguess.models.quantity import Quantity
from bestguess.models.reference.scale import normal_sd, normal_variance
from bestguess.models.reference.student import normal_mean
from bestguess.numerics.arrays import Array, per_row
from bestguess.result import Result
from bestguess.tables.arguments import Arguments

SD = Quantity("standard deviation", lower=0.0, power=2.0)
VARIANCE = Quantity("variance", lower=0.0)
MEAN = Quantity("mean")

NORMAL = "Assumes independent readings from one normal distribution, and no other knowledge."
_AGAINST_SAMPLE_SD = (
    "Formulas such as t and Cpk expect the usual sample SD (sample_sd in the SD's table). It tends "
    "to be too small: from 2 readings the intrinsic estimate is 58% larger, and from 10, 5%."
)


@verb
def sd(
    values: Any = None,
    *,
    data: Any = None,
    by: Any = None,
    known_mean: Any = None,
    sample_mean: Any = None,
    sample_sd: Any = None,
    n: Any = None,
    df: Any = None,
) -> Result:
    """The standard deviation of normal readings.

    Under the prior 1/σ, S/σ² is χ² on n − 1 degrees of freedom, where S is the sum of squares.
    The intrinsic estimate is √(c(n)·S/n), with c(2) = 4.98 and c(n) near n/(n − 2) for larger
    samples (Bernardo 2006, equation 24).

    `sample_sd` (with the divisor n − 1) and `n` may stand in for the readings. With `known_mean`
    one reading is enough. With `df`, the values or `sample_sd` are those of a fit's residuals.

    >>> result = sd([10.1, 10.3])
    >>> [round(x, 4) for x in (result.point(), *result.interval())]
    [0.2232, 0.0631, 4.5128]
    """
    inputs = Arguments(data, by=by)
    return _spread(SD, normal_sd, inputs, values, known_mean, sample_mean, sample_sd, n, df)


@verb
def variance(
    values: Any = None,
    *,
    data: Any = None,
    by: Any = None,
    known_mean: Any = None,
    sample_mean: Any = None,
    sample_sd: Any = None,
    n: Any = None,
    df: Any = None,
) -> Result:
    """The variance of normal readings. Its intrinsic estimate is the square of that of `sd`.

    It is c(n)·S/n, where S is the sum of squares (Bernardo 2006, equation 24 and table 1). The
    arguments are those of `sd`.

    >>> round(variance([-1, 1]).point(), 3)
    4.982
    """
    inputs = Arguments(data, by=by)
    return _spread(
        VARIANCE, normal_variance, inputs, values, known_mean, sample_mean, sample_sd, n, df
    )


@verb
def mean(
    values: Any = None,
    *,
    data: Any = None,
    by: Any = None,
    sample_mean: Any = None,
    sample_sd: Any = None,
    n: Any = None,
    df: Any = None,
) -> Result:
    """The mean of normal readings whose SD is unknown.

    Under the prior 1/σ the estimate is the sample mean and every interval is Student's (Bernardo
    2007). `sample_mean`, `sample_sd` and `n` may stand in for the readings, with `df` where that
    SD comes from the residuals of a fit.

    >>> [round(x, 2) for x in mean([10.1, 10.3, 10.2]).interval()]
    [9.95, 10.45]
    """
    inputs = Arguments(data, by=by)
    if values is None and sample_sd is not None and n is None:
        raise InputError("`n` is needed too: the number of readings in the mean.")
    sample = one_sample(inputs, values, sample_mean, sample_sd, n, df)
    return answer(
        MEAN,
        sample_layout(inputs, sample),
        normal_mean,
        mean_statistics(sample),
        [*sample.gaps(", or give a known error to `shrink.means`"), *doubts.outliers(sample)],
        [NORMAL],
    )


def _spread(
    quantity: Quantity,
    model: Callable[[Array, Array, Array], Belief],
    inputs: Arguments,
    values: Any,
    known_mean: Any,
    sample_mean: Any,
    sample_sd: Any,
    n: Any,
    df: Any,
) -> Result:
    if known_mean is not None and df is not None:
        raise InputError("Give `known_mean` or `df`, but not both: residuals have the mean 0.")
    residuals = values is not None and df is not None
    usual = sample = one_sample(
        inputs, values, sample_mean, sample_sd, n, None if residuals else df
    )
    remarks: list[Remark] = doubts.outliers(sample)
    method = [NORMAL]
    if known_mean is not None:
        centre = _known(inputs, sample, known_mean)
        text = "The readings are plainly not centred on `known_mean`; that bias counts as spread."
        remarks += [*sample.absent(), missing(centre), doubts.off_centre(sample, centre, text)]
        sample = _about(sample, centre, sample.n)
        text = "Every reading equals `known_mean`, so none shows a spread. Record more digits."
        remarks.append(Gap(sample.squares == 0, text))
        method.append("The mean is taken as known.")
    elif residuals:
        freedom = per_sample(inputs, df, "df")
        if np.any((freedom < 0) | (freedom > sample.n) & (sample.n > 0)):
            raise InputError("`df` must lie between 0 and the number of residuals.")
        text = "With `df` the values are taken as residuals, but they are not centred on 0."
        remarks += [missing(freedom), doubts.off_centre(sample, 0.0, text)]
        remarks.append(Gap(freedom == 0, "With 0 degrees of freedom there is no answer.", False))
        usual = sample = _about(sample, np.zeros(1), freedom)
        remarks += sample.gaps()
    else:
        remarks += sample.gaps(", give `known_mean`, or borrow from others with `shrink.variances`")
    layout = sample_layout(inputs, sample)
    columns = {}
    if quantity is SD:
        method.append(_AGAINST_SAMPLE_SD)
        if not (layout.keeps_rows and isinstance(sample_sd, str) and sample_sd == "sample_sd"):
            columns["sample_sd"] = per_row(usual.sd, layout.size)
    statistics = (sample.squares, sample.df, sample.n)
    return answer(quantity, layout, model, statistics, remarks, method, columns)


def _known(inputs: Arguments, sample: Sample, known_mean: Any) -> Array:
    if sample.centre is None:
        raise InputError(
            "With `known_mean`, give `sample_mean` too. If `sample_sd` was already taken about the "
            "known mean, leave that out and give `df` equal to `n`."
        )
    if sample.readings is None and inputs.groups is None:
        return figure(inputs, known_mean, "known_mean")
    return per_sample(inputs, known_mean, "known_mean")


def _about(sample: Sample, centre: Array, df: Array) -> Sample:
    """The sample with its squares taken about a centre that was not estimated from it."""
    return replace(sample, squares=sample.squares + sample.n * (sample.mean - centre) ** 2, df=df)


def mean_statistics(sample: Sample) -> tuple[Array, ...]:
    return sample.mean, sample.sd / np.sqrt(sample.n), sample.df, sample.n
