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
from bestguess.learning.summary import Summary
from bestguess.models.likelihood import Likelihood
from bestguess.models.selection import SIGNIFICANT, Rule
from bestguess.numerics.arrays import Array, floats, per_row

# The customary cuts on z, at two-sided p = 0.1, 0.05, 0.01, 0.001 and 5e-8, and their prior odds.
_CUSTOMARY = -special.ndtri(np.array([0.1, 0.05, 0.01, 0.001, 5e-8]) / 2)
_CUSTOMARY_ODDS = np.array([0.008, 0.06, 0.004, 0.002, 0.004])
# The prior odds of any other cut, for each standard error of its place.
_OTHER_ODDS = 0.001
_PARTIAL_ODDS = 0.04
# How far rounding may put a row under the cut that it passed, in standard errors.
_ROUNDING = 0.02
# The share of the rows within one error of a cut, from which it has its full prior odds.
_CROWDED = 0.3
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
    """Of the normal score, of |value/se|, of |value|, of the value and of its negative."""
    sums: Array
    """Of 1, log se, and the logs of the score and of |value|, each also squared."""
    counts: Array
    """The rows in the two half errors on each side of p = 0.05."""

    @staticmethod
    def of(part: Observed) -> "_Survey":
        value, se = (per_row(each, part.size) for each in part.data.working())
        scores, weights = per_row(normal_scores(part.data), part.size), part.weights
        sizes = np.abs(value)
        least = np.array([scores.min(), (sizes / se).min(), sizes.min(), value.min(), -value.max()])
        sums = np.zeros(6)
        # A part with a row near 0 rules out every cut, and so spares the logs.
        if sizes.min() > 0.1 * se.min():
            of_scores, of_sizes = np.log(scores), np.log(sizes)
            terms = (se**0, np.log(se), of_scores, of_scores**2, of_sizes, of_sizes**2)
            sums = np.array([weights @ term for term in terms])
        bins = np.clip(2 * (scores - SIGNIFICANT) + 3, 0, 5).astype(np.intp)
        counts = floats(np.bincount(bins, weights, 6)[1:5])
        return _Survey(least, sums if sums[0] else sums + np.nan, counts)

    def merged(self, other: "_Survey") -> "_Survey":
        least = np.minimum(self.least, other.least)
        return _Survey(least, self.sums + other.sums, self.counts + other.counts)


def candidates(passes: Passes) -> list[Candidate]:
    """For the informative rows of a table of means. It takes one pass."""
    survey = passes.total(_Survey.of, _Survey.merged)
    assert survey is not None
    score, least_z, size, lowest, opposite = survey.least
    found = []
    if (count := survey.sums[0]) > 0:
        log_se, *moments = survey.sums[1:] / count
        side, se = 1 if lowest > 0 else -1 if opposite > 0 else 0, np.exp(log_se)
        # No cut is so far out, whatever its p-value on few degrees of freedom.
        odds = ramp(least_z, 14, 8) * np.append(_CUSTOMARY_ODDS, _OTHER_ODDS)
        cut, *rest = _edge(score, moments[0], moments[1] - moments[0] ** 2, count, odds)
        found.append(Candidate(Rule("p", (side or 1) * cut, side), *rest))
        # With equal errors, a cut on the value is one on z.
        if abs(size / se - least_z) > 1e-9 * least_z:
            odds[:-1] = 0
            cut, *rest = _edge(
                size / se, moments[2] - log_se, moments[3] - moments[2] ** 2, count, odds
            )
            found.append(Candidate(Rule("value", (side or 1) * cut * se, side), *rest))
    if score < SIGNIFICANT - _ROUNDING:
        # The best of all steps overstates the Bayes factor by about this much.
        step = np.log(_PARTIAL_ODDS) + _step(survey.counts) - 2.5
        found.append(Candidate(Rule("p", SIGNIFICANT, partial=True), np.log(_PARTIAL_ODDS), step))
    return [each for each in found if each.screened > _FAINT]


def sign_of_customary_cut(passes: Passes) -> float:
    """The screened log odds of a customary cut on p; 0 if there is no sign of one."""
    near = (each for each in candidates(passes) if each.log_odds > np.log(_OTHER_ODDS))
    return max((each.screened for each in near if not each.rule.partial), default=0.0)


def _edge(
    least: float, mean: float, variance: float, count: float, odds: Array
) -> tuple[float, float, float]:
    """A cut under the `least` score, with its log prior odds and its screened odds.

    The moments are those of the log scores, and the last of the `odds` is of any other cut.
    """
    height = max(mean - np.log(least), 0.0)
    # Lowering the cut costs this much log-likelihood for each standard error.
    rate = count / (least * np.expm1(height) + 1 / count)
    gaps = np.append(least - _CUSTOMARY, min(1 / rate, 0.3))
    # Positive readings and counts have an edge of their own at 1.
    other = ramp(least, 1.1, 1.6) * ramp(least, 12, 8) / max(rate, 1)
    odds = odds * np.append(np.exp(np.minimum(-rate * gaps[:-1], gaps[:-1] / _ROUNDING)), other)
    # Rows are seldom selected where few of them come near failing.
    odds *= min(rate / count / _CROWDED, 1.0) ** 3
    if not odds.sum() > 1e-15:
        return least, -np.inf, -np.inf
    gap = float(odds @ np.maximum(gaps, 0) / odds.sum())
    # The rows that a lognormal distribution with these moments would put under the cut.
    missing = -count * special.log_ndtr(height / np.sqrt(max(variance, 1e-12)))
    # The truths may have an edge too. Only the lack of blur, worth ∫ −log Φ, tells a cut from that.
    screened = np.log(odds.sum()) + min(3 * missing, 0.477 * rate) + 1
    return float(least - gap), np.log(odds.sum()) + rate * gap, screened


def smooth_evidence(summary: Summary) -> float:
    """The log marginal likelihood of the values, were |value/se| lognormal, with no edge."""
    value, se = (per_row(each, summary.weight.size) for each in summary.data.working())
    logs, count = np.log(np.maximum(np.abs(value) / se, 1e-3)), summary.count
    mean = np.average(logs, weights=summary.weight)
    variance = np.average((logs - mean) ** 2, weights=summary.weight) + 1e-6
    positive = np.average(value > 0, weights=summary.weight)
    of_signs = special.entr([positive, 1 - positive]).sum()
    entropy = (np.log(2 * np.pi * variance) + 1) / 2 + mean + of_signs
    price_of_parameters = np.log(count) - np.log(variance) / 2
    return float(-count * entropy - summary.weight @ np.log(se) - price_of_parameters)


def _step(counts: Array) -> float:
    """The log-likelihood ratio for a step up in the middle of four bins, beside any slope."""
    places, counts = np.array([-1.5, -0.5, 0.5, 1.5]), counts + 0.25
    slopes, steps = np.linspace(-1, 1, 21)[:, None, None], np.linspace(0, 5, 21)[:, None]
    heights = special.log_softmax(slopes * places + steps * (places > 0), axis=2) @ counts
    return float(heights.max() - heights[:, 0].max())
