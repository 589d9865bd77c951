"""The default prior: an average over rival hypotheses of how the table came about.

Each is weighted by its prior odds times its marginal likelihood. Cheap screens spare most tables
all but the plain one.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from bestguess.learning.auto import cuts, shared_noise, sizes
from bestguess.learning.auto.averaged import Averaged
from bestguess.learning.auto.flexible import fit_shapes
from bestguess.learning.auto.standardised import Standardised
from bestguess.learning.fit import Fit, Hypothesis, Options, blend, ramp, warned
from bestguess.learning.passes import Passes
from bestguess.learning.summary import Summary, summarise
from bestguess.models.selection import Rule
from bestguess.numerics.arrays import Array

# The prior odds that the errors are overstated, or a share of the values. That bunches value/se
# as a cut does.
_BUNCHED_ODDS = 0.02
# And that the spread of a selected population follows the error, as when studies are sized to suit.
_SIZED_ODDS = 0.6
# Shared noise and a trend explain the same tie between errors and values, each only roughly. A
# lead in log-likelihood of this share of the tie then counts as one of 1.
_TEMPERING = 0.04
# A hypothesis is fitted as its screened odds rise from the first of these to the second.
_ENTERING = (0.03, 0.1)
# It fades out as its chance falls to this share of the likeliest one's.
_NEGLIGIBLE = 0.08

_LIKE_COUNTS = (
    "The standard errors seem to be computed from the values, as those of proportions and counts "
    "are. With the counts, `shrink.proportions` or `shrink.rates` is more accurate."
)


class Rival(NamedTuple):
    fit: Averaged
    log_odds: float
    tie: float = 0.0
    """How much of that comes from the tie between the errors and the values."""
    preference: float = 0.0
    """What it gains in log odds against a real trend, but not against a selection."""
    spurious: float = -np.inf
    """The log odds that its evidence belongs to the plain hypothesis."""


class _Table(NamedTuple):
    summary: Summary
    null: float | None

    def rival(self, hypothesis: Hypothesis, log_odds: float) -> Rival:
        return Rival(fit_shapes(self.summary, hypothesis, null=self.null), log_odds)


def learn_default(passes: Passes, options: Options) -> Fit:
    summary = summarise(passes, exact_rows=2048)
    # What covariates leave of a value has no null.
    table = _Table(summary, None if options.coefficients else summary.data.null)
    if isinstance(options.kept, Rule):
        plain = table.rival(Hypothesis(selection=options.kept), 0.0)
        return _blended(table, [plain, *_sized(table, plain)])
    rivals = list(_unselected(table))
    if options.kept is None and table.null is not None and summary.data.errors_given():
        rivals += _selected(table, cuts.candidates(passes), rivals)
    return warned(_blended(table, rivals), *_warnings(table, rivals, allowed_for=True))


def selection_doubts(passes: Passes) -> tuple[str, ...]:
    """The warning, if one is called for, where the prior does not allow for a selection."""
    if not (candidates := cuts.candidates(passes)):
        return ()
    summary = summarise(passes, exact_rows=2048)
    table = _Table(summary, summary.data.null)
    rivals = list(_unselected(table))
    return _warnings(table, rivals + _selected(table, candidates, rivals), allowed_for=False)


def _entering(screened: float) -> float:
    """The log of the factor that keeps a hypothesis from entering with a jump."""
    return float(np.log(ramp(np.exp(min(screened, 0.0)), *_ENTERING)))


def _unselected(table: _Table) -> Iterator[Rival]:
    rows = Standardised.of(table.summary)
    yield from _with_trends(table, rows)
    found = shared_noise.candidate(rows) if rows.data.errors_given() else None
    if found is not None and (log_odds := found.log_odds + _entering(found.screened)) > -np.inf:
        # No trend is tried here: any misfit of the variance function would pass for one.
        fit = table.rival(Hypothesis(found.function), log_odds).fit
        warnings = (_LIKE_COUNTS,) if found.like_counts and found.tie > 8 else ()
        yield Rival(replace(fit, warnings=warnings), log_odds, found.tie, found.preference)


def _with_trends(table: _Table, rows: Standardised) -> Iterator[Rival]:
    found = [each for each in sizes.candidates(rows) if _entering(each.screened) > -np.inf]
    stopped = np.logaddexp(0, sizes.stopped_by_outcome(rows)) if found else 0.0
    yield table.rival(Hypothesis(), stopped)
    for each in found:
        log_odds = each.log_odds + _entering(each.screened)
        rival = table.rival(Hypothesis(size_trend=each.trend), log_odds)
        yield rival._replace(spurious=each.spurious)


def _selected(table: _Table, candidates: list[cuts.Candidate], others: list[Rival]) -> list[Rival]:
    found = [
        table.rival(Hypothesis(selection=each.rule), each.log_odds + _entering(each.screened))
        for each in candidates
    ]
    # A spread that follows the error refines a cut, but is no sign of one.
    for rival, chance in zip(found[:], _chances(table, [others[0], *found])[1:], strict=True):
        if (entering := _entering(np.log(chance))) > -np.inf:
            found += _sized(table, rival._replace(log_odds=rival.log_odds + entering))
    return found


def _sized(table: _Table, plain: Rival) -> Iterator[Rival]:
    if (flat := sizes.no_trend(Standardised.of(table.summary))) is not None:
        for power in (0.5, 1.0):
            hypothesis = replace(plain.fit.hypothesis, size_trend=replace(flat, power=power))
            yield table.rival(hypothesis, plain.log_odds + np.log(_SIZED_ODDS / 2))


def _chances(table: _Table, rivals: list[Rival]) -> Array:
    """The posterior probabilities. The first rival is the plain one."""
    logs = np.array([rival.log_odds + rival.fit.log_evidence for rival in rivals])
    logs[0] = special.logsumexp(logs + np.array([0, *(rival.spurious for rival in rivals[1:])]))
    whole = np.array([rival.fit.hypothesis.selection is None for rival in rivals])
    if whole.any() and not whole.all():
        bunched = np.log(_BUNCHED_ODDS) + cuts.smooth_evidence(table.summary)
        logs[whole] += np.logaddexp(0, bunched - special.logsumexp(logs[whole]))
    shared = np.array([rival.fit.hypothesis.variance_function is not None for rival in rivals])
    if shared.any():
        # That doubt is between these two kinds alone, so their total stays as it is.
        kinds = (shared, whole & ~shared)
        totals = np.array([special.logsumexp(logs[kind]) for kind in kinds])
        favoured = rivals[shared.argmax()]
        leads = (totals + np.array([favoured.preference, 0])) / (1 + _TEMPERING * favoured.tie)
        shares = special.log_softmax(leads)
        for kind, change in zip(kinds, special.logsumexp(totals) + shares - totals, strict=True):
            logs[kind] += change
    return special.softmax(logs)


def _blended(table: _Table, rivals: list[Rival]) -> Fit:
    chances = _chances(table, rivals)
    chances = np.maximum(chances - _NEGLIGIBLE * chances.max(), 0)
    shares = (chances / chances.sum()).tolist()
    return blend([(share, r.fit) for share, r in zip(shares, rivals, strict=True) if share])


def _warnings(table: _Table, rivals: list[Rival], *, allowed_for: bool) -> tuple[str, ...]:
    selected = [
        (chance, rule)
        for chance, rival in zip(_chances(table, rivals), rivals, strict=True)
        if (rule := rival.fit.hypothesis.selection) is not None
    ]
    if not selected:
        return ()
    chance, (_, rule) = sum(each for each, _ in selected), max(selected, key=lambda pair: pair[0])
    if chance < (0.5 if rule.partial else 0.06):
        return ()
    sure = chance > 0.9
    sign = f"The table {'seems to' if sure else 'may'} hold only significant results, with {rule}"
    if rule.partial:
        sign = "Significant results seem to have been likelier to be kept than others"
    elif rule.on == "value":
        sign = f"The table {'seems to' if sure else 'may'} hold only the rows with {rule}"
    if not allowed_for:
        return (
            f"{sign}. If so, this prior takes their luck for real and cannot be trusted. Use all "
            "the results, or the default prior without covariates. If none was left out, give "
            "`kept='all'`.",
        )
    return (
        f"{sign}. The answers allow for {'that' if sure else 'both cases'}, but all the results "
        f"would give better ones. Confirm it with `kept='{rule}'`, or give `kept='all'` if none "
        "was left out.",
    )
