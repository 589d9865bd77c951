"""A command, sorted into its files, its function's keywords and its other options."""

import inspect
import os
import re
import shlex
import stat
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bestguess.cli.commands import function_of
from bestguess.cli.options import ANSWERS, DATA, DECISIONS, READING, WRITING
from bestguess.cli.parsing import keywords_of, parse
from bestguess.cli.spelling import respell
from bestguess.cli.typed import number, typed_number, with_ranges
from bestguess.errors import InputError
from bestguess.result import Result
from bestguess.tables.text import quoted
from bestguess.tables.wanted import KEYS, NUMBERS, OTHERS, Wanted

# With a file these always name columns, even ones called 2023 and 2024.
_READINGS = ("values", "variances", "x", "y")
_OF_TWO_SAMPLES = ("difference", "effect-size", "variance-ratio", "rate-ratio")


@dataclass(frozen=True)
class Call:
    verb: str
    function: Callable[..., Any]
    keywords: Mapping[str, Any]
    answers: Mapping[str, Any]
    """The keywords for `Result.table`."""
    files: Sequence[str]
    wanted: Wanted
    options: Mapping[str, Any]
    """All that was given, with where to read and write."""
    text: str
    """The command, as a shell would take it again."""


def read_call(verb: str, quantity: str, words: Sequence[str]) -> Call:
    function = function_of(verb, quantity)
    own = keywords_of(function)
    command = f"bestguess {verb} {quantity}"
    spelled = with_ranges(words) if verb == "compare" else words
    loose, given = parse(command, _summary(function), _offered(verb, own) | own, spelled)
    decimal = given.get("decimal")
    files, numbers = _files_or_numbers(loose, decimal)
    if not loose and "data" in own and _names_a_column(given, decimal) and _has_piped_input():
        files = ["-"]
    first = next(iter(own))
    if numbers and (first not in DATA or first in given):
        raise InputError(f"{quoted(numbers[0])} belongs to no option. See {command} --help.")
    if files and "data" not in own:
        raise InputError(f"{command} reads no file, and {quoted(files[0])} is not an option.")
    if numbers:
        given[first] = [number(word, decimal) for word in numbers]
    keywords = {
        name: _argument(name, value, bool(files), decimal)
        for name, value in given.items()
        if name in own
    }
    if quantity in _OF_TWO_SAMPLES:
        keywords |= {name: tuple(x) for name, x in keywords.items() if _is_pair(name, x)}
    settings = {name: given.get(name) for name in ("sheet", "totals", "blank_keys")}
    if not files and (unused := (READING.keys() - {"decimal"}) & given.keys()):
        raise InputError(f"`{unused.pop()}` is about a file, and none is given.")
    answers = {name: given[name] for name in ANSWERS | DECISIONS if name in given.keys() - own}
    if null := answers.get("null"):
        answers["null"] = null[0] if len(null) == 1 else tuple(null)
    return Call(
        verb,
        function,
        keywords,
        answers,
        files,
        Wanted.of(keywords, decimal=decimal, **settings),
        given,
        f"{command} {shlex.join(words)}".strip(),
    )


def missing_keywords(function: Callable[..., Any], keywords: Mapping[str, Any]) -> list[str]:
    defaults = keywords_of(function).items()
    return [name for name, x in defaults if x is inspect.Parameter.empty and name not in keywords]


def _offered(verb: str, own: Mapping[str, Any]) -> dict[str, Any]:
    """The options that a command has besides its function's keywords, with their defaults."""
    if verb == "compare":
        reading = ["sheet", "decimal", "totals"] if "data" in own else []
        return dict.fromkeys([*reading, "output", "plot"])
    offered = dict.fromkeys(READING | WRITING) | keywords_of(Result.table)
    only_shrink = () if verb == "shrink" else ("save_prior",)
    return {name: default for name, default in offered.items() if name not in only_shrink}


def _summary(function: Callable[..., Any]) -> str:
    """A function's docstring up to its example, in the command line's spelling."""
    prose = re.split(r"\n\s*>>>", inspect.getdoc(function) or "")[0]
    return respell(prose).replace("`", "").strip()


def _files_or_numbers(words: list[str], decimal: str | None) -> tuple[list[str], list[str]]:
    def is_file(word: str) -> bool:
        if typed_number(word, decimal) is not None:
            return False
        return not re.fullmatch(r"[-+−]?[\d.,]+%?", word) or Path(word[:255]).exists()

    return (words, []) if all(map(is_file, words)) else ([], words)


def _names_a_column(given: Mapping[str, Any], decimal: str | None) -> bool:
    words = (word for name in NUMBERS for word in given.get(name, ()))
    return any(word[:1].isalpha() and typed_number(word, decimal) is None for word in words)


def _has_piped_input() -> bool:
    mode = os.fstat(0).st_mode if sys.stdin else 0
    return stat.S_ISFIFO(mode) or stat.S_ISREG(mode)


def _argument(name: str, value: Any, has_file: bool, decimal: str | None) -> Any:
    """One word is a number or a column's name, and several are a list of them."""
    if not isinstance(value, list):
        return value
    if name in DATA and name not in KEYS + OTHERS and not (has_file and name in _READINGS):
        value = [_number_or_name(word, has_file, decimal) for word in value]
    elif name in OTHERS and not has_file:
        numbers = [typed_number(word, decimal) for word in value]
        value = value if None in numbers else numbers
    return value[0] if len(value) == 1 else value


def _is_pair(name: str, value: Any) -> bool:
    """Whether an option has one summary figure for each of two samples."""
    return name not in _READINGS + KEYS and isinstance(value, list) and len(value) == 2


def _number_or_name(word: Any, has_file: bool, decimal: str | None) -> Any:
    if not isinstance(word, str):
        return word
    value = typed_number(word, decimal)
    if value is None and not has_file and word[:1] in "+-.0123456789":
        return number(word, decimal)
    return word if value is None else value
