"""The posterior over shapes and their parameters, by importance sampling about each one's mode."""

from dataclasses import astuple, dataclass
from functools import cache
from typing import Self

import numpy as np
from scipy import special

from bestguess.learning.auto.catalogue import Catalogue
from bestguess.learning.auto.evidence import Evidence
from bestguess.numerics.arrays import Array, Indices

DRAWS = 320
# Proposals are a little wider than Laplace's approximation, as the posterior's tails are longer.
WIDENING = 1.1


@dataclass(frozen=True, eq=False)
class Sample:
    """Priors as (priors, cells). Their weights add to the marginal likelihood times the odds."""

    masses: Array
    log_weights: Array
    parameters: Array
    """Those that all shapes share."""

    def joined(self, other: Self) -> "Sample":
        return Sample(*map(np.concatenate, zip(astuple(self), astuple(other), strict=True)))

    def weights(self) -> Array:
        """Adding to 1. The largest are levelled, lest one lucky draw pass for certainty."""
        top = np.partition(self.log_weights, -8)[-8]
        weights = np.exp(np.minimum(self.log_weights - top, 0))
        return weights / weights.sum()


def sample(catalogue: Catalogue, evidence: Evidence, *, tether: float = 0.0) -> Sample:
    """Draw from each shape's normal approximation, more from the more probable shapes.

    Many parameters make curved ridges, off which most draws would fall. A `tether` is a precision
    that holds them near the mode. It leaves the shapes' probabilities as they were.
    """
    modes, heights, curvatures = _climb(catalogue, evidence)
    roots = np.linalg.cholesky(curvatures + tether * np.eye(modes.shape[1]))
    log_volumes = catalogue.odds_in(evidence.cells) - np.linalg.slogdet(curvatures).logabsdet / 2
    chances = special.softmax(heights + log_volumes)
    effort = np.sqrt(chances) * (chances > 1e-3)
    counts = 4 * np.rint(effort / effort.sum() * DRAWS / 4).astype(np.intp)

    shapes = np.arange(len(counts)).repeat(counts)
    places = np.arange(len(shapes)) - (counts.cumsum() - counts)[shapes]
    in_use = np.arange(modes.shape[1]) < catalogue.dimensions[:, None]
    points, spreads = _normal_points(modes.shape[1])
    scores = points[places] * (in_use / spreads[counts - 1])[shapes]
    moves = WIDENING * (scores[:, None] @ np.linalg.inv(roots)[shapes])[:, 0]
    parameters = modes[shapes] + moves
    masses = catalogue.masses(evidence.cells, shapes, parameters)
    log_weights = np.log(evidence.densities(masses, parameters)) @ evidence.weights
    log_weights += (scores**2 - parameters**2 - tether * moves**2).sum(axis=1) / 2
    log_weights += (log_volumes + catalogue.dimensions * np.log(WIDENING))[shapes]
    log_weights -= np.log(counts[shapes])
    return Sample(masses, log_weights, parameters[:, :2])


@cache
def _normal_points(dimensions: int) -> tuple[Array, Array]:
    """Evenly spread standard normal points, from multiples of the roots of primes.

    They come in fours, with the centre's sign and the others' signs flipped, so that a mirrored
    table gets mirrored answers. With them comes the SD of the first so many, which is not yet 1.
    """
    numbers = np.arange(2, 10 * dimensions)
    primes = numbers[(numbers[:, None] % numbers == 0).sum(axis=1) == 1][:dimensions]
    points = special.ndtri(np.arange(1, DRAWS // 4 + 1)[:, None] * np.sqrt(primes) % 1)
    flip = np.where(np.arange(dimensions) == 0, -1, 1)
    points = np.hstack([points, -points, points * flip, -points * flip]).reshape(-1, dimensions)
    return points, np.sqrt((points**2).cumsum(axis=0) / np.arange(1, DRAWS + 1)[:, None])


def _climb(catalogue: Catalogue, evidence: Evidence) -> tuple[Array, Array, Array]:
    """Each shape's posterior mode, log posterior and curvature, by trust-region Newton steps.

    The modes need only be near, as the importance weights make up for the rest.
    """
    shapes = np.arange(len(catalogue.log_odds))
    modes = np.zeros((len(shapes), catalogue.loadings.shape[-1]))
    heights, gradients, curvatures = _survey(catalogue, evidence, shapes, modes)
    radii = np.full(len(shapes), 1.5)
    for turn in range(min(int(1.3 + 0.33 * evidence.count**0.42), 30)):
        steps = np.linalg.solve(curvatures, gradients[..., None])[..., 0]
        promise = np.vecdot(steps, gradients) / 2
        lengths = np.sqrt(np.vecdot(steps, steps))
        shares = radii / np.maximum(lengths, radii)
        gains = promise * shares * (2 - shares)
        hopeful = (turn < 2) | (heights + 6 * promise > heights.max() - 8)
        shapes = np.flatnonzero((gains > 0.3) & hopeful)
        if not shapes.size:
            break
        trials = (modes + steps * shares[:, None])[shapes]
        found = _survey(catalogue, evidence, shapes, trials)
        rises = found[0] - heights[shapes]
        shrunk, grown = 0.4 * (lengths * shares)[shapes], np.minimum(2 * radii[shapes], 2)
        radii[shapes] = np.where(rises > gains[shapes] / 4, grown, shrunk)
        better, state = rises > 0, (modes, heights, gradients, curvatures)
        for kept, new in zip(state, (trials, *found), strict=True):
            kept[shapes[better]] = new[better]
    return modes, heights, curvatures


def _survey(
    catalogue: Catalogue, evidence: Evidence, shapes: Indices, parameters: Array
) -> tuple[Array, Array, Array]:
    """The log posterior, its gradient, and its curvature as the outer product of the scores."""
    masses, slopes = catalogue.slopes(evidence.cells, shapes, parameters)
    densities, scores = evidence.scores(masses, slopes, parameters)
    scores *= (root_weights := np.sqrt(evidence.weights))
    heights = np.log(densities) @ evidence.weights - np.vecdot(parameters, parameters) / 2
    curvatures = scores @ scores.mT + np.eye(parameters.shape[1])
    return heights, scores @ root_weights - parameters, curvatures
