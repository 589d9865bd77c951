"""Finite mixtures: the form of every prior, and of the posterior that it gives."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from bestguess.distributions.base import SCORES, Distribution
from bestguess.distributions.coordinates import IDENTITY, Coordinate, opening
from bestguess.distributions.foreign import Foreign
from bestguess.distributions.point import Point
from bestguess.distributions.tabulated import Tabulated
from bestguess.distributions.tabulation import Tabulation
from bestguess.numerics.arrays import Array, Batch, Indices, Numbers, floats, per_row, pick, stack
from bestguess.numerics.caching import cached_property
from bestguess.numerics.lookup import Lookup
from bestguess.numerics.special import log_sum_exp


@dataclass(frozen=True, eq=False)
class Part(Batch):
    """Components of one family. `weight` is (components, rows), and they broadcast with it."""

    weight: Array
    components: Distribution

    def weigh(self, values: Numbers) -> Array:
        """Sum over the components; one with no weight counts for nothing, even if infinite."""
        if np.shape(values)[-2:] == self.weight.shape:
            total = np.einsum("kn,...kn->...n", self.weight, values)
        else:
            total = (self.weight * values).sum(axis=-2)
        if np.isnan(total).any():
            return np.where(self.weight == 0, 0.0, self.weight * values).sum(axis=-2)
        return total

    def pruned(self) -> "Part":
        needed = max(int((self.weight > 1e-14).sum(axis=0).max()), 1)
        if needed > 0.7 * len(self.weight):
            return self
        heaviest = np.argpartition(-self.weight, needed, axis=0)[:needed]

        def chosen(values: Array) -> Array:
            return pick(np.broadcast_to(values, self.weight.shape), heaviest)

        return Part(chosen(self.weight), self.components.with_arrays(chosen))


@dataclass(frozen=True, eq=False)
class Mixture(Distribution):
    """Weights add to 1 over all parts. At most one part holds points, in increasing order."""

    parts: tuple[Part, ...]

    @classmethod
    def of(cls, weights: Array, components: Distribution) -> Self:
        """The same mixture for every row, from k weights and components of shape (k, 1)."""
        return cls((Part(floats(weights).reshape(-1, 1), components),))

    @cached_property
    def points(self) -> Part | None:
        return next((part for part in self.parts if isinstance(part.components, Point)), None)

    @cached_property
    def smooth(self) -> tuple[Part, ...]:
        return tuple(part for part in self.parts if part is not self.points)

    @cached_property
    def coordinate(self) -> Coordinate:
        own = {part.components.coordinate for part in self.smooth}
        if len(own) == 1 and (only := own.pop()).size == 1 and np.ndim(only.back(0.0)) < 2:
            return only
        opened = not any(part.components.breaks().size for part in self.smooth)
        return opening(self.support()) if opened and self.smooth else IDENTITY

    @property
    def terms(self) -> int:
        return sum(len(part.weight) * part.components.terms for part in self.parts)

    @property
    def unimodal(self) -> bool:
        return False

    def _sum(self, method: str, *arguments: Numbers) -> Array:
        inner = [np.atleast_1d(argument)[..., None, :] for argument in arguments]
        return floats(sum(p.weigh(getattr(p.components, method)(*inner)) for p in self.parts))

    def pruned(self) -> "Mixture":
        """The same but in the far tails, with each row's negligible components left out."""
        return Mixture(tuple(part.pruned() for part in self.parts)) if self.terms > 16 else self

    def support(self) -> tuple[Numbers, Numbers]:
        lower, upper = np.array(np.inf), np.array(-np.inf)
        for part in self.parts:
            first, last = part.components.support()
            lower = np.minimum(lower, np.where(part.weight > 0, first, np.inf).min(axis=0))
            upper = np.maximum(upper, np.where(part.weight > 0, last, -np.inf).max(axis=0))
        return lower, upper

    def _rough(self, part: Part) -> tuple[Numbers, Numbers]:
        """The components' centres and widths in the mixture's coordinate."""
        centre, width = part.components.rough()
        if (own := part.components.coordinate) is self.coordinate:
            return centre, width
        low, high = (self.coordinate.forward(own.back(centre + width * s)) for s in (-0.5, 0.5))
        return (low + high) / 2, high - low

    def rough(self) -> tuple[Numbers, Numbers]:
        # Points are left out where they can be: one at 0 is infinitely far away in logs.
        shapes = [(part, *self._rough(part)) for part in self.smooth or self.parts]
        shapes = [(Part(p.weight + 1e-300, p.components), c, w) for p, c, w in shapes]
        total = sum(part.weight.sum(axis=0) for part, _, _ in shapes)
        centre = sum(part.weigh(middle) for part, middle, _ in shapes) / total
        spread = sum(
            part.weigh((middle - centre) ** 2 + width**2) for part, middle, width in shapes
        )
        return centre, np.sqrt(spread / total)

    def _log_sum(self, log_terms: Callable[[Distribution], Array]) -> Array:
        sums = [log_sum_exp(np.log(p.weight) + log_terms(p.components), -2) for p in self.smooth]
        return np.logaddexp.reduce(sums) if len(sums) > 1 else sums[0]

    def logpdf(self, x: Numbers) -> Array:
        x = np.atleast_1d(x)
        if not self.smooth:
            return np.full_like(x + np.zeros(self.size), -np.inf)
        return self._log_sum(lambda components: components.logpdf(x[..., None, :]))

    def log_density(self, u: Array) -> Array:
        if self._one_coordinate:
            return self._log_sum(lambda components: components.log_density(u[..., None, :]))
        return super().log_density(u)

    def density(self, u: Array) -> Array:
        if self._one_coordinate:
            return floats(sum(p.weigh(p.components.density(u[..., None, :])) for p in self.smooth))
        return super().density(u)

    @cached_property
    def _one_coordinate(self) -> bool:
        return {part.components.coordinate for part in self.smooth} == {self.coordinate}

    def cdf(self, x: Numbers) -> Array:
        return np.minimum(self._sum("cdf", x), 1.0)

    def sf(self, x: Numbers) -> Array:
        return np.minimum(self._sum("sf", x), 1.0)

    def below(self, x: Numbers) -> Array:
        return np.minimum(self._sum("below", x), 1.0)

    def mass(self, x: Numbers) -> Array:
        if self.points is None:
            return super().mass(x)
        return self.points.weigh(self.points.components.mass(np.atleast_1d(x)[..., None, :]))

    def atoms(self) -> Array:
        return super().atoms() if self.points is None else self.points.components.atoms()

    def quantile(self, tail: Numbers, *, upper: bool) -> Array:
        if self.points is None:
            central = not np.any((tail < 1e-5) | (tail > 1 - 1e-5))
            return Distribution.quantile(self.pruned() if central else self, tail, upper=upper)
        order = slice(None, None, -1 if upper else 1)
        values, weight = per_row(self.atoms(), self.size)[order], self.points.weight[order]
        reached = np.cumsum(weight, axis=0)
        if self.smooth:
            reached = reached + Mixture(self.smooth)._sum("sf" if upper else "cdf", values)
        tails = np.atleast_1d(tail)[..., None, :]
        passed = ((reached < tails - 1e-15) | (reached == 0)).sum(axis=-2)
        index = np.minimum(passed, len(values) - 1)
        if not self.smooth:
            return np.where(np.isnan(reached[-1] + tail), np.nan, pick(values, index))
        on_atom = (passed < len(values)) & (pick(reached - weight, index) < tail)
        # Between the atoms it is a quantile of the rest. A tail of NaN ends that search at once.
        total = sum(part.weight.sum(axis=0) for part in self.smooth)
        rest = Mixture(tuple(Part(part.weight / total, part.components) for part in self.smooth))
        skipped = (weight * (np.arange(len(values))[:, None] < passed[..., None, :])).sum(axis=-2)
        own = np.where(on_atom, np.nan, np.clip((tail - skipped) / total, 0, 1))
        return np.where(on_atom, pick(values, index), rest.quantile(own, upper=upper))

    def between(self, tail: float) -> Array:
        # One search for both ends, unless 1 − tail has lost too many digits of the tail.
        return self.ppf(np.array([[tail], [1 - tail]])) if tail > 1e-4 else super().between(tail)

    def mean(self) -> Array:
        return self._sum("mean")

    def var(self) -> Array:
        return self.moments()[1]

    def moments(self) -> Array:
        mean = self.mean()
        spread = sum(p.weigh((p.components.mean() - mean) ** 2) for p in self.parts)
        return np.stack([mean, np.where(np.isinf(mean), np.inf, self._sum("var") + spread)])

    def moment(self, power: float) -> Array:
        return floats(sum(part.weigh(part.components.moment(power)) for part in self.parts))

    def log_mgf_formula(self, t: Numbers) -> Array | None:
        terms = []
        for part in self.parts:
            if (formula := part.components.log_mgf_formula(t)) is None:
                return None
            terms.append(
                per_row(
                    np.where(part.weight > 0, np.log(part.weight) + formula, -np.inf), self.size
                )
            )
        return log_sum_exp(np.concatenate(terms))

    def peak(self, log_stretch: Callable[[Array], Numbers]) -> Array:
        if self.points is None:
            return super().peak(log_stretch)
        # Under a zero-one loss any point mass beats any density.
        weight = per_row(self.points.weight, self.size)
        heaviest = pick(per_row(self.atoms(), self.size), np.argmax(weight, axis=0))
        assert isinstance(self.points.components, Point)
        wins = (weight > self.points.components.least_mode).any(axis=0)
        if not self.smooth or wins.all():
            return heaviest
        return np.where(wins, heaviest, super().peak(log_stretch))

    def expect(self, function: Callable[[Array], Array], kinks: Iterable[Numbers] = ()) -> Array:
        total = floats(0.0 if self.points is None else self.points.weigh(function(self.atoms())))
        if self.smooth:
            share = sum(part.weight.sum(axis=0) for part in self.smooth)
            total = total + np.where(share == 0, 0.0, share * super().expect(function, kinks))
        return total

    def edges(self) -> Array:
        centre, width = self.rough()
        first, last = centre - 12 * width, centre + 12 * width
        marks = [centre + SCORES[1:-1] * width]
        for part in self.smooth:
            own = part.components.coordinate
            ends = part.components.edges()[[0, -1]].reshape(2, -1, part.components.size)
            if own is not self.coordinate:
                ends = np.clip(self.coordinate.forward(own.back(ends)), -1e300, 1e300)
            ends = np.where(part.weight > 1e-30, ends, centre)
            first, last = np.minimum(first, ends[0].min(0)), np.maximum(last, ends[1].max(0))
            if (breaks := part.components.breaks()).size:
                marks.append(self.coordinate.forward(breaks.reshape(-1, breaks.shape[-1])))
        lower, upper = (self.coordinate.forward(end) for end in Mixture(self.smooth).support())
        marks += [np.atleast_2d(first), np.atleast_2d(last)]
        edges = np.sort(np.concatenate([per_row(mark, self.size) for mark in marks]), axis=0)
        return np.clip(edges, np.maximum(first, lower), np.minimum(last, upper))

    @cached_property
    def tabulation(self) -> Tabulation:
        smooth, back = Mixture(self.smooth), self.coordinate.back
        integrand, edges = self.integrand(), self.edges()
        quick = Tabulation.of(integrand, self.coordinate, edges)
        # The distribution function is costly, and needed only if a spike fell between the nodes.
        share = sum(part.weight.sum(axis=0) for part in self.smooth)
        if not (np.abs(quick.log_total - np.log(share)) > 1e-8).any():
            return quick
        return Tabulation.of(integrand, self.coordinate, edges, lambda u: smooth.cdf(back(u)))

    def integrand(self) -> Callable[[Array], Array]:
        """`log_density`, or something as good that is quicker at many nodes."""
        return self.log_density

    @cached_property
    def lookup(self) -> Lookup | None:
        """`log_density` as a table, if it is smooth and the same for all rows."""
        if self.size > 1 or not self._one_coordinate:
            return None
        if any(part.components.breaks().size for part in self.smooth):
            return None
        first, last = self.edges()[[0, -1], 0]
        centres, widths, weights = np.hstack(
            [stack(*part.components.rough(), part.weight)[..., 0] for part in self.smooth]
        )
        margin, sharpest = (last - first) / 4, centres[np.argmax(weights / widths)]
        return Lookup.of(
            self.log_density, (first - margin, last + margin), sharpest, 4 * widths.min()
        )

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """Pick a component for each draw, then draw from those alone."""
        weights = np.concatenate([per_row(part.weight, self.size) for part in self.parts])
        reached = np.cumsum(weights, axis=0)
        luck = rng.random((count, self.size)) * reached[-1]
        chosen = np.zeros(luck.shape, np.intp)
        for level in reached[:-1]:
            chosen += luck > level
        draws, first = np.full(luck.shape, np.nan), 0
        for part in self.parts:
            hit = (chosen >= first) & (chosen < first + len(part.weight))
            if isinstance(part.components, Tabulated | Foreign):
                whole = part.components.ppf(rng.random(luck.shape))
                draws[hit] = whole[hit]
            elif hit.any():
                members = _members(part.components, chosen[hit] - first, np.nonzero(hit)[1])
                draws[hit] = members.draw(rng, 1 if members.size > 1 else int(hit.sum())).ravel()
            first += len(part.weight)
        return draws


def member(components: Distribution, index: int) -> Distribution:
    """One of the components, as a flat batch of rows."""
    if isinstance(components, Tabulated):
        return components
    return components.with_arrays(lambda x: x[index % len(x)] if x.ndim == 2 else x)


def _members(components: Distribution, which: Indices, rows: Indices) -> Distribution:
    """A flat batch holding component `which` of each of `rows`."""

    def chosen(values: Array) -> Array:
        values = np.atleast_2d(values)
        return values[which % values.shape[0], rows % values.shape[1]]

    return components.with_arrays(chosen)


def blended(members: Iterable[tuple[float, Distribution]]) -> Mixture:
    """The mixture of mixtures, whose point masses are in the same places."""
    smooth: list[Part] = []
    points: Part | None = None
    for chance, each in members:
        mixture = each if isinstance(each, Mixture) else Mixture.of(np.ones(1), each)
        smooth += [Part(chance * part.weight, part.components) for part in mixture.smooth]
        if (own := mixture.points) is not None:
            points = Part(chance * own.weight + (points.weight if points else 0), own.components)
    return Mixture((*smooth, points) if points else tuple(smooth))
