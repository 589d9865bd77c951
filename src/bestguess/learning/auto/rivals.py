"""The default prior: an average over rival hypotheses of how the table came about.

Each is weighted by its prior odds times its marginal likelihood. Cheap screens spare most tables
all but the plain one.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from bestguess.learning.auto import cuts, sizes
from bestguess.learning.auto.flexible import fit_shapes
from bestguess.learning.auto.standardised import Standardised, quantile
from bestguess.learning.fit import Fit, Hypothesis, Options, blend, ramp, warned
from bestguess.learning.passes import Passes
from bestguess.learning.summary import Summary, summarise
from bestguess.learning.variance_fit import Variances, learn_variance_function
from bestguess.models.selection import Rule
from bestguess.numerics.arrays import Array, per_row
from bestguess.numerics.entropy import log_score
import os

E = lambda k, d: float(os.environ.get(k, d))
DEBUG = os.environ.get("DEBUG")

# The prior odds that the errors were computed from the same readings as the values, and follow them.
_SHARED_NOISE_ODDS = 0.1
# And that they are overstated, or a share of the values, which bunches z as a cut does.
_BUNCHED_ODDS = 0.02
# And that the spread of a selected population follows the error, as when studies are sized to suit.
_SIZED_ODDS = 0.1
# A hypothesis fades out as its chance falls to this.
_NEGLIGIBLE = 0.08
_MARGIN = float(os.environ.get("MARGIN", 0.25))
_TEMPERING = float(os.environ.get("TEMP", 0.04))


class Rival(NamedTuple):
    hypothesis: Hypothesis
    log_odds: float
    shared: float = 0.0
    """How much of the `log_odds` comes from the tie between the errors and the values."""
    spurious: float = -np.inf
    """The log odds that its evidence belongs to the same hypothesis without a trend."""


def learn_default(passes: Passes, options: Options) -> Fit:
    summary = summarise(passes, exact_rows=2048)
    # What covariates leave of a value has no null.
    null = None if options.coefficients else summary.data.null
    if isinstance(options.kept, Rule):
        return blend(_faded(_weighed(summary, list(_selected(summary, options.kept, 0.0)), null)))
    rivals = list(_unselected(summary))
    if options.kept is None and null is not None and summary.data.errors_given():
        rivals += _possible_cuts(passes, summary)
    fits = _weighed(summary, rivals, null)
    return warned(blend(_faded(fits)), *selection_warnings(fits, allowed_for=True))


def selection_doubts(passes: Passes) -> tuple[str, ...]:
    """The warning, if one is called for, where the prior does not allow for a selection."""
    if not cuts.candidates(passes):
        return ()
    summary = summarise(passes, exact_rows=2048)
    rivals = [*_unselected(summary), *_possible_cuts(passes, summary)]
    return selection_warnings(_weighed(summary, rivals, summary.data.null), allowed_for=False)


def _entering(screened: float) -> float:
    """The log of the factor that keeps a hypothesis from entering with a jump."""
    return float(np.log(ramp(np.exp(min(screened, 0.0)), 0.03, 0.1) + 1e-300))


def _unselected(summary: Summary) -> Iterator[Rival]:
    rows = Standardised.of(summary)
    yield from _with_trends(rows, 0.0)
    if rows.data.errors_given() and (found := _shared_noise(rows)) is not None:
        for rival in _with_trends(Standardised.of(summary, found.hypothesis), found.log_odds):
            yield rival._replace(shared=found.shared)


def _with_trends(rows: Standardised, log_odds: float) -> Iterator[Rival]:
    found = sizes.candidates(rows)
    stopped = np.logaddexp(0, sizes.stopped_by_outcome(rows)) if found else 0.0
    yield Rival(rows.hypothesis, log_odds + stopped)
    for each in found:
        odds = log_odds + each.log_odds + _entering(each.screened)
        yield Rival(replace(rows.hypothesis, size_trend=each.trend), odds, spurious=each.spurious)


def _shared_noise(rows: Standardised) -> Rival | None:
    """That the errors follow the values, and not the truths the errors.

    Here the design sets only what is left of each error. So the evidence includes how well the
    values predict the errors, as that of a trend does how well the errors predict the values.
    """
    levels, se = (per_row(each, len(rows.weights)) for each in rows.data.working())
    telling = np.minimum(rows.votes / rows.weights / (rows.votes / rows.weights).max() * 20, 1)
    weights = rows.weights * rows.inlier * telling
    seen = levels[weights > 0.05 * rows.weights]
    variances = Variances(levels, 2 * np.log(se), np.ones(1), weights)
    finest = quantile(se, rows.weights, 0.02) / 3
    if (
        found := learn_variance_function(variances, (seen.min(), seen.max()), finest, concave=True)
    ) is None:
        return None
    function, weighted = found.function, partial(np.average, weights=weights)
    level, error = function.typical, float(np.exp(weighted(np.log(se))))
    # How far the log of an error moves with one error of the value.
    coupling = float(function.log(level + error / 10) - function.log(level - error / 10)) * 2.5
    # The variance of readings of one sign goes as a power of their mean, from the first to the third.
    power = 2 * coupling * level / error * (seen.min() * seen.max() >= 0)
    natural = float(ramp(power, 0.2, 0.6) * ramp(power, 5, 3.5))
    log_odds = np.log(_SHARED_NOISE_ODDS) + natural * E("NAT", 2.5)
    if (entering := _entering(log_odds + found.log_bayes_factor - 1)) < -100:
        return None
    rest = np.log(se) - function.log(levels) / 2
    gain = log_score(rest, weights) - log_score(np.log(se), weights)
    scatter = float(np.sqrt(weighted((rest - weighted(rest)) ** 2))) + 1e-6
    # The noise that the errors do not share with the values is about as large as what they do.
    smoothing = min(E("SM", 1.5) * coupling**2 / (coupling**2 + scatter**2), 1.0)
    function = replace(
        function, usual_error=float(np.exp(weighted(rest))), scatter=scatter, smoothing=smoothing
    )
    shared = max(min(gain, found.log_bayes_factor), 0.0)
    if DEBUG:
        print(
            "natural",
            natural,
            "coupling",
            coupling,
            "smoothing",
            smoothing,
            "bf",
            found.log_bayes_factor,
            "gain",
            gain,
        )
    return Rival(
        Hypothesis(function),
        log_odds + entering + gain - np.log(rows.count) + natural * _MARGIN * shared,
        shared,
    )


def _possible_cuts(passes: Passes, summary: Summary) -> Iterator[Rival]:
    for each in cuts.candidates(passes):
        yield from _selected(summary, each.rule, each.log_odds + _entering(each.screened))


def _selected(summary: Summary, rule: Rule, log_odds: float) -> Iterator[Rival]:
    yield Rival(Hypothesis(selection=rule), log_odds)
    if (flat := sizes.no_trend(Standardised.of(summary))) is not None:
        for power in (0.5, 1.0):
            sized = Hypothesis(size_trend=replace(flat, power=power), selection=rule)
            yield Rival(sized, log_odds + np.log(_SIZED_ODDS / 2))


def _weighed(summary: Summary, rivals: list[Rival], null: float | None) -> list[tuple[float, Fit]]:
    fits = [fit_shapes(summary, rival.hypothesis, null=null) for rival in rivals]
    logs = np.array(
        [rival.log_odds + fit.log_evidence for rival, fit in zip(rivals, fits, strict=True)]
    )
    if DEBUG:
        for r, f in zip(rivals, fits):
            h = r.hypothesis
            print(
                "  ",
                "V" if h.variance_function else "-",
                "T" if h.size_trend and h.size_trend.coefficients else "-",
                h.size_trend and round(h.size_trend.power, 2),
                h.selection,
                f"odds {r.log_odds:.1f} ev {f.log_evidence - fits[0].log_evidence:.1f} spurious {r.spurious:.1f}",
            )
    for place, rival in enumerate(rivals):
        if rival.hypothesis.size_trend is None:
            plain = place
        else:
            logs[plain] = np.logaddexp(logs[plain], logs[place] + rival.spurious)
    selected = np.array([rival.hypothesis.selection is not None for rival in rivals])
    if selected.any() and not selected.all():
        bunched = np.log(_BUNCHED_ODDS) + cuts.smooth_evidence(summary)
        logs[~selected] += np.logaddexp(0, bunched - special.logsumexp(logs[~selected]))
        if DEBUG:
            print("bunched", bunched - fits[0].log_evidence)
    logs /= 1 + _TEMPERING * max(rival.shared for rival in rivals)
    return list(zip(special.softmax(logs).tolist(), fits, strict=True))


def _faded(fits: list[tuple[float, Fit]]) -> list[tuple[float, Fit]]:
    chances: Array = np.array([chance for chance, _ in fits])
    chances = np.maximum(chances - _NEGLIGIBLE * chances.max(), 0)
    return [
        (float(p / chances.sum()), fit) for p, (_, fit) in zip(chances, fits, strict=True) if p > 0
    ]


def selection_warnings(fits: list[tuple[float, Fit]], *, allowed_for: bool) -> tuple[str, ...]:
    selected = [
        (chance, fit.hypothesis.selection) for chance, fit in fits if fit.hypothesis.selection
    ]
    if not selected:
        return ()
    chance, rule = sum(chance for chance, _ in selected), max(selected, key=lambda pair: pair[0])[1]
    if chance < (0.5 if rule.partial else 0.06):
        return ()
    if rule.partial:
        sign, word = (
            "Significant results seem to have been likelier to be kept than others",
            "mostly-significant",
        )
    else:
        sign, word = (
            f"The table {'seems to' if chance > 0.9 else 'may'} hold only significant results, those with {rule}",
            str(rule),
        )
    if not allowed_for:
        return (
            f"{sign}. If so, this prior takes their luck for real and cannot be trusted. Use all the "
            "results, or the default prior without covariates. If none was left out, give `kept='all'`.",
        )
    done = "The answers allow for that" if chance > 0.9 else "The answers allow for both cases"
    return (
        f"{sign}. {done}, but all the results would give better ones. Confirm it with "
        f"`kept='{word}'`, or give `kept='all'` if none was left out.",
    )
