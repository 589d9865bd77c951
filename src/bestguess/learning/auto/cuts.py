"""Which rules may have chosen a table's rows, when the user has not said.

Noise blurs any population, so an edge in the values is a sign of selection. These are the
candidates and their prior odds; the fits under each decide.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from bestguess.learning.fit import ramp
from bestguess.learning.observed import Observed
from bestguess.learning.passes import Passes
from bestguess.models.likelihood import Likelihood
from bestguess.models.selection import SIGNIFICANT, Rule
from bestguess.numerics.arrays import Array, per_row

# The customary cuts on z, at two-sided p = 0.1, 0.05, 0.01, 0.001 and 5e-8, and their prior odds.
_CUSTOMARY = -special.ndtri(np.array([0.1, 0.05, 0.01, 0.001, 5e-8]) / 2)
_CUSTOMARY_ODDS = np.array([0.008, 0.06, 0.004, 0.002, 0.004])
# The prior odds of any other cut, for each standard error of its place.
_OTHER_ODDS = 0.001
_PARTIAL_ODDS = 0.01
# How far rounding may put a row under the cut that it passed, in standard errors.
_ROUNDING = 0.02
_FAINT = np.log(0.02)


class Candidate(NamedTuple):
    rule: Rule
    log_odds: float
    screened: float
    """Rough log posterior odds, which err on the high side."""


def normal_scores(data: Likelihood) -> Array:
    """|value|/se, or for a Student likelihood the normal score of its tail (Wallace 1959)."""
    value, se = data.working()
    scores = np.abs(value) / se
    if (df := data.error_df()) is None:
        return scores
    return (8 * df + 1) / (8 * df + 3) * np.sqrt(df * np.log1p(scores**2 / df))


class _Survey(NamedTuple):
    least: Array
    """Of the normal score, of |value|, of the value, and of its negative."""
    sums: Array
    """Of 1, log se, the score and its square, |value|/se², 1/se², and of the rows in the
    two half errors on each side of p = 0.05."""

    @staticmethod
    def of(part: Observed) -> "_Survey":
        value, se = (per_row(each, part.size) for each in part.data.working())
        scores, weights = per_row(normal_scores(part.data), part.size), part.weights
        bins = np.clip(2 * (scores - SIGNIFICANT) + 3, 0, 5).astype(np.intp)
        least = np.array([scores.min(), np.abs(value).min(), value.min(), -value.max()])
        capped = np.minimum(scores, 20)
        sums = [
            weights.sum(),
            weights @ np.log(se),
            weights @ capped,
            weights @ capped**2,
            weights @ np.abs(value),
            weights @ value**2,
        ]
        return _Survey(least, np.append(sums, np.bincount(bins, weights, 6)[1:5]))

    def merged(self, other: "_Survey") -> "_Survey":
        return _Survey(np.minimum(self.least, other.least), self.sums + other.sums)


def candidates(passes: Passes) -> list[Candidate]:
    """For the informative rows of a table of means. It takes one pass."""
    survey = passes.total(_Survey.of, _Survey.merged)
    assert survey is not None
    score, size, lowest, opposite = survey.least
    count = survey.sums[0]
    log_se, mean_score, square_score, mean_size, square_size = survey.sums[1:6] / count
    side, se = 1 if lowest > 0 else -1 if opposite > 0 else 0, np.exp(log_se)
    cut, *odds = _edge(score, mean_score, square_score, count, _CUSTOMARY_ODDS)
    found = [Candidate(Rule("p", (side or 1) * cut, side), *odds)]
    # With equal errors, a cut on the value is one on z.
    if abs(size / se - score) > 1e-9 * score:
        cut, *odds = _edge(
            size / se, mean_size / se, square_size / se**2, count, 0 * _CUSTOMARY_ODDS
        )
        found.append(Candidate(Rule("value", (side or 1) * cut * se, side), *odds))
    if score < SIGNIFICANT - _ROUNDING:
        step = np.log(_PARTIAL_ODDS) + _step(survey.sums[6:])
        found.append(Candidate(Rule("p", SIGNIFICANT, partial=True), np.log(_PARTIAL_ODDS), step))
    return [each for each in found if each.screened > _FAINT]


def _edge(
    least: float, mean: float, square: float, count: float, customary: Array
) -> tuple[float, float, float]:
    """A cut under the `least` score, with its log prior odds and its screened odds."""
    sd = np.sqrt(max(square - mean**2, 1e-6))
    # Lowering the cut costs this much log-likelihood for each standard error.
    rate = count / (max(mean - least, 0) + 1 / count)
    gaps = np.append(least - _CUSTOMARY, min(1 / rate, 0.3))
    other = _OTHER_ODDS * ramp(least, 0.8, 1.5) * ramp(least, 12, 8) / max(rate, 1)
    odds = np.append(
        customary * np.exp(np.minimum(-rate * gaps[:-1], gaps[:-1] / _ROUNDING)), other
    )
    if not odds.sum() > 0:
        return least, -np.inf, -np.inf
    gap = float(odds @ np.maximum(gaps, 0) / odds.sum())
    # The rows that a normal distribution with these moments would put under the cut.
    missing = -count * special.log_ndtr((mean - least) / max(sd, 1))
    return float(least - gap), np.log(odds.sum()) + rate * gap, np.log(odds.sum()) + 3 * missing + 2


def _step(counts: Array) -> float:
    """The log-likelihood ratio for a step up in the middle of four bins, beside any slope."""
    places, counts = np.array([-1.5, -0.5, 0.5, 1.5]), counts + 0.25
    slopes, steps = np.linspace(-1, 1, 21)[:, None, None], np.linspace(0, 5, 21)[:, None]
    heights = special.log_softmax(slopes * places + steps * (places > 0), axis=2) @ counts
    return float(heights.max() - heights[:, 0].max())
