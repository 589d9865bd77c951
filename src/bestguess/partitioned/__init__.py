"""Tables that are larger than memory or come in parts, on this machine or on a cluster."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bestguess.partitioned.sources import should_stream

if TYPE_CHECKING:
    from bestguess.partitioned.answers import Outcome
    from bestguess.partitioned.running import run
    from bestguess.partitioned.whole import read_all

__all__ = ["Outcome", "read_all", "run", "should_stream"]

_HOMES = {"Outcome": "answers", "read_all": "whole", "run": "running"}


def __getattr__(name: str) -> Any:
    # Imported on use: every command asks `should_stream`, and few need the rest.
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
