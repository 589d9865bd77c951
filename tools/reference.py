"""`python -m tools.reference` builds docs/reference.md from the docstrings."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path

import bestguess
from bestguess import compare, estimate, losses, partitioned, priors, shrink
from bestguess.decisions.evidence import Evidence
from bestguess.decisions.spread import Spread
from bestguess.estimate.joint import MeanAndSd, Region
from bestguess.learning.check import Check
from bestguess.result.choosing import Decision
from bestguess.result.posterior import Posterior
from bestguess.result.ranking import Ranks
from bestguess.result.totalling import Total

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
RESULTS = [bestguess.Result, Posterior, Evidence, Decision, Total, Ranks, Spread, Check]
RESULTS += [MeanAndSd, Region, compare.Comparison, partitioned.Outcome]
# Public in name only, for the other layers of the package.
INTERNAL = {"asked", "of", "read_all", "should_stream"}
OPENING = """# Reference

Built from the docstrings by `make reference`. The examples use a module's own names."""


def prose(thing: object) -> str:
    """The docstring, with its examples fenced."""
    text = inspect.cleandoc(thing.__doc__ or "")
    return re.sub(r"^>>>.*(\n.+)*", r"```python\n\g<0>\n```", text, flags=re.M)


def call(name: str, function: object) -> str:
    signature = inspect.signature(function)
    kept = [
        parameter.replace(annotation=parameter.empty)
        for parameter in signature.parameters.values()
        if parameter.name != "self"
    ]
    return f"`{name}{inspect.Signature(kept)}`"


def described_fields(kind: type) -> Iterator[str]:
    """The fields of a record, where users read them."""
    pattern = r'^    ([a-z]\w*): .+\n(?:    """((?s:.+?))""")?'
    for name, text in re.findall(pattern, inspect.getsource(kind), flags=re.M):
        yield f"- `{name}`" + (f": {' '.join(text.split())}" if text else "")


def members(kind: type) -> Iterator[str]:
    for name, member in vars(kind).items():
        function = getattr(member, "fget", getattr(member, "compute", member))
        if name[0] == "_" or name in INTERNAL or not inspect.isfunction(function):
            continue
        if function.__name__ == name:
            yield f"**{call(name, function) if function is member else f'`{name}`'}**"
            yield prose(function)


def paragraphs() -> Iterator[str]:
    yield OPENING
    for module in (estimate, shrink, compare, priors, losses, partitioned):
        short = module.__name__.split(".")[-1]
        yield from (f"## `{short}`", prose(module))
        for name in module.__all__:
            if (thing := getattr(module, name)) in RESULTS or name in INTERNAL:
                continue
            yield f"### `{short}.{name}`"
            if not (inspect.isclass(thing) and issubclass(thing, Exception)):
                yield call(name, thing)
            yield prose(thing)
            yield from members(thing) if thing is priors.Prior else ()
    yield from ("## `discrepancy`", call("discrepancy", bestguess.discrepancy))
    yield from (prose(bestguess.discrepancy), "## `InputError`", prose(bestguess.InputError))
    yield "## What the functions return"
    for kind in RESULTS:
        yield from (f"### `{kind.__name__}`", prose(kind))
        if kind not in (bestguess.Result, Posterior, MeanAndSd):
            yield "\n".join(described_fields(kind))
        yield from members(kind)


def page() -> str:
    return "\n\n".join(filter(None, paragraphs())) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
