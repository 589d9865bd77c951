"""Distributions that stand for others, which are built only a block at a time."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bestguess.distributions.base import QUADRATURE, Distribution, Question, Smooth
from bestguess.distributions.point import Point
from bestguess.numerics.arrays import Array, Indices, Numbers, Rows, floats, row_count, stack, take
from bestguess.numerics.blocks import BLOCK
from bestguess.numerics.caching import cached_property


@dataclass(frozen=True, eq=False)
class Composite(Distribution):
    """A subclass gives `solve`, and everything else is asked through it."""

    def _ask(self, method: str, *arguments: Numbers, smooth: Smooth = None) -> Array:
        width = max((int(np.prod(np.shape(argument)[:-1])) for argument in arguments), default=1)
        return self.solve(
            lambda block, *own: getattr(block, method)(*own), *arguments, cost=width, smooth=smooth
        )

    def support(self) -> tuple[Numbers, Numbers]:
        lower, upper = self.solve(lambda block: stack(*block.support()))
        return lower, upper

    def logpdf(self, x: Numbers) -> Array:
        return self._ask("logpdf", x)

    def cdf(self, x: Numbers) -> Array:
        return np.minimum(self._ask("cdf", x, smooth="log"), 1.0)

    def sf(self, x: Numbers) -> Array:
        return np.minimum(self._ask("sf", x, smooth="log"), 1.0)

    def below(self, x: Numbers) -> Array:
        return np.minimum(self._ask("below", x, smooth="log"), 1.0)

    def mass(self, x: Numbers) -> Array:
        return self._ask("mass", x)

    def quantile(self, tail: Numbers, *, upper: bool) -> Array:
        return self._ask("isf" if upper else "ppf", tail, smooth="linear")

    def coarse_quantile(self, tail: Numbers, *, upper: bool) -> Array:
        return self._ask("isf" if upper else "ppf", tail, smooth="coarse")

    def between(self, tail: float) -> Array:
        return self._ask("between", tail, smooth="linear")

    @cached_property
    def _moments(self) -> Array:
        return self._ask("moments", smooth="linear")

    def moments(self) -> Array:
        return self._moments.copy()

    def mean(self) -> Array:
        return self._moments[0].copy()

    def var(self) -> Array:
        return np.maximum(self._moments[1], 0.0)

    def std(self) -> Array:
        variance = self.var()
        return np.sqrt(variance, out=variance)

    def moment(self, power: float) -> Array:
        return self.solve(lambda block: block.moment(power), smooth="log")

    def log_mgf(self, t: Numbers) -> Array:
        return self._ask("log_mgf", t, smooth="linear")

    def mode(self) -> Array:
        return self.solve(lambda block: block.mode(), cost=QUADRATURE // 4, smooth="linear")

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        def draw(block: Distribution, seeds: Array) -> Array:
            # A seed per block keeps the draws the same whichever thread makes them.
            own = np.random.default_rng(int(seeds[0]))
            if block.size == seeds.size:
                return block.draw(own, count)
            return block.draw(own, count * seeds.size).reshape(count, -1)

        return self.solve(draw, np.floor(rng.random(self.size) * 2**53), cost=min(count, BLOCK))


@dataclass(frozen=True, eq=False)
class Held(Composite):
    """One block that is asked many questions in turn, and so keeps one tabulation."""

    block: Distribution

    def solve(
        self, question: Question, *arguments: Numbers, cost: int = 1, smooth: Smooth = None
    ) -> Array:
        return floats(question(self.block, *arguments))


@dataclass(frozen=True, eq=False)
class Repeated(Composite):
    """Rows that are copies of a few: row i is `kinds[i]` of `distinct`."""

    distinct: Distribution
    kinds: Indices

    @cached_property
    def size(self) -> int:
        return self.kinds.size

    def take(self, rows: Rows) -> Self:
        needed, kinds = np.unique(self.kinds[rows], return_inverse=True)
        return type(self)(take(self.distinct, needed), kinds)

    def solve(
        self, question: Question, *arguments: Numbers, cost: int = 1, smooth: Smooth = None
    ) -> Array:
        if row_count(arguments) > 1:
            return take(self.distinct, self.kinds).solve(question, *arguments, cost=cost)
        return self.distinct.solve(question, *arguments, cost=cost, smooth=smooth)[..., self.kinds]


@dataclass(frozen=True, eq=False)
class Stitched(Composite):
    """Rows that come from several distributions. A row in none has NaN for every answer."""

    pieces: tuple[tuple[Indices, Distribution], ...]
    rows: int

    @cached_property
    def size(self) -> int:
        return self.rows

    @cached_property
    def _homes(self) -> tuple[Indices, Indices]:
        """Each row's piece (-1 for none) and its place there."""
        piece, place = np.full(self.rows, -1), np.zeros(self.rows, np.intp)
        for number, (rows, _) in enumerate(self.pieces):
            piece[rows], place[rows] = number, np.arange(rows.size)
        return piece, place

    def take(self, rows: Rows) -> Self:
        piece, place = (array[rows] for array in self._homes)
        order = np.argsort(piece, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(piece[order])) + 1) if order.size else []
        pieces = tuple(
            (own, take(self.pieces[piece[own[0]]][1], place[own]))
            for own in groups
            if piece[own[0]] >= 0
        )
        return type(self)(pieces, piece.size)

    def solve(
        self, question: Question, *arguments: Numbers, cost: int = 1, smooth: Smooth = None
    ) -> Array:
        if self.rows == 1 and self.pieces:
            return self.pieces[0][1].solve(question, *arguments, cost=cost, smooth=smooth)
        answers = [
            piece.solve(question, *take(arguments, rows), cost=cost, smooth=smooth)
            for rows, piece in self.pieces
        ]
        # With no row to answer, a stand-in shows the shape that answers have.
        model = answers[0] if answers else Point(np.full(1, np.nan)).solve(question, *arguments)
        joined = np.full((*model.shape[:-1], row_count(np.empty(self.rows), arguments)), np.nan)
        for (rows, _), answer in zip(self.pieces, answers, strict=True):
            joined[..., rows] = answer
        return joined


def stitch(pieces: list[tuple[Indices, Distribution]], size: int) -> Distribution:
    """Join pieces whose rows are each in increasing order, unless one of them is the whole."""
    pieces = [piece for piece in pieces if piece[0].size]
    if len(pieces) == 1 and pieces[0][1].size == size == pieces[0][0].size:
        return pieces[0][1]
    return Stitched(tuple(pieces), size)
