"""The best single number for each noisy measurement, with an interval that can be trusted."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bestguess.errors import InputError

if TYPE_CHECKING:
    from bestguess import compare, estimate, losses, partitioned, priors, shrink
    from bestguess.models.discrepancy import discrepancy
    from bestguess.result import Result

__all__ = [
    "InputError",
    "Result",
    "compare",
    "discrepancy",
    "estimate",
    "losses",
    "partitioned",
    "priors",
    "shrink",
]

_HOMES = {"Result": "bestguess.result", "discrepancy": "bestguess.models.discrepancy"}


def __getattr__(name: str) -> Any:
    # Imported on use, so that `bestguess --help` does not wait for NumPy.
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    if name in __all__:
        return import_module(f"bestguess.{name}")
    raise AttributeError(f"module 'bestguess' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
