"""The checks on what a comparison is asked for."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import numpy as np

from bestguess.errors import InputError
from bestguess.numerics.arrays import Array, floats

Known = TypeVar("Known")

MOST_SETTINGS = 10_000
_LARGEST = 1e100


def setting(
    given: Any, name: str, *, least: float = -_LARGEST, most: float = _LARGEST, whole: bool = False
) -> Array:
    """A number, or a list of them."""
    limit_settings(len(given) if isinstance(given, range) else 1)
    try:
        values = np.atleast_1d(floats(given))
    except (TypeError, ValueError, OverflowError):
        values = np.empty(0)
    if values.ndim > 1 or not values.size:
        raise InputError(f"`{name}` must be a number or a list of numbers, not {given!r:.60}.")
    wrong = ~((values >= least) & (values <= most)) | (whole & (values != np.floor(values)))
    if wrong.any():
        wanted = "a finite number" if least < 0 and most == _LARGEST else "a positive number"
        if most < _LARGEST:
            wanted = f"a {'whole ' * whole}number from {least:,.0f} to {most:,.0f}"
        raise InputError(f"`{name}` must be {wanted}, not {values[wrong][0]:g}.")
    return values


def single(given: Any, name: str, **limits: Any) -> float:
    values = setting(given, name, **limits)
    if values.size > 1:
        raise InputError(f"`{name}` takes one number here, not {values.size}.")
    return float(values[0])


def crossed(**settings: Array) -> dict[str, Array]:
    """Every combination, with the last setting changing fastest."""
    limit_settings(math.prod(values.size for values in settings.values()))
    grids = np.meshgrid(*settings.values(), indexing="ij")
    return {name: grid.ravel() for name, grid in zip(settings, grids, strict=True)}


def limit_settings(count: int) -> None:
    if count > MOST_SETTINGS:
        raise InputError(f"A comparison takes at most {MOST_SETTINGS:,} settings, not {count:,}.")


def entrants(
    given: Any, find: Callable[[Any], tuple[str, Known]]
) -> dict[str, Known | Callable[..., Any]]:
    """Estimators by label, from a name or a function, a list of them, or a dictionary."""
    if isinstance(given, str):
        given = given.split(",")
    pairs: Iterable[tuple[Any, Any]]
    if isinstance(given, Mapping):
        pairs = given.items()
    else:
        pairs = ((None, each) for each in (given if isinstance(given, Iterable) else [given]))
    found: dict[str, Known | Callable[..., Any]] = {}
    for label, each in pairs:
        if isinstance(each, Mapping):
            found |= entrants(each, find)
            continue
        name, estimator = (_label(each, found), each) if callable(each) else find(each)
        found[name if label is None else str(label)] = estimator
    if not found:
        raise InputError("`estimators` is empty. Name at least one, or leave it out for all.")
    return found


def _label(function: Callable[..., Any], taken: Mapping[str, Any]) -> str:
    name = getattr(function, "__name__", "own").replace("<lambda>", "own")
    return f"{name} {len(taken) + 1}" if name in taken else name
