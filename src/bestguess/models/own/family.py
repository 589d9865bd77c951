"""The user's model: named parameters, and the distribution of one reading given them.

A place is an array of (parameters, points) in which every parameter runs over the whole line. The
quantity of interest comes first.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from bestguess.distributions.coordinates import IDENTITY, Asinh, Coordinate, opening
from bestguess.models.readings import Readings, divergence, opened
from bestguess.numerics.arrays import Array, Indices, floats, per_row, stack
from bestguess.numerics.blocks import BLOCK, slices
from bestguess.numerics.caching import cached_property
from bestguess.numerics.search import lowest_if_unknown, summit, valley

_SCAN = np.sinh(np.linspace(-6, 6, 49))
_PAIRS_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class Parameter:
    name: str
    lower: float
    upper: float
    unbounded: Coordinate = IDENTITY

    @cached_property
    def coordinate(self) -> Coordinate:
        return opening((self.lower, self.upper), self.unbounded)

    @property
    def bounded(self) -> bool:
        return self.coordinate is not self.unbounded

    @cached_property
    def limits(self) -> Array:
        """The coordinates between which a value can be told from the ends of its range."""
        ends = floats([self.lower, self.upper])
        margins = np.maximum(1e-12 * np.abs(ends), 1e-100) * [1, -1]
        return self.coordinate.forward(np.where(np.isinf(ends), [-1e100, 1e100], ends + margins))

    def scan(self, hints: Array) -> Array:
        """Coordinates over the whole range, and at the `hints` for its value."""
        grid = _SCAN if self.bounded else np.sinh(_SCAN)
        return np.unique(np.clip(np.append(grid, self.coordinate.forward(hints)), *self.limits))


@dataclass(frozen=True, eq=False)
class WrittenReadings(Readings):
    """Known only by a log density and a support, each a function of the `parameters`."""

    log_density: Callable[..., Any]
    ends: Callable[..., Any]
    hints: tuple[float, ...]
    """Values that some member is likely to give."""
    parameters: tuple[Array, ...]

    @cached_property
    def _support(self) -> Array:
        return per_row(floats(stack(*self.ends(*self.parameters))), self.size)

    def support(self) -> Array:
        return self._support

    def logpdf(self, x: Array) -> Array:
        lower, upper = self._support
        heights = floats(self.log_density(x, *self.parameters))
        return np.where((x < lower) | (x > upper), -np.inf, heights)

    @cached_property
    def _axis(self) -> Coordinate:
        margin = 0.5 * self.discrete
        return opened(self._support[0] - margin, self._support[1] + margin, IDENTITY)

    def _value(self, v: Array) -> Array:
        x = self._axis.back(v)
        return np.clip(np.round(x), *self._support) if self.discrete else x

    def _height(self, v: Array) -> Array:
        return self.logpdf(self._value(v)) + (0.0 if self.discrete else self._axis.log_slope(v))

    @cached_property
    def _summit(self) -> tuple[Array, Array]:
        # A far count has a log probability that is all rounding.
        scan = np.sinh(_SCAN[10:-10:2]) if self._axis is IDENTITY else _SCAN[::2]
        scan = scan[np.abs(scan) < 25] if self.discrete and self._axis is not IDENTITY else scan
        hints = np.clip(self._axis.forward(floats(self.hints)[:, None]), scan[0], scan[-1])
        grid = np.concatenate([per_row(each, self.size) for each in (scan[:, None], hints)])
        return summit(self._height, np.sort(grid, axis=0))

    def middle(self) -> Array:
        return self._value(self._summit[0])

    def landmarks(self) -> Array:
        centre, width = self._summit
        top, sides = self._height(centre), []
        for side in (-1, 1):
            marks, gone = [centre], np.isnan(centre)
            for step in 2 * 3.0 ** np.arange(40):
                marks.append(np.where(gone, marks[-1], centre + side * step * width))
                gone = gone | (lowest_if_unknown(self._height(marks[-1])) < top - 30)
                gone |= self._axis is not IDENTITY and np.abs(marks[-1]) > 700
                if gone.all():
                    break
            sides.append(marks[1:])
        count = max(map(len, sides))
        below, above = (marks + marks[-1:] * (count - len(marks)) for marks in sides)
        return self._value(np.stack([*below[::-1], centre, *above]))


@dataclass(frozen=True, eq=False)
class Family:
    parameters: tuple[Parameter, ...]
    members: Callable[[tuple[Array, ...]], Readings]
    """From the parameters' values to the distribution of a reading."""

    @property
    def quantity(self) -> Parameter:
        return self.parameters[0]

    @property
    def nuisance(self) -> int:
        return len(self.parameters) - 1

    def centred(self, centre: float, width: float) -> "Family":
        """With a coordinate for an unbounded quantity in which heavy tails are short."""
        quantity = replace(self.quantity, unbounded=Asinh(centre, 2 * width))
        return replace(self, parameters=(quantity, *self.parameters[1:]))

    def values(self, place: Array) -> tuple[Array, ...]:
        return tuple(own.coordinate.back(u) for own, u in zip(self.parameters, place, strict=True))

    def at(self, place: Array) -> Readings:
        return self.members(self.values(place))

    def moves_support(self, place: Array, which: int) -> bool:
        """Whether the range of the readings depends on this parameter, near one place."""
        pair = np.repeat(place[:, None], 2, axis=1)
        pair[which, 1] += 1e-3 * (1 + abs(place[which]))
        one, other = per_row(self.at(pair).support(), 2).T
        return bool(((one != other) & ~np.isnan(other)).any())

    def log_likelihood(self, place: Array, readings: Array, counts: Array) -> Array:
        def block(points: slice) -> Array:
            return counts @ self.at(place[:, points]).logpdf(readings[:, None])

        step = max(4 * BLOCK // readings.size, 1)
        return np.concatenate([block(points) for points in slices(place.shape[1], step)])

    def log_jeffreys(self, u: Array, widest: float) -> Array:
        """Half the log of the Fisher information in the one coordinate.

        Between neighbours a step apart, the two divergences add up to information × step².
        """
        axis = self.quantity.coordinate
        grain = np.spacing(np.abs(axis.back(u))) / np.exp(axis.log_slope(u))
        step = np.maximum(widest, 100 * grain)
        information, rows = np.empty_like(u), np.arange(u.size)
        for _ in range(6):
            # The step as it is after rounding, which matters near the end of a range.
            below, above = axis.forward(axis.back(u[rows] + step[rows] * [[-0.5], [0.5]]))
            one, other = self.at(below[None]), self.at(above[None])
            both = divergence(one, other) + divergence(other, one)
            information[rows] = both / (above - below) ** 2
            step[rows] *= np.sqrt(1e-5 / both).clip(1e-4, 1)
            if not (rows := rows[both > 1e-4]).size:
                break
        return np.log(information) / 2

    def discrepancy(self, null: Array, truth: Array, nudge: Array) -> Array:
        """The two divergences of one reading, each least over the null's nuisance parameters.

        `nudge` is a small step in each of those. The answer is (2, points).
        """
        parts = slices(null.size, _PAIRS_AT_ONCE)
        return np.concatenate([self._least(null[own], truth[:, own], nudge) for own in parts], 1)

    def _least(self, null: Array, truth: Array, nudge: Array) -> Array:
        if not self.nuisance:
            true, other = self.at(truth), self.at(null[None])
            return np.stack([divergence(true, other), divergence(other, true)])

        # In logs, as a divergence may grow exponentially, where Newton's steps would crawl.
        def depth(nuisance: Array, rows: Indices, *, order: int) -> Array:
            count = nuisance.shape[1]
            place = np.concatenate([np.tile(null[rows], (1, count, 1)), nuisance])
            pair = self.at(np.tile(truth[:, rows], count)), self.at(place.reshape(len(truth), -1))
            return np.log1p(divergence(*pair[::order]).reshape(count, -1))

        forth = valley(partial(depth, order=1), truth[1:], nudge[:, None], _room)
        # The two nearest members are close, and the valleys about them alike.
        back = valley(partial(depth, order=-1), forth.place, forth.nudge, _room)
        return np.expm1([forth.depth, back.depth])


def _room(depth: Array) -> Array:
    return np.clip(depth, 1e-12, 1.0)
