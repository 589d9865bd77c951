"""Lifetimes, and readings that are spread evenly from 0 up."""

from typing import Any

import numpy as np

from bestguess.errors import InputError
from bestguess.estimate import doubts
from bestguess.estimate.answers import Gap, Remark, answer, missing, verb
from bestguess.estimate.readings import either, layout_of, whole
from bestguess.models.quantity import Quantity
from bestguess.models.reference import uniform
from bestguess.models.reference.scale import exponential_rate
from bestguess.numerics.arrays import Array, floats, per_row
from bestguess.result import Result
from bestguess.tables.amounts import amount, both_totals, unit_totals
from bestguess.tables.arguments import Arguments
from bestguess.tables.column import Column
from bestguess.tables.samples import Samples

FAILURE_RATE = Quantity("failure rate", lower=0.0)
MAXIMUM = Quantity("upper end", lower=0.0)

_NO_READINGS = "There are no readings."


@verb
def failure_rate(
    values: Any = None,
    *,
    data: Any = None,
    by: Any = None,
    censored: Any = None,
    sample_mean: Any = None,
    total_time: Any = None,
    n: Any = None,
) -> Result:
    """The constant rate at which items fail, from their lifetimes.

    Under the prior 1/λ, the rate times the total time on test is gamma with the number of failures
    as its shape. The intrinsic estimate is near (failures − 1/2)/time (Bernardo 2005).

    `censored` is true for each item that still worked at its time. The answer is then exact if the
    test ended at a set number of failures. `n` failures with their `sample_mean`, or with the
    `total_time` of all items, may stand in for the lifetimes.

    >>> round(failure_rate(total_time=6.08, n=10).point(), 3)
    1.569
    """
    inputs = Arguments(data, by=by)
    method = ["Assumes independent lifetimes, and a rate of failure that does not change with age."]
    remarks: list[Remark]
    figures = {"sample_mean": sample_mean, "total_time": total_time, "n": n}
    if summarised := either({"values": values, "censored": censored}, figures):
        failures, time = _life_figures(inputs, sample_mean, total_time, n)
        shown, remarks = (
            {"n": whole(inputs, failures), "total_time": time},
            [missing(failures, time)],
        )
    else:
        column, lifetimes = _not_negative(inputs, values, "A lifetime")
        failures, time = floats(lifetimes.count), lifetimes.mean * lifetimes.count
        shown, remarks = {"n": lifetimes.count}, [Gap(failures == 0, _NO_READINGS)]
        if censored is None:
            remarks.append(doubts.not_exponential(lifetimes))
        else:
            failures = failures - _survivors(inputs, column, censored)
            shown["failures"] = whole(inputs, failures)
            method.append(
                "It is exact if the test ended at a set number of failures, and approximate if it "
                "ended at a set time."
            )
    remarks += [
        Gap(failures == 0, "Nothing failed. Give a count of 0 and the time to `estimate.rate`."),
        Gap(time == 0, "Every lifetime is 0. Record more digits."),
    ]
    layout = layout_of(inputs, summarised, **shown)
    return answer(FAILURE_RATE, layout, exponential_rate, (failures, time), remarks, method)


@verb
def uniform_maximum(
    values: Any = None,
    *,
    data: Any = None,
    by: Any = None,
    sample_maximum: Any = None,
    n: Any = None,
) -> Result:
    """The upper end of a range from 0 over which readings are evenly spread.

    Under the prior 1/θ the intrinsic estimate is the posterior median, 2^(1/n) times the largest
    reading (Bernardo 2007). `sample_maximum` and `n` may stand in for the readings.

    >>> round(uniform_maximum(sample_maximum=1.806, n=12).point(), 3)
    1.913
    """
    inputs = Arguments(data, by=by)
    remarks: list[Remark]
    if summarised := either({"values": values}, {"sample_maximum": sample_maximum, "n": n}):
        largest = amount(inputs, sample_maximum, "sample_maximum", "The largest reading").values
        sizes = amount(inputs, n, "n", "A number of readings", whole=True).values
        count = unit_totals(inputs, sizes, largest)
        if inputs.groups is not None:
            rows = per_row(np.where(sizes > 0, largest, np.nan), inputs.size)
            largest = inputs.samples(Column(rows, ["`sample_maximum`"])).maximum
        remarks = [Gap(count == 0, _NO_READINGS, refused_alone=False), missing(count, largest)]
    else:
        _, readings = _not_negative(inputs, values, "A reading from a range that starts at 0")
        largest, count = readings.maximum, floats(readings.count)
        remarks = [Gap(count == 0, _NO_READINGS), doubts.not_uniform(readings)]
    return answer(
        MAXIMUM,
        layout_of(inputs, summarised, n=whole(inputs, count), sample_maximum=largest),
        uniform.uniform_maximum,
        (largest, count),
        [*remarks, Gap(largest == 0, "Every reading is 0. Record more digits.")],
        ["Assumes independent readings, spread evenly from 0 to the upper end."],
    )


def _not_negative(inputs: Arguments, values: Any, what: str) -> tuple[Column, Samples]:
    column = inputs.column(values, "values")
    column.refuse_negative(what)
    return column, inputs.samples(column)


def _life_figures(inputs: Arguments, mean: Any, total: Any, n: Any) -> tuple[Array, Array]:
    if (mean is None) == (total is None):
        raise InputError("With `n`, give one of `sample_mean` and `total_time`.")
    failures = amount(inputs, n, "n", "A number of failures", whole=True).values
    if total is None:
        time = failures * amount(inputs, mean, "sample_mean", "A mean lifetime").values
    else:
        time = amount(inputs, total, "total_time", "A time").values
    return both_totals(inputs, failures, time)


def _survivors(inputs: Arguments, lifetimes: Column, censored: Any) -> Array:
    flags = inputs.column(censored, "censored")
    if flags.values.shape != lifetimes.values.shape:
        raise InputError("`censored` needs one entry for each lifetime: true if it had not failed.")
    timed = ~np.isnan(lifetimes.values)
    flags.refuse(
        timed & (flags.values != 0) & (flags.values != 1),
        "It must be 1 (or true) for an item that had not failed, and 0 for one that had.",
    )
    counted = inputs.samples(Column(np.where(timed, flags.values, np.nan), flags.titles))
    return np.rint(counted.mean * counted.count)
