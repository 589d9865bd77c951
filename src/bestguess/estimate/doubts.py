"""Notes for data that plainly contradict a model. Where it holds, one sample in 1,000 gets one."""

import numpy as np
from scipy import special

from bestguess.estimate.answers import Remark
from bestguess.estimate.readings import Sample
from bestguess.estimate.rounding import rounding_step
from bestguess.numerics.arrays import Array, Mask, Numbers, floats
from bestguess.numerics.distinct import once_each
from bestguess.tables.arguments import Arguments
from bestguess.tables.notes import Detail
from bestguess.tables.samples import Samples, summarise

_RARE = 1e-3
_WILD = "A reading lies too far from the rest for normal data."


def critical_t(df: Array, tail: Numbers) -> Array:
    return floats(-special.stdtrit(df, tail))


def outliers(*samples: Sample) -> list[Remark]:
    """Grubbs' test, of one sample or of x and y."""
    remarks = []
    places = [""] if len(samples) == 1 else [" in x", " in y"]
    for sample, place in zip(samples, places, strict=True):
        if sample.readings is not None and sample.n.max() >= 3:
            wild = _wild_readings(sample.readings, sample.n)
            detail = Detail(f"Check {{:.15g}}{place}.", wild)
            remarks.append(Remark(~np.isnan(wild), _WILD, detail=detail))
    return remarks


def _wild_readings(readings: Samples, n: Array) -> Array:
    """Each sample's furthest reading, or NaN if chance or rounding may have put it there."""

    def limit(n: Array) -> Array:
        """The largest squared distance from the mean, as a share of the sum of squares."""
        return (n - 1) / n / (1 + (n - 2) / critical(n) ** 2)

    def critical(n: Array) -> Array:
        return critical_t(n - 2, _RARE / (2 * n))

    above, below = readings.maximum - readings.mean, readings.mean - readings.minimum
    far, wild = np.maximum(above, below), np.full(n.size, np.nan)
    if (apart := far**2 > once_each(limit, n) * readings.sum_of_squares).any():
        furthest = np.where(above > below, readings.maximum, readings.minimum)[apart]
        own, n = readings.readings[np.repeat(apart, readings.count)], n[apart]
        # The same test, with the SD of rounding in place of that of the other readings.
        sd = rounding_step(own, readings.count[apart], furthest) / np.sqrt(12)
        clear = far[apart] * np.sqrt(n / (n - 1)) > once_each(critical, n) * sd
        wild[apart] = np.where(clear, furthest, np.nan)
    return wild


def off_centre(sample: Sample, known_mean: Numbers, text: str) -> Remark:
    """Student's test."""
    limit = once_each(lambda df: critical_t(df, _RARE / 2), sample.df)
    distance = np.abs(sample.mean - known_mean) * np.sqrt(sample.n)
    return Remark((distance > limit * sample.sd) & (sample.squares > 0), text)


def unequal_sds(x: Sample, y: Sample, way_out: str) -> Remark:
    """The F test, at ten times the usual rate: pooling unequal SDs does much harm."""
    ratio = (x.sd / y.sd) ** 2
    below = special.fdtr(x.df, y.df, ratio)
    unequal = (np.minimum(below, 1 - below) < 5 * _RARE) & (ratio > 0) & np.isfinite(ratio)
    return Remark(unequal, f"The two SDs plainly differ, but one is assumed. {way_out}")


def uneven_rows(inputs: Arguments, counts: Array, sizes: Array, *, trials: bool) -> list[Remark]:
    """Pearson's test that the rows of a group share one rate or proportion."""
    if (groups := inputs.groups) is None:
        return []
    used: Mask = ~np.isnan(counts) & (sizes > 0)
    counts, sizes = np.where(used, counts, 0.0), np.where(used, sizes, 0.0)
    events, extent, rows = groups.sum(counts), groups.sum(sizes), groups.sum(used)
    expected = sizes * (events / extent)[groups.codes]
    statistic = groups.sum(np.where(used, (counts - expected) ** 2 / expected, 0.0))
    if trials:
        statistic, events = statistic / (1 - events / extent), np.minimum(events, extent - events)
    limit = once_each(lambda df: floats(special.chdtri(df, _RARE)), rows - 1)
    text = "The rows of this group differ by more than chance, so the interval is too narrow."
    # The chi-squared law needs a few events in each row.
    return [Remark((statistic > limit) & (events >= 2 * rows), text)]


def not_exponential(lifetimes: Samples) -> Remark:
    """Bartlett's test, on the ratio of the arithmetic to the geometric mean."""
    n = floats(lifetimes.count)
    mean_log = summarise(np.log(lifetimes.readings), lifetimes.count).mean
    statistic = 2 * n * (np.log(lifetimes.mean) - mean_log) / (1 + (n + 1) / (6 * n))
    below = special.chdtr(n - 1, np.maximum(statistic, 0.0))
    return Remark(
        (np.minimum(below, 1 - below) < _RARE / 2) & (n >= 4) & np.isfinite(statistic),
        "The lifetimes are too alike or too varied for a constant rate of failure.",
    )


def not_uniform(readings: Samples) -> Remark:
    """The readings below the largest should average half of it."""
    others = readings.count - 1
    share = (readings.count * readings.mean / readings.maximum - 1) / others
    return Remark(
        np.abs(share - 0.5) * np.sqrt(12 * others) > -special.ndtri(_RARE / 2),
        "The readings are not spread evenly from 0 up, as is assumed.",
    )
