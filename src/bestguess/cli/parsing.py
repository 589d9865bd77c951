"""From the words of a command to values, by keyword."""

import argparse
import inspect
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NoReturn

from bestguess.cli.options import OPTIONS, SECTIONS, flags_of, options_of
from bestguess.cli.typed import typed_number
from bestguess.errors import InputError
from bestguess.tables.text import quoted

# No word of a command can hold this, and argparse takes a word that starts with it for a value.
_SHIELD = "\0"
_OF_PRIORS = ("--prior", "--save-prior", "--centre", "--covariates", "--within")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")


def parse(
    command: str, summary: str, defaults: Mapping[str, Any], words: Sequence[str]
) -> tuple[list[str], dict[str, Any]]:
    """The words that belong to no option, and the options given among the keywords `defaults`."""
    parser = _parser(command, summary, defaults)
    # argparse would take -1e3 and -5% for options.
    shielded = [_SHIELD + word if _is_negative(word) else word for word in words]
    found, unknown = parser.parse_known_intermixed_args(shielded)
    if unknown:
        known = [flag for keyword in defaults if keyword in OPTIONS for flag in flags_of(keyword)]
        flag = unknown[0].partition("=")[0]
        nearest = get_close_matches(flag, known, n=1)
        hint = f"Did you mean {nearest[0]}?" if nearest else f"See {command} --help."
        if flag in _OF_PRIORS and command.split()[1] == "estimate":
            hint = "It takes no prior. To give or learn one, see bestguess shrink --help."
        raise InputError(f"{command} has no option {quoted(flag)}. {hint}")
    given = vars(found)
    loose = given.pop("words") or _file_after_a_list(given)
    return loose, {keyword: _converted(keyword, value) for keyword, value in given.items()}


def _parser(command: str, summary: str, defaults: Mapping[str, Any]) -> _Parser:
    worded = options_of(*command.split()[1:])
    parser = _Parser(
        prog=command,
        usage=f"{command} {'[FILE | NUMBERS...] ' if 'data' in defaults else ''}[OPTIONS]",
        description=summary.replace("%(", "% ("),
        allow_abbrev=False,
        formatter_class=_Formatter,
    )
    parser.add_argument("words", nargs="*", type=_unshielded, help=argparse.SUPPRESS)
    for title, options in SECTIONS.items():
        group = parser.add_argument_group(title)
        for keyword in (keyword for keyword in options if keyword in defaults):
            option, default = worded[keyword], defaults[keyword]
            form: dict[str, Any] = {"action": "store_true"}
            if option.takes:
                form = {"metavar": option.takes, "type": _unshielded}
                form |= {"nargs": "+", "action": "extend"} if option.many else {}
                form |= {"choices": option.choices} if option.choices else {}
            plain = isinstance(default, str | int | float) and not isinstance(default, bool)
            text = option.help + (f" (default: {default})" if plain else "")
            group.add_argument(
                *flags_of(keyword),
                dest=keyword,
                default=argparse.SUPPRESS,
                help=text.replace("%", "%%"),
                **form,
            )
    return parser


class _Formatter(argparse.HelpFormatter):
    def __init__(self, prog: str) -> None:
        super().__init__(prog, max_help_position=32)

    def _format_action_invocation(self, action: argparse.Action) -> str:
        return " ".join([", ".join(action.option_strings), str(action.metavar or "")]).strip()

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        fill = super()._fill_text
        return "\n\n".join(fill(paragraph, width, indent) for paragraph in text.split("\n\n"))


def keywords_of(function: Any) -> dict[str, Any]:
    """A function's parameters, with their defaults."""
    parameters = inspect.signature(function).parameters
    return {name: parameter.default for name, parameter in parameters.items()}


def _is_negative(word: str) -> bool:
    return word.startswith("-") and typed_number(word, ",") is not None


def _unshielded(word: str) -> str:
    return word.removeprefix(_SHIELD)


def _file_after_a_list(given: dict[str, Any]) -> list[str]:
    """In `--by lot assays.csv` the option has taken the file's name too, and gives it back."""
    for words in given.values():
        last = words[-1] if isinstance(words, list) and len(words) > 1 else None
        if last and typed_number(last) is None and (last == "-" or Path(last[:255]).is_file()):
            return [words.pop()]
    return []


def _converted(keyword: str, value: Any) -> Any:
    option = OPTIONS[keyword]
    try:
        if option.many:
            return [option.convert(word) for word in value]
        return option.convert(value) if option.takes else value
    except InputError as error:
        raise InputError(f"`{keyword}`: {error}") from error
