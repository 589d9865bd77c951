"""The posteriors of a whole table, computed only when and where they are asked for."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from bestguess.distributions.base import QUADRATURE, Distribution, Question, Smooth
from bestguess.distributions.composite import Composite, Held, Repeated
from bestguess.models.belief import Belief
from bestguess.models.divergences import Divergence
from bestguess.models.likelihood import Likelihood
from bestguess.numerics import interpolation
from bestguess.numerics.arrays import (
    Array,
    Indices,
    Mask,
    Numbers,
    per_row,
    quiet,
    row_count,
    shared,
    take,
)
from bestguess.numerics.blocks import BLOCK, map_blocks, one_blas_thread
from bestguess.numerics.caching import cached_property
from bestguess.numerics.distinct import distinct

Updater = Callable[[Likelihood], Distribution]

_SAMPLE = 4096
# The work per row, in mixture terms, above which interpolating between rows is quicker.
_COSTLY = 12


@dataclass(frozen=True, eq=False)
class Updated(Composite):
    """`updater` gives the posterior of any rows, each from its own data alone."""

    data: Likelihood
    updater: Updater
    smooth: bool = True
    """Whether answers may be interpolated between rows."""

    @cached_property
    def _example(self) -> Distribution:
        if self.size <= 256:
            return self._whole
        return self.updater(self.data.take(slice(0, None, self.size // 8)))

    @property
    def terms(self) -> int:
        return self._example.terms

    @cached_property
    def _whole(self) -> Distribution:
        return self.updater(self.data)

    @quiet
    def solve(
        self, question: Question, *arguments: Numbers, cost: int = 1, smooth: Smooth = None
    ) -> Array:
        if self.size <= 256 or self.size * self.terms <= BLOCK // 4:
            return self._whole.solve(question, *arguments, cost=cost)

        def exact(data: Likelihood) -> Array:
            return map_blocks(
                lambda rows: question(self.updater(take(data, rows)), *take(arguments, rows)),
                data.size,
                max(cost * self.terms // 2, 1),
            )

        # One term with a formula is quick. With more, a quantile is a search.
        work = cost * self.terms * (1 if self.terms == 1 or not arguments else 8)
        if not (smooth and self.smooth) or row_count(arguments) > 1 or work < _COSTLY:
            return exact(self.data)
        # An answer that rests on a point mass must come back exactly, or it would break ties.
        if smooth == "coarse" and len(self._example.atoms()):
            smooth = "linear"
        return _interpolated(exact, self.data, smooth)


@one_blas_thread()
def _interpolated(exact: Callable[[Likelihood], Array], data: Likelihood, smooth: Smooth) -> Array:
    if not interpolation.worthwhile(data.size, second_varies=False):
        return exact(data)
    (value, se), extras = data.working(), tuple(map(shared, data.extras()))
    se = shared(se)
    # Rows are dealt out by whatever takes few values, which leaves fewer dimensions to cover.
    keys = [key for key in (*extras, se) if key.size > 1 and _has_few_values(key)]
    if keys:
        kinds = distinct(*keys)[1]
        common = np.flatnonzero(np.bincount(kinds) >= 1000)
        groups = [np.flatnonzero(kinds == kind) for kind in common]
        parts = [_interpolated(exact, data.take(rows), smooth) for rows in groups]
        if (rest := np.flatnonzero(~np.isin(kinds, common))).size:
            groups.append(rest)
            parts.append(exact(data.take(rest)))
        answers = np.empty((*parts[0].shape[:-1], data.size))
        for rows, part in zip(groups, parts, strict=True):
            answers[..., rows] = part
        return answers
    log_se = np.log(se)
    if row_count(extras) > 1 or not interpolation.worthwhile(data.size, second_varies=se.size > 1):
        return exact(data)

    def at_points(first: Array, second: Array) -> Array:
        return exact(data.from_working(first, np.exp(shared(second)), extras))

    def at_rows(rows: Indices) -> Array:
        return exact(data.take(rows))

    return interpolation.interpolate(
        at_points,
        at_rows,
        per_row(value, data.size),
        log_se,
        logarithmic=smooth == "log",
        coarse=smooth == "coarse",
    )


def _has_few_values(column: Array) -> bool:
    return np.unique(column[:: max(column.size // 1000, 1)]).size <= 64


def posterior_of(data: Likelihood, updater: Updater) -> Distribution:
    """The rows' posteriors. Where rows repeat, as counts do, each kind is solved once."""
    if data.size > 256:
        sample = data.take(slice(0, None, max(data.size // _SAMPLE, 1)))
        if distinct(*sample.columns())[0].size < 0.95 * sample.size:
            examples, kinds = distinct(*data.columns())
            return Repeated(Updated(data.take(examples), updater), kinds)
    return Updated(data, updater)


@dataclass(frozen=True, eq=False)
class _PerUnit(Belief):
    """A belief whose discrepancy is that of one unit of information."""

    divergence: Divergence | None

    def expected_discrepancy(self, value: Numbers) -> Array:
        if self.divergence is not None:
            return self.divergence.expected(self.posterior, value)
        mean, variance = self.posterior.moments()
        return ((mean - value) ** 2 + variance) / 2

    def intrinsic_estimate(self) -> Array:
        if self.divergence is None:
            return self.posterior.mean()
        return self.divergence.least(self.posterior)

    def by_blocks(self, find: Callable[[Belief], Array], smooth: Smooth) -> Array:
        """As one question, a search tabulates each row once, and can be interpolated."""
        return self.posterior.solve(
            lambda block: find(replace(self, posterior=Held(block))),
            cost=QUADRATURE // 4,
            smooth=smooth,
        )


@dataclass(frozen=True, eq=False)
class MeasuredBelief(Belief):
    """What `shrink` knows. The discrepancy is that of the rows' likelihood."""

    data: Likelihood

    @property
    def _per_unit(self) -> _PerUnit:
        return _PerUnit(self.posterior, 1.0, self.data.divergence)

    def _whole(self, per_unit: Array) -> Array:
        return np.where(per_unit == 0, 0.0, self.data.information() * per_unit)

    def expected_discrepancy(self, value: Numbers) -> Array:
        return self._whole(self._per_unit.expected_discrepancy(value))

    def intrinsic_estimate(self) -> Array:
        return self._per_unit.intrinsic_estimate()

    def least_discrepancy(self) -> Array:
        if self.data.divergence is None:
            return super().least_discrepancy()
        return self._whole(self._per_unit.by_blocks(Belief.least_discrepancy, "log"))

    def invariant(self, find: Callable[[Belief], Array]) -> Array:
        return self._per_unit.by_blocks(find, "linear")

    def impossible(self, value: Numbers) -> Mask:
        return per_row(self.data.impossible(value), self.size) & self.data.usable()
