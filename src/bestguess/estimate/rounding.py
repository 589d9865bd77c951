"""The step to which readings were rounded, as far as their digits show it."""

import numpy as np

from bestguess.numerics.arrays import Array, Indices

# Later digits may be left over from arithmetic.
_DIGITS = 12
_MOST_UNITS = 1e14


def rounding_step(readings: Array, count: Indices, apart: Array) -> Array:
    """The greatest common divisor of each run of `count` readings, one of which lies `apart`.

    >>> readings = np.array([10.1, 10.1, 10.2, 7.5, 5.0, 1e30])
    >>> rounding_step(readings, np.array([3, 3]), np.array([10.2, 1e30])).round(9).tolist()
    [0.1, 2.5]
    """
    starts = np.cumsum(count) - count
    rest = np.where(readings == np.repeat(apart, count), np.nan, readings)
    low, high = np.fmin.reduceat(rest, starts), np.fmax.reduceat(rest, starts)
    size = np.maximum(np.abs(low), np.abs(high))
    size = np.where(size > 0, size, np.abs(apart))
    unit = 10 ** (np.floor(np.log10(size)) + 1 - _DIGITS)
    units = np.rint(readings / np.repeat(unit, count))
    whole = np.where(np.abs(units) < _MOST_UNITS, units, 0).astype(np.int64)
    divisor = np.gcd.reduceat(whole, starts)
    # 10.1, 10.1 and 101 show a slipped decimal point, and not a step of 10.1.
    divisor = np.where(divisor * unit > size / 2, np.gcd(divisor, 10**_DIGITS), divisor)
    # Equal readings were rounded, even if a change of units has hidden the step.
    hidden = (high - low < unit) & (divisor < 100)
    return np.where(hidden, size / 10, divisor * unit)
