"""The default prior: an average over normal, sparse, heavy-tailed, skewed and clustered shapes."""

from functools import cache

import numpy as np

from bestguess.distributions.base import Distribution
from bestguess.distributions.coordinates import IDENTITY
from bestguess.distributions.mixture import Mixture
from bestguess.learning.auto.averaged import Averaged
from bestguess.learning.auto.catalogue import Catalogue
from bestguess.learning.auto.cells import Cells
from bestguess.learning.auto.clusters import tailored_shapes
from bestguess.learning.auto.sampling import Evidence, sample
from bestguess.learning.auto.shapes import usual_shapes
from bestguess.learning.auto.standardised import Standardised
from bestguess.learning.fit import Options
from bestguess.learning.passes import Passes
from bestguess.models.measurements.binomial import BinomialMeasurement
from bestguess.models.measurements.poisson import PoissonMeasurement
from bestguess.models.measurements.variance import VarianceMeasurement
from bestguess.numerics.arrays import Array

# A component's SD as a share of its cell: neighbours then add up to a density without ripples.
OVERLAP = 0.45
# On the log scale, a wider conjugate component may have no finite variance.
WIDEST = 0.65
# With fewer rows, no shape can be told from all of the usual ones.
FEWEST_TO_TAILOR = 120


def learn_flexible(passes: Passes, options: Options) -> Averaged:
    """Bayesian averaging over the shapes and their parameters; see docs/default-prior.md."""
    rows = Standardised.of(passes)
    data = rows.data
    widest = np.inf if data.scale is IDENTITY else WIDEST / OVERLAP / rows.unit
    cells = Cells.around(rows, widest)
    masses, chances = _plausible_priors(rows, cells)

    # Faint components further out let a wild row keep its value, and so too a wild new row.
    wild = rows.values[~rows.tame]
    spare = 2.5 * rows.errors[~rows.tame]
    reach = (wild - spare).min(initial=0), (wild + spare).max(initial=0)
    fitted = cells.extended(*reach, widest)
    far = min(30 * (fitted.edges[-1] - fitted.edges[0]), 4 * widest)
    future = fitted.extended(fitted.edges[0] - far, fitted.edges[-1] + far, widest)
    masses = _padded(masses, cells, fitted, rows.count)
    predictive = _padded(chances[None] @ masses, fitted, future, rows.count)[0]
    if data.scale is not IDENTITY:
        # On the scale of the quantity itself they are vast, and must not inflate its variance.
        beyond = np.abs(future.middles - np.clip(future.middles, *fitted.edges[[0, -1]]))
        predictive *= np.exp(-2 * rows.unit * beyond)
    return Averaged(
        predictive=Mixture.of(predictive / predictive.sum(), _components(rows, future)),
        description="learned from the table, as an average over the shapes that fit it",
        warnings=rows.warnings,
        resolution=rows.resolution * rows.unit,
        components=_components(rows, fitted),
        masses=masses,
        chances=chances,
    )


def _components(rows: Standardised, cells: Cells) -> Distribution:
    return rows.components(cells.middles, OVERLAP * cells.sizes)


def _plausible_priors(rows: Standardised, cells: Cells) -> tuple[Array, Array]:
    """A sample from the posterior over priors, as (priors, cells), and its weights."""
    log_likelihoods = rows.log_marginals(_components(rows, cells), len(cells.sizes))
    likelihoods = np.exp(np.maximum(log_likelihoods - log_likelihoods.max(axis=0), -200))
    # The rows have already set the hyperpriors' origin and unit, which is worth about two of them.
    say = rows.weights * rows.tame * rows.count / (rows.count + 2.5)
    evidence = Evidence(cells, likelihoods, say, rows.count)
    priors = sample(_usual_catalogue(_lean(rows), rows.data.scale is IDENTITY), evidence)
    if rows.count >= FEWEST_TO_TAILOR and (
        shapes := tailored_shapes(evidence, priors.weights() @ priors.masses)
    ):
        priors = priors.joined(sample(Catalogue.of(shapes), evidence, tether=rows.count**0.5 / 3))
    chances = priors.weights()
    kept = chances > 1e-4
    masses = _softened(priors.masses[kept], cells, rows.count) + evidence.background
    return masses, chances[kept] / chances[kept].sum()


@cache
def _usual_catalogue(lean: int, effects: bool) -> Catalogue:
    return Catalogue.of(usual_shapes(lean, effects=effects))


def _lean(rows: Standardised) -> int:
    """The side to which the conjugate prior is skewed on the working scale."""
    match rows.data:
        case VarianceMeasurement():
            return 1
        case PoissonMeasurement():
            return -1
        case BinomialMeasurement() if abs(rows.origin) > 0.7:
            return int(np.sign(rows.origin))
    return 0


def _softened(masses: Array, cells: Cells, count: float) -> Array:
    """Blur a little of the mass by about one error, the less the more rows there are.

    Real populations have no spikes or edges as clean as the shapes', and the rows cannot show the
    difference. Intervals that took the shapes at their word would cover 91% in place of 94%.
    """
    reach = np.maximum(0.8 * cells.error, cells.sizes / 3)
    blur = np.exp(-(((cells.middles - cells.middles[:, None]) / reach[:, None]) ** 2) / 2)
    blur *= cells.sizes
    blur /= blur.sum(axis=1, keepdims=True)
    share = 0.2 / count**0.25
    return (1 - share) * masses + share * (masses @ blur)


def _padded(masses: Array, inner: Cells, outer: Cells, count: float) -> Array:
    """Masses on the `outer` cells that add to 1: next to none in those that are not `inner`."""
    distances = np.hypot(outer.middles, 1)
    padded = np.tile(0.003 / count * outer.sizes / distances * distances**-1.7, (len(masses), 1))
    first = outer.edges.searchsorted(inner.edges[0])
    padded[:, first : first + len(inner.sizes)] = masses
    return padded / padded.sum(axis=1, keepdims=True)
