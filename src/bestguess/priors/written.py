"""Priors as the command line writes them."""

import ast
import os
import re
from typing import Any, get_args

from bestguess.errors import InputError, unknown_name
from bestguess.priors.base import Prior, parameters
from bestguess.priors.families import Written
from bestguess.priors.storage import load

_LONGEST = 100_000
_FAMILIES = {str(kind.__struct_config__.tag): kind for kind in get_args(Written)}
LEARNED = frozenset(
    [
        "auto",
        "beta",
        "gamma",
        "hierarchical",
        "inverse-gamma",
        "normal",
        "npmle",
        "point-laplace",
        "point-normal",
        "scale-mixture",
        "student",
        "unimodal",
    ]
)
"""The families that can be learned. A file that has such a name does not hide the family."""


def parse(text: str) -> Prior | str:
    """A prior written out, or the one in a saved file. A family's name comes back as it is.

    >>> parse("inverse-gamma(3, 2)"), parse("npmle")
    (InverseGamma(shape=3.0, scale=2.0), 'npmle')
    """
    text = text.strip()
    if len(text) > _LONGEST:
        raise InputError(f"A prior can be written in at most {_LONGEST:,} characters.")
    if (name := re.sub("[_ ]", "-", text.lower())) == "flat":
        return _FAMILIES["flat"]()
    if name in LEARNED or (re.fullmatch(r"[a-z-]*", name) and not os.path.isfile(text)):  # noqa: PTH113
        return name
    if os.path.isfile(text) or not re.match(r"[A-Za-z_ -]+\(", text) or text.endswith(".json"):  # noqa: PTH113
        return load(text)
    spelled = re.sub(r"(?i)inverse[-_ ]?gamma", "inverse_gamma", text).replace("−", "-")
    try:
        # Only read as Python's syntax, never run.
        prior = _value(ast.parse(spelled.lower(), mode="eval").body)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError) as error:
        if isinstance(error, InputError):
            raise
        prior = None
    if not isinstance(prior, Prior):
        raise InputError(
            f"The prior {text[:80]!r} cannot be read. Write it like 'normal(110, 15)' or "
            "'mixture([normal(0, 1), laplace(0, 3)], [0.9, 0.1])'."
        )
    return prior


def read_prior(prior: Any) -> Any:
    """An argument with any text or path in it parsed. Anything else comes back as it is."""
    if isinstance(prior, os.PathLike):
        return load(prior)
    return parse(prior) if isinstance(prior, str) else prior


def _value(node: ast.expr) -> Any:
    if isinstance(node, ast.List | ast.Tuple):
        return [_value(item) for item in node.elts]
    if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name)):
        return ast.literal_eval(node)
    name = node.func.id.replace("_", "-")
    if (family := _FAMILIES.get(name)) is None:
        raise unknown_name("prior", name, _FAMILIES)
    arguments = [_value(argument) for argument in node.args]
    keywords = {str(keyword.arg): _value(keyword.value) for keyword in node.keywords}
    try:
        return family(*arguments, **keywords)
    except TypeError:
        raise InputError(
            f"Write that prior as {name}({', '.join(parameters(family))}), "
            "with a point as the decimal mark."
        ) from None
