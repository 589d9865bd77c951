"""Proportions, rates and ratios of rates. With `by`, the rows of a group are added up."""

from typing import Any

from bestguess.estimate import doubts
from bestguess.estimate.answers import Gap, Remark, answer, missing, verb
from bestguess.estimate.readings import layout_of, pair, whole
from bestguess.models.quantity import Quantity
from bestguess.models.reference import binomial, poisson
from bestguess.models.reference.rate_ratio import rate_ratio as ratio_of_rates
from bestguess.numerics.arrays import Array
from bestguess.result import Result
from bestguess.tables.amounts import both_totals, count_and_exposure, successes_and_trials
from bestguess.tables.arguments import Arguments

PROPORTION = Quantity("proportion", lower=0.0, upper=1.0)
RATE = Quantity("rate", lower=0.0)
RATE_RATIO = Quantity("ratio of the rates", lower=0.0)

_NO_EXPOSURE = "With no exposure there is no answer."
_POISSON = "Assumes that events come singly and independently, at a steady rate."


@verb
def proportion(successes: Any, trials: Any, *, data: Any = None, by: Any = None) -> Result:
    """The chance of success, from a count of successes in independent trials.

    The posterior is beta(successes + 1/2, failures + 1/2). The intrinsic estimate is near
    (successes + 1/3)/(trials + 2/3), and is never 0 or 1 (Bernardo 2005).

    >>> result = proportion(0, trials=20)
    >>> round(result.point(), 4), round(result.interval()[1], 3)
    (0.016, 0.117)
    """
    inputs = Arguments(data, by=by)
    hits, tries = successes_and_trials(inputs, successes, trials)
    total, size = both_totals(inputs, hits, tries)
    return answer(
        PROPORTION,
        layout_of(inputs, True, successes=whole(inputs, total), trials=whole(inputs, size)),
        binomial.proportion,
        (total, size),
        [
            missing(total, size),
            Gap(size == 0, "With no trials there is no answer.", refused_alone=False),
            *doubts.uneven_rows(inputs, hits, tries, trials=True),
        ],
        ["Assumes independent trials with one chance of success, and no other knowledge."],
    )


@verb
def rate(count: Any, exposure: Any = 1, *, data: Any = None, by: Any = None) -> Result:
    """The rate of events for each unit of exposure, such as time or area.

    The rate times the exposure is gamma with shape count + 1/2. The intrinsic estimate is near
    (count + 1/4)/exposure, and is never 0 (Bernardo 2005).

    >>> round(rate(0, exposure=10).point(), 4)
    0.0325
    """
    inputs = Arguments(data, by=by)
    events, extent, remarks = _events(inputs, *count_and_exposure(inputs, count, exposure))
    layout = layout_of(inputs, True, count=whole(inputs, events), exposure=extent)
    return answer(RATE, layout, poisson.rate, (events, extent), remarks, [_POISSON])


@verb
def rate_ratio(counts: Any, exposures: Any = (1, 1), *, data: Any = None, by: Any = None) -> Result:
    """The first rate of events over the second. Each argument is a pair.

    The ratio of the expected counts is that of two gamma variables, whose shapes are the counts
    plus 1/2 (Laurent 2012). d is always below the total count plus 1/2.

    >>> round(rate_ratio((6, 15)).point(), 4)
    0.4091
    """
    inputs = Arguments(data, by=by)
    (first, extent, remarks), (second, other_extent, other_remarks) = (
        _events(inputs, *count_and_exposure(inputs, count, exposure, ("counts", "exposures")))
        for count, exposure in zip(
            pair(counts, "counts", shared=False), pair(exposures, "exposures"), strict=True
        )
    )
    shown = {
        "count_x": whole(inputs, first),
        "exposure_x": extent,
        "count_y": whole(inputs, second),
        "exposure_y": other_extent,
    }
    none = Remark(first + second == 0, "With no events at all, this is the prior alone.")
    return answer(
        RATE_RATIO,
        layout_of(inputs, True, **shown),
        ratio_of_rates,
        (first, second, extent, other_extent),
        [*remarks, *other_remarks, none],
        ["The ratio is the first rate over the second.", _POISSON],
    )


def _events(inputs: Arguments, events: Array, extent: Array) -> tuple[Array, Array, list[Remark]]:
    total, size = both_totals(inputs, events, extent)
    gaps = [missing(total, size), Gap(size == 0, _NO_EXPOSURE, refused_alone=False)]
    return total, size, [*gaps, *doubts.uneven_rows(inputs, events, extent, trials=False)]
