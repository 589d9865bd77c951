"""A measurement whose standard error is estimated: (value − truth)/se is Student's t."""

from dataclasses import dataclass, field, replace
from functools import cache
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
from bestguess.numerics.special import log_gamma_peak, log_upper_gamma

# From here a Student likelihood is normal to every digit that matters.
MOST_DF = 1e12
# The log of the share of a row's likelihood that its normal terms may leave out.
_NEGLECTED = 18.0
_MOST_TERMS = 160
# A true error that is bounded is at most this many times its estimate.
_BOUND = 6.0


@dataclass(frozen=True, eq=False)
class StudentMeasurement(NormalMeasurement):
    """It is a mixture of normal measurements, and so has all their conjugate priors."""

    df: Array
    bounded: bool = field(default=False, kw_only=True)
    """Whether the true error cannot be many times its estimate. The tails are then normal, so
    that a row far from the rest is never taken for a fluke."""

    def log_likelihood(self, truth: Numbers) -> Array:
        whole = super().log_likelihood(truth)
        if not self.bounded:
            return whole
        # The share of the posterior of the precision that is left, over that of its prior.
        squares = self.df + ((self._equivalent(truth) - self.value) / self.se) ** 2
        left = log_upper_gamma((self.df + 1) / 2, self._least_precision * squares / 2)
        return whole + left - self._log_left

    @property
    def _least_precision(self) -> Array:
        return np.minimum(self.df / 2.5, 1) ** 4 / _BOUND**2

    @property
    def _log_left(self) -> Array:
        return log_upper_gamma(self.df / 2, self._least_precision * self.df / 2)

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
        half = self.df / 2
        # A distant prior is reached by a low precision, so the rule must go that far down.
        centres = np.atleast_2d(components.mode())
        distance = (np.abs(self.value - centres) / stretch).max(axis=0)
        conflict = -np.log1p((distance / self.se) ** 2 / self.df)
        # A wide prior keeps the likelihood's tail for as far as it stretches.
        widest = np.atleast_2d(components.std() / stretch).max(axis=0)
        kept = np.maximum(-np.log1p((widest / self.se) ** 2), -_NEGLECTED / (half * (2 * half + 1)))
        reach = np.sqrt(2 * _NEGLECTED / half)
        lowest = np.minimum(conflict, kept) - _NEGLECTED / (half + 0.5)
        lowest -= np.minimum(reach, 1.0)
        highest = np.log1p(reach + _NEGLECTED / half)
        if self.bounded:
            lowest = np.maximum(lowest, np.log(self._least_precision))
        wanted = (highest - lowest) * np.sqrt(half + 3.5) * (1.5 if self.bounded else 1)
        count = int(min(np.nan_to_num(wanted).max(initial=2), _MOST_TERMS)) + 2
        places, weights = _rule(count, self.bounded)
        nodes = lowest + (highest - lowest) * places
        height = log_gamma_peak(half) - (self._log_left if self.bounded else 0.0)
        return half * (nodes - np.expm1(nodes)) + height + np.log(
            (highest - lowest) * weights
        ), nodes


@cache
def _rule(count: int, cut_off: bool) -> tuple[Array, Array]:
    """Nodes and weights from 0 to 1. The trapezoid rule is best where both ends fade away."""
    if not cut_off:
        return np.linspace(0, 1, count)[:, None], np.full((count, 1), 1 / (count - 1))
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return (nodes[:, None] + 1) / 2, weights[:, None] / 2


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
