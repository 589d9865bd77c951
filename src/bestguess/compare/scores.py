"""`compare.means`."""

from typing import Any

import numpy as np

from bestguess import losses, priors
from bestguess.compare.comparison import Comparison
from bestguess.compare.settings import crossed, entrants, setting, single
from bestguess.decisions.points import loss_for
from bestguess.errors import InputError, unknown_name
from bestguess.models.measurements.normal import NormalMeasurement
from bestguess.numerics.arrays import quiet
from bestguess.priors.families import Plain, as_plain
from bestguess.priors.written import read_prior
from bestguess.risk.scores import CRITERIA, Estimator, Trial
from bestguess.tables.text import percent

_USUAL = ("mle", "map", "posterior-mean")


@quiet
def means(
    *,
    prior: Any,
    se: Any,
    repeats: Any = 1,
    true: Any = None,
    observed: Any = None,
    true_prior: Any = None,
    loss: losses.LossLike | None = None,
    estimators: Any = None,
    level: float = 0.95,
) -> Comparison:
    """The raw score against the answers of a prior, where each test is N(truth, se²).

    Risk, bias, coverage and nearness are averages over the whole population; or over the tests of
    one `true` value; or among those who got one `observed` score. A score is the mean of `repeats`
    tests. The population follows `true_prior`, if `prior` is wrong about it.

    The estimators are `mle`, `map` and `posterior-mean`. `estimators` may also hold
    `posterior-median`, `bayes` (the best under `loss`) and, in Python, vectorised functions of
    the score.

    >>> means(prior="normal(110, 15)", se=10).table()["risk"].round(2).to_list()
    [100.0, 69.23, 69.23]
    """
    if true is not None and (observed is not None or true_prior is not None):
        raise InputError("`true` fixes the truth. Leave out `observed` and `true_prior` with it.")
    assumed = _given(prior, "prior")
    actual = assumed if true_prior is None else _given(true_prior, "true_prior")
    if isinstance(actual, priors.Flat) and true is None and observed is None:
        raise InputError(
            "A flat prior is no population to average over. "
            "Give `true`, `observed` or a proper `true_prior`."
        )
    if not 0 < single(level, "level") < 1:
        raise InputError(f"`level` must lie between 0 and 1, such as 0.95; not {level}.")
    chosen = loss_for(NormalMeasurement.quantity, loss)
    field = entrants(_USUAL if estimators is None else estimators, lambda x: _named(x, chosen))
    tests = {
        "se": setting(se, "se", least=1e-100),
        "repeats": setting(repeats, "repeats", least=1, most=1e9, whole=True),
    }
    given = {"true": true, "observed": observed}
    fixed = {name: setting(value, name) for name, value in given.items() if value is not None}
    settings = crossed(**tests, **fixed)

    belief = assumed.distribution()
    population = belief if actual is assumed else actual.distribution()
    answers = []
    for error, count in zip(*crossed(**tests).values(), strict=True):
        trial = Trial(list(field.values()), belief, error, count, chosen, level)
        if "true" in fixed:
            answer = trial.at(fixed["true"])
        elif "observed" in fixed:
            answer = trial.among(fixed["observed"], population)
        else:
            answer = trial.over(population)
        bias = answer[:, CRITERIA.index("bias")]
        bias[np.abs(bias) < 1e-7 * trial.error] = 0.0
        answers.append(answer)
    first = 0 if "observed" in fixed else 1
    figures = {
        label: dict(zip(CRITERIA[first:], own[first:], strict=True))
        for label, own in zip(field, np.concatenate(answers, axis=-1), strict=True)
    }
    return Comparison(settings, figures, str(chosen), _method(assumed, actual, [*fixed], level))


def _given(prior: Any, name: str) -> Plain:
    if isinstance(prior := read_prior(prior), str):
        raise InputError(
            f"There is no table to learn {prior!r} from. "
            f"Write `{name}` out, as in 'normal(110, 15)', or give a saved one."
        )
    return as_plain(prior)


def _named(name: Any, loss: losses.Loss) -> tuple[str, Estimator]:
    known: dict[str, Estimator] = {
        "mle": None,
        "map": losses.ZeroOne(),
        "posterior-mean": losses.Squared(),
        "posterior-median": losses.Absolute(),
        "bayes": loss,
    }
    if (label := str(name).strip().lower().replace("_", "-")) not in known:
        raise unknown_name("estimator", name, known)
    return label, known[label]


def _method(assumed: Plain, actual: Plain, fixed: list[str], level: float) -> list[str]:
    population = f"the population {actual!s:.120}"
    average = {
        "": f"over {population}, each member with a score of its own",
        "true": "over repeated scores of one true value",
        "observed": f"among the members of {population} who got the observed score",
    }["".join(fixed)]
    return [
        f"The figures are averages {average}.",
        f"The raw score is mle; the Bayes estimates assume {assumed!s:.120}.",
        f"Coverage is that of the {percent(level)} confidence interval for mle, and of the "
        "credible interval for the others. Nearness is the chance of losing less than mle, ties "
        "counting half.",
    ]
