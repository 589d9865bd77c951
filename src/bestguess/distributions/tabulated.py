"""A distribution known only by a function proportional to its density."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.distributions.tabulation import Tabulation
from bestguess.numerics.arrays import Array, Numbers, Rows, per_row
from bestguess.numerics.caching import cached_property


@dataclass(frozen=True, eq=False)
class Tabulated(Distribution):
    """A subclass gives `coordinate`, `log_kernel` and `edges`; quadrature does the rest.

    It holds a flat batch of rows, and is meant for one block at a time (see `solve`).
    """

    def log_kernel(self, u: Array) -> Array:
        """The log density of the coordinate, up to a constant."""
        raise NotImplementedError

    def edges_from(self, *factors: Distribution) -> Array:
        """Edges for a density that is the product of these."""
        marks = [per_row(each.coordinate.back(each.edges()), self.size) for each in factors]
        edges = self.coordinate.forward(np.concatenate(marks))
        # Marks outside the support go just far enough out to hold a tail that piles up there.
        inside = np.where(np.isfinite(edges), edges, np.nan)
        first, last = np.fmin.reduce(inside) - 40, np.fmax.reduce(inside) + 40
        return np.sort(np.clip(edges, np.maximum(first, -700), np.minimum(last, 700)), axis=0)

    @property
    def terms(self) -> int:
        return 32

    @property
    def unimodal(self) -> bool:
        return False

    @cached_property
    def tabulation(self) -> Tabulation:
        return Tabulation.of(self.log_kernel, self.coordinate, per_row(self.edges(), self.size))

    def take(self, rows: Rows) -> Self:
        part = super().take(rows)
        # Searches take the unfinished rows again and again; they must not tabulate anew.
        if "tabulation" in vars(self) and self.size > 1:
            whole = self.tabulation
            kept = (whole.edges, whole.values, whole.density, whole.log_total)
            vars(part)["tabulation"] = Tabulation(
                part.log_kernel, part.coordinate, *(array[..., rows] for array in kept)
            )
        return part

    def rough(self) -> tuple[Numbers, Numbers]:
        return self.tabulation.rough()

    def log_density(self, u: Array) -> Array:
        return self.log_kernel(u) - self.tabulation.log_total

    def logpdf(self, x: Numbers) -> Array:
        u = self.coordinate.forward(x)
        return np.where(np.isinf(u), -np.inf, self.log_density(u) - self.coordinate.log_slope(u))

    def cdf(self, x: Numbers) -> Array:
        return self.tabulation.tail(self.coordinate.forward(x), upper=False)

    def sf(self, x: Numbers) -> Array:
        return self.tabulation.tail(self.coordinate.forward(x), upper=True)
