"""The one kind of result that `estimate` and `shrink` return."""

from bestguess.result.result import Result
from bestguess.result.shrinkage import Shrinkage

__all__ = ["Result", "Shrinkage"]
