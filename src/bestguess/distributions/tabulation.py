"""A density sampled on panels that resolve it: the generic path behind every formula."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bestguess.distributions.coordinates import Coordinate
from bestguess.numerics.arrays import Array, Numbers, per_row, pick
from bestguess.numerics.quadrature import Panels, measuring, nodes, refine
from bestguess.numerics.roots import root_between

_HEADROOM = 200.0


@dataclass(frozen=True)
class Tabulation:
    """The rows of one block. Positions are in `coordinate`; arrays end in (panels, rows)."""

    log_density: Callable[[Array], Array]
    coordinate: Coordinate
    edges: Array
    values: Array
    density: Array
    log_total: Array

    @classmethod
    def of(
        cls,
        log_density: Callable[[Array], Array],
        coordinate: Coordinate,
        edges: Array,
        cdf: Callable[[Array], Array] | None = None,
    ) -> Self:
        """Tabulate a density that need not be normalised, starting from `edges`.

        If it is normalised, its `cdf` finds the spikes that fall between nodes.
        """
        heights = log_density(nodes(edges[:-1], edges[1:]))
        for _ in range(8):
            top = np.fmax.reduce(heights, axis=(0, 1))

            def measure(
                left: Array, right: Array, known: Array | None = None, top: Array = top
            ) -> Panels:
                logs = log_density(nodes(left, right)) if known is None else known
                panels = Panels.of(left, right, np.exp(np.minimum(logs - top, _HEADROOM)))
                if cdf is None:
                    return panels
                missed = np.abs(cdf(right) - cdf(left) - panels.area * np.exp(top))
                return replace(panels, error=panels.error + missed * np.exp(-top))

            panels = refine(measure(edges[:-1], edges[1:], heights), measure)
            if len(panels.left) >= len(edges):
                edges = panels.edges
                heights = log_density(nodes(edges[:-1], edges[1:]))
            # A peak far above the first nodes was cut off: look again from its height.
            if not (heights - top > _HEADROOM).any():
                break
        area = panels.area.sum(axis=0)
        log_total = np.where(panels.error.sum(axis=0) < 1e-3 * area, top + np.log(area), np.nan)
        values = coordinate.back(nodes(edges[:-1], edges[1:]))
        return cls(log_density, coordinate, edges, values, np.exp(heights - log_total), log_total)

    def expect(self, function: Callable[[Array], Array], cuts: Iterable[Numbers] = ()) -> Array:
        """E function(X); infinite where the integrand has not died away at the outer edges."""

        def weighted(values: Array, density: Array) -> Array:
            terms = function(values) * density
            return terms if np.isfinite(terms).all() else np.where(density == 0, 0.0, terms)

        terms = weighted(self.values, self.density)
        panels = refine(
            Panels.of(self.edges[:-1], self.edges[1:], terms),
            measuring(lambda u: weighted(self.coordinate.back(u), self._density(u))),
            cuts=cuts,
        )
        total = panels.area.sum(axis=0)
        # An edge at which the density is still high is the end of the support, not a tail.
        width = self.edges[-1] - self.edges[0]
        lost = sum(
            np.where(self.density[end, end] * width < 1e-15, np.abs(terms[end, end]) * width, 0)
            for end in (0, -1)
        )
        diverges = (lost > 1e-3 * np.abs(panels.area).sum(axis=0)) | (
            np.isnan(total) & np.isinf(terms).any(axis=(0, 1))
        )
        return np.where(diverges, np.inf, total)

    def tail(self, u: Array, *, upper: bool) -> Array:
        """The mass below `u`, or above it, summed from that end."""
        left, right = self.edges[:-1], self.edges[1:]
        u = np.clip(u, left[0], right[-1])
        panel = np.maximum((u[..., None, :] >= left).sum(axis=-2) - 1, 0)
        areas = Panels.of(left, right, self.density).area[:: -1 if upper else 1]
        before = np.concatenate([np.zeros_like(areas[:1]), np.cumsum(areas[:-1], axis=0)])
        piece = (u, pick(right, panel)) if upper else (pick(left, panel), u)
        whole = pick(before[::-1] if upper else before, panel)
        return np.minimum(whole + measuring(self._density)(*piece).area, 1.0)

    def rough(self) -> tuple[Array, Array]:
        """The mean and SD of the coordinate."""
        left, right = self.edges[:-1], self.edges[1:]
        u = nodes(left, right)
        centre = Panels.of(left, right, u * self.density).area.sum(axis=0)
        spread = Panels.of(left, right, (u - centre) ** 2 * self.density).area.sum(axis=0)
        return centre, np.sqrt(spread)

    def highest(self, height: Callable[[Array], Array]) -> Array:
        """The position at which `height` is greatest; infinite if it rises to the very end."""
        rows = self.edges.shape[-1]
        grid = nodes(self.edges[:-1], self.edges[1:]).swapaxes(0, 1).reshape(-1, rows)
        heights = np.nan_to_num(height(grid), nan=-np.inf, posinf=np.inf, neginf=-np.inf)
        index = np.argmax(heights, axis=0)
        best, top = pick(grid, index), pick(heights, index)
        # Two nodes away, since the nodes on either side of an edge coincide.
        left, right = (pick(grid, np.clip(index + step, 0, len(grid) - 1)) for step in (-2, 2))
        nudge = 1e-4 * (right - left)
        root = root_between(
            lambda u: height(u + nudge) - height(u - nudge), left, right, 1e-5 * nudge
        )
        best = np.where(height(root) >= top - 1e-12, root, best)
        for side in (1, -1):
            inwards = heights[::side]
            outermost = pick(inwards, np.argmax(inwards > -np.inf, axis=0))
            best = np.where(outermost >= top - 1e-6, -side * np.inf, best)
        return per_row(np.where(np.isnan(self.log_total), np.nan, best), rows)

    def _density(self, u: Array) -> Array:
        return np.exp(self.log_density(u) - self.log_total)
