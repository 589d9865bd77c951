"""Special functions in forms that keep their digits at extreme arguments."""

import math

import numpy as np
from scipy import special

from bestguess.numerics.arrays import Array, Numbers, floats, quiet

LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)


def _stirling_series(a: Array) -> Array:
    square = 1 / (a * a)
    return (1 / 12 - (1 / 360 - (1 / 1260 - square / 1680) * square) * square) / a


@quiet
def stirling_remainder(a: Numbers) -> Array:
    """log Γ(a) less Stirling's approximation to it."""
    a = floats(a)
    direct = special.gammaln(a) - (a - 0.5) * np.log(a) + a - LOG_ROOT_TWO_PI
    return np.where(a < 20, direct, _stirling_series(a))


def log_gamma_peak(shape: Numbers) -> Array:
    """The log density of v = log(Y/shape) for a gamma Y, less shape · (v − expm1(v))."""
    return 0.5 * np.log(shape) - LOG_ROOT_TWO_PI - stirling_remainder(shape)


@quiet
def log_rising(a: Numbers, steps: Numbers) -> Array:
    """log Γ(a + steps) − log Γ(a), which as written has no digit left at a = 1e16."""
    a = floats(a)
    end = a + steps
    direct = special.gammaln(end) - special.gammaln(a)
    if not (a > 1e4).any():
        return direct
    large = (a - 0.5) * np.log1p(steps / a) + steps * (np.log(end) - 1)
    large += _stirling_series(end) - _stirling_series(a)
    return np.where((a > 1e4) & (end > 20), large, direct)


@quiet
def log_sum_exp(terms: Array, axis: int = 0) -> Array:
    """As SciPy's `logsumexp`, without its overhead of a tenth of a millisecond."""
    top = np.nan_to_num(terms.max(axis=axis, keepdims=True), posinf=0, neginf=0)
    return np.log(np.exp(terms - top).sum(axis=axis)) + top.squeeze(axis)


@quiet
def log_normal_mass(lower: Numbers, upper: Numbers) -> Array:
    """log P(lower < Z < upper) for a standard normal Z, however far out or narrow."""
    # Mirrored into the lower tail, where the distribution function has all its digits.
    near, far = np.minimum(upper, np.negative(lower)), np.minimum(lower, np.negative(upper))
    near, far = np.atleast_1d(near, far)
    log_mass = np.log(special.ndtr(near) - special.ndtr(far))
    if (remote := near < -30).any():
        top = special.log_ndtr(near[remote])
        log_mass[remote] = top + np.log(-np.expm1(special.log_ndtr(far[remote]) - top))
    width, middle = near - far, (near + far) / 2
    if (narrow := width * (1 - middle) < 1e-3).any():
        width, middle = width[narrow], middle[narrow]
        curvature = width**2 * (middle**2 - 1) / 24
        log_mass[narrow] = np.log(width) - middle**2 / 2 - LOG_ROOT_TWO_PI + curvature
    return log_mass
