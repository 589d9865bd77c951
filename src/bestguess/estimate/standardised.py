"""Means measured in SDs, and SDs measured in means."""

from typing import Any

import numpy as np
from scipy import special

from bestguess.estimate import doubts
from bestguess.estimate.answers import Gap, Remark, answer, verb
from bestguess.estimate.normal import NORMAL
from bestguess.estimate.pairing import two_samples
from bestguess.estimate.readings import one_sample, pooled, sample_layout
from bestguess.estimate.two_samples import TWO_NORMALS
from bestguess.models.quantity import Quantity
from bestguess.models.reference.effect_size import (
    coefficient_of_variation,
    standardised_difference,
    standardised_mean,
)
from bestguess.numerics.arrays import Array, Mask, per_row
from bestguess.numerics.distinct import once_each
from bestguess.result import Result
from bestguess.tables.arguments import Arguments

EFFECT_SIZE = Quantity("effect size")

_NOT_A_TEST = (
    "In a small sample this is no confidence interval, and it leaves out 0 too often. "
    "To test for no effect, use `estimate.{}`."
)
_MAY_BE_ZERO = (
    "The mean may be zero: the 95% interval for mean/SD holds 0, so SD/mean has no bound. "
    "Report `estimate.sd` instead, or take more readings."
)


@verb
def effect_size(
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
    """The mean of x in SDs; with y, the mean of x less that of y, in their common SD.

    For φ = μ/σ the reference prior is 1/(σ√(1 + φ²/2)) and the likelihood is the noncentral t
    (the method is Bernardo 2006, section 2). `sample_mean`, `sample_sd` and `n` may stand in
    for the readings: for two samples each is a tuple, such as `n=(5, 12)`.
    A long table is given as `values`, `group` and `labels`, as for `estimate.difference`.

    >>> round(effect_size([1.2, 0.4, 2.1, 0.9, 1.6]).point(), 3)
    1.754
    """
    inputs = Arguments(data, by=by)
    if all(each is None for each in (y, values, group, labels)) and not _is_pair(sample_mean):
        sample = one_sample(inputs, x, sample_mean, sample_sd, n, name="x")
        return answer(
            EFFECT_SIZE,
            sample_layout(inputs, sample),
            standardised_mean,
            (sample.mean / sample.sd, sample.n),
            [*sample.gaps(), *doubts.outliers(sample)],
            ["The effect size is the mean over the SD.", NORMAL, _NOT_A_TEST.format("mean")],
        )
    two = two_samples(inputs, x, y, values, group, labels, sample_mean, sample_sd, n)
    first, second = two.first, two.second
    both, gaps = pooled(first, second)
    unequal = doubts.unequal_sds(first, second, "Use `estimate.difference`.")
    return answer(
        EFFECT_SIZE,
        two.layout,
        standardised_difference,
        ((first.mean - second.mean) / both.sd, first.n, second.n),
        [*gaps, unequal, *doubts.outliers(first, second)],
        [
            "The effect size is the mean of x less that of y, over their SD.",
            *two.sentences,
            f"{TWO_NORMALS}, with the same SD.",
            _NOT_A_TEST.format("difference"),
        ],
    )


@verb
def cv(
    values: Any = None,
    *,
    data: Any = None,
    by: Any = None,
    sample_mean: Any = None,
    sample_sd: Any = None,
    n: Any = None,
) -> Result:
    """The coefficient of variation of normal readings: SD over mean, as a fraction.

    It is the reciprocal of `effect_size`, and has no posterior mean or SD. Where the 95% interval
    for mean/SD holds 0 there is no answer. `sample_mean`, `sample_sd` and `n` may stand in for
    the readings.

    >>> round(cv([10.1, 10.3, 9.8]).point(), 4)
    0.0313
    """
    inputs = Arguments(data, by=by)
    sample = one_sample(inputs, values, sample_mean, sample_sd, n)
    layout, seen = sample_layout(inputs, sample), sample.mean / sample.sd
    unbounded = _may_be_zero(*(per_row(each, layout.size) for each in (seen, sample.n)))
    remarks = [*sample.gaps(), Gap(unbounded, _MAY_BE_ZERO), *doubts.outliers(sample)]
    remarks.append(Remark(seen < 0, "The mean is negative, and so is SD/mean."))
    # Ratio losses need a positive quantity.
    lower = -np.inf if np.any((seen < 0) & ~unbounded) else 0.0
    return answer(
        Quantity("coefficient of variation", lower=lower),
        layout,
        coefficient_of_variation,
        (seen, sample.n),
        remarks,
        ["The coefficient of variation is SD over mean, as a fraction: 0.05 is 5%.", NORMAL],
    )


def _is_pair(figure: Any) -> bool:
    """A list of numbers has one for each row, whatever its length."""
    names = isinstance(figure, list) and any(isinstance(each, str) for each in figure)
    return isinstance(figure, tuple) or names


def _may_be_zero(seen: Array, n: Array) -> Mask:
    """Whether the 95% interval for mean/SD holds 0."""
    t = np.abs(seen) * np.sqrt(n)
    # The critical t lies between the normal one and Student's, so only those rows need working out.
    unbounded = t < -special.ndtri(0.025)
    if (
        close := ~unbounded & (t < once_each(lambda df: doubts.critical_t(df, 0.025), n - 1))
    ).any():
        unbounded[close] = standardised_mean(np.abs(seen[close]), n[close]).posterior.cdf(0) > 0.025
    return unbounded
