"""A prior that follows the size of a row: its precision, trials, exposure or readings."""

from dataclasses import dataclass, replace

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.models.likelihood import Likelihood
from bestguess.numerics.arrays import Array, floats

# Gaussian basis functions, in SDs of the log size. With independent normal coefficients they make
# a Gaussian process whose length scale is about 1.5.
_KNOTS = np.linspace(-3.75, 3.75, 11)[:, None]
_WIDTH = 1.1
_HEIGHT = np.sqrt(0.75 / (_WIDTH * np.sqrt(np.pi)))
# The spread stops following the size this many SDs out.
_FARTHEST = 2.5


@dataclass(frozen=True)
class SizeTrend:
    """truth = centre + f(size) + (size/typical)^(−power/2) · (u − centre), on the working scale.

    Here u is drawn from the prior. Far from the sizes that were seen, f returns to its mean and
    is as uncertain as its whole `amplitude`.
    """

    typical: float
    """The mean log size."""
    scale: float
    """The SD of the log size."""
    centre: float = 0.0
    power: float = 0.0
    coefficients: tuple[float, ...] = ()
    """Those of f, one for each function of `basis`."""
    covariance: tuple[tuple[float, ...], ...] = ()
    amplitude: float = 0.0

    def __post_init__(self) -> None:
        width = len(_KNOTS) + 2
        lengths = {len(self.coefficients), len(self.covariance), *map(len, self.covariance)}
        if not (self.scale > 0 and lengths <= {0, width} and 0 <= self.power <= 1):
            raise ValueError("the trend in the size does not add up")

    def as_known(self) -> "SizeTrend":
        return replace(self, covariance=())

    def position(self, data: Likelihood) -> Array:
        return (data.log_size() - self.typical) / self.scale

    def basis(self, data: Likelihood) -> Array:
        """As (functions, rows): a constant, the error as in Egger's regression, and the bumps."""
        position = self.position(data)
        bumps = _HEIGHT * np.exp(-(((position - _KNOTS) / _WIDTH) ** 2) / 2)
        slope = min(self.scale / 2, 0.8)
        error = np.expm1(-slope * np.clip(position, -_FARTHEST, _FARTHEST)) / slope
        return np.vstack([np.ones(len(position)), error * (bumps**2).sum(axis=0) / 2, bumps])

    def place(self, data: Likelihood) -> tuple[Array, Array, Array]:
        """Each row's f, its stretch, and the SD of its f."""
        position, reach = self.position(data), min(_FARTHEST * self.scale, 8.0)
        stretch = np.exp(-self.power / 2 * np.clip(self.scale * position, -reach, reach))
        shift = variance = np.zeros(1)
        if self.coefficients:
            shift = floats(self.coefficients) @ (columns := self.basis(data))
        if self.coefficients and self.covariance:
            beyond = np.maximum(0.999 - (columns[2:] ** 2).sum(axis=0), 0.0)
            variance = (columns * (floats(self.covariance) @ columns)).sum(axis=0)
            variance = np.maximum(variance, 0.0) + (self.amplitude * beyond) ** 2
        return shift, stretch, np.sqrt(variance)

    def removed(self, data: Likelihood, values: Array, errors: Array) -> tuple[Array, Array]:
        """Values and errors on the working scale, as measurements of u."""
        shift, stretch, _ = self.place(data)
        return self.centre + (values - self.centre - shift) / stretch, errors / stretch

    def added(self, data: Likelihood, values: Array, scores: Array) -> Array:
        """The truths for these values of u, where f is so many SDs from its mean."""
        shift, stretch, error = self.place(data)
        return self.centre + shift + scores * error + stretch * (values - self.centre)

    def moved(self, data: Likelihood, components: Distribution) -> Distribution:
        """Each row's own version of the prior's conjugate components."""
        shift, stretch, error = self.place(data)
        centre, width = data.outline(components)
        centre = self.centre + shift + stretch * (centre - self.centre)
        return data.widened(centre, stretch * width, error)
