"""One conjugate prior, with its centre and width integrated out by quadrature."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

from bestguess.distributions.coordinates import IDENTITY
from bestguess.distributions.mixture import Mixture
from bestguess.learning.auto.averaged import Averaged
from bestguess.learning.auto.standardised import Standardised
from bestguess.learning.fit import Options
from bestguess.learning.passes import Passes
from bestguess.learning.summary import summarise
from bestguess.numerics.arrays import Array

WIDTHS = 14
# Widths this much less probable than the best, in logs, are left out.
NEGLIGIBLE = 10.0


@dataclass(frozen=True, eq=False)
class _Hyperposterior:
    """The posterior of the centre and the width, in the units of `rows`.

    Widths are `rows.resolution · sinh(stretch)`: even steps near zero, even ratios further out.
    """

    rows: Standardised
    spread: float

    def widths(self, stretches: Array) -> Array:
        return self.rows.resolution * np.sinh(stretches)

    def log_density(self, centres: Array, stretches: Array) -> Array:
        """At centres of shape (nodes, widths)."""
        rows, widths = self.rows, self.widths(stretches)
        log_likelihood = rows.log_marginals(centres, widths) @ rows.weights
        if rows.data.scale is IDENTITY:
            log_prior = -np.log1p((widths / (10 * self.spread)) ** 2)
        else:
            # Not flat: without events, the likelihood never falls as the centre does.
            scale = max(self.spread, 1 / rows.unit)
            log_prior = -np.log1p((widths / scale) ** 2) - (centres / (2 * scale)) ** 2 / 2
        return log_likelihood.reshape(centres.shape) + log_prior + np.log(np.cosh(stretches))

    def rough_centres(self, stretches: Array) -> tuple[Array, Array]:
        """The centre's mean and SD at each width, were the rows normal."""
        rows = self.rows
        precisions = rows.weights / (rows.errors**2 + self.widths(stretches)[:, None] ** 2)
        total = precisions.sum(axis=1)
        return precisions @ rows.values / total, total**-0.5

    def profile(self, stretches: Array, centres: Array, sds: Array) -> tuple[Array, Array, Array]:
        """The centre's mode and SD at each width, and that width's log probability."""
        farthest = np.inf if self.rows.data.scale is IDENTITY else 1 / self.rows.unit
        for _ in range(40):
            below, middle, above = self.log_density(centres + np.outer([-1, 0, 1], sds), stretches)
            slope, bend = (above - below) / 2, np.clip(2 * middle - above - below, 0.1, None)
            limit = np.maximum(2, farthest / sds)
            step = np.clip(slope / bend, -limit, limit)
            centres, sds = centres + step * sds, sds / np.sqrt(np.minimum(bend, 10))
            rise = step * slope - bend * step**2 / 2
            heights = middle + rise + np.log(sds)
            unsettled = (rise > 0.5) | (np.abs(np.log(bend)) > 0.7)
            if not (unsettled & (heights + 3 * rise > heights.max() - 2 * NEGLIGIBLE)).any():
                break
        return centres, sds, heights


def learn_hierarchical(passes: Passes, options: Options) -> Averaged:
    """The hierarchical model of Gelman et al., Bayesian Data Analysis, chapter 5.

    For means the hyperprior is flat on the centre, and half-Cauchy on the SD with a scale of ten
    times the values' own SD, which is nearly flat.
    """
    rows = Standardised.of(summarise(passes, exact_rows=2048))
    deviations = rows.values - rows.votes @ rows.values
    spread = max(float(np.sqrt(rows.votes @ deviations**2)), rows.error)
    hyper = _Hyperposterior(rows, spread)
    widest = 30 * spread if rows.data.scale is IDENTITY else min(30 * spread, 10 / rows.unit)
    stretches, modes, sds = _zoom(hyper, np.arcsinh(widest / rows.resolution))

    nodes, log_node_weights = _hermite(11 if round(rows.count) < 50 else 5)
    centres = modes + np.outer(nodes, sds)
    log_chances = hyper.log_density(centres, stretches) + np.log(sds) + log_node_weights[:, None]
    chances = special.softmax(log_chances)
    kept = chances > 1e-6
    chances = chances[kept] / chances[kept].sum()
    # Components narrower than the gaps between the nodes would give a comb for a density.
    widths = np.maximum(hyper.widths(stretches), sds * (nodes[1] - nodes[0]) / 3)
    components = rows.components(centres[kept], widths[kept.nonzero()[1]])
    name = rows.data.conjugate_name
    return Averaged(
        predictive=Mixture.of(chances, components),
        description=f"{name}, averaged over the centres and widths that fit the table",
        warnings=rows.warnings,
        resolution=rows.resolution * rows.unit,
        components=Mixture.of(np.ones(len(chances)), components),
        masses=np.eye(len(chances)),
        chances=chances,
    )


def _zoom(hyper: _Hyperposterior, highest: float) -> tuple[Array, Array, Array]:
    """Evenly spaced stretches that span the posterior, with the centre's mode and SD at each."""
    lowest, shares = 0.0, (np.arange(WIDTHS) + 0.5) / WIDTHS
    stretches = highest * shares
    modes, sds, heights = hyper.profile(stretches, *hyper.rough_centres(stretches))
    for _ in range(15):
        likely = np.flatnonzero(heights > heights.max() - NEGLIGIBLE)
        if likely[-1] - likely[0] >= WIDTHS - 6:
            break
        step = (highest - lowest) / WIDTHS
        lowest = max(stretches[likely[0]] - step, 0.0)
        highest = min(stretches[likely[-1]] + step, highest + step)
        finer = lowest + (highest - lowest) * shares
        starts = np.interp(finer, stretches, modes), np.interp(finer, stretches, sds)
        stretches, (modes, sds, heights) = finer, hyper.profile(finer, *starts)
    return stretches, modes, sds


@cache
def _hermite(count: int) -> tuple[Array, Array]:
    """Gauss-Hermite nodes, with log weights for an integrand that includes the normal density."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(count)
    return nodes, np.log(weights) + nodes**2 / 2
