"""An axis of values: its scale, its range, and how its numbers are written."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from bestguess.numerics.arrays import Array, floats
from bestguess.plots.names import lettering
from bestguess.tables.text import magnitude, number

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Scale:
    """Linear or logarithmic. A position is a distance along the page."""

    log: bool = False
    lower: float = -math.inf
    upper: float = math.inf

    def position(self, values: ArrayLike) -> Array:
        return np.log(floats(values)) if self.log else floats(values)

    def value(self, positions: ArrayLike) -> Array:
        return np.exp(floats(positions)) if self.log else floats(positions)

    def span(self, *values: ArrayLike, margin: float = 0.05) -> "Span":
        """The range that holds all the values that can be drawn."""
        positions = self._drawable(*values)
        low, high = (positions.min(), positions.max()) if positions.size else (0.0, 0.0)
        room = margin * (high - low) if high > low else 0.1 * abs(low) or 1.0
        return Span(self, *map(float, self.value([low - room, high + room])))

    def bulk(self, values: ArrayLike, reach: float) -> Array:
        """The ends of the values, leaving out those over `reach` times their bulk beyond it."""
        positions = self._drawable(values)
        if not positions.size:
            return positions
        low, high = np.quantile(positions, [0.025, 0.975], method="nearest")
        if high > low:
            room = reach * (high - low)
            positions = positions[(positions >= low - room) & (positions <= high + room)]
        return self.value([positions.min(), positions.max()])

    def _drawable(self, *values: ArrayLike) -> Array:
        positions = self.position(np.concatenate([np.ravel(each) for each in values]))
        return positions[np.isfinite(positions)]


@dataclass(frozen=True)
class Span:
    """The part of a scale that a picture shows."""

    scale: Scale
    low: float
    high: float

    def possible(self) -> "Span":
        """The part of it that the quantity can reach."""
        return Span(self.scale, max(self.low, self.scale.lower), min(self.high, self.scale.upper))

    def grid(self, count: int) -> Array:
        low, high = self.scale.position([self.low, self.high])
        return self.scale.value(np.linspace(low, high, count))

    def outside(self, values: Array) -> np.ndarray:
        return (values < self.low) | (values > self.high)

    def share(self, values: ArrayLike) -> Array:
        """How far along the axis the values lie, from 0 to 1."""
        low, high = self.scale.position([self.low, self.high])
        return (self.scale.position(values) - low) / (high - low)

    def apply(self, ax: "Axes", side: Literal["x", "y"], label: str) -> None:
        from matplotlib import ticker

        axis = ax.xaxis if side == "x" else ax.yaxis
        if self.scale.log:
            ax.set(**{f"{side}scale": "log"})
            label += ", on a log scale" if label else ""
        ax.set(**{f"{side}lim": (self.low, self.high)})
        words = lettering([label])
        axis.set_label_text(words.texts[0], **words.look)
        decades = math.log10(self.high / self.low) if self.scale.log else 0
        if decades > 0.8:
            steps = (1,) if decades > 3.5 else (1, 3) if decades > 2 else (1, 2, 5)
            axis.set_major_locator(ticker.LogLocator(subs=steps, numticks=9))
        else:
            longest = max(len(self._tick(end)) for end in (self.low, self.high))
            bins = 3 if longest > 10 and side == "x" else 6
            axis.set_major_locator(ticker.MaxNLocator(bins, steps=[1, 2, 5, 10]))
        axis.set_minor_locator(ticker.NullLocator())
        axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: self._tick(value)))

    def _tick(self, value: float) -> str:
        width = min(self.high - self.low, abs(value)) if self.scale.log else self.high - self.low
        return number(value, width).replace("-", "−")


def rounded(value: float, width: float) -> str:
    """A value with the digits that matter beside an interval of this width.

    >>> rounded(120.3846, 32.6), rounded(-1.8742, 32.6), rounded(0.0631, 4.45)
    ('120.4', '−1.87', '0.0631')
    """
    return aligned([value], width, trim=True)[0]


def aligned(values: Sequence[float], width: float, *, trim: bool = False) -> list[str]:
    """Likewise for values that stand together, which keep their last zeros.

    >>> aligned([0.26, 0.1881, 0.3352], 0.147)
    ['0.260', '0.188', '0.335']
    """

    def write(value: float) -> str:
        if not (math.isfinite(value) and 0 < width < math.inf and abs(value) > 1e-6 * width):
            return number(value, width)
        decimals = 2 - magnitude(width)
        if trim or round(value, decimals) == 0:
            decimals = max(decimals, 1 + trim - magnitude(value))
        if trim or not 0 <= decimals <= 7:
            return number(round(value, decimals), width)
        return f"{value:{',' if abs(value) >= 1e4 else ''}.{decimals}f}"

    return [write(value).replace("-", "−") for value in values]
