"""What `shrink` says about rows that give no ordinary answer, and about its method."""

from collections import defaultdict

import numpy as np

from bestguess.distributions.coordinates import IDENTITY
from bestguess.errors import InputError
from bestguess.learning.fit import Fit
from bestguess.learning.model import FEWEST_ROWS, Model
from bestguess.learning.observed import Categories, Observed
from bestguess.learning.pooling import borrows
from bestguess.learning.population import Population
from bestguess.numerics.arrays import per_row
from bestguess.shrink.measured import Measured
from bestguess.tables.notes import Notes
from bestguess.tables.text import counted, number, percent

_TIED = "A variance of 0, as from rounded readings, so it is taken as small but not as 0."
_FOLLOW_VALUES = "The errors follow the values, as those of skewed readings do."
_NO_POSTERIOR = (
    "No proper posterior: the prior rules out these data, or is flat and they are too few. "
    "Give a wider or a proper prior."
)


def notes(table: Measured, rows: Observed, population: Population) -> Notes:
    """`rows` are those of `table`, with their errors moderated."""
    missing = rows.missing()
    information = per_row(rows.data.information(), rows.size)
    if missing.any():
        information = np.where(missing, np.nan, information)
    found = Notes().add(missing, "A value is missing.")
    if table.rows.data.error_df() is not None:
        lacking = per_row(borrows(table.rows.data), rows.size) & ~missing
        if population.noise is None and lacking.any():
            raise InputError(
                "No unit has two different readings, so the error cannot be estimated. Give `se`."
            )
        found = found.add(lacking, "Its error is 0 or unknown, so it borrows the others' SD.")
    found = found.add(information == np.inf, "Its error is 0, so it keeps its value.")
    tied = np.broadcast_to(table.units.tied, rows.size) & ~missing
    for place, part, model in population.split(rows):
        known = information if place.size == rows.size else information[place]
        if model.has_proper_prior:
            found = found.add(place[tied[place]], _TIED).add(
                place[(known == 0) & ~tied[place]], "No information, so it gets the prior."
            )
        else:
            found = found.add(place[known == 0], "No information, and no prior to fall back on.")
        if model.fit is None:
            found = found.add(place[known > 0], _alone(population))
            continue
        for warning in model.fit.warnings:
            found = found.add(True if place.size == rows.size else place, warning)
        if population.given is not None:
            found = found.add(place[_unseen(part, model)], "The prior has not seen its category.")
            improper = (known > 0) & (known < np.inf) & _improper(part, model)
            if table.layout.scalar and improper.all():
                raise InputError(_NO_POSTERIOR)
            found = found.add(place[improper], _NO_POSTERIOR)
    return found


def _alone(population: Population) -> str:
    if population.given is not None:
        return "Not shrunk: the prior has nothing on this group."
    return f"Not shrunk: too few rows (under {FEWEST_ROWS}) to learn a prior. Give `prior`."


def _unseen(rows: Observed, model: Model) -> np.ndarray:
    unseen = np.zeros(rows.size, np.bool_)
    levels = {term.name: term.levels for term in model.trend.shape.terms} if model.trend else {}
    for covariate in rows.covariates:
        if isinstance(covariate.values, Categories) and covariate.name in levels:
            unseen |= covariate.values.among(levels[covariate.name]) < 0
    return unseen


def _improper(rows: Observed, model: Model) -> np.ndarray:
    assert model.fit is not None
    if rows.data.scale is IDENTITY or (model.has_proper_prior and model.fit.predictive.smooth):
        return np.zeros(rows.size, np.bool_)
    return ~np.isfinite(model.log_marginal(rows))


def method(population: Population) -> list[str]:
    """How the answers were made, in plain sentences."""
    ratio = population.subject == "ratios"
    sentences = ["The ratios were shrunk on the log scale."] if ratio else []
    if (noise := population.noise) is not None and noise.for_all:
        typical = (
            "a reading's typical SD" if population.of_readings else "the typical standard error"
        )
        sentences.append(
            f"The errors were pooled: {typical} is {number(noise.variance**0.5)}, "
            f"which adds {noise.df:,.1f} degrees of freedom to each unit."
        )
        if noise.variance_function is not None:
            sentences.append("That varies with the level of the value, and the errors follow it.")
    if population.kurtosis is not None:
        sentences.append(
            f"The readings have an excess kurtosis of about {population.kurtosis.excess:.2g}, so "
            "each variance counts for fewer degrees of freedom."
        )
    if population.dispersion is not None and population.repeated:
        sentences.append(
            "A unit's rows differ by more than their own errors. The intervals allow for that."
        )
    if not isinstance(model := population.models, Model):
        return [*sentences, f"Each of {counted(len(model), 'group')} has its own prior."]
    if model.fit is None:
        return sentences
    sentences.append(f"The prior is {model.fit.description}.")
    if model.trend is not None and population.given is None:
        sentences.append(f"That prior is relative to a trend in {model.trend.shape.causes}.")
    sentences += _hypotheses(model.fit)
    if model.fit.gap is not None:
        sentences.append(
            f"Its log-likelihood is within {max(model.fit.gap, 1e-9):.1g} of the best."
        )
    return sentences


def _hypotheses(fit: Fit) -> list[str]:
    """What was found beyond the shape of the prior, with its weight where that is in doubt."""
    weights: defaultdict[str, float] = defaultdict(float)
    for chance, each in fit.rivals():
        hypothesis, found = each.hypothesis, []
        if hypothesis.variance_function is not None:
            found.append(_FOLLOW_VALUES)
        if (trend := hypothesis.size_trend) is not None:
            found += ["The prior's centre follows each row's precision."] * bool(trend.coefficients)
            found += ["The prior's spread follows each row's error."] * bool(trend.power)
        if (rule := hypothesis.selection) is not None:
            found.append(f"The prior is that of all rows, of which the table kept: {rule}.")
        for text in found:
            weights[text] += chance
    return [
        text
        if weight > 0.995
        else f"With a weight of {percent(weight)}: {text[0].lower()}{text[1:]}"
        for text, weight in weights.items()
    ]
