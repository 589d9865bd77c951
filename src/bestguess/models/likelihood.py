"""One noisy measurement per row, of a member of a population."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy import special

from bestguess.distributions.base import Distribution
from bestguess.distributions.coordinates import Coordinate
from bestguess.distributions.mapped import Affine
from bestguess.distributions.mixture import Mixture
from bestguess.distributions.point import Point
from bestguess.models.divergences import Divergence
from bestguess.models.events import Events
from bestguess.models.outcomes import Outcome
from bestguess.models.quantity import Quantity
from bestguess.models.variance_function import VarianceFunction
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
    conjugate_name: ClassVar[str]
    """What the family of `component` is called."""
    size_name: ClassVar[str]
    """What `sizes` are called."""
    null: ClassVar[float | None] = None
    """The value of no effect, at which any share of the truths may lie exactly."""
    upward: ClassVar[float] = 0.5
    """The chance that a lopsided population has its long side above."""

    def raw(self) -> Array:
        """The estimate that ignores the population."""
        raise NotImplementedError

    def log_likelihood(self, truth: Numbers) -> Array:
        """The log density of the data, with all constants."""
        raise NotImplementedError

    def chance_of_more(self, truth: Array, ties: Array) -> Array:
        """The chance that a repeat gives more. An equal count does so by the share `ties`."""
        raise NotImplementedError

    def next_outcome(self, amount: float | None) -> Outcome:
        """One more reading, or as many trials or as much exposure again; or `amount` of those."""
        raise NotImplementedError

    def sizes(self) -> Array:
        """What sets each row's precision, as its user would state it."""
        return self.information()

    def noise_limits(self, truth: float, sizes: Array, tails: Array) -> Array:
        """Quantiles of the raw value at each of these `sizes`. Those of counts are smoothed."""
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

    def extras(self) -> tuple[Array, ...]:
        """What a summary must keep besides `working`. A step of 1 in each is a large one."""
        return ()

    def from_working(self, value: Array, se: Array, extras: tuple[Array, ...]) -> Self:
        """The inverse of `working` and `extras`. Counts may come out fractional."""
        raise NotImplementedError

    def located(self, weights: Array) -> tuple[Array, Array]:
        """Where on the working scale each row of a table points, and how roughly."""
        return self.linearised(0.0)[0], self.working()[1]

    def log_size(self) -> Array:
        """The log of what the design set and the truth may follow, such as the trials."""
        return np.log(self.information())

    def events(self) -> list[Events]:
        """The kinds of event that were counted, if any were."""
        return []

    def lean(self, centre: float) -> int:
        """The side, if any, to which a conjugate prior there is skewed on the working scale."""
        return 0

    def error_df(self) -> Array | None:
        """The degrees of freedom of the errors, if those are estimates."""
        return None

    def error_cdf(self, score: Array) -> Array:
        """The distribution function of (value − truth)/se on the working scale."""
        return special.ndtr(score)

    def errors_given(self) -> bool:
        """Whether the errors were given, with nothing to show how they were computed."""
        return False

    def with_events(self, kind: Events, count: float) -> Self:
        """The same rows, had each this many events."""
        raise NotImplementedError

    def reweighted(self, raw: Array, information: Array) -> Self:
        """The same kind of data, with another estimate and less information."""
        raise NotImplementedError

    def following(self, function: VarianceFunction) -> Self:
        """The same data, where each error was estimated at the row's value and follows it."""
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

    def widened(self, centre: Numbers, width: Numbers, error: Numbers) -> Distribution:
        """`component`, where the centre is itself uncertain by this SD."""
        # A component is placed by a mean, which an error that is even in logs moves.
        return self.component(centre + self.skew(centre) * error**2 / 2, np.hypot(width, error))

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
        return [floats(value) for value in self._arrays().values()]

    def with_columns(self, columns: Iterable[Array]) -> Self:
        """The same kind of data, from arrays in the order of `columns`."""
        return replace(self, **dict(zip(self._arrays(), columns, strict=True)))

    def _arrays(self) -> dict[str, np.ndarray | np.generic]:
        return {name: x for name, x in self._fields() if isinstance(x, np.ndarray | np.generic)}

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
