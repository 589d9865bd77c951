"""Finding that a table holds only significant results.

A flexible prior can fit such a table well, so the z-values are examined directly. Whatever the
true values, the noise blurs them: on a probit scale, the share of z-values below x rises with a
slope of at most 1. A table that was cut at some level of significance has a cliff instead.
"""

import numpy as np
from scipy import special

from bestguess.learning.observed import Observed
from bestguess.learning.passes import Passes
from bestguess.models.measurements.normal import NormalMeasurement
from bestguess.models.measurements.student import StudentMeasurement
from bestguess.numerics.arrays import Array, quiet

ONLY_SIGNIFICANT = (
    "The table seems to hold only significant results, so the prior cannot be trusted: without "
    "the rest, it takes the winners' luck for real and shrinks too little. Use all the results, "
    "or give a `prior`."
)

_STEP = 0.05
_BINS = 160
# In steps: the cuts that are tried, and those at p = 0.1, 0.05, 0.01, 0.001 and 5e-8.
_CUTS = np.arange(32, 130)
_CUSTOMARY = (32, 39, 51, 65, 109)
_WINDOWS = (6, 12, 24)
# The share of rows that may lie under a cut, as rounding or a few controls would leave.
_STRAYS = 0.02


@quiet
def selection_warnings(passes: Passes) -> tuple[str, ...]:
    """The warning, if the informative rows of a table call for it. It takes one pass."""
    tally = passes.total(_tally)
    if tally is None or (count := tally[:-1].sum()) < 8:
        return ()
    under = np.append(0.0, np.cumsum(tally[:-1]))
    if not (cuts := _CUTS[under[_CUTS] <= _STRAYS * count]).size:
        return ()
    # A cut that nobody uses takes more evidence, as there are many to try.
    enough = np.where(np.isin(cuts, _CUSTOMARY), np.where(cuts == 39, 9, 13), 24)
    possible = np.isin(cuts, _CUSTOMARY) | (count >= 30)
    for window in _WINDOWS:
        below, half, within = (under[cuts + steps] for steps in (0, window // 2, window))
        # Errors that are overstated also bunch the values, but with no sharp edge.
        sharp = (4 * (half - below) >= within - below) & (within < count)
        rise = window * _STEP * (1 + 2 * tally[-1] / count)
        if (possible & sharp & (_deviance(below, within, count, rise) > enough)).any():
            return (ONLY_SIGNIFICANT,)
    return ()


def _tally(part: Observed) -> Array:
    """The rows in each bin of |z|, then their total of 1/df."""
    tally = np.zeros(_BINS + 2)
    if isinstance(data := part.data, NormalMeasurement):
        bins = np.fmin(np.abs(data.value) / (_STEP * data.se), _BINS).astype(np.intp)
        tally[:-1] = np.bincount(bins, part.weights, _BINS + 1)
        if isinstance(data, StudentMeasurement):
            tally[-1] = (part.weights / data.df).sum()
    return tally


def _deviance(below: Array, within: Array, count: float, rise: float) -> Array:
    """The likelihood-ratio statistic against a probit that climbs by only `rise` in the window."""
    starts = np.linspace(-7, 2, 181)[:, None]
    first, second = special.ndtr(starts), special.ndtr(starts + rise)
    cells = ((below, first), (within - below, second - first), (count - within, 1 - second))
    deviance = 2 * sum(special.rel_entr(seen, count * share) for seen, share in cells)
    steeper = special.ndtri(within / count) - special.ndtri(below / count) > rise
    return np.where(steeper, np.min(deviance, axis=0), 0.0)
