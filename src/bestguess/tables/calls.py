"""A call written out, so that a report can say how to repeat it."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

_MOST_NUMBERS, _LONGEST = 30, 400


def written_call(
    verb: Callable[..., Any], arguments: Sequence[Any], keywords: Mapping[str, Any]
) -> str:
    """The call as Python. A table or a long array appears under the name of its parameter.

    >>> from bestguess import priors, shrink
    >>> written_call(shrink.means, [np.zeros(99)], {"se": 10, "prior": priors.Normal(0, 2)})
    'shrink.means(values, se=10, prior=priors.Normal(mean=0.0, sd=2.0))'
    """
    names = inspect.signature(verb).parameters
    leading = (written(value, name) for name, value in zip(names, arguments, strict=False))
    named = (f"{name}={written(value, name)}" for name, value in keywords.items())
    return f"{verb.__module__.split('.')[1]}.{verb.__name__}({', '.join([*leading, *named])})"


def written(value: Any, name: str) -> str:
    """A short value as Python writes it; any other by `name`."""
    if isinstance(value, np.ndarray | np.generic) and value.size <= _MOST_NUMBERS:
        value = value.tolist()
    if isinstance(value, list | tuple) and len(value) <= _MOST_NUMBERS:
        items = [written(item, "") for item in value]
        return f"[{', '.join(items)}]" if all(items) else name
    if value is None or isinstance(value, str | Real):
        return repr(value)
    package, _, home = type(value).__module__.partition(".")
    if package == "bestguess" and (home := home.split(".")[0]) in ("priors", "losses"):
        return f"{home}.{value!r}" if len(repr(value)) <= _LONGEST else name
    return name
