"""Saved priors: one small JSON file, with a version so that later releases can read it."""

import json
from os import PathLike
from pathlib import Path

import msgspec

from bestguess.atomic import replacing
from bestguess.errors import InputError
from bestguess.priors.base import Prior
from bestguess.priors.conditional import Saved

FORMAT = "bestguess prior"
VERSION = 2
_LARGEST = 256 << 20


class _Header(msgspec.Struct):
    format: str
    version: int


class _File(_Header, forbid_unknown_fields=True):
    prior: Saved


def save(prior: Prior, path: str | PathLike[str]) -> None:
    content = {"format": FORMAT, "version": VERSION, "prior": prior}
    try:
        # NumPy's floats are written as plain ones.
        text = msgspec.json.encode(content, enc_hook=float)
    except TypeError:
        raise InputError("A SciPy distribution cannot be saved. Use one of `priors`.") from None
    with replacing(Path(path)) as temporary:
        temporary.write_bytes(text + b"\n")


def load(path: str | PathLike[str]) -> Prior:
    """The prior that `prior.save(path)` or `--save-prior` wrote."""
    name = repr(str(path)[:200])
    try:
        with Path(path).open("rb") as file:
            raw = file.read(_LARGEST + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "Not a file name"
        raise InputError(f"The saved prior {name} cannot be opened: {cause}.") from None
    if len(raw) > _LARGEST:
        raise InputError(f"{name} is over {_LARGEST >> 20} MB, too large to be a saved prior.")
    try:
        text = raw.decode(json.detect_encoding(raw))
        header = msgspec.json.decode(text, type=_Header)
        if header.format != FORMAT or header.version < 1:
            raise ValueError("it is of another format")
        if header.version <= VERSION:
            return msgspec.json.decode(text, type=_File).prior
    except (ValueError, RecursionError) as error:
        # In our messages backticks mark keywords, which the command line turns into options.
        cause = ascii(str(error))[1:-1][:300].rstrip(".").replace("`", "'")
        raise InputError(
            f"{name} is damaged, or is not a saved prior: {cause}. Save the prior again."
        ) from None
    raise InputError(
        f"{name} was saved by a newer bestguess, in format version {header.version}. "
        f"This one reads up to version {VERSION}: upgrade it."
    )
