"""Every option, declared once. A command has those that are keywords of its functions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from bestguess import losses
from bestguess.cli.typed import decimal_mark, number, number_or_word, whole_number


@dataclass(frozen=True)
class Option:
    help: str
    takes: str | None = None
    """What help calls its value; None for a switch."""
    convert: Callable[[str], Any] = str
    many: bool = False
    choices: Sequence[str] = ()
    flags: Sequence[str] = ()
    """Its spellings, where they are not just the keyword with hyphens."""


def _data(help: str, *flags: str) -> Option:
    """A column's name or a number; several are replicates, a pair, or one number a row."""
    return Option(help, "COLUMN|NUMBER", many=True, flags=flags)


def _columns(help: str) -> Option:
    return Option(help, "COLUMN", many=True)


def _number(help: str) -> Option:
    return Option(help, "NUMBER", number)


def _numbers(help: str) -> Option:
    return Option(help, "NUMBER", number, many=True)


def _choice(help: str, *choices: str, flags: Sequence[str] = ()) -> Option:
    return Option(help, "|".join(choices), choices=choices, flags=flags)


DATA = {
    "values": _data("the measurements; several columns are replicates", "--value", "--values"),
    "variances": _data("the variances, or the readings if no --df", "--value", "--variances"),
    "x": _data("the first sample"),
    "y": _data("the second sample"),
    "successes": _data("the number of successes"),
    "trials": _data("the number of trials"),
    "count": _data("the number of events"),
    "exposure": _data("the time, area or other amount in which they were counted"),
    "counts": _data("two numbers of events"),
    "exposures": _data("the two exposures"),
    "se": _data("the standard error"),
    "df": _data("the degrees of freedom of an estimated error or variance"),
    "lower": _data("the lower end of a 95% confidence interval, in place of --se"),
    "upper": _data("its upper end"),
    "p_value": _data("a two-sided p-value against no effect, in place of --se"),
    "t": _data("a t or z statistic, in place of --se"),
    "sample_mean": _data("the mean of readings that are not given"),
    "sample_sd": _data("the SD of readings that are not given"),
    "sample_maximum": _data("the largest of readings that are not given"),
    "sample_correlation": _data("the correlation of pairs that are not given"),
    "total_time": _data("the time on test of all items, failed or not"),
    "censored": _data("1 or TRUE for an item that had not failed by its time"),
    "n": _data("the number of readings"),
    "known_mean": _data("a true mean that is known, and so not estimated"),
    "weights": _data("how many units each row stands for"),
    "by": _columns("one answer for each distinct key"),
    "group": _columns("in a long table, which of two samples each --value is in"),
    "within": _columns("a separate prior for each distinct key"),
    "covariates": _columns("numbers or categories on which the prior may depend"),
}

MODEL = {
    "prior": Option(
        "a family to learn, a prior such as 'normal(110, 15)', or a saved file",
        "PRIOR",
    ),
    "centre": Option("where the family is centred", "NUMBER|estimate", number_or_word),
    "ratio": Option("the values are odds ratios or the like; --se is that of their log"),
    "kept": Option(
        "the rule that chose the table's rows, such as 'p < 0.05', '|z| > 3', 'value > 0.02', "
        "mostly-significant or all",
        "RULE",
    ),
    "equal_sd": Option("assume that the two samples have the same true SD"),
    "labels": Option(
        "the --group of x, then that of y (default: as they appear)", "X Y", many=True
    ),
}

COMPARISON = {
    "estimators": Option(
        "which to compare, by name or by a divisor such as n-2", "NAME", many=True
    ),
    "against": Option("the rival for nearness and dominance", "NAME"),
    "offset": _numbers("the true mean's distance from --target-mean, in SDs"),
    "target_mean": _number("the mean towards which Stein's estimator and its relatives lean"),
    "repeats": _numbers("how many tests make one score"),
    "true": _numbers("average over the measurements of this one true value"),
    "observed": _numbers("average among those who got this score"),
    "true_prior": Option("the population, if --prior is wrong about it", "PRIOR"),
}

ANSWERS = {
    "loss": Option(
        "intrinsic, squared, absolute, zero-one, relative-squared, entropy, 'quantile(0.9)' "
        "or 'linex(0.5)'",
        "LOSS",
        losses.parse,
    ),
    "level": _number("the probability that the interval holds"),
    "kind": _choice(
        "the kind of interval", "equal-tailed", "shortest", "intrinsic", flags=["--interval"]
    ),
    "threshold": _number("add the probability that the truth is above this"),
    "null": _numbers("test this value; for mean-and-sd, a mean and an SD"),
    "error_rates": Option("add false sign rates, s-values and, with a point mass, q-values"),
}

DECISIONS = {
    "decide": Option("add whether to act on --threshold, and the expected loss either way"),
    "cost_wrong": _number("the cost of acting when the truth falls short"),
    "cost_missed": _number("the cost of not acting when it does not"),
    "cost_by": _choice("whether costs count per unit of distance, or once", "distance", "mistake"),
    "one_more": Option("add what one more measurement would be worth"),
    "top": Option("select the best K rows", "K", whole_number),
    "fdr": _number("select as many rows beyond --threshold as this false discovery rate allows"),
    "two_sided": Option(
        "with --fdr, select on both sides: past ±threshold, or for a ratio past it or its inverse"
    ),
    "ranks": Option("add expected ranks, with intervals"),
    "lower_is_better": Option("prefer small values, as for defects"),
}

READING = {
    "sheet": Option("the sheet of a workbook, by name or number", "SHEET"),
    "decimal": Option("the decimal mark, where nothing settles it", "point|comma", decimal_mark),
    "totals": _choice("what to do with rows labelled Total, Mean or the like", "drop", "keep"),
    "blank_keys": _choice("whether a blank key repeats the one above it", "fill", "missing"),
    "scheduler": Option("run on a Dask cluster, such as tcp://127.0.0.1:8786", "ADDRESS"),
    "scratch": Option("a folder for the working files of a large job with no -o", "FOLDER"),
}

WRITING = {
    "output": Option(
        "write .csv, .tsv, .xlsx, .parquet or .jsonl, or a folder/ of parts",
        "FILE",
        flags=["-o", "--output"],
    ),
    "save_prior": Option("save the prior as JSON, to use again with --prior", "FILE"),
    "report": Option("write a report as one HTML file", "FILE"),
    "plot": Option("draw a picture as .png, .svg or .pdf", "FILE"),
    "plot_kind": Option("shrinkage, forest, prior, funnel, check, unit or loss", "KIND"),
    "unit": Option("the row that a picture of the kind unit or loss shows", "NAME"),
}

SECTIONS = {
    "Data": DATA,
    "Model": MODEL,
    "Comparison": COMPARISON,
    "Answers": ANSWERS,
    "Decisions": DECISIONS,
    "Reading": READING,
    "Writing": WRITING,
}
OPTIONS = {name: option for section in SECTIONS.values() for name, option in section.items()}

# `compare` shares keywords with the other verbs, but not always their meaning.
_OF_SPREADS = {"n": ("the number of readings; several, or a range such as 2..10", "NUMBER")}
_REWORDED = {
    "variance": {**_OF_SPREADS, "true": ("the true variance", "NUMBER")},
    "sd": {**_OF_SPREADS, "true": ("the true SD", "NUMBER")},
    "means": {
        "se": ("the standard error of one test", "NUMBER"),
        "prior": ("a prior such as 'normal(110, 15)', or a saved file", "PRIOR"),
        "estimators": ("which to compare, by name", "NAME"),
    },
}


def options_of(verb: str, quantity: str) -> dict[str, Option]:
    """All options, in the words of one command."""
    if verb != "compare":
        return OPTIONS
    words = {"output": ("write .csv, .tsv, .xlsx, .parquet or .jsonl", "FILE")}
    return OPTIONS | {
        name: replace(OPTIONS[name], help=help, takes=takes)
        for name, (help, takes) in (words | _REWORDED[quantity]).items()
    }


def flags_of(keyword: str) -> Sequence[str]:
    return OPTIONS[keyword].flags or [f"--{keyword.replace('_', '-')}"]
