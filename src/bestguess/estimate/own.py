"""`estimate.model`: the intrinsic estimate, region and test for the user's own model."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bestguess.distributions.sampled import Sampled
from bestguess.errors import InputError
from bestguess.estimate import written
from bestguess.models.belief import Belief
from bestguess.models.own import draws as sampling
from bestguess.models.own.belief import IntegratedBelief
from bestguess.models.own.family import Family, Parameter
from bestguess.models.own.posterior import (
    MOST_NUISANCE,
    Marginal,
    Slices,
    check_no_peak_is_missed,
    grid_size,
    highest,
)
from bestguess.models.quantity import Quantity
from bestguess.numerics.arrays import Array, floats, quiet
from bestguess.result import Result
from bestguess.tables.arguments import Arguments
from bestguess.tables.layout import Layout
from bestguess.tables.notes import Notes
from bestguess.tables.text import counted, number

# Distinct readings, times the points of the grid over the nuisance parameters.
_MOST_TERMS = 2_000_000
_FEWEST_DRAWS = 100
_UNNAMED = "quantity"


@quiet
def model(
    values: Any = None,
    family: Any = None,
    *,
    parameters: Mapping[str, tuple[float | None, float | None]] | None = None,
    quantity: str | None = None,
    fixed: Mapping[str, float] | None = None,
    log_likelihood: Callable[..., Any] | None = None,
    support: Any = None,
    discrete: bool = False,
    prior: Any = None,
    draws: Any = None,
    n: int | None = None,
    data: Any = None,
) -> Result:
    """One parameter of any model for independent readings (Bernardo 2006, equations 14 to 17).

    `parameters` gives each one's name and range. The first, or `quantity`, is estimated; the rest
    are nuisance parameters. They are passed by name, with any that are `fixed`, to one of:

    - `family`: a SciPy family, or a function that gives a SciPy distribution;
    - `log_likelihood(x, ...)`: the log density of one reading with all its constants, on `support`
      (a pair, or a function that gives one). `discrete` says that readings are whole numbers.

    `prior` is a density of the parameters, up to a constant; for a single regular parameter it
    defaults to Jeffreys'. Or give posterior `draws` by name, each as (draws,) or (chains, draws),
    with the readings or their number `n`. The table then has the Monte Carlo error, `mc_error`.

    >>> from scipy import stats
    >>> rate = model([2, 0, 1], stats.poisson, parameters={"mu": (0, None)})
    >>> round(rate.point(), 4)
    1.0908
    """
    inputs = Arguments(data)
    readings = np.empty(0) if values is None and draws is not None else _readings(inputs, values)
    if n is not None and (readings.size or not (isinstance(n, int | np.integer) and n > 0)):
        raise InputError("`n` is a whole number that stands in for the readings, with `draws`.")
    if draws is not None and prior is not None:
        raise InputError("The `draws` already reflect their prior. Leave out `prior`.")
    if draws is not None and family is None and log_likelihood is None:
        return _from_bare_draws(draws, parameters, quantity)
    if (family is None) == (log_likelihood is None):
        raise InputError("Give the model once: as a SciPy `family`, or as a `log_likelihood`.")
    named = written.parameters_of(parameters, quantity)
    if family is None:
        chosen = written.written_family(
            named,
            log_likelihood,
            fixed or {},
            support=support,
            discrete=discrete,
            readings=readings,
        )
    elif support is not None or discrete:
        raise InputError("A SciPy `family` knows its own `support` and whether it is `discrete`.")
    else:
        chosen = written.scipy_family(named, family, fixed or {})
    if not (size := readings.size or n):
        raise InputError("The test needs the number of readings. Give them, or give `n`.")
    layout = inputs.layout(rows="samples", shown={"n": size})
    if draws is not None:
        result = _from_draws(chosen, draws, layout, size, readings)
    else:
        result = _by_quadrature(chosen, prior, layout, readings)
    if hasattr(family, "pdf") and "scale" not in {*(parameters or ()), *(fixed or ())}:
        unscaled = "`scale` is in neither `parameters` nor `fixed`, so it is taken to be 1."
        return replace(result, notes=result.notes.add(np.isinf(family.b), unscaled))
    return result


def _likelihood(family: Family, readings: Array) -> Callable[[Array], Array]:
    distinct, counts = np.unique(readings, return_counts=True)
    return partial(family.log_likelihood, readings=distinct, counts=floats(counts))


def _joint(family: Family, prior: Any, readings: Array) -> Callable[[Array], Array]:
    likelihood, log_prior = (
        _likelihood(family, readings),
        written.log_prior_of(prior, family, readings),
    )

    def log_joint(place: Array) -> Array:
        heights = likelihood(place)
        # A numerical prior is costly, and adds nothing where the readings cannot arise.
        if (possible := heights > -np.inf).any():
            heights[possible] += log_prior(place[:, possible])
        return heights

    return log_joint


def _by_quadrature(family: Family, prior: Any, layout: Layout, readings: Array) -> Result:
    distinct, count = np.unique(readings).size, family.nuisance
    log_joint = _joint(family, prior, readings)
    if count > MOST_NUISANCE or distinct * grid_size(count) > _MOST_TERMS:
        raise InputError(
            f"Quadrature cannot take {counted(distinct, 'distinct reading')} with "
            f"{counted(count, 'nuisance parameter')}. Give posterior `draws` instead."
        )
    hints = np.quantile(readings, np.linspace(0, 1, 17))
    # Checked before the prior comes in, as Jeffreys' needs a sound model.
    tempered = partial(_tempered, _likelihood(family, readings))
    written.check_model(family, highest(family, tempered, hints)[0])
    place, width = highest(family, log_joint, hints)
    if not family.quantity.bounded:
        family = family.centred(place[0], width[0])
        place[0], width[0], log_joint = 0.0, 0.5, _joint(family, prior, readings)
    posterior = Marginal.of(family.quantity, Slices(log_joint, place, width), place[0], width[0])
    check_no_peak_is_missed(log_joint, place, posterior, hints)
    belief = IntegratedBelief(
        posterior, readings.size, family, *posterior.summary(count), _likelihood(family, readings)
    )
    under = "Jeffreys' prior, computed from the model" if prior is None else "the prior you gave"
    method = [_assumed(family, readings.size), f"The posterior is under {under}."]
    return _result(belief, family.quantity, layout, lambda: method)


def _tempered(likelihood: Callable[[Array], Array], place: Array) -> Array:
    """With a slight pull to the middle, as the likelihood alone may peak at an end of the range."""
    return likelihood(place) - np.log1p(np.abs(place)).sum(axis=0)


def _readings(inputs: Arguments, values: Any) -> Array:
    sample = inputs.samples(inputs.column(values, "values", free_length=True))
    if sample.count.size > 1:
        raise InputError("`estimate.model` takes one sample. Call it once for each.")
    if not sample.readings.size:
        raise InputError("All the readings are missing. Give at least one.")
    return sample.readings


def _assumed(family: Family, size: int) -> str:
    others = ", ".join(parameter.name for parameter in family.parameters[1:])
    return (
        f"It assumes {counted(size, 'independent reading')} from your model"
        f"{f', with {others} unknown too' if others else ''}."
    )


def _spoken(parameter: Parameter) -> str:
    """Its name as it follows "the" in a sentence, where a bare symbol would not read."""
    return _UNNAMED if parameter.name == _UNNAMED else f"parameter {parameter.name}"


def _result(
    belief: Belief, of: Parameter, layout: Layout, method: Callable[[], list[str]], **more: Any
) -> Result:
    loss = "squared" if isinstance(belief, sampling.BareDraws) else "intrinsic"
    quantity = Quantity(_spoken(of), of.lower, of.upper, loss)
    notes = layout.notes + more.pop("notes", Notes())
    return Result(
        belief=belief, quantity=quantity, layout=layout, notes=notes, method=method, **more
    )


def _chains(draws: Any, parameter: Parameter) -> Array:
    """One parameter's draws, as (chains, draws)."""
    name = parameter.name
    try:
        chains = np.atleast_2d(floats(draws[name] if _is_named(draws) else draws).squeeze())
    except (KeyError, TypeError, ValueError):
        raise InputError(f"`draws` holds no array of numbers for {name}. Give one.") from None
    if chains.ndim > 2 or chains.size < _FEWEST_DRAWS:
        raise InputError(
            f"The draws of {name} have the shape {chains.shape}. Give at least {_FEWEST_DRAWS} "
            "of one number, as (draws,) or (chains, draws)."
        )
    if not ((chains > parameter.lower) & (chains < parameter.upper)).all():
        raise InputError(f"Some draws of {name} are missing, or are not inside its range.")
    if np.ptp(np.quantile(chains, [0.16, 0.84])) == 0:
        raise InputError(f"Most draws of {name} are equal. Check the sampler, or make it `fixed`.")
    # Stan gives (draws, chains).
    return chains.T if len(chains) > chains.shape[1] else chains


def _is_named(draws: Any) -> bool:
    return isinstance(draws, Mapping) or hasattr(draws, "columns")


def _from_bare_draws(draws: Any, parameters: Any, quantity: str | None) -> Result:
    if parameters is None:
        names = getattr(draws, "columns", draws) if _is_named(draws) else [quantity or _UNNAMED]
        parameters = dict.fromkeys(names, (None, None))
        if len(parameters) > 1 and quantity is None:
            raise InputError("The `draws` have several names. Say which is the `quantity`.")
    parameter = written.parameters_of(parameters, quantity)[0]
    chains = _chains(draws, parameter)
    belief = sampling.BareDraws(_sampled(chains, parameter), 1.0)
    error = float(sampling.error_of(np.mean, chains.ravel()))
    return _with_errors(belief, parameter, Layout(1, scalar=True), [chains], error, [])


def _from_draws(family: Family, draws: Any, layout: Layout, size: int, readings: Array) -> Result:
    if family.nuisance and not _is_named(draws):
        raise InputError("Give `draws` as a dictionary, with an array for each parameter.")
    every = [_chains(draws, parameter) for parameter in family.parameters]
    if len({chains.shape for chains in every}) > 1:
        raise InputError("The parameters' `draws` differ in shape. Give those of one run.")
    low, middle, high = np.quantile(every[0], [0.16, 0.5, 0.84])
    family = family.centred(middle, (high - low) / 2)
    likelihood = _likelihood(family, readings) if readings.size else None
    places = np.stack(
        [own.coordinate.forward(x.ravel()) for own, x in zip(family.parameters, every, strict=True)]
    )
    low, typical, high = np.quantile(places, [0.16, 0.5, 0.84], axis=1)
    written.check_model(family, typical)
    posterior = _sampled(every[0], family.quantity)
    belief = sampling.DrawnBelief(
        posterior, size, family, typical, (high - low) / 2, likelihood, places
    )
    said = [_assumed(family, size)]
    return _with_errors(belief, family.quantity, layout, every, belief.estimate_error(), said)


def _sampled(chains: Array, parameter: Parameter) -> Sampled:
    return Sampled(np.sort(chains, axis=None)[:, None], parameter.coordinate)


def _with_errors(
    belief: Belief, of: Parameter, layout: Layout, every: list[Array], error: float, said: list[str]
) -> Result:
    flat = every[0].ravel()
    ends = sampling.error_of(lambda batch: np.quantile(batch, [0.025, 0.975]), flat)
    estimate = "posterior mean" if isinstance(belief, sampling.BareDraws) else "intrinsic estimate"
    method = [
        *said,
        f"From {flat.size:,} draws, the Monte Carlo error in the {_spoken(of)} is {error:.2g} for "
        f"the {estimate}, and {ends[0]:.2g} and {ends[1]:.2g} for the ends of the equal-tailed "
        "95% interval.",
    ]
    r_hat = max(map(sampling.split_r_hat, every))
    doubt = f"The chains disagree (split R-hat {number(r_hat)}): run them longer."
    notes = Notes().add(r_hat > 1.05, doubt)
    return _result(
        belief, of, layout, lambda: method, notes=notes, columns={"mc_error": floats([error])}
    )
