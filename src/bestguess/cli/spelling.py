"""Messages name Python's keywords; the command line shows them as its own options."""

import re

from bestguess.cli.options import OPTIONS, flags_of


def respell(text: str) -> str:
    """
    >>> respell("Give `known_mean=`, `equal_sd=True`, `kind='shortest'` or use `shrink.rates`.")
    'Give --known-mean, --equal-sd, --interval shortest or use bestguess shrink rates.'
    """
    return re.sub(r"`([\w.]+)(?:=([^`]*))?`", _as_option, text)


def _as_option(match: re.Match[str]) -> str:
    name, value = match[1], (match[2] or "").strip("\"'")
    if re.fullmatch(r"(estimate|shrink|compare)(\.\w+)?", name):
        return "bestguess " + name.replace(".", " ").replace("_", "-")
    if name not in OPTIONS:
        return match[0]
    flag = next(flag for flag in flags_of(name) if flag.startswith("--"))
    return flag if value in ("", "True") else f"{flag} {value}"
