"""Whether the data look as the prior predicts (Box 1980)."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import special

from bestguess.decisions.ranks import even_scores
from bestguess.learning.fit import Fit
from bestguess.learning.model import Model
from bestguess.learning.observed import Observed
from bestguess.learning.population import Population
from bestguess.models.likelihood import Likelihood
from bestguess.numerics.arrays import Array, Indices, Mask, floats, quiet, take

MOST_ROWS = 2000
_NODES = 201
_FARTHEST = 7.0
# The chance that each of the tests raises a false alarm.
_ALARM = 1e-3
# A row that is moved by fewer of its standard errors than this is still within reach of its value.
_DRAGGED = 3.0
_MOVED = 0.005


@dataclass(frozen=True, eq=False)
class Check:
    """Where the rows fall among the values that the prior predicts for them."""

    rows: Indices = field(repr=False)
    """The positions of the rows that were checked: a fixed sample of units, if there are many."""
    scores: Array = field(repr=False)
    """Their normal scores, which are standard normal if the prior is right."""
    outside: float
    """The share of rows outside their central 95% prediction intervals."""
    faults: tuple[str, ...]

    @property
    def fits(self) -> bool:
        return not self.faults

    def sentences(self) -> list[str]:
        return list(self.faults) or [
            f"The data agree with the prior: {1 - self.outside:.0%} of the rows lie in the range "
            "where it expects 95%."
        ]


@quiet
def check(population: Population, rows: Observed) -> Check | None:
    """None if no row has both data and a proper prior.

    Counts are spread at random within their ties (Dunn and Smyth 1996), with a fixed seed.
    """
    rng = np.random.default_rng(0)
    units = np.where(rows.data.usable() & ~rows.missing(), rows.weight, 0.0)
    if not (places := sampled_rows(units, MOST_ROWS, rng)).size:
        return None
    chances = np.full(places.size, np.nan)
    sample = replace(rows.take(places), weight=np.ones(places.size))
    for own, part, model in population.split(sample):
        if model.has_proper_prior:
            chances[own] = _chance_of_more(model, part, rng.random(own.size), rng)
    if not (known := ~np.isnan(chances)).any():
        return None
    scores = np.clip(-special.ndtri(np.clip(chances[known], 0, 1)), -_FARTHEST, _FARTHEST)
    outside = float(np.mean(np.abs(scores) > special.ndtri(0.975)))
    far = 2 * scores.size * special.ndtr(-np.abs(scores)) < _ALARM
    strays = int(np.count_nonzero(far))
    if 0 < strays < scores.size:
        strays -= _provided_for(population, sample.take(np.flatnonzero(known)[far]))
    # Rounded values come in lumps, and a prior learned from few rows hugs them.
    slack = np.unique(scores, return_counts=True)[1].max() / scores.size / 2 * (scores.size > 1)
    if population.rounding is None:
        slack = min(slack, 0.05)
    if population.given is None:
        slack += len(population.every_model()) / population.count
    faults = tuple(
        f"The prior does not fit: the data {fault}. The answers may mislead. {_advice(population)}"
        for fault in _faults(scores, outside, strays, slack)
    )
    return Check(places[known], scores, outside, faults)


def moved_too_far(model: Model, rows: Observed, guesses: Array, count: float) -> Mask:
    """Were the guesses true, under one table in 200 would have any row so far from its own."""
    assert model.fit is not None
    data, moved = rows.data, np.zeros(rows.size, np.bool_)
    value, se = data.working()
    # Only rows that have moved by a few errors are worth the exact tail.
    distance = np.abs(data.scale.forward(guesses) - value) / se
    far = np.flatnonzero((distance > 1.5) & (distance < np.inf) & data.usable())
    if far.size:
        data, tails = take(data, far), np.zeros(far.size)
        for chance, fit in model.fit.rivals():
            read = fit.hypothesis.read(data)
            at_least, more = (read.chance_of_more(guesses[far], np.full(1, tie)) for tie in (1, 0))
            # A selection has had many more rows in which to find luck.
            tails += chance * np.minimum(at_least, 1 - more) / fit.share_kept
        moved[far] = 2 * count * tails < _MOVED
    return moved


def sampled_rows(units: Array, most: int, rng: np.random.Generator) -> Indices:
    """One unit from each of many equal stretches. A row that stands for several may recur."""
    reached = np.cumsum(units)
    count = min(int(np.ceil(reached[-1])), most)
    marks = (np.arange(count) + rng.random(count)) * reached[-1] / count
    return reached.searchsorted(marks, side="right")


def _chance_of_more(model: Model, rows: Observed, ties: Array, rng: np.random.Generator) -> Array:
    assert model.fit is not None
    data = (
        rows.data
        if model.trend is None
        else model.trend.removed(rows.data, *model.trend.place(rows))
    )
    return floats(sum(p * _predictive_tail(fit, data, ties, rng) for p, fit in model.fit.rivals()))


def _predictive_tail(fit: Fit, data: Likelihood, ties: Array, rng: np.random.Generator) -> Array:
    data, (tails, masses) = fit.hypothesis.read(data), even_scores(_NODES, 5.0)
    if (prior := data.uninformed(fit.predictive)).size > 1:
        truths, masses = prior.draw(rng, _NODES), np.full(_NODES, 1 / _NODES)
    else:
        truths = prior.ppf(tails)
    if (trend := fit.hypothesis.size_trend) is not None:
        moved = trend.added(data, data.scale.forward(truths), rng.normal(size=(_NODES, 1)))
        truths = np.where(truths == fit.null, truths, data.scale.back(moved))
    if (rule := fit.hypothesis.selection) is None:
        return masses @ data.chance_of_more(truths, ties)
    more, every = (
        masses @ rule.kept_above(data, truths, start, fit.others_kept)
        for start in (data.raw(), np.full(1, -np.inf))
    )
    return more / every


def _provided_for(population: Population, strays: Observed) -> int:
    """How many of these far rows a mixture leaves near their own values.

    The default prior does that with a faint, heavy tail, which is not meant to predict them.
    """
    count = 0
    for _, part, model in population.split(strays):
        if model.fit is not None and model.fit.predictive.terms > 1:
            chances = part.data.chance_of_more(model.posterior(part).ppf(0.5), np.full(1, 0.5))
            count += int(np.count_nonzero(np.abs(special.ndtri(chances)) < _DRAGGED))
    return count


def _advice(population: Population) -> str:
    if population.given is not None:
        return "Check the prior and its unit, or leave out `prior` to learn one from the table."
    if population.family != "auto":
        return "Leave out `prior`: the default can follow clusters and outliers."
    return (
        "Check that the errors are standard errors, and that the rows are independent. Tell apart "
        "different kinds of row with `within` or `covariates`."
    )


def _faults(scores: Array, outside: float, strays: int, slack: float) -> tuple[str, ...]:
    """A difference counts if it is both beyond chance and large enough to matter."""
    count, centre, spread = scores.size, scores.mean(), scores.std()
    shares = special.ndtr(np.sort(scores))
    distance = np.abs((np.arange(count) + 0.5) / count - shares).max() + 0.5 / count - slack
    misplaced = distance > 0.05 and special.kolmogorov(distance * np.sqrt(count)) < _ALARM
    beyond = outside * count
    too_wide = outside > 0.075 and special.betainc(beyond, count - beyond + 1, 0.05) < _ALARM
    if not (misplaced or too_wide or strays):
        return ()
    if abs(centre) > max(0.2, abs(spread - 1)) and (misplaced or too_wide or count == strays):
        fault = f"are {'higher' if centre > 0 else 'lower'} than it predicts"
    elif too_wide:
        fault = f"spread more than it predicts, with {outside:.0%} outside its 95% range"
    elif misplaced:
        fault = f"{'spread less' if spread < 0.9 else 'have another shape'} than it predicts"
    else:
        fault = f"hold {strays:,} {'row' if strays == 1 else 'rows'} far beyond what it predicts"
    return (fault,)
