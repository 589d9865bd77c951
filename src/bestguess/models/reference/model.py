"""What a model must give, and the intrinsic answers that follow from it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from bestguess.distributions.base import QUADRATURE, Distribution, Question, Smooth
from bestguess.distributions.composite import Composite, Held
from bestguess.models.belief import Belief
from bestguess.models.divergences import Divergence
from bestguess.numerics.arrays import Array, Indices, Mask, Numbers, floats, row_count, stack, take
from bestguess.numerics.caching import cached_property
from bestguess.numerics.charts import charted
from bestguess.numerics.distinct import distinct

_FEW = 64


class Model(Distribution):
    """A reference posterior in a standard form, which depends on only a few statistics."""

    @property
    def divergence(self) -> Divergence:
        """The intrinsic discrepancy of these rows, up to a factor for the amount of data."""
        raise NotImplementedError

    def chart(self) -> tuple[Numbers, ...]:
        """The statistics, on scales on which all answers are smooth."""
        raise NotImplementedError

    def at(self, *chart: Array) -> Self:
        """The same model at other points of its chart."""
        raise NotImplementedError

    def impossible(self, value: Array) -> Mask:
        """Whether the data could not have arisen had `value` been true."""
        return ~(value > self.support()[0]) | ~(value < self.support()[1])


@dataclass(frozen=True, eq=False)
class Solved(Composite):
    """A model's rows, of which each kind is solved once and a great many are interpolated."""

    model: Model

    @cached_property
    def _kinds(self) -> tuple[Model, Indices]:
        # Shapes are multiples of a half, and whole numbers are told apart without a sort.
        fields = [2 * floats(value) for _, value in self.model._fields()]
        examples, kinds = distinct(*fields)
        return take(self.model, examples), kinds

    def solve(
        self, question: Question, *arguments: Numbers, cost: int = 1, smooth: Smooth = None
    ) -> Array:
        if self.size <= _FEW or row_count(arguments) > 1:
            return self.model.solve(question, *arguments, cost=cost)
        model, kinds = self._kinds

        def exact(rows: Model) -> Array:
            return rows.solve(question, *arguments, cost=cost)

        if smooth is None or model.size <= _FEW:
            return exact(model)[..., kinds]
        answers = charted(
            lambda *chart: exact(model.at(*chart)),
            lambda rows: exact(take(model, rows)),
            stack(*model.chart()),
            logarithmic=bool(np.min(model.support()[0]) >= 0),
        )
        return answers[..., kinds]


@dataclass(frozen=True, eq=False)
class ReferenceBelief(Belief):
    """A model's answers, by quadrature."""

    posterior: Solved | Held
    information: Numbers
    """What the model's divergence is multiplied by to give that of the whole sample."""

    @classmethod
    def of(cls, model: Model, information: Numbers) -> Self:
        return cls(Solved(model), information, information)

    def _ask(self, question: Callable[..., Array], *arguments: Array) -> Array:
        return self.posterior.solve(question, *arguments, cost=QUADRATURE, smooth="linear")

    def expected_discrepancy(self, value: Numbers) -> Array:
        # Not interpolated: near its least, d changes far more quickly than the statistics do.
        return self.information * self.posterior.solve(
            lambda model, guess: model.divergence.average(model, guess),
            np.atleast_1d(value),
            cost=QUADRATURE,
        )

    @cached_property
    def _estimate(self) -> Array:
        return self._ask(lambda model: model.divergence.search(model))

    def intrinsic_estimate(self) -> Array:
        return self._estimate

    def impossible(self, value: Numbers) -> Mask:
        assert isinstance(self.posterior, Solved)
        return self.posterior.model.impossible(np.atleast_1d(value)) & ~np.isnan(value)

    def invariant(self, find: Callable[[Belief], Array]) -> Array:
        if self.size == 1:
            return find(self)
        return self._ask(lambda model: find(ReferenceBelief(Held(model), 1.0, 1.0)))
