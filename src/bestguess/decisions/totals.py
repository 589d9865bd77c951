"""The posterior of a sum of true values."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from bestguess.distributions.base import Distribution
from bestguess.numerics.arrays import Array, floats, per_row, quiet, take
from bestguess.numerics.blocks import slices
from bestguess.numerics.roots import find_root

_DRAWN_ROWS = 24
_DRAWS = 16_000


@dataclass(frozen=True, eq=False)
class Sum:
    """Σ weight · truth, where a row stands for `units` independent ones.

    The rows that are least sure are simulated, with a fixed seed, as they give the sum its shape.
    The others add up to a normal term, which also carries the `covariance` between all rows.
    """

    posterior: Distribution
    means: Array
    variances: Array
    units: Array
    covariance: float = 0.0

    def mean(self) -> float:
        return float(self.units @ self.means)

    @quiet
    def quantiles(self, shares: Array) -> Array:
        size = self.means.size
        if size == 1 and self.units[0] == 1:
            return self.posterior.ppf(shares[:, None])[:, 0]
        wild = ~np.isfinite(self.variances)
        # Sorted by their moments, so that the order of the rows does not matter.
        telling = np.where((self.units == 1) | wild, self.variances, 0.0)
        count = min(max(_DRAWN_ROWS, wild.sum()), np.count_nonzero(telling))
        least = np.partition(telling, -count)[-count] if count else np.inf
        drawn = np.flatnonzero(telling >= least)
        drawn = drawn[np.lexsort((self.means[drawn], -telling[drawn]))][:count]
        rest = np.ones(size, np.bool_)
        rest[drawn] = False
        centres = self._draws(drawn, exact=not wild.any()) + self.units[rest] @ self.means[rest]
        sd = np.sqrt(self.units[rest] @ self.variances[rest] + max(self.covariance, 0.0))
        found = np.quantile(centres, shares)
        if sd > 0:
            found = find_root(
                lambda x: special.ndtr((x[:, None] - centres) / sd).mean(axis=1) - shares,
                found,
                sd,
                tolerance=1e-9,
            )
        lower, upper = (per_row(np.atleast_1d(end), size) for end in self.posterior.support())
        return np.clip(found, self.units @ lower, self.units @ upper)

    def _draws(self, rows: np.ndarray, *, exact: bool) -> Array:
        """Sums of these rows; if `exact`, moved and stretched to have their known moments."""
        if not rows.size:
            return np.zeros(1)
        rng, count = np.random.default_rng(0), _DRAWS if rows.size < 500 else _DRAWS // 8
        sums = np.zeros(count)
        for block in slices(rows.size, 256):
            own = take(self.posterior, rows[block])
            width = block.stop - block.start
            draws = own.draw(rng, count * width // own.size).reshape(count, width)
            sums += draws @ self.units[rows[block]]
        stretch = np.sqrt(self.variances[rows].sum()) / sums.std()
        # A heavy tail can hold a variance that no draw shows, and that moves no quantile.
        if exact and abs(stretch - 1) < 0.03:
            return floats(self.means[rows].sum() + stretch * (sums - sums.mean()))
        return sums
