"""The verbs and their quantities. Listing them here lets help appear before NumPy is loaded."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

VERBS = {
    "estimate": "From a small sample, or one for each group, and no other knowledge",
    "shrink": "From noisy measurements of many members of one population",
    "compare": "Rival estimators side by side, by their risk or on your readings",
}

QUANTITIES = {
    "estimate": {
        "sd": "the standard deviation of normal readings",
        "variance": "their variance",
        "mean": "their mean",
        "mean-and-sd": "both at once",
        "cv": "their coefficient of variation",
        "proportion": "a proportion, from successes and trials",
        "rate": "a rate of events, from a count and an exposure",
        "failure-rate": "a rate of failure, from lifetimes",
        "uniform-maximum": "the upper end of a uniform range",
        "correlation": "the correlation of paired readings",
        "difference": "the difference of two means",
        "effect-size": "a mean or a difference, in SDs",
        "variance-ratio": "the ratio of two variances",
        "rate-ratio": "the ratio of two rates",
    },
    "shrink": {
        "means": "estimates with standard errors, or replicates",
        "proportions": "successes of trials",
        "rates": "counts over exposures",
        "variances": "sample variances, or replicates",
    },
    "compare": {
        "variance": "estimators of a normal variance",
        "sd": "estimators of a standard deviation",
        "means": "a raw score against the answers of a prior",
    },
}

_EXAMPLES = """\
Examples:
  bestguess estimate sd 10.1 10.3
  bestguess estimate sd assays.xlsx --value result --by lot -o sd.xlsx
  bestguess shrink means 125 --se 10 --prior 'normal(110, 15)'
  bestguess shrink means tests.csv --value lift --se se --report report.html
  bestguess compare variance --n 5"""


def overview(verb: str | None = None) -> str:
    """The help for the whole program, or for one verb."""
    sections = [
        f"Usage: bestguess {verb or 'VERB'} QUANTITY [FILE | NUMBERS...] [OPTIONS]",
        "The best single number for each noisy measurement, with an interval that can be trusted.",
    ]
    for name in [verb] if verb else VERBS:
        listed = (f"  {quantity:<17}{what}" for quantity, what in QUANTITIES[name].items())
        sections.append("\n".join([f"{name}: {VERBS[name]}", *listed]))
    sections += [] if verb else [_EXAMPLES]
    return "\n\n".join([*sections, "For a command's options: bestguess VERB QUANTITY --help"])


def function_of(verb: str, quantity: str) -> Callable[..., Any]:
    return getattr(import_module(f"bestguess.{verb}"), quantity.replace("-", "_"))


def name_and_version() -> str:
    from importlib.metadata import version

    return f"bestguess {version('bestguess')}"
