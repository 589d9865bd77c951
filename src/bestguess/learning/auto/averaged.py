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

    components: Distribution
    masses: Array
    chances: Array
    settled: Mixture | None = None
    """The average of the priors, in a table so large that this will do for the fitted rows."""

    def update(self, data: Likelihood) -> Distribution:
        """The weighted average of the posteriors under each prior.

        A fitted row has already had its say in the chances, and so does not change them again.
        """
        if self.settled is not None:
            return update(data, self.settled).posterior
        count = self.masses.shape[1]
        even = update(data, Mixture.of(np.ones(count), self.components)).posterior
        assert isinstance(even, Mixture)
        (part,) = even.parts
        terms = part.weight.reshape(-1, count, part.weight.shape[-1])
        with one_blas_thread():
            densities = self.masses @ terms.sum(axis=0)
            terms = terms * (self.masses.T @ (self.chances[:, None] / densities))
        return Mixture((Part(terms.reshape(part.weight.shape), part.components),))

    def scenarios(self) -> list[tuple[float, Mixture]]:
        return [
            (float(chance), self._prior(masses))
            for chance, masses in zip(self.chances, self.masses, strict=True)
        ]

    def _prior(self, masses: Array) -> Mixture:
        used = masses > 0
        return Mixture.of(masses[used], self.components.with_arrays(lambda column: column[used]))
