"""The default prior: an average over normal, sparse, heavy-tailed, skewed and clustered shapes."""

from functools import cache

import numpy as np

from bestguess.distributions.coordinates import IDENTITY
from bestguess.distributions.mixture import Mixture
from bestguess.learning.auto.averaged import Averaged
from bestguess.learning.auto.catalogue import Catalogue
from bestguess.learning.auto.cells import OVERLAP, Cells
from bestguess.learning.auto.clusters import tailored_shapes
from bestguess.learning.auto.condense import condensed
from bestguess.learning.auto.outskirts import depths, far_tails
from bestguess.learning.auto.sampling import Evidence, sample
from bestguess.learning.auto.shapes import Outlook, usual_shapes
from bestguess.learning.auto.standardised import Standardised
from bestguess.learning.fit import Options
from bestguess.learning.passes import Passes
from bestguess.models.measurements.binomial import BinomialMeasurement
from bestguess.models.measurements.poisson import PoissonMeasurement
from bestguess.models.measurements.variance import VarianceMeasurement
from bestguess.numerics.arrays import Array

# On the log scale, a wider conjugate component may have no finite variance.
WIDEST = 0.65
# With fewer rows, no shape can be told from all of the usual ones.
FEWEST_TO_TAILOR = 120
# With more rows, the say that one of them has in its own prior no longer shows in its answer.
FEWEST_TO_SETTLE = 500


def learn_flexible(passes: Passes, options: Options) -> Averaged:
    """Bayesian averaging over the shapes and their parameters; see docs/default-prior.md."""
    rows = Standardised.of(passes)
    widest = np.inf if rows.data.scale is IDENTITY else WIDEST / OVERLAP / rows.unit
    cells = Cells.around(rows, widest)
    masses, chances = _plausible_priors(rows, cells)
    masses, centres, widths = depths(rows, cells, masses, widest)
    for_wild, for_new = far_tails(rows, cells, widest)
    masses = np.hstack([masses, np.tile(for_wild[0], (len(masses), 1))])
    centres = np.concatenate([cells.middles, centres, for_wild[1]])
    widths = np.concatenate([cells.widths, widths, for_wild[2]])

    average, settled = np.stack([chances @ masses, centres, widths]), None
    if rows.count >= FEWEST_TO_SETTLE:
        inner, outer = np.hsplit(average, [len(cells.sizes)])
        average = np.hstack([condensed(rows, cells, inner[0], widest), outer])
        settled = _mixture(rows, average)
    return Averaged(
        predictive=_mixture(rows, np.hstack([average, for_new])),
        description="learned from the table, as an average over the shapes that fit it",
        warnings=rows.warnings,
        resolution=rows.resolution * rows.unit,
        components=rows.components(centres, widths),
        masses=masses / masses.sum(axis=1, keepdims=True),
        chances=chances,
        settled=settled,
    )


def _mixture(rows: Standardised, table: Array) -> Mixture:
    weights, centres, widths = table
    return Mixture.of(weights / weights.sum(), rows.components(centres, widths))


def _plausible_priors(rows: Standardised, cells: Cells) -> tuple[Array, Array]:
    """A sample from the posterior over priors, as (priors, cells), and its weights."""
    log_likelihoods = rows.log_marginals(cells.middles, cells.widths)
    likelihoods = np.exp(np.maximum(log_likelihoods - log_likelihoods.max(axis=0), -200))
    # The rows have already set the hyperpriors' origin and unit, which is worth about one of them.
    say = rows.weights * rows.tame * rows.count / (rows.count + 1)
    evidence = Evidence(cells, likelihoods, say, rows.count)
    priors = sample(_usual_catalogue(_outlook(rows)), evidence)
    if rows.count >= FEWEST_TO_TAILOR and (
        shapes := tailored_shapes(evidence, priors.weights() @ priors.masses)
    ):
        priors = priors.joined(sample(Catalogue.of(shapes), evidence, tether=rows.count**0.5 / 3))
    chances = priors.weights()
    kept = chances > 1e-4
    masses = _softened(priors.masses[kept], cells, rows.count) + evidence.background
    return masses, chances[kept] / chances[kept].sum()


@cache
def _usual_catalogue(outlook: Outlook) -> Catalogue:
    return Catalogue.of(usual_shapes(outlook))


def _outlook(rows: Standardised) -> Outlook:
    match rows.data:
        case VarianceMeasurement():
            return Outlook(lean=1, upward=0.85)
        case PoissonMeasurement():
            return Outlook(lean=-1)
        case BinomialMeasurement():
            # A beta distribution about one half is even.
            return Outlook(lean=int(np.sign(rows.origin)) if abs(rows.origin) > 0.7 else 0)
    return Outlook(spiked=True)


def _softened(masses: Array, cells: Cells, count: float) -> Array:
    """Blur a little of the mass by about one error, the less the more rows there are.

    Real populations have no spikes or edges as clean as the shapes', and the rows cannot show the
    difference. Intervals that took the shapes at their word would cover too seldom.
    """
    reach = np.maximum(0.8 * cells.error, cells.sizes / 3)
    blur = np.exp(-(((cells.middles - cells.middles[:, None]) / reach[:, None]) ** 2) / 2)
    blur *= cells.sizes
    blur /= blur.sum(axis=1, keepdims=True)
    share = 0.2 / count**0.25
    return (1 - share) * masses + share * (masses @ blur)
