"""The prior under one hypothesis: an average over normal, sparse, skewed and clustered shapes."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy import special

from bestguess.distributions.coordinates import IDENTITY
from bestguess.distributions.mixture import Mixture, Part
from bestguess.distributions.point import NullPoint
from bestguess.learning.auto.averaged import Averaged
from bestguess.learning.auto.catalogue import Catalogue
from bestguess.learning.auto.cells import OVERLAP, Cells
from bestguess.learning.auto.clusters import tailored_shapes
from bestguess.learning.auto.condense import condensed
from bestguess.learning.auto.evidence import Evidence, SelectedEvidence
from bestguess.learning.auto.outskirts import depths, far_tails, for_outliers
from bestguess.learning.auto.sampling import Sample, sample
from bestguess.learning.auto.shapes import Outlook, usual_shapes
from bestguess.learning.auto.standardised import Standardised
from bestguess.learning.fit import Hypothesis
from bestguess.learning.summary import Summary
from bestguess.numerics.arrays import Array, per_row

# On the log scale, a wider conjugate component may have no finite variance.
WIDEST = 0.65
# With more rows, the say that one of them has in its own prior no longer shows in its answer.
FEWEST_TO_SETTLE = 500
_TOO_FEW_FOR_NULLS = 5


def fit_shapes(summary: Summary, hypothesis: Hypothesis, *, null: float | None) -> Averaged:
    """Bayesian averaging over the shapes and their parameters; see docs/default-prior.md.

    Any share of the truths may lie exactly at `null`.
    """
    trend = hypothesis.size_trend
    # The uncertainty of a trend belongs in the answers, and would be taken out of the spread here.
    rows = Standardised.of(summary, replace(hypothesis, size_trend=trend and trend.as_known()))
    null = null if rows.count > _TOO_FEW_FOR_NULLS else None
    if hypothesis.selection is not None:
        rows = rows.measured_from(0.0, rows.unit * _reach(rows, 0.0))
    widest = np.inf if rows.data.scale is IDENTITY else WIDEST / OVERLAP / rows.unit
    cells = _cells(rows, widest, null)
    evidence, tops = _evidence(rows, cells)
    priors = _plausible_priors(rows, evidence)

    chances = priors.weights()
    kept = chances > 1e-4
    chances, parameters = chances[kept] / chances[kept].sum(), priors.parameters[kept]
    share_kept = evidence.share_kept(priors.masses[kept], parameters)
    masses = priors.masses[kept] / share_kept[:, None]
    if hypothesis.selection is None:
        masses = _softened(masses, cells, rows)
    masses = masses + evidence.background
    outer, of_outliers = for_outliers(
        rows, np.log(chances @ masses @ evidence.likelihoods) + tops, widest
    )
    for_new_rows = far_tails(rows, cells, widest)
    if rows.data.error_df() is not None:
        # A Student likelihood reaches beyond the cells.
        outer, for_new_rows = np.hstack([outer, for_new_rows]), np.empty((3, 0))
    masses, nulls = np.hsplit(masses, [len(cells.sizes)])
    masses, centres, widths = depths(rows, cells, masses, widest)
    masses = np.hstack([masses, np.tile(outer[0], (len(masses), 1))])
    centres = np.concatenate([cells.middles, centres, outer[1]])
    widths = np.concatenate([cells.widths, widths, outer[2]])

    average, settled = np.stack([chances @ masses, centres, widths]), None
    if round(rows.count) >= FEWEST_TO_SETTLE:
        if hypothesis.selection is None:
            inner, outer = np.hsplit(average, [len(cells.sizes)])
            few = condensed(rows, cells, inner[0], float((chances @ nulls).sum()), widest)
            average = np.hstack([few, outer])
        settled = _mixture(rows, average, chances @ nulls)
    every = np.hstack([masses, nulls])
    return Averaged(
        predictive=_mixture(rows, np.hstack([average, for_new_rows]), chances @ nulls),
        description="learned from the table, as an average over the shapes that fit it",
        warnings=rows.warnings,
        null=null,
        resolution=rows.resolution * rows.unit,
        hypothesis=hypothesis,
        others_kept=float(chances @ evidence.others_kept(parameters)),
        share_kept=float(np.exp(chances @ np.log(share_kept))),
        components=_mixture(
            rows, np.stack([np.ones(len(centres)), centres, widths]), np.ones(nulls.shape[1])
        ),
        masses=every / every.sum(axis=1, keepdims=True),
        chances=chances,
        settled=settled,
        log_evidence=float(
            special.logsumexp(priors.log_weights)
            + (rows.weights * rows.inlier) @ tops
            + of_outliers
        ),
    )


def _mixture(rows: Standardised, table: Array, nulls: Array) -> Mixture:
    """From a table of components, and the mass at the null if there is any."""
    weights, centres, widths = table
    total = weights.sum() + nulls.sum()
    parts = [Part(weights[:, None] / total, rows.components(centres, widths))]
    if nulls.size:
        parts.append(Part(nulls[:, None] / total, NullPoint(np.full((1, 1), rows.data.null))))
    return Mixture(tuple(parts))


def _reach(rows: Standardised, place: float) -> float:
    """The rows' root mean square distance from a place on the working scale, in their units."""
    distances = rows.values + (rows.origin - place) / rows.unit
    return float(np.sqrt(np.average(distances**2, weights=rows.votes * rows.inlier)))


def _cells(rows: Standardised, widest: float, null: float | None) -> Cells:
    layout = rows
    if rows.hypothesis.selection is not None:
        # The rows that were left out lie nearer to 0, or beyond it.
        shares = np.array([[1.0], [0.5], [0.0], [-0.6]])
        order = (values := (shares * rows.values).ravel()).argsort(kind="stable")
        errors, weights, votes, inlier = (
            np.tile(each, len(shares))[order]
            for each in (rows.errors, rows.weights / 2, rows.votes, rows.inlier)
        )
        layout = replace(
            rows, values=values[order], errors=errors, weights=weights, votes=votes, inlier=inlier
        )
    cells = Cells.around(layout, widest)
    if null is None:
        return cells
    # Exact nulls are entertained as far as some rows could be such. A selection hides them.
    scores = (rows.data.raw() - null) / rows.data.working()[1]
    near = float(rows.count * rows.votes @ per_row(np.exp(-(scores**2) / 4), len(rows.votes)))
    plausible = 1.0 if rows.hypothesis.selection else float(-np.expm1(-(max(near - 0.01, 0) ** 2)))
    # A handful of rows says too little for much to be staked on that.
    plausible *= 1 - 1 / (1 + ((rows.count - _TOO_FEW_FOR_NULLS) / 3) ** 2)
    return replace(cells, null=(null - rows.origin) / rows.unit, null_plausibility=plausible)


def _evidence(rows: Standardised, cells: Cells) -> tuple[Evidence, Array]:
    """With the log of the factor that each row's likelihoods are divided by."""
    data, size = rows.data, len(rows.weights)
    logs = rows.log_marginals(cells.middles, cells.widths)
    if cells.null_plausibility:
        assert data.null is not None
        logs = np.vstack([logs, per_row(data.log_likelihood(data.null), size)])
    tops = logs.max(axis=0)
    # The rows have already set the hyperpriors' origin and unit, which is worth about one of them.
    weights = rows.weights * rows.inlier * rows.count / (rows.count + 1)
    parts = cells, np.exp(np.maximum(logs - tops, -200)), weights, rows.count
    if (rule := rows.hypothesis.selection) is None:
        return Evidence(*parts), tops
    components = [rows.moved(data, rows.components(cells.middles, cells.widths))]
    components += [NullPoint(np.full((1, 1), data.null))] * (len(logs) - len(cells.sizes))
    passing = np.vstack([per_row(rule.chance(data, each), size) for each in components])
    failed = per_row(rule.failed(data), size) if rule.partial else None
    return SelectedEvidence(*parts, passing, failed), tops


def _plausible_priors(rows: Standardised, evidence: Evidence) -> Sample:
    """A weighted sample from the posterior over priors."""
    outlook = Outlook(
        lean=rows.data.lean(rows.origin),
        upward=rows.data.upward,
        nulls=rows.data.null is not None,
        selected=rows.hypothesis.selection is not None,
    )
    priors = sample(_usual_catalogue(outlook), evidence)
    if outlook.selected or not (
        shapes := tailored_shapes(evidence, priors.weights() @ priors.masses)
    ):
        return priors
    tailored = sample(Catalogue.of(shapes, outlook), evidence, tether=rows.count**0.5 / 3)
    return priors.joined(tailored)


@cache
def _usual_catalogue(outlook: Outlook) -> Catalogue:
    return Catalogue.of(usual_shapes(outlook), outlook)


def _softened(masses: Array, cells: Cells, rows: Standardised) -> Array:
    """Blur a little of the mass by about one error, the less the more rows there are.

    Real populations have no spikes or edges as clean as the shapes', and the rows cannot show the
    difference. Intervals that took the shapes at their word would cover too seldom.
    """
    smooth, nulls = np.hsplit(masses, [len(cells.sizes)])
    reach = np.maximum(0.8 * cells.error, cells.sizes / 3)
    blur = np.exp(-(((cells.middles - cells.middles[:, None]) / reach[:, None]) ** 2) / 2)
    blur *= cells.sizes
    blur /= blur.sum(axis=1, keepdims=True)
    share = 0.2 / (rows.count * (1 + rows.count / 100)) ** 0.25
    smooth = (1 - share) * smooth + share * (smooth @ blur)
    if nulls.size:
        # Nor can they tell an exact null from a truth next to it. Where nulls abound, such truths
        # are added and the nulls kept, so that intervals have width and error rates still hold.
        # Errors that are only estimated hide more.
        doubt = rows.uncertainty_of_errors
        near = np.diff(special.ndtr((cells.edges - cells.null) / (2 * doubt * rows.resolution)))
        moved = 0.5 / np.sqrt(rows.count) * nulls
        smooth, nulls = (
            smooth + (moved + 0.15 * doubt * nulls**2) * near,
            nulls - moved * near.sum(),
        )
    masses = np.hstack([smooth, nulls])
    return masses / masses.sum(axis=1, keepdims=True)
