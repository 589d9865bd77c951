"""Bayes' rule for any likelihood and any prior: by formula where there is one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.distributions.coordinates import Asinh, Coordinate, opening
from bestguess.distributions.mixture import Mixture, Part, member
from bestguess.distributions.point import Point
from bestguess.distributions.tabulated import Tabulated
from bestguess.models.factored import Factored
from bestguess.models.likelihood import Likelihood, Piece
from bestguess.numerics.arrays import Array, Numbers, floats, per_row, quiet
from bestguess.numerics.caching import cached_property

_FEW_TERMS = 4


class Update(NamedTuple):
    log_marginal: Array
    posterior: Distribution


@dataclass(frozen=True, eq=False)
class Product(Tabulated):
    """The generic posterior: one prior, shared by all rows, times the likelihood."""

    data: Likelihood
    prior: Distribution

    def support(self) -> tuple[Numbers, Numbers]:
        lower, upper = (float(np.ravel(end)[0]) for end in self.prior.support())
        return max(lower, self.data.quantity.lower), min(upper, self.data.quantity.upper)

    @cached_property
    def coordinate(self) -> Coordinate:
        return opening(self.support(), Asinh(*self.data.working()))

    def log_kernel(self, u: Array) -> Array:
        lower, upper = self.support()
        # A prior may be infinite at the very end, to which a far node rounds.
        x = np.clip(self.coordinate.back(u), np.nextafter(lower, upper), np.nextafter(upper, lower))
        return self.prior.logpdf(x) + self.data.log_likelihood(x) + self.coordinate.log_slope(u)

    def edges(self) -> Array:
        return self.edges_from(self.prior, self.data.alone())


@quiet
def update(data: Likelihood, prior: Mixture) -> Update:
    """Each row's log marginal density and posterior. Meant for one block of rows."""
    log_marginal, posterior = combine(list(_pieces(data, prior)), data.size)
    if isinstance(posterior, Mixture) and posterior.terms > _FEW_TERMS:
        posterior = Factored(posterior.parts, data, prior, log_marginal)
    return Update(log_marginal, posterior)


def _pieces(data: Likelihood, prior: Mixture) -> Iterator[Piece]:
    """The posterior's components, with the prior's weights in their log marginals."""
    for part in prior.parts:
        log_weight = np.log(part.weight)
        if (pieces := data.conjugate(part.components)) is not None:
            for log_marginal, posterior in pieces:
                terms = np.atleast_2d(log_marginal)
                copies = len(terms) // len(log_weight)
                yield Piece(terms + np.tile(log_weight, (copies, 1)), posterior)
            continue
        for index in range(len(log_weight)):
            product = Product(data, member(part.components, index))
            yield Piece(np.atleast_2d(product.tabulation.log_total + log_weight[index]), product)


def combine(pieces: list[Piece], size: int) -> Update:
    """Normalise pieces whose log marginals, each (components, rows), include prior weights."""
    if len(pieces) == 1 and len(pieces[0].log_marginal) == 1:
        log_marginal, only = pieces[0]
        if not isinstance(only, Point):
            return Update(log_marginal[0], member(only, 0))
    top = np.max([per_row(piece.log_marginal.max(axis=0), size) for piece in pieces], axis=0)
    weights = [np.exp(piece.log_marginal - top) for piece in pieces]
    total = floats(sum(weight.sum(axis=0) for weight in weights))
    for weight in weights:
        weight /= total
    parts = (Part(weight, piece.posterior) for weight, piece in zip(weights, pieces, strict=True))
    return Update(np.where(top == -np.inf, top, top + np.log(total)), Mixture(tuple(parts)))
