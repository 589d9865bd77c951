"""What a result says, in a few plain sentences."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bestguess.decisions.evidence import Evidence
from bestguess.decisions.steps import forwards, unmapped
from bestguess.learning.model import Model
from bestguess.numerics.arrays import Array, Mask, quiet, take
from bestguess.result.answers import Answers
from bestguess.result.choosing import has_prior
from bestguess.tables.layout import Layout
from bestguess.tables.notes import Notes
from bestguess.tables.text import counted, number, percent, safe, with_interval

if TYPE_CHECKING:
    from bestguess.result.result import Result

_NAMED = 5
# With fewer rows, that they agree with the prior says little.
_FEWEST_TO_AGREE = 20


@quiet
def findings(answers: Answers) -> list[str]:
    if answers.size == 1:
        return [] if np.isnan(answers.ends[0]).all() else list(_of_one(answers))
    return [*_real_spread(answers), *_of_many(answers)]


def remarks(counts: Mapping[str, int], size: int) -> list[str]:
    """Each note once, with the number of rows that have it unless all do."""
    return [
        text if count == size else f"{counted(count, 'row')}: {text}"
        for text, count in counts.items()
    ]


def named_remarks(notes: Notes, layout: Layout) -> list[str]:
    """As `remarks`, with the rows' names where they are few."""
    said = remarks(notes.counts(layout.size), layout.size)
    for place, (rows, text) in enumerate(notes.entries):
        if rows is not None and rows.size < min(_NAMED, layout.size):
            said[place] = f"{counted(rows.size, 'row')} ({_names(layout, rows.tolist())}): {text}"
    return said


def of_check(result: "Result") -> list[str]:
    check = None if result.shrinkage is None else result.shrinkage.check
    if check is None or (check.fits and check.rows.size < _FEWEST_TO_AGREE):
        return []
    return check.sentences()


def of_evidence(evidence: Evidence) -> list[str]:
    return [*evidence.sentences(), "In the table, d is called test_statistic."]


def _one(values: Array) -> float:
    return float(np.ravel(values)[0])


def _of_one(answers: Answers) -> Iterator[str]:
    request, name = answers.request, answers.result.quantity.name
    guess, lower, upper = (_one(x) for x in (answers.guess, *answers.ends))
    width = upper - lower
    if np.isfinite(guess):
        yield f"The best guess for the {name} is {number(guess, width)}: {answers.loss.summary}."
    if width > 0:
        yield (
            f"With {percent(request.level)} probability the {name} lies between "
            f"{number(lower, width)} and {number(upper, width)}."
        )
    yield from _why(answers, guess, width)
    for side, chance in answers.chances.items():
        yield f"The chance that it is {answers.past(side)} is {percent(_one(chance))}."
    if request.null is not None:
        yield from of_evidence(answers.evidence)
    if request.decides:
        acting, not_acting = map(_one, answers.losses)
        yield (
            f"{'Act' if acting < not_acting else 'Do not act'}: the expected loss is "
            f"{number(acting)} if you do, and {number(not_acting)} if you do not."
        )
    if request.one_more:
        loss = "squared error" if request.threshold is None else "loss of that decision"
        if np.isfinite(worth := _one(answers.worth)):
            yield f"One more measurement would cut the expected {loss} by {number(worth)}."


def _why(answers: Answers, guess: float, width: float) -> Iterator[str]:
    """Why the best guess is not the measurement."""
    if (shrinkage := answers.result.shrinkage) is None:
        return
    model, raw = shrinkage.population.models, answers.result.raw
    if not (isinstance(model, Model) and model.fit and model.has_proper_prior):
        return
    if model.differs_by_row:
        return
    _, steps = unmapped(answers.result.belief)
    typical, raw = _one(forwards(steps, model.fit.predictive.ppf(0.5))), _one(raw)
    if min(raw, typical) < guess < max(raw, typical):
        yield (
            f"The measurement was {number(raw, width)}, but the population centres on "
            f"{number(typical, width)}. Part of that gap is probably luck, so the guess moves "
            f"{percent((raw - guess) / (raw - typical))} of the way towards the centre."
        )


def _real_spread(answers: Answers) -> Iterator[str]:
    if (shrinkage := answers.result.shrinkage) is None or not shrinkage.has_prior:
        return
    belief, steps = unmapped(answers.result.belief)
    found = replace(answers.result, belief=belief).summary()
    if found.count < 3 or np.isnan(found.noise_share):
        return
    if found.noise_share > 0.95:
        yield (
            f"The {found.count:,} measurements differ little more than noise alone would make "
            "them, so their order says little."
        )
        return
    yield (
        f"About {max(round(100 * found.noise_share), 1)}% of the variance between the "
        f"{found.count:,} measurements is noise."
        if found.noise_share >= 0.005
        else f"Under 1% of the variance between the {found.count:,} measurements is noise."
    )
    # In a short table each figure is too unsure for the three to add up.
    if not steps and abs(1 - (found.true_sd / found.observed_sd) ** 2 - found.noise_share) < 0.03:
        yield (
            f"Their SD is {number(found.observed_sd)}, and that of the true values about "
            f"{number(found.true_sd)}."
        )


def _of_many(answers: Answers) -> Iterator[str]:
    request = answers.request
    for lowest in (False, True) if request.two_sided else (request.lower_is_better,):
        yield from _leader(answers, lowest=lowest)
    for side, chance in answers.chances.items():
        yield (
            f"{np.count_nonzero(chance >= request.level):,} of the {answers.size:,} are "
            f"{answers.past(side)} with a probability of {percent(request.level)} or more."
        )
    if request.null is not None:
        yield from of_evidence(answers.evidence)
    if request.decides:
        count = np.count_nonzero(answers.losses[0] < answers.losses[1])
        yield f"Acting has the smaller expected loss for {count:,} of the {answers.size:,}."
    if request.one_more and np.nanmax(answers.worth, initial=0) > 0:
        row = int(np.nanargmax(answers.worth))
        yield (
            f"One more measurement is worth most for {_names(answers.result.layout, [row])}: it "
            f"would cut the expected loss by {number(answers.worth[row])}."
        )
    if request.selects:
        yield from _selection(answers)
    if request.fdr is not None and has_prior(answers.result):
        yield "In the table, prob_discovery is the probability that the selection used."
        if answers.claims.has_margin:
            yield "A truth too near the threshold for the data to tell them apart counts as false."


def _leader(answers: Answers, *, lowest: bool) -> Iterator[str]:
    merits = np.where(np.isfinite(answers.guess), answers.guess * (-1 if lowest else 1), -np.inf)
    row = int(merits.argmax())
    if not np.isfinite(merits[row]) or np.count_nonzero(merits == merits[row]) > 1:
        return
    lower, upper = map(_one, replace(answers, rows=np.array([row])).ends)
    raw = np.nan if answers.result.shrinkage is None else answers.result.raw[row]
    yield (
        f"The {'lowest' if lowest else 'highest'} best guess, with its "
        f"{percent(answers.request.level)} interval, is "
        f"{with_interval(answers.guess[row], lower, upper)} "
        f"for {_names(answers.result.layout, [row])}"
        + (f", which measured {number(raw, upper - lower)}." if np.isfinite(raw) else ".")
    )


def _selection(answers: Answers) -> Iterator[str]:
    request, count = answers.request, int(np.count_nonzero(answers.selected))
    rule = ""
    if request.fdr is not None:
        claim = " or ".join(answers.past(side) for side in answers.edges)
        rule = f" as {claim}, at a false discovery rate of {percent(request.fdr)}"
    if not count:
        yield f"No row can be selected{rule}."
        return
    opening = f"{counted(count, 'row')} {'is' if count == 1 else 'are'} selected{rule}"
    if not request.two_sided:
        yield f"{opening}{_few_names(answers, answers.selected)}."
        yield from _total(answers, answers.selected)
        return
    yield f"{opening}."
    # Each side has its own total, since together they would cancel.
    for side, chosen in answers.selected_by_side.items():
        count = int(np.count_nonzero(chosen))
        yield (
            f"{f'{count:,}' if count else 'None'} of them {'are' if count > 1 else 'is'} "
            f"{answers.past(side)}{_few_names(answers, chosen)}."
        )
        yield from _total(answers, chosen)


def _few_names(answers: Answers, chosen: Mask) -> str:
    rows = np.flatnonzero(chosen)
    return f": {_names(answers.result.layout, rows.tolist())}" if 0 < rows.size <= _NAMED else ""


def _total(answers: Answers, chosen: Mask) -> Iterator[str]:
    result, rows = answers.result, np.flatnonzero(chosen)
    within = None if result.shrinkage is None else result.shrinkage.rows.within
    # Groups with priors of their own may be in different units.
    if rows.size <= 1 or (within is not None and len(take(within, rows).present()) > 1):
        return
    # Effects add up. Proportions, variances and ratios do not.
    adds_up = result.quantity.lower < 0
    total = result.total(chosen, mean=not adds_up)
    if np.isfinite(total.point()):
        lower, upper = total.interval(answers.request.level)
        raw = f", where the measurements give {number(total.raw, upper - lower)}"
        yield (
            f"Their true {'total' if adds_up else 'mean'} is about "
            f"{with_interval(total.point(), lower, upper)}{raw if np.isfinite(total.raw) else ''}."
        )


def _names(layout: Layout, rows: list[int]) -> str:
    names = [safe(name)[:60] for name in layout.mentions(rows)]
    return ("; " if any("," in name for name in names) else ", ").join(names)
