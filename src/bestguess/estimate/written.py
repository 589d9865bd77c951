"""From what the user wrote for `estimate.model` to a family and a prior, with every check."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from bestguess import priors
from bestguess.distributions.coordinates import IDENTITY
from bestguess.errors import InputError, unknown_name
from bestguess.models.own.family import Family, Parameter, WrittenReadings
from bestguess.models.readings import ScipyReadings, total_mass
from bestguess.numerics.arrays import Array, floats
from bestguess.priors.families import as_plain
from bestguess.priors.written import read_prior

_EXAMPLE = 'as in {"rate": (0, inf)}'
_ONE_READING = (
    "The model must be that of one reading, and the same for all. It holds no array of its own, "
    "and sums nothing."
)


def parameters_of(ranges: Any, quantity: str | None) -> tuple[Parameter, ...]:
    """The parameters, with the quantity of interest first."""
    if not isinstance(ranges, Mapping) or not ranges:
        raise InputError(f"`parameters` must give each parameter's name and range, {_EXAMPLE}.")
    if quantity is not None and quantity not in ranges:
        raise unknown_name("parameter", quantity, ranges)
    names = sorted(ranges, key=lambda name: name != quantity)
    return tuple(Parameter(name, *_range(ranges[name], f"The range of {name}")) for name in names)


def _range(given: Any, what: str) -> tuple[float, float]:
    try:
        lower, upper = given
        lower, upper = (
            float(-np.inf if lower is None else lower),
            float(np.inf if upper is None else upper),
        )
    except (TypeError, ValueError):
        lower = upper = np.nan
    if not lower < upper:
        raise InputError(
            f"{what} must be a pair (lower, upper), such as (0, inf); not {given!r:.60}."
        )
    return lower, upper


def _by_name(
    function: Callable[..., Any],
    what: str,
    parameters: tuple[Parameter, ...],
    fixed: Mapping[str, Any],
) -> Callable[..., Any]:
    """The user's function, taking the parameters last and in our order."""
    names = [parameter.name for parameter in parameters]
    if both := [name for name in names if name in fixed]:
        raise InputError(f"{both[0]} is in both `parameters` and `fixed`. Leave it out of one.")
    if not callable(function):
        raise InputError(
            f"`{what}` must be a function of the parameters, such as lambda {', '.join(names)}: ..."
        )

    def call(*arguments: Array) -> Any:
        leading, values = arguments[: -len(names)], arguments[-len(names) :]
        try:
            return function(*leading, **fixed, **dict(zip(names, values, strict=True)))
        except (TypeError, ValueError) as error:
            raise InputError(
                f"`{what}` failed: {error}. It is given {', '.join(names)} by name, as NumPy "
                "arrays that broadcast."
            ) from error

    return call


def scipy_family(
    parameters: tuple[Parameter, ...], family: Any, fixed: Mapping[str, Any]
) -> Family:
    if hasattr(family, "shapes"):
        _check_names(family, [*(parameter.name for parameter in parameters), *fixed])
    make = _by_name(family, "family", parameters, fixed)
    if not hasattr(made := make(*_examples(parameters)), "support"):
        raise InputError(
            "`family` must give a SciPy distribution, as lambda rate: stats.poisson(rate) does. "
            "For a formula, use `log_likelihood`."
        )
    if np.size(made.support()[0]) > 1:
        raise InputError(_ONE_READING)
    return Family(parameters, partial(ScipyReadings.of, make))


def _check_names(family: Any, given: list[str]) -> None:
    """Against those of a SciPy family, whose `loc` is 0 and `scale` 1 unless they are given."""
    shapes = (family.shapes or "").replace(",", " ").split()
    known = [*shapes, "loc", *(["scale"] if hasattr(family, "pdf") else [])]
    for name in given:
        if name not in known:
            raise unknown_name(f"parameter of {family.name} called", name, known)
    if lacking := [name for name in shapes if name not in given]:
        raise InputError(f"{family.name} needs {lacking[0]}. Put it in `parameters` or `fixed`.")


def written_family(
    parameters: tuple[Parameter, ...],
    log_likelihood: Any,
    fixed: Mapping[str, Any],
    *,
    support: Any,
    discrete: bool,
    readings: Array,
) -> Family:
    log_density = _by_name(log_likelihood, "log_likelihood", parameters, fixed)
    if np.shape(log_density(np.ones((3, 1)), *_examples(parameters))) not in [(3, 1), (1,)]:
        raise InputError(_ONE_READING)
    if callable(support):
        ends = _by_name(support, "support", parameters, fixed)
    else:
        ends = partial(_constant, _range((None, None) if support is None else support, "`support`"))
    hints = tuple(np.quantile(readings, [0, 0.5, 1]).tolist()) if readings.size else ()
    return Family(parameters, partial(WrittenReadings, discrete, log_density, ends, hints))


def _examples(parameters: tuple[Parameter, ...]) -> list[Array]:
    return [parameter.coordinate.back(np.zeros(1)) for parameter in parameters]


def _constant(ends: tuple[float, float], *_: Array) -> tuple[float, float]:
    return ends


def check_model(family: Family, place: Array) -> None:
    """Refuse a model whose divergences would be wrong, as seen at a likely place."""
    if not abs((mass := total_mass(family.at(place[:, None]))[0]) - 1) < 1e-5:
        raise InputError(
            f"The model's density adds up to {mass:.6g}, not 1. Keep every constant in "
            "`log_likelihood`, and give its `support`, and `discrete=True` for counts."
        )
    for which, parameter in enumerate(family.parameters[1:], 1):
        if family.moves_support(place, which):
            raise InputError(
                f"The range of the readings depends on the nuisance parameter {parameter.name}. "
                "Only the quantity of interest may move it: fix the other, or write the model anew."
            )


def log_prior_of(prior: Any, family: Family, readings: Array) -> Callable[[Array], Array]:
    """The log prior density of a place."""
    if prior is None or (isinstance(prior, str) and prior.lower() == "jeffreys"):
        return _jeffreys(family, readings)
    log_density = _log_density(read_prior(prior), family)

    def log_prior(place: Array) -> Array:
        pairs = zip(family.parameters, place, strict=True)
        return log_density(family.values(place)) + sum(
            own.coordinate.log_slope(u) for own, u in pairs
        )

    return log_prior


def _log_density(prior: Any, family: Family) -> Callable[[tuple[Array, ...]], Array]:
    if isinstance(prior, priors.Flat):
        return lambda values: np.zeros(1)
    if not callable(prior):
        if family.nuisance or (distribution := as_plain(prior).distribution()).points is not None:
            raise InputError("Give `prior` as a density: a function of all the parameters.")
        return lambda values: distribution.logpdf(values[0][:, None])[:, 0]
    density = _by_name(prior, "prior", family.parameters, {})

    def log_density(values: tuple[Array, ...]) -> Array:
        if ((heights := floats(density(*values))) < 0).any():
            raise InputError("`prior` gave a negative number. Give the density, not its log.")
        return np.log(heights)

    return log_density


def _jeffreys(family: Family, readings: Array) -> Callable[[Array], Array]:
    if family.nuisance:
        names = ", ".join(parameter.name for parameter in family.parameters)
        raise InputError(
            "With several parameters no one prior is the default. "
            f"Give `prior` as a density, such as lambda {names}: ..., or give `draws`."
        )
    if any(family.moves_support(floats([u]), 0) for u in (-1.0, 1.0)):
        name = family.quantity.name
        raise InputError(
            f"The range of the readings depends on {name}, so the model has no Jeffreys prior. "
            f"Give `prior`, such as lambda {name}: 1 / {name} for a scale."
        )
    # An unbounded parameter may be in the readings' units, however large they are.
    unit = (
        max(1.0, 1e-3 * np.abs(readings).max()) if family.quantity.coordinate is IDENTITY else 1.0
    )
    return lambda place: family.log_jeffreys(place[0], 1e-4 * unit)
