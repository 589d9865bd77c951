"""Maps of a quantity onto the whole line, where densities are smooth and have short tails."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from bestguess.numerics.arrays import Array, Batch, Numbers, floats


@dataclass(frozen=True, eq=False)
class Coordinate(Batch):
    """The identity, and the base of the other maps. All are increasing."""

    def forward(self, x: Numbers) -> Array:
        return floats(x)

    def back(self, u: Numbers) -> Array:
        return floats(u)

    def log_slope(self, u: Array) -> Numbers:
        """log dx/du."""
        return 0.0


@dataclass(frozen=True, eq=False)
class Log(Coordinate):
    """The log of the distance above `end`, or minus that below it if `side` is -1."""

    end: float = 0.0
    side: float = 1.0

    def forward(self, x: Numbers) -> Array:
        return self.side * np.log(np.maximum(self.side * (x - self.end), 0.0))

    def back(self, u: Numbers) -> Array:
        return self.end + self.side * np.exp(self.side * floats(u))

    def log_slope(self, u: Array) -> Numbers:
        return self.side * u


@dataclass(frozen=True, eq=False)
class Logit(Coordinate):
    lower: float = 0.0
    upper: float = 1.0

    def forward(self, x: Numbers) -> Array:
        return special.logit(np.clip((floats(x) - self.lower) / (self.upper - self.lower), 0, 1))

    def back(self, u: Numbers) -> Array:
        return self.lower + (self.upper - self.lower) * special.expit(floats(u))

    def log_slope(self, u: Array) -> Numbers:
        return np.log(self.upper - self.lower) - np.abs(u) - 2 * np.log1p(np.exp(-np.abs(u)))


@dataclass(frozen=True, eq=False)
class Asinh(Coordinate):
    """Linear within `scale` of `centre` and logarithmic beyond, for heavy tails."""

    centre: Numbers
    scale: Numbers

    def forward(self, x: Numbers) -> Array:
        return np.arcsinh((floats(x) - self.centre) / self.scale)

    def back(self, u: Numbers) -> Array:
        return self.centre + self.scale * np.sinh(floats(u))

    def log_slope(self, u: Array) -> Numbers:
        return np.log(self.scale * np.cosh(u))


IDENTITY, LOG, LOGIT = Coordinate(), Log(), Logit()


def opening(ends: tuple[Numbers, Numbers], unbounded: Coordinate = IDENTITY) -> Coordinate:
    """The map that sends the finite ends of a range to infinity."""
    lower, upper = float(np.min(ends[0])), float(np.max(ends[1]))
    if (lower, upper) == (0, np.inf):
        return LOG
    if (lower, upper) == (0, 1):
        return LOGIT
    if np.isfinite(lower):
        return Logit(lower, upper) if np.isfinite(upper) else Log(lower)
    return Log(upper, -1.0) if np.isfinite(upper) else unbounded
