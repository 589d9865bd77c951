"""A belief from posterior draws, with the Monte Carlo error of its answers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bestguess.errors import InputError
from bestguess.models.belief import Belief
from bestguess.models.own.belief import OwnBelief
from bestguess.numerics.arrays import Array, Numbers, floats
from bestguess.numerics.series import Series, sample_points

BATCHES = 20
# Each draw of the nuisance parameters costs a search, so only this many of a batch are used.
_SEARCHED = 20


def batch_error(figures: Array) -> Array:
    """The standard error of a figure, from its values in consecutive batches of the draws.

    A batch much longer than the chain's memory allows for the correlation between draws.
    """
    return figures.std(axis=0, ddof=1) / np.sqrt(len(figures))


def error_of(figure: Callable[[Array], Numbers], draws: Array) -> Array:
    return batch_error(floats([figure(batch) for batch in np.array_split(draws, BATCHES)]))


def split_r_hat(chains: Array) -> float:
    """Gelman and Rubin's ratio, on ranks and on half chains. Near 1 if these agree."""
    half = chains.shape[1] // 2
    ranks = np.searchsorted(np.sort(chains, axis=None), chains)
    halves = np.concatenate([ranks[:, :half], ranks[:, -half:]])
    return float(np.sqrt(1 - 1 / half + halves.mean(1).var(ddof=1) / halves.var(1, ddof=1).mean()))


@dataclass(frozen=True, eq=False)
class BareDraws(Belief):
    """Draws with no model, and so with no discrepancy."""

    def expected_discrepancy(self, value: Numbers) -> Array:
        return self.intrinsic_estimate()

    def intrinsic_estimate(self) -> Array:
        raise InputError(
            "The intrinsic loss, region and test compare models, which draws alone do not give. "
            "Give the `family` or the `log_likelihood` too, or choose another `loss`."
        )


@dataclass(frozen=True, eq=False)
class DrawnBelief(OwnBelief):
    places: Array
    """(parameters, draws), chain after chain."""

    @property
    def tolerance(self) -> float:
        return 1e-3

    def average(self, null: Array) -> Array:
        """With the expected discrepancy of each batch as further outputs."""
        batches = np.array_split(np.arange(self.places.shape[1]), BATCHES)
        figures = self._at_typical_nuisance(null, batches)
        if self.needs_nuisance:
            figures += self._nuisance_effect(null, batches)
        shares = floats([batch.size for batch in batches]) / self.places.shape[1]
        return np.concatenate([(figures @ shares), figures[0].T])

    def _at_typical_nuisance(self, null: Array, batches: list[np.ndarray]) -> Array:
        """As (2, nulls, batches). It is smooth on each side of the null, and is interpolated."""
        u = self.places[0]
        panels = np.quantile(u, [0, 0.02, 0.25, 0.75, 0.98, 1])
        edges = [np.unique(np.append(panels, at)) for at in null.clip(panels[0], panels[-1])]
        points = [sample_points(own[:-1], own[1:], 7) for own in edges]
        counts = [own.shape[1] for own in points]
        gaps = self.gap(np.repeat(null, counts), np.concatenate(points, axis=1))
        figures = []
        for own, values in zip(edges, np.split(gaps, np.cumsum(counts)[:-1], axis=2), strict=True):
            series = Series.through(own, values)
            means = floats([series(u[batch]).mean(axis=1) for batch in batches]).T
            figures.append(np.where(np.isnan(means), np.inf, means))
        return np.stack(figures, axis=1)

    def _nuisance_effect(self, null: Array, batches: list[np.ndarray]) -> Array:
        count = min(_SEARCHED, batches[-1].size)
        chosen = np.concatenate([own[np.arange(count) * own.size // count] for own in batches])
        u, nuisance = self.places[0, chosen], self.places[1:, None, chosen]
        spread = np.broadcast_to(nuisance, (len(nuisance), null.size, u.size))
        effect = self.gap(null[:, None], u, spread) - self.gap(null[:, None], u)
        return effect.reshape(2, null.size, BATCHES, count).mean(axis=-1)

    def estimate_error(self) -> float:
        """The intrinsic estimate's Monte Carlo error: that of the slope, over the curvature."""
        u, series = self.best
        slope, reach = series.derivative(), self.width[0] / 4
        around = np.clip([u - reach, u + reach], *series.edges[[0, -1]])
        error = batch_error(slope(u)[2:]) * np.diff(around) / np.diff(slope(around)[0])
        return float((error * np.exp(self.family.quantity.coordinate.log_slope(floats(u))))[0])
