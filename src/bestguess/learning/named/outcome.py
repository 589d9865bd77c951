"""What the named families have in common when they hand over a prior."""

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.distributions.mixture import Mixture, Part
from bestguess.distributions.point import Point
from bestguess.learning.fit import Fit
from bestguess.numerics.arrays import Array, Numbers, floats


def column(values: Numbers) -> Array:
    """One value for each component."""
    return floats(values).reshape(-1, 1)


def mixture(*parts: tuple[Numbers, Distribution]) -> Mixture:
    """The mixture of those components that have weight."""
    kept = []
    for weights, components in parts:
        if (used := np.flatnonzero(weights)).size:
            kept.append(Part(column(weights)[used], _among(components, used)))
    return Mixture(tuple(kept))


def _among(components: Distribution, used: np.ndarray) -> Distribution:
    return components.with_arrays(lambda x: x[used % len(x)])


def single(component: Distribution, description: str, *, resolution: float = 0.0) -> Fit:
    """The fit of a family whose members are not mixtures. The parameters are columns."""
    return Fit(predictive=mixture((1.0, component)), description=description, resolution=resolution)


def collapsed(
    value: float,
    family: str,
    *,
    null: float | None = None,
    gap: float | None = None,
    kind: type[Point] = Point,
) -> Fit:
    """The fit of a family whose best member has no spread."""
    return Fit(
        predictive=mixture((1.0, kind(column(value)))),
        description=f"the single point {value:.6g}, the best fit of the family {family}",
        warnings=(collapse_warning(family),),
        null=null,
        gap=gap,
    )


def collapse_warning(family: str) -> str:
    return (
        f"The {family} prior has collapsed to a point, so the intervals have no width and cannot "
        "be trusted. The default prior avoids that."
    )
