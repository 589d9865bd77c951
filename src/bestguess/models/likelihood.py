"""One noisy measurement per row, of a member of a population."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.distributions.coordinates import Coordinate
from bestguess.distributions.mapped import Affine
from bestguess.distributions.mixture import Mixture
from bestguess.distributions.point import Point
from bestguess.models.divergences import Divergence
from bestguess.models.quantity import Quantity
from bestguess.numerics.arrays import Array, Batch, Mask, Numbers, floats, per_row
from bestguess.numerics.caching import cached_property
from bestguess.numerics.special import log_sum_exp


class Piece(NamedTuple):
    """Components after the data, as (components, rows), and the log of what each explains.

    A prior's component may become several: then the first axis repeats the prior's.
    """

    log_marginal: Array
    posterior: Distribution


@dataclass(frozen=True, eq=False)
class Likelihood(Batch):
    """A subclass holds the data as one-dimensional arrays, and knows its conjugate priors.

    On the working scale (the value itself, its log or its logit) a row is roughly a normal
    measurement. Grids, cells and trends are laid out there; posteriors use the exact likelihood.
    """

    quantity: ClassVar[Quantity]
    scale: ClassVar[Coordinate]
    """From the quantity to the working scale."""
    divergence: ClassVar[Divergence | None] = None
    """The intrinsic discrepancy per unit of `information`; None for half the squared error."""

    def raw(self) -> Array:
        """The estimate that ignores the population."""
        raise NotImplementedError

    def log_likelihood(self, truth: Numbers) -> Array:
        """The log density of the data, with all constants."""
        raise NotImplementedError

    def on_scale(self) -> Callable[[Array], Array] | None:
        """`log_likelihood` of a point on the working scale; None if the rows' priors differ."""
        return lambda u: self.log_likelihood(self.scale.back(u))

    def alone(self) -> Distribution:
        """The reference posterior: what each row says by itself."""
        raise NotImplementedError

    def information(self) -> Array:
        """The whole row's discrepancy per unit of `divergence`: 0 if it says nothing."""
        raise NotImplementedError

    def observations(self) -> Numbers:
        """The readings, trials or exposure behind each row."""
        return self.information()

    def working(self) -> tuple[Array, Array]:
        """The value and its standard error on the working scale."""
        raise NotImplementedError

    def extra(self) -> Array:
        """Any third number that `working` leaves out. A step of 1 in it is a large one."""
        return np.zeros(1)

    def from_working(self, value: Array, se: Array, extra: Array) -> "Likelihood":
        """The inverse of `working` and `extra`. Counts may come out fractional."""
        raise NotImplementedError

    def linearised(self, centre: Numbers) -> tuple[Array, Array]:
        """A response that is unbiased near `centre` on the working scale, and its variance."""
        value, se = self.working()
        return value, se**2

    def component(self, centre: Numbers, width: Numbers) -> Distribution:
        """Conjugate priors with about this centre and (positive) SD on the working scale."""
        raise NotImplementedError

    def outline(self, components: Distribution) -> tuple[Numbers, Numbers]:
        """The inverse of `component`."""
        raise NotImplementedError

    def skew(self, centre: Numbers) -> Numbers:
        """How far a `component`'s centre lies above its median, per half of its variance."""
        return 0.0

    def conjugate(self, components: Distribution) -> list[Piece] | None:
        """The update of components of shape (k, 1) or (k, rows), or None if it has no formula."""
        if isinstance(components, Point):
            return [Piece(self.log_likelihood(components.value), components)]
        return None

    def posterior_under(self, components: Distribution) -> Distribution | None:
        """The posteriors of `conjugate` alone, where their log marginals are most of its work."""
        return None

    def log_marginal(self, components: Distribution) -> Array:
        """The log density of each row under each component with a formula, as (k, rows)."""
        pieces = self.conjugate(components)
        assert pieces is not None
        count = len(np.atleast_2d(components.moments()[0]))
        terms = np.concatenate([np.atleast_2d(piece.log_marginal) for piece in pieces])
        return terms if len(terms) == count else log_sum_exp(terms.reshape(-1, count, self.size))

    def detrended(self, shift: Array, stretch: Numbers) -> Self:
        """The data about u, where the truth is shift + stretch · u on the working scale.

        Only means can be stretched.
        """
        raise NotImplementedError

    def retrended(self, posterior: Distribution, shift: Array, stretch: Numbers) -> Distribution:
        """The truth's posterior, from that which the `detrended` data gave."""
        return Affine(posterior, 0.0, np.exp(shift))

    def uninformed(self, prior: Mixture) -> Distribution:
        """The posterior of rows that say nothing."""
        return prior

    def impossible(self, truth: Numbers) -> Mask:
        return self.log_likelihood(truth) == -np.inf

    def columns(self) -> list[Array]:
        return [floats(value) for _, value in self._fields()]

    def with_columns(self, columns: Iterable[Array]) -> Self:
        """The same kind of data, from arrays in the order of `columns`."""
        names = (name for name, _ in self._fields())
        return type(self)(**dict(zip(names, columns, strict=True)))

    def missing(self) -> Mask:
        return self._missing

    @cached_property
    def _missing(self) -> Mask:
        absent = np.zeros(self.size, np.bool_)
        for column in self.columns():
            if (unknown := np.isnan(column)).any():
                absent |= unknown
        absent.flags.writeable = False
        return absent

    def usable(self) -> Mask:
        """The rows that tell about the population: not missing, blank or exact."""
        information = per_row(self.information(), self.size)
        return ~self.missing() & (information > 0) & (information < np.inf)
