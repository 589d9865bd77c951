"""A call of `shrink` in three steps, so that its table may also come in parts."""

import inspect
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial, wraps
from numbers import Real
from typing import Any, Literal, ParamSpec

import numpy as np

from bestguess import priors
from bestguess.distributions.mapped import Map
from bestguess.errors import InputError
from bestguess.learning.families import families, family_named
from bestguess.learning.fit import Family, Options
from bestguess.learning.passes import InMemory, Passes
from bestguess.learning.population import Population, given_population, learn_population
from bestguess.models.belief import Belief, MappedBelief
from bestguess.models.posterior import MeasuredBelief
from bestguess.models.quantity import Quantity
from bestguess.models.selection import Rule
from bestguess.numerics.arrays import Array, quiet
from bestguess.priors.base import Subject
from bestguess.priors.written import read_prior
from bestguess.result import Result, Shrinkage
from bestguess.shrink import remarks
from bestguess.shrink.measured import Measured, Units, measured
from bestguess.tables.arguments import Arguments
from bestguess.tables.calls import written_call

Call = ParamSpec("Call")

RATIO = Quantity("true ratio", lower=0.0)


@dataclass(frozen=True, eq=False)
class Job:
    """`measure` each part of the table, `learn` from all of them, then `answer` each."""

    subject: Subject
    quantity: Quantity
    units: Callable[[Arguments], Units]
    prior: Family | Population
    options: Options
    data: Any
    by: Any
    context: dict[str, Any]
    """The arguments `covariates`, `within` and `weights`."""

    @classmethod
    def of(
        cls,
        subject: Subject,
        quantity: Quantity,
        units: Callable[[Arguments], Units],
        *,
        data: Any,
        prior: Any,
        by: Any,
        centre: Any = None,
        kept: Rule | Literal["all"] | None = None,
        **context: Any,
    ) -> "Job":
        if isinstance(prior := read_prior(prior), str):
            chosen: Family | Population = family_named(prior, quantity)
        else:
            _refuse_other_scale(prior, subject)
            chosen = given_population(prior, quantity)
            _refuse_unused(chosen, context)
        if isinstance(kept, Rule) and isinstance(chosen, Family):
            _refuse_unselective(chosen, context)
        options = replace(
            _options(chosen, centre, quantity), kept=kept, plain_scale=subject == "means"
        )
        return cls(subject, quantity, units, chosen, options, data, by, context)

    def run(self) -> Result:
        table = self.measure(self.data)
        return self.answer(
            table, self.learn(InMemory(table.rows), replicates=table.units.replicates)
        )

    def measure(self, data: Any) -> Measured:
        inputs = Arguments(data, by=self.by)
        return measured(inputs, self.units(inputs), **self.context)

    def learn(self, passes: Passes, *, replicates: bool) -> Population:
        untie = self.subject == "variances" and not _is_inverse_gamma(self.prior)
        population = learn_population(
            passes, self.prior, self.options, of_readings=replicates, untie=untie
        )
        return replace(population, subject=self.subject)

    @quiet
    def answer(self, table: Measured, population: Population) -> Result:
        rows = population.adjusted(table.rows)
        notes = table.layout.notes + remarks.notes(table, rows, population)
        belief: Belief = MeasuredBelief(
            population.posterior(rows), rows.data.observations(), rows.data
        )
        if table.units.ratio:
            belief = MappedBelief.of(belief, Map(np.exp, inverse=_log))
        return Result(
            belief=belief,
            quantity=RATIO if table.units.ratio else self.quantity,
            layout=table.layout,
            notes=notes,
            method=partial(remarks.method, population),
            shrinkage=Shrinkage(rows, population, table.raw(), table.units.warnings),
        )


def runs(plan: Callable[Call, Job]) -> Callable[Call, Result]:
    """Make a verb of a function that plans its job. That stays at hand as `__wrapped__`."""

    @wraps(plan)
    def verb(*arguments: Call.args, **keywords: Call.kwargs) -> Result:
        result = plan(*arguments, **keywords).run()
        return replace(result, call=written_call(plan, arguments, keywords))

    vars(verb)["__signature__"] = inspect.signature(plan).replace(return_annotation=Result)
    return verb


def _log(ratio: Array) -> Array:
    return np.log(np.maximum(ratio, 0.0))


def _refuse_other_scale(prior: Any, subject: Subject) -> None:
    """A plain prior is on the scale of the true values, but a trend is on its quantity's own."""
    for inner in _wrapped(prior):
        _refuse_other_scale(inner, subject)
    if not isinstance(prior, priors.Prior) or prior.describes in (None, subject):
        return
    if prior.describes == "ratios":
        raise InputError(
            "This prior is of the logs of ratios. Use it in `shrink.means` with `ratio=True`, "
            "or leave out `prior` to learn one from these rows."
        )
    if subject == "ratios":
        raise InputError(
            f"This prior was learned from {prior.describes}, not from ratios, whose prior is of "
            "their logs. Leave out `ratio`, or learn the prior with `ratio=True` too."
        )
    if isinstance(prior, priors.Trending | priors.Averaged | priors.Overdispersed):
        raise InputError(
            f"What this prior learned holds for {prior.describes} only. Use it in "
            f"`shrink.{prior.describes}`, or leave out `prior` to learn one from these rows."
        )


def _wrapped(prior: Any) -> Iterable[priors.Prior]:
    match prior:
        case priors.Pooled() | priors.Overdispersed():
            return [prior.prior]
        case priors.Grouped():
            return prior.priors.values()
        case priors.Mixture():
            return prior.priors
    return ()


def _refuse_unused(population: Population, context: dict[str, Any]) -> None:
    models = population.every_model()
    used = {
        "covariates": any(model.trend and model.trend.shape.terms for model in models),
        "within": isinstance(population.models, dict),
    }
    for name, is_used in used.items():
        if context[name] is not None and not is_used:
            raise InputError(
                f"The given prior does not depend on `{name}`. Leave that out, or learn a prior."
            )


def _refuse_unselective(family: Family, context: dict[str, Any]) -> None:
    if not family.selects:
        raise InputError(
            f"The family {family.name} cannot allow for `kept`. Leave out `prior`: the default can."
        )
    if context["covariates"] is not None:
        raise InputError(
            "A trend in `covariates` cannot allow for `kept`. Leave them out, give categories as "
            "`within`, or use all the results."
        )


def _is_inverse_gamma(prior: Any) -> bool:
    """That family has an answer of its own for a variance of 0, as in limma."""
    match prior:
        case Family():
            return prior.name == "inverse-gamma"
        case Population():
            return _is_inverse_gamma(prior.given)
        case priors.Grouped():
            return any(map(_is_inverse_gamma, prior.priors.values()))
        case priors.Trending():
            return _is_inverse_gamma(prior.residual)
    return isinstance(prior, priors.InverseGamma)


def _options(prior: Family | Population, centre: Any, quantity: Quantity) -> Options:
    if centre is None:
        return Options()
    if not (isinstance(prior, Family) and prior.centred):
        takers = ", ".join(name for name, family in families(quantity).items() if family.centred)
        raise InputError(f"This prior has its own centre. `centre` is for the families {takers}.")
    if isinstance(centre, str) and centre == "estimate":
        return Options("estimate")
    if not (isinstance(centre, Real) and math.isfinite(centre)):
        raise InputError(f"`centre` must be a number or 'estimate', not {centre!r}.")
    return Options(float(centre))
