"""The distribution of a one-to-one function of a quantity."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from bestguess.distributions.base import QUADRATURE, Distribution, Question, Smooth
from bestguess.distributions.composite import Composite
from bestguess.distributions.coordinates import Coordinate
from bestguess.numerics.arrays import Array, Batch, Numbers, floats, quiet, stack
from bestguess.numerics.caching import cached_property
from bestguess.numerics.roots import find_root


@dataclass(frozen=True, eq=False)
class Map(Batch):
    """A one-to-one function. Without an `inverse`, that is found by searching."""

    function: Callable[[Array], Array]
    increasing: bool = True
    inverse: Callable[[Array], Array] | None = None

    def __call__(self, x: Numbers) -> Array:
        return floats(self.function(floats(x)))

    def undo(self, y: Numbers, source: Distribution) -> Array:
        """The x that gives `y`; beyond the function's range, the end of `source`'s."""
        y = floats(y)
        if self.inverse is not None:
            return self.inverse(y)
        coordinate, sign = source.coordinate, 1.0 if self.increasing else -1.0
        centre, width = source.rough()
        # An atom has no width to search by, and must be hit exactly.
        width = np.where(width > 0, width, 1e-3 * (np.abs(centre) + 1e-9))
        root = find_root(lambda u: sign * (self(coordinate.back(u)) - y), centre, width)
        beyond = np.where(sign * (y - self(coordinate.back(centre))) > 0, np.inf, -np.inf)
        x = np.where(np.isnan(root) & ~np.isnan(y), beyond, coordinate.back(root))
        for atom in source.atoms():
            x = np.where(self(atom) == y, atom, x)
        return x

    def log_slope(self, x: Array, source: Distribution) -> Numbers:
        """log |dy/dx|, by a five-point difference in the source's coordinate."""
        coordinate = source.coordinate
        u, step = coordinate.forward(x), 2e-3 * np.minimum(source.rough()[1], np.abs(x) + 1)
        near, far = (
            self(coordinate.back(u + k * step)) - self(coordinate.back(u - k * step))
            for k in (1, 2)
        )
        # Where the function has rounded to a constant, its slope is not known.
        rise = np.where(np.abs(near) > 1e-9 * np.abs(self(x)), np.abs(8 * near - far), np.nan)
        return np.log(rise / (12 * step)) - coordinate.log_slope(u)


@dataclass(frozen=True, eq=False)
class _Composed(Coordinate):
    """The source's coordinate, mirrored if need be, as a coordinate of the mapped quantity."""

    source: Distribution
    map: Map

    def forward(self, x: Numbers) -> Array:
        u = self.source.coordinate.forward(self.map.undo(x, self.source))
        return u if self.map.increasing else -u

    def back(self, u: Numbers) -> Array:
        return self.map(self.source.coordinate.back(u if self.map.increasing else -u))


@dataclass(frozen=True, eq=False)
class MappedBlock(Distribution):
    source: Distribution
    map: Map

    @property
    def coordinate(self) -> Coordinate:
        return _Composed(self.source, self.map)

    @property
    def unimodal(self) -> bool:
        return False

    def _undo(self, y: Numbers) -> Array:
        return self.map.undo(y, self.source)

    def support(self) -> tuple[Numbers, Numbers]:
        ends = [self.map(end) for end in self.source.support()]
        return (ends[0], ends[1]) if self.map.increasing else (ends[1], ends[0])

    def rough(self) -> tuple[Numbers, Numbers]:
        centre, width = self.source.rough()
        return centre if self.map.increasing else -centre, width

    def logpdf(self, x: Numbers) -> Array:
        own = self._undo(x)
        height = self.source.logpdf(own)
        return np.where(height == -np.inf, height, height - self.map.log_slope(own, self.source))

    def cdf(self, x: Numbers) -> Array:
        own = self._undo(x)
        if self.map.increasing:
            return self.source.cdf(own)
        return self.source.sf(own) + self.source.mass(own)

    def sf(self, x: Numbers) -> Array:
        return (self.source.sf if self.map.increasing else self.source.below)(self._undo(x))

    def below(self, x: Numbers) -> Array:
        return (self.source.below if self.map.increasing else self.source.sf)(self._undo(x))

    def mass(self, x: Numbers) -> Array:
        return self.source.mass(self._undo(x))

    def atoms(self) -> Array:
        atoms = self.source.atoms()
        return self.map(atoms) if len(atoms) else atoms

    def quantile(self, tail: Numbers, *, upper: bool) -> Array:
        return self.map(self.source.quantile(tail, upper=upper == self.map.increasing))

    def peak(self, log_stretch: Callable[[Array], Numbers]) -> Array:
        return self.map(
            self.source.peak(
                lambda x: self.map.log_slope(x, self.source) + log_stretch(self.map(x))
            )
        )

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        return self.map(self.source.draw(rng, count))

    def expect(self, function: Callable[[Array], Array], kinks: Iterable[Numbers] = ()) -> Array:
        return self.source.expect(lambda x: function(self.map(x)), map(self._undo, kinks))


@dataclass(frozen=True, eq=False)
class Mapped(Composite):
    """The distribution of `map(X)`, for one function that serves all rows."""

    source: Distribution
    map: Map

    def solve(
        self, question: Question, *arguments: Numbers, cost: int = 1, smooth: Smooth = None
    ) -> Array:
        return self.source.solve(
            lambda block, *own: question(MappedBlock(block, self.map), *own),
            *arguments,
            cost=max(cost, QUADRATURE // 4),
            smooth=smooth,
        )

    @quiet
    def quantile(self, tail: Numbers, *, upper: bool) -> Array:
        return MappedBlock(self.source, self.map).quantile(tail, upper=upper)

    @quiet
    def between(self, tail: float) -> Array:
        return self.map(self.source.between(tail))[:: 1 if self.map.increasing else -1]


@dataclass(frozen=True, eq=False)
class Line(Map):
    shift: Numbers = 0.0
    stretch: Numbers = 1.0

    def __call__(self, x: Numbers) -> Array:
        return self.shift + self.stretch * floats(x)

    def undo(self, y: Numbers, source: Distribution) -> Array:
        return (floats(y) - self.shift) / self.stretch

    def log_slope(self, x: Array, source: Distribution) -> Numbers:
        return np.log(self.stretch)


@dataclass(frozen=True, eq=False)
class Affine(Composite):
    """shift + stretch · X, row by row, with a positive stretch."""

    source: Distribution
    shift: Numbers
    stretch: Numbers

    def solve(
        self, question: Question, *arguments: Numbers, cost: int = 1, smooth: Smooth = None
    ) -> Array:
        def ask(block: Distribution, shift: Array, stretch: Array, *own: Array) -> Array:
            line = Line(floats, shift=shift, stretch=stretch)
            return question(MappedBlock(block, line), *own)

        return self.source.solve(
            ask, self.shift, self.stretch, *arguments, cost=cost, smooth=smooth
        )

    def quantile(self, tail: Numbers, *, upper: bool) -> Array:
        return self.shift + self.stretch * self.source.quantile(tail, upper=upper)

    def coarse_quantile(self, tail: Numbers, *, upper: bool) -> Array:
        return self.shift + self.stretch * self.source.coarse_quantile(tail, upper=upper)

    def between(self, tail: float) -> Array:
        return self.shift + self.stretch * self.source.between(tail)

    @cached_property
    def _moments(self) -> Array:
        mean, variance = self.source.moments()
        return stack(self.shift + self.stretch * mean, np.square(self.stretch) * variance)

    def moment(self, power: float) -> Array:
        if np.any(self.shift):
            return super().moment(power)
        return floats(self.stretch) ** power * self.source.moment(power)

    def log_mgf(self, t: Numbers) -> Array:
        return t * self.shift + self.source.log_mgf(t * self.stretch)

    def mode(self) -> Array:
        return self.shift + self.stretch * self.source.mode()
