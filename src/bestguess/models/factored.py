"""A posterior of many components, seen as one prior, read from a table, times the likelihood."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bestguess.distributions.coordinates import Coordinate
from bestguess.distributions.mixture import Mixture
from bestguess.distributions.tabulated import Tabulated
from bestguess.models.likelihood import Likelihood
from bestguess.numerics.arrays import Array, Numbers, per_row
from bestguess.numerics.caching import cached_property

# From this many components, as under a Student likelihood, even a quantile is quicker this way.
_MANY_TERMS = 300
_SCORES = np.array([-20, -7, -2.5, 0, 2.5, 7, 20])[:, None]


@dataclass(frozen=True, eq=False)
class _Tabled(Tabulated):
    data: Likelihood
    prior: Mixture

    @property
    def coordinate(self) -> Coordinate:
        return self.data.scale

    def log_kernel(self, u: Array) -> Array:
        prior, likelihood = self.prior.lookup, self.data.on_scale()
        assert prior is not None and likelihood is not None
        return prior(u) + likelihood(u)

    def edges(self) -> Array:
        value, se = self.data.working()
        marks = (self.prior.tabulation.edges, value + _SCORES * se)
        return np.sort(np.concatenate([per_row(each, self.size) for each in marks]), axis=0)


@dataclass(frozen=True, eq=False)
class Factored(Mixture):
    """The components serve the formulas, and the product serves quadrature."""

    data: Likelihood
    prior: Mixture
    log_marginal: Array

    @cached_property
    def _tabled(self) -> _Tabled | None:
        shared = self.coordinate is self.prior.coordinate is self.data.scale
        if shared and self.size > 4 and self.data.on_scale() and self.prior.lookup:
            return _Tabled(self.data, self.prior)
        return None

    def integrand(self) -> Callable[[Array], Array]:
        if (tabled := self._tabled) is None:
            return self.log_density
        log_marginal = self.log_marginal
        return lambda u: tabled.log_kernel(u) - log_marginal

    def quantile(self, tail: Numbers, *, upper: bool) -> Array:
        central = np.all((tail > 1e-6) & (tail < 1 - 1e-6))
        if self.terms > _MANY_TERMS and central and self.points is None and self._tabled:
            # The exact total shows whether the quadrature has found all the mass.
            missed = self._tabled.tabulation.log_total - self.log_marginal
            if (np.abs(missed) < 1e-7).all():
                return self._tabled.quantile(tail, upper=upper)
        return super().quantile(tail, upper=upper)
