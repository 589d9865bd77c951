"""The one error that users are meant to see."""

from collections.abc import Iterable


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the way out."""


def unknown_name(kind: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among `choices`, with the nearest one."""
    from difflib import get_close_matches

    known = list(choices)
    nearest = get_close_matches(str(name), known, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listed = ", ".join(map(repr, known[:20])) + (", ..." if len(known) > 20 else "")
    return InputError(f"There is no {kind} {name!r}.{hint} The choices are {listed}.")
