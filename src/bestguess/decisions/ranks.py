"""The ranks of independent posteriors, in n log n time.

Given its own truth x, a row's rank is 1 plus the number of other rows above x: a sum of
independent events (Laird and Louis 1989). One sort of every row's quantiles gives the mean and
the variance of that sum at each of them. Equal truths are put in a random order.

A row stands for `units` independent ones, and its answers are those of any one of them. A
fraction of a unit is one that is there with that chance.
"""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy import special

from bestguess.distributions.base import QUADRATURE, Distribution
from bestguess.numerics.arrays import Array, Indices, per_row, quiet, take
from bestguess.numerics.blocks import map_blocks, map_threads
from bestguess.numerics.roots import newton

_REACH = 4.4
_FARTHEST = 7.0
_MOST_QUANTILES = 200_000
_CUTS = 48
_FLANKS = 24
_FREQUENCIES = 16


def even_scores(count: int, reach: float) -> tuple[Array, Array]:
    """Tail probabilities at even steps of the normal score, and the mass that each stands for."""
    scores = np.linspace(-reach, reach, count)
    reached = special.ndtr((scores[1:] + scores[:-1]) / 2)
    return special.ndtr(scores)[:, None], np.diff(reached, prepend=0, append=1)


@dataclass(frozen=True, eq=False)
class Ranking:
    """Arrays are (quantiles, rows), from each row's best quantile to its worst."""

    posterior: Distribution
    units: Array
    sign: float
    """1 if the largest has rank 1, and -1 if the smallest has."""
    masses: Array
    merits: Array
    ahead: Array
    """The expected number of other units ahead of each quantile."""
    variance: Array

    @classmethod
    @quiet
    def of(cls, posterior: Distribution, units: Array, *, lowest_first: bool) -> Self:
        """Every row must have a posterior."""
        size = units.size
        tails, masses = _rule(units)
        sign = -1.0 if lowest_first else 1.0
        merits = sign * per_row(posterior.coarse_quantile(tails, upper=not lowest_first), size)
        order, starts = _order(merits, masses)
        levels, own = (order // size).astype(np.int16), np.minimum(units, 1)
        reached = np.cumsum(np.append(0.0, masses))

        def of_others(power: int) -> Array:
            """Half-way through each quantile, the total power of the others' chances to lead."""
            each = reached**power
            steps = np.diff(each)[levels]
            if (units != 1).any():
                steps *= (units // 1 + (units % 1) ** power)[order % size]
            totals = np.cumsum(steps)
            if starts is None:
                totals -= steps / 2
            else:
                lengths = np.diff(starts, append=order.size)
                middles = (totals[starts] - steps[starts] + totals[starts + lengths - 1]) / 2
                totals = np.repeat(middles, lengths)
            steps[order] = totals
            halfway = (each[1:] + each[:-1])[:, None] / 2
            return np.maximum(steps.reshape(merits.shape) - halfway * own**power, 0.0)

        ahead = of_others(1)
        variance = np.maximum(ahead - of_others(2), 0.0)
        return cls(posterior, units, sign, masses, merits, ahead, variance)

    @property
    def size(self) -> int:
        return self.merits.shape[1]

    @property
    def last(self) -> Array:
        """The worst rank that each row can have."""
        return np.ceil(self.units).sum() + (self.units == 0)

    def mean(self) -> Array:
        return 1 + self.masses @ self.ahead

    @quiet
    def quantile(self, share: float) -> Array:
        """The least whole rank that has at least this share of the mass at or before it."""
        nearest = min(int(np.cumsum(self.masses).searchsorted(share)), self.masses.size - 1)
        target = special.ndtri(share)

        def of_block(block: slice) -> Array:
            ahead = self.ahead[:, block]
            # Each quantile stands for a stretch of ranks, over which it is smeared.
            gaps = np.diff(ahead, axis=0, prepend=ahead[:1], append=ahead[-1:])
            sds = np.sqrt(self.variance[:, block] + np.minimum(gaps[1:], gaps[:-1]) ** 2 / 8 + 1e-3)

            def excess(count: Array, rows: Indices | slice) -> tuple[Array, Array]:
                scores = (count - ahead[:, rows]) / sds[:, rows]
                score = special.ndtri(np.minimum(self.masses @ special.ndtr(scores), 1))
                slope = self.masses @ (np.exp(-(scores**2) / 2) / sds[:, rows])
                return score - target, slope * np.exp(score**2 / 2)

            width = ahead[-1] - ahead[0] + sds.max(axis=0)
            return newton(excess, ahead[nearest], width / 8, tolerance=1e-3)

        counts = map_blocks(of_block, self.size, self.masses.size)
        return np.clip(np.ceil(counts + 0.5), 1, self.last)

    @quiet
    def prob_top(self, count: int) -> Array:
        """∫ P(fewer than `count` others are ahead of x) dF(x), over the x at which that changes."""
        if count >= self.last.max():
            return np.ones(self.size)
        passed = self._passed(count)
        near = np.flatnonzero(passed[-1] * np.maximum(self.units, 1) > 1e-12)
        passed = passed[:, near]
        room = np.stack(map_threads(partial(_fewer_than, count, self.units[near]), list(passed)))
        chances = np.zeros(self.size)
        chances[near] = passed[0] + (np.diff(passed, axis=0) * (room[1:] + room[:-1])).sum(0) / 2
        return np.clip(chances, 0, 1)

    def _passed(self, count: int) -> Array:
        """Each row's chance of being ahead of cuts that let about `count` units pass."""
        total, own = self.units.sum(), np.minimum(self.units, 1)
        everyone = self.ahead + own * (np.cumsum(self.masses) - self.masses / 2)[:, None]
        sd = np.sqrt(self.variance.ravel()[np.abs(everyone - count).argmin()] + 0.25)
        ends = np.clip([count - 5 * sd - 1, count + 5 * sd + min(8 * sd, 6)], 0, total)
        wanted = np.linspace(ends[0], ends[1], _CUTS if self.size > 1000 else 4 * _CUTS)
        # One quantile of a heavy row can span the whole window, so cuts must also flank that.
        flanks = 2 * self.masses.max() * (total - own.sum()) * 0.5 ** np.arange(_FLANKS)
        tried = np.concatenate([ends[0] - flanks, wanted, ends[1] + flanks])
        inside = (everyone >= tried.min() - 1) & (everyone <= tried.max() + 1)
        merits = np.sort(self.merits[inside] if inside.any() else self.merits, axis=None)
        places = np.sort(everyone[inside]).searchsorted(tried).clip(0, merits.size - 1)
        cuts = np.unique(merits[::-1][places])[::-1, None]
        beyond = self.posterior.sf if self.sign > 0 else self.posterior.below
        path = per_row(beyond(self.sign * cuts), self.size)
        if (self.merits[1:] == self.merits[:-1]).any():
            tied = path + self.posterior.mass(self.sign * cuts)
            path = np.stack([path, tied], axis=1).reshape(-1, self.size)
        path = np.concatenate([np.zeros((1, self.size)), path, np.ones((1, self.size))])
        place = np.interp(wanted, path @ self.units, np.arange(len(path)))
        before = np.minimum(place.astype(np.intp), len(path) - 2)
        return path[before] + (place - before)[:, None] * (path[before + 1] - path[before])


def _rule(units: Array) -> tuple[Array, Array]:
    """The quantiles at which to take each row.

    The errors of a coarse rule average out over many rows, but not over the units of one, and
    the best of those lies far out in its tail.
    """
    counts = np.maximum(units, 1)
    effective_rows = counts.sum() ** 2 / (counts @ counts)
    fine = int(min(16_000 / effective_rows, _MOST_QUANTILES / units.size, 801))
    reach = min(-special.ndtri(special.ndtr(-_REACH) / counts.max()), _FARTHEST)
    return even_scores(
        max(fine, int((33 if units.size < 2e5 else 21) * reach / _REACH + 0.5)), reach
    )


def _order(merits: Array, masses: Array) -> tuple[Indices, Indices | None]:
    """All quantiles from best to worst and, if any are equal, where each run of them starts."""
    keys = [-merits.ravel()]
    if (repeats := merits[1:] == merits[:-1]).any():
        keys.insert(0, _places_in_ties(repeats, masses).ravel())
    order = np.argsort(keys[0]) if len(keys) == 1 else np.lexsort(keys)
    differs = np.logical_or.reduce([(x := key[order])[1:] != x[:-1] for key in keys])
    return order, None if differs.all() else np.flatnonzero(np.append(True, differs))


def _places_in_ties(repeats: np.ndarray, masses: Array) -> Array:
    """How far through its row's point mass each quantile is, from 0 to 1."""
    reached = np.cumsum(masses)[:, None]
    alone = np.zeros_like(repeats[:1])
    begun = np.where(np.concatenate([alone, repeats]), 0.0, reached - masses[:, None])
    ended = np.where(np.concatenate([repeats, alone]), np.inf, reached)
    begun, ended = np.maximum.accumulate(begun), np.minimum.accumulate(ended[::-1])[::-1]
    return (reached - masses[:, None] / 2 - begun) / (ended - begun)


def _fewer_than(count: int, units: Array, chances: Array) -> Array:
    """For one of each row's independent events, the chance that under `count` others happen.

    It inverts the characteristic function on a window that holds the sum. However wide that is,
    only the first few frequencies matter. An odd length keeps every factor away from 0.
    """
    own, several = np.minimum(units, 1) * chances, np.flatnonzero(units > 1)
    further, fraction = np.divmod(units[several] - 1, 1)
    theirs = chances[several]
    mean = units @ chances
    sd = np.sqrt(np.abs(mean - own @ own - (further + fraction**2) @ theirs**2))
    first, length = int(mean - 5 * sd - 5), 2 * int(5 * sd + 7) + 1
    below = min(max(count - first, 0), length)
    total = np.full(chances.size, below / length)
    for angle in 2j * np.pi / length * np.arange(1, min(length // 2, _FREQUENCIES) + 1):
        turn = np.expm1(angle)
        factors = 1 + own * turn
        rest = ((1 + theirs * turn) ** further * (1 + fraction * theirs * turn)).prod()
        window = np.exp(-angle * first) * np.expm1(-angle * below) / np.expm1(-angle)
        if abs(weight := 2 / length * window * factors.prod() * rest) > 1e-10:
            total += (weight / factors).real
    return total


@quiet
def prob_exceeds(one: Distribution, other: Distribution) -> Array:
    """P(X > Y) for independent X and Y, row by row."""

    def of_block(block: Distribution, rows: Array) -> Array:
        rival = take(other, rows.astype(np.intp))
        return block.expect(rival.below, [rival.ppf(0.5)])

    rows = np.arange(max(one.size, other.size), dtype=np.float64)
    return np.clip(one.solve(of_block, rows, cost=QUADRATURE), 0, 1)
