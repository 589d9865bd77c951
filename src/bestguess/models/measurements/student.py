"""A measurement whose standard error is estimated: (value − truth)/se is Student's t."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy import special

from bestguess.distributions.base import Distribution
from bestguess.distributions.flat import Flat
from bestguess.distributions.point import Point
from bestguess.distributions.symmetric import Student
from bestguess.models.likelihood import Likelihood, Piece
from bestguess.models.measurements.normal import NormalMeasurement
from bestguess.numerics.arrays import Array, Numbers, floats, quiet
from bestguess.numerics.caching import cached_property
from bestguess.numerics.distinct import once_each
from bestguess.numerics.special import LOG_ROOT_TWO_PI, log_gamma_peak, log_sum_exp

# From here a Student likelihood is normal to every digit that matters.
MOST_DF = 1e12
# The log of the share of a row's likelihood that its normal terms may leave out.
_NEGLECTED = 18.0
_MOST_TERMS = 160
# A true error that is bounded is at most this many times its estimate, from 2.5 df up.
_BOUND = 6.0
# Its precision is then one of these Gauss-Hermite quantiles of its distribution.
_SCORES, _WEIGHTS = (each[:, None] for each in np.polynomial.hermite_e.hermegauss(9))
_LOG_WEIGHTS = np.log(_WEIGHTS / _WEIGHTS.sum())


@dataclass(frozen=True, eq=False)
class StudentMeasurement(NormalMeasurement):
    """It is a mixture of normal measurements, and so has all their conjugate priors."""

    df: Array
    bounded: bool = field(default=False, kw_only=True)
    """Whether the true error cannot be many times its estimate. The far tails are then normal,
    so that a row far from the rest is never taken for a fluke."""

    def log_likelihood(self, truth: Numbers) -> Array:
        if not self.bounded:
            return super().log_likelihood(truth)
        squares = (((self._equivalent(truth) - self.value) / self.se) ** 2)[..., None, :]
        logs = self._bounded_log_precisions
        terms = _LOG_WEIGHTS + (logs - np.exp(logs) * squares) / 2
        return log_sum_exp(terms, -2) - np.log(self.se) - LOG_ROOT_TWO_PI

    @cached_property
    @quiet
    def _bounded_log_precisions(self) -> Array:
        def of(df: Array) -> Array:
            # With more, the quantiles are slow to find, and all but 1.
            half = np.minimum(df / 2, 1e5)
            quantiles = special.gammaincinv(half, special.ndtr(_SCORES)) / half
            return np.log(np.maximum(quantiles, np.minimum(df / 2.5, 1) ** 4 / _BOUND**2))

        return once_each(of, self.df)

    def alone(self) -> Distribution:
        return Student(self.value, self.se, self.df)

    def error_cdf(self, score: Array) -> Array:
        return floats(special.stdtr(self.df, score))

    def error_df(self) -> Array:
        return self.df

    def extras(self) -> tuple[Array, ...]:
        return 8 / (self.df + 2), *super().extras()

    def from_working(self, value: Array, se: Array, extras: tuple[Array, ...]) -> Self:
        df = np.minimum(8 / extras[0] - 2, MOST_DF)
        return replace(super().from_working(value, se, extras[1:]), df=df)

    def linearised(self, centre: Numbers) -> tuple[Array, Array]:
        value, variance = super().linearised(centre)
        return value, variance * (1 + 2 / self.df)

    def reweighted(self, raw: Array, information: Array) -> Self:
        # Satterthwaite's degrees of freedom, where the added variance is known.
        df = np.minimum(self.df * np.fmax(self.information() / information, 1) ** 2, MOST_DF)
        return replace(super().reweighted(raw, information), df=df)

    def conjugate(self, components: Distribution) -> list[Piece] | None:
        if isinstance(components, Point | Flat):
            return super().conjugate(components)
        stretch = self._stretch_under(components)
        log_weight, log_precision = self._terms(components, stretch)
        se = np.exp(-log_precision / 2)[:, None] * (self.se * stretch)
        log_weight = log_weight[:, None] + np.log(stretch)
        pieces = NormalMeasurement(self.value, se).conjugate(components)
        if pieces is None:
            return None
        shape = pieces[0].log_marginal.shape

        def flat(values: Array) -> Array:
            whole = np.broadcast_to(values, (*shape[:2], values.shape[-1] if values.ndim else 1))
            return whole.reshape(shape[0] * shape[1], -1)

        return [
            Piece(flat(log_marginal + log_weight), posterior.with_arrays(flat))
            for log_marginal, posterior in pieces
        ]

    def log_marginal(self, components: Distribution) -> Array:
        return Likelihood.log_marginal(self, components)

    @quiet
    def _terms(self, components: Distribution, stretch: Numbers) -> tuple[Array, Array]:
        """A quadrature rule over the log precision, as (terms, rows) log weights and nodes."""
        if self.bounded:
            return _LOG_WEIGHTS, self._bounded_log_precisions
        half = self.df / 2
        # A distant prior is reached by a low precision, so the rule must go that far down.
        distance = (np.abs(self.value - np.atleast_2d(components.mode())) / stretch).max(axis=0)
        conflict = -np.log1p((distance / self.se) ** 2 / self.df)
        # A wide prior keeps the likelihood's tail for as far as it stretches.
        widest = np.atleast_2d(components.std() / stretch).max(axis=0)
        kept = np.maximum(-np.log1p((widest / self.se) ** 2), -_NEGLECTED / (half * (2 * half + 1)))
        reach = np.sqrt(2 * _NEGLECTED / half)
        lowest = np.minimum(conflict, kept) - _NEGLECTED / (half + 0.5)
        lowest -= np.minimum(reach, 1.0)
        highest = np.log1p(reach + _NEGLECTED / half)
        wanted = (highest - lowest) * np.sqrt(half + 3.5)
        count = int(min(np.nan_to_num(wanted).max(initial=2), _MOST_TERMS)) + 2
        nodes = lowest + (highest - lowest) * np.linspace(0, 1, count)[:, None]
        height = log_gamma_peak(half)
        step = (highest - lowest) / (count - 1)
        return half * (nodes - np.expm1(nodes)) + height + np.log(step), nodes


@dataclass(frozen=True, eq=False)
class ReadingsMeasurement(StudentMeasurement):
    """The mean of a known number of readings. That number is its size, as its error is noisy."""

    def errors_given(self) -> bool:
        return False

    def log_size(self) -> Array:
        return np.log(self.repeats)

    def extras(self) -> tuple[Array, ...]:
        return self.log_size(), *super().extras()

    def from_working(self, value: Array, se: Array, extras: tuple[Array, ...]) -> Self:
        return replace(super().from_working(value, se, extras[1:]), repeats=np.exp(extras[0]))
