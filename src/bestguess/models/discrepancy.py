"""The intrinsic discrepancy between two distributions."""

from typing import Any

import numpy as np

from bestguess.errors import InputError
from bestguess.models.readings import Readings, ScipyReadings, Unfrozen, divergence
from bestguess.numerics.arrays import Array, floats, quiet


@quiet
def discrepancy(p: Any, q: Any) -> Any:
    """min(KL(p ‖ q), KL(q ‖ p)) for two SciPy distributions (Bernardo 2006, equations 14 and 18).

    It is the least expected log likelihood ratio in favour of whichever is true. It is finite if
    one support holds the other, and infinite if neither does. Arrays of parameters broadcast.

    >>> from scipy import stats
    >>> discrepancy(stats.norm(0, 1), stats.norm(1, 1))
    0.5
    >>> round(discrepancy(stats.uniform(0, 1), stats.uniform(0, 2)), 6)
    0.693147
    """
    shapes = _shape(p), _shape(q)
    try:
        shape = np.broadcast_shapes(*shapes)
    except ValueError:
        raise InputError(f"The parameters' shapes {shapes} do not broadcast together.") from None
    if _is_normal(p) and _is_normal(q):
        least = _between_normals(p, q)
    else:
        least = _by_quadrature(_flattened(p, shape), _flattened(q, shape)).reshape(shape)
    return least if shape else float(least)


def _shape(distribution: Any) -> tuple[int, ...]:
    try:
        lower, _ = distribution.support()
        middle = distribution.median()
    except (AttributeError, TypeError):
        raise InputError(
            f"A {type(distribution).__name__} is not a SciPy distribution of one number with its "
            "parameters. Give one such as stats.gamma(2)."
        ) from None
    if np.isnan(lower).any() or np.isnan(middle).any():
        raise InputError("A distribution has parameters that SciPy does not allow. Correct them.")
    return np.shape(middle)


def _is_normal(distribution: Any) -> bool:
    from scipy import stats

    return type(getattr(distribution, "dist", distribution)) is type(stats.norm) or isinstance(
        distribution, stats.Normal
    )


def _between_normals(p: Any, q: Any) -> Array:
    sds = [each.std() if hasattr(each, "std") else each.standard_deviation() for each in (p, q)]
    # The divergence from the narrower to the wider is always the smaller.
    wider = np.maximum(*sds)
    log_ratio = 2 * np.log(wider / np.minimum(*sds))
    return (log_ratio + np.expm1(-log_ratio) + ((p.mean() - q.mean()) / wider) ** 2) / 2


def _flattened(distribution: Any, shape: tuple[int, ...]) -> Readings:
    if hasattr(distribution, "kwds"):

        def flat(parameter: Any) -> Array:
            return np.broadcast_to(floats(parameter), shape).ravel()

        keywords = {name: flat(value) for name, value in distribution.kwds.items()}
        distribution = Unfrozen(distribution.dist, tuple(map(flat, distribution.args)), keywords)
    elif np.ndim(distribution.median()):
        raise InputError("For arrays of parameters, use a classic family such as stats.gamma.")
    return ScipyReadings.of(lambda: distribution, ())


def _by_quadrature(p: Readings, q: Readings) -> Array:
    if p.discrete != q.discrete:
        # Each puts all its mass where the other puts none.
        return np.full(max(p.size, q.size), np.inf)
    if any(each.discrete and (each.landmarks() % 1 > 0).any() for each in (p, q)):
        raise InputError("A discrete distribution must be on whole numbers. Number its values.")
    least = np.minimum(divergence(p, q), divergence(q, p))
    if np.isnan(least).any():
        raise InputError(
            "A distribution's mass lies beyond the range or the precision of floating point, so "
            "the discrepancy cannot be computed. Compare them on another scale, such as the log."
        )
    return least
