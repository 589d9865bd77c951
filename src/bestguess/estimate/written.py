"""From what the user wrote for `estimate.model` to a family and a prior, with every check."""

from collections.abc import Callable, Mapping
from os import PathLike
from typing import Any

import numpy as np

from bestguess import priors
from bestguess.errors import InputError, unknown_name
from bestguess.models.own.family import Family, Parameter, WrittenReadings
from bestguess.models.readings import ScipyReadings, total_mass
from bestguess.numerics.arrays import Array, floats
from bestguess.priors.families import as_plain

_EXAMPLE = 'as in {"rate": (0, inf)}'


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


def family_of(
    parameters: tuple[Parameter, ...],
    readings: Array,
    *,
    family: Any,
    log_likelihood: Any,
    support: Any,
    discrete: bool,
    fixed: Mapping[str, Any],
) -> Family:
    if (family is None) == (log_likelihood is None):
        raise InputError("Give the model once: as a SciPy `family`, or as a `log_likelihood`.")
    if any(np.ndim(value) for value in fixed.values()):
        raise InputError("Each value in `fixed` must be one number: all readings share one model.")
    if family is None:
        ends = (-np.inf, np.inf) if support is None else support
        if not callable(ends):
            both = _range(ends, "`support`")
        log_density = _by_name(log_likelihood, "log_likelihood", parameters, fixed)
        limits = _by_name(ends, "support", parameters, fixed) if callable(ends) else lambda *_: both
        hints = tuple(np.quantile(readings, [0, 0.5, 1]).tolist()) if readings.size else ()
        chosen = Family(
            parameters, lambda own: WrittenReadings(discrete, log_density, limits, hints, own)
        )
    elif support is not None or discrete:
        raise InputError("A SciPy `family` knows its own `support` and whether it is `discrete`.")
    else:
        make = _by_name(family, "family", parameters, fixed)
        if not hasattr(make(*(own.coordinate.back(np.zeros(1)) for own in parameters)), "support"):
            raise InputError(
                "`family` must give a SciPy distribution, as lambda rate: stats.poisson(rate) "
                "does. For a formula, use `log_likelihood`."
            )
        chosen = Family(parameters, lambda own: ScipyReadings.of(make, own))
    _check_shape(chosen)
    return chosen


def _check_shape(family: Family) -> None:
    try:
        shape = family.at(np.zeros((len(family.parameters), 1))).logpdf(np.ones((3, 1))).shape
    except ValueError as error:
        if isinstance(error, InputError):
            raise
        shape = ()
    if shape != (3, 1):
        raise InputError(
            "The model must be that of one reading, the same for all. It gives one log density "
            "for each reading and each value of the parameters, and sums nothing."
        )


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


def log_prior_of(
    prior: Any, family: Family, readings: Array
) -> tuple[Callable[[Array], Array], str]:
    """The log prior density of a place, and its name."""
    if prior is None or (isinstance(prior, str) and prior.lower() == "jeffreys"):
        return _jeffreys(family, readings), "Jeffreys' prior, computed from the model"
    if isinstance(prior, str | PathLike):
        prior = priors.parse(str(prior))
    if callable(prior):
        density = _by_name(prior, "prior", family.parameters, {})

        def log_density(*values: Array) -> Array:
            heights = floats(density(*values))
            if (heights < 0).any():
                raise InputError("`prior` gave a negative number. Give the density, not its log.")
            return np.log(heights)

        name = "your prior"
    elif isinstance(prior, priors.Flat):
        log_density, name = (lambda *values: np.zeros(1)), "a flat prior"
    elif family.nuisance or (one := (plain := as_plain(prior)).distribution()).points is not None:
        raise InputError("Give `prior` as a joint density: a function of all the parameters.")
    else:
        log_density, name = (
            (lambda *values: one.logpdf(values[0][:, None])[:, 0]),
            f"the prior {plain}",
        )

    def log_prior(place: Array) -> Array:
        stretch = sum(
            own.coordinate.log_slope(u) for own, u in zip(family.parameters, place, strict=True)
        )
        return log_density(*family.values(place)) + stretch

    return log_prior, name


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
    unit = 1.0 if family.quantity.bounded else max(1.0, 1e-3 * np.abs(readings).max())
    return lambda place: family.log_jeffreys(place[0], 1e-4 * unit)
