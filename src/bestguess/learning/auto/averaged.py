"""A fit that is a posterior over priors: many weightings of one set of conjugate components."""

from dataclasses import dataclass

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.distributions.mixture import Mixture, Part
from bestguess.learning.fit import Fit
from bestguess.models.likelihood import Likelihood
from bestguess.models.update import update
from bestguess.numerics.arrays import Array
from bestguess.numerics.blocks import one_blas_thread


@dataclass(frozen=True, eq=False, kw_only=True)
class Averaged(Fit):
    """`masses` are (priors, components), and `chances` the priors' posterior probabilities."""

    components: Mixture
    """Each has a weight of 1. The columns of `masses` follow its parts."""
    masses: Array
    chances: Array
    settled: Mixture | None = None
    """The average of the priors, in a table so large that this will do for the fitted rows."""
    log_evidence: float = 0.0
    """The log marginal likelihood of the table."""

    def update(self, data: Likelihood) -> Distribution:
        """The weighted average of the posteriors under each prior.

        A fitted row has already had its say in the chances, and so does not change them again.
        """
        data = self.hypothesis.read(data)
        posterior = update(data, self.hypothesis.moved(data, self.settled or self.components))[1]
        if self.settled is not None:
            return posterior
        assert isinstance(posterior, Mixture)
        # A Student likelihood makes several terms of each component.
        terms = [
            part.weight.reshape(-1, len(prior.weight), part.weight.shape[-1])
            for part, prior in zip(posterior.parts, self.components.parts, strict=True)
        ]
        with one_blas_thread():
            densities = self.masses @ np.vstack([each.sum(axis=0) for each in terms])
            factors = self._by_part(self.masses.T @ (self.chances[:, None] / densities))
        return Mixture(
            tuple(
                Part((each * factor).reshape(part.weight.shape), part.components)
                for each, factor, part in zip(terms, factors, posterior.parts, strict=True)
            )
        )

    def scenarios(self) -> list[tuple[float, Fit]]:
        return [
            (float(chance), self._known(masses))
            for chance, masses in zip(self.chances, self.masses, strict=True)
        ]

    def _by_part(self, values: Array) -> list[Array]:
        return np.split(
            values, np.cumsum([len(p.weight) for p in self.components.parts[:-1]], dtype=int)
        )

    def _known(self, masses: Array) -> Fit:
        parts = (
            Part(own[own > 0, None], part.components.with_arrays(lambda x, used=own > 0: x[used]))  # type: ignore[misc]
            for own, part in zip(self._by_part(masses), self.components.parts, strict=True)
            if own.any()
        )
        prior = Mixture(tuple(parts))
        return Fit(predictive=prior, description=self.description, hypothesis=self.hypothesis)
