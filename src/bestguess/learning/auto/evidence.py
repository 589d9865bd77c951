"""The likelihood of a table under any prior that is a set of masses in the cells."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from bestguess.learning.auto.cells import Cells
from bestguess.numerics.arrays import Array, Mask, Numbers
from bestguess.numerics.caching import cached_property

# Under publication bias, the logit of the chance that a row which fails the rule is kept is
# normal, with this mean and SD. It is the second parameter of every shape.
_OTHERS_KEPT = (-1.5, 1.7)


@dataclass(frozen=True, eq=False)
class Evidence:
    """The rows' likelihoods as (cells, rows), each row's up to a factor, and the rows' weights.

    A prior with a point mass has it after the cells.
    """

    cells: Cells
    likelihoods: Array
    weights: Array
    count: float

    @cached_property
    def background(self) -> Array:
        """Cauchy mass worth a fraction of a row. Every prior has it, so that none is ruled out
        or bent by an outlier."""
        low, high = self.cells.edges[:-1] / 2, self.cells.edges[1:] / 2
        masses = (
            np.arctan2(high - low, 1 + low * high)
            / np.pi
            * (0.15 + 15 / self.count**3)
            / self.count
        )
        return np.pad(masses, (0, len(self.likelihoods) - len(masses)))

    def densities(self, masses: Array, parameters: Array | None = None) -> Array:
        """The marginal density of each row under each prior."""
        return (masses + self.background) @ self.likelihoods

    def scores(self, masses: Array, slopes: Array, parameters: Array) -> tuple[Array, Array]:
        """The densities, and the derivatives of their logs as (priors, parameters, rows)."""
        densities = self.densities(masses)
        return densities, _times(slopes, self.likelihoods) / densities[:, None]

    def share_kept(self, masses: Array, parameters: Array) -> Array:
        """Under each prior, the share of all rows that would be in the table."""
        return np.ones(len(masses))

    def others_kept(self, parameters: Array) -> Array:
        return np.zeros(len(parameters))


@dataclass(frozen=True, eq=False)
class SelectedEvidence(Evidence):
    """Each density is that of a row given that it was kept."""

    passing: Array
    """The chance of passing the rule, as (cells, rows)."""
    failed: Mask | None
    """The rows that fail it; None if no such row could be kept."""

    def others_kept(self, parameters: Array) -> Array:
        if self.failed is None:
            return super().others_kept(parameters)
        return special.expit(_OTHERS_KEPT[0] + _OTHERS_KEPT[1] * parameters[:, 1])

    def _kept(self, masses: Array, parameters: Array) -> tuple[Array, Numbers]:
        """The chance that a row like each is kept, and that it is given its value."""
        others = self.others_kept(parameters)[:, None]
        own = 1.0 if self.failed is None else np.where(self.failed, others, 1.0)
        return others + (1 - others) * (masses @ self.passing) + 1e-100, own

    def densities(self, masses: Array, parameters: Array | None = None) -> Array:
        assert parameters is not None
        kept, own = self._kept(masses, parameters)
        return own * (masses @ self.likelihoods / kept + self.background @ self.likelihoods)

    def scores(self, masses: Array, slopes: Array, parameters: Array) -> tuple[Array, Array]:
        others, (kept, own) = self.others_kept(parameters)[:, None], self._kept(masses, parameters)
        main = masses @ self.likelihoods / kept
        whole = main + self.background @ self.likelihoods
        changes = _times(slopes, self.passing) * (1 - others[:, None])
        rate = _OTHERS_KEPT[1] * (1 - others)
        changes[:, 1] += rate * others * (1 - masses @ self.passing)
        scores = (_times(slopes, self.likelihoods) - main[:, None] * changes) / (kept * whole)[
            :, None
        ]
        if self.failed is not None:
            scores[:, 1] += rate * self.failed
        return own * whole, scores

    def share_kept(self, masses: Array, parameters: Array) -> Array:
        return np.exp(np.log(self._kept(masses, parameters)[0]) @ self.weights / self.weights.sum())


def _times(slopes: Array, table: Array) -> Array:
    return (slopes.reshape(-1, slopes.shape[-1]) @ table).reshape(*slopes.shape[:2], -1)
