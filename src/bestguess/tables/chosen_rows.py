"""The rows that a user means by a mask, by positions or by names."""

import re
from bisect import bisect_left
from typing import Any

import numpy as np

from bestguess.errors import InputError, unknown_name
from bestguess.numerics.arrays import Indices
from bestguess.tables.forks import watched
from bestguess.tables.groups import as_label
from bestguess.tables.layout import Layout
from bestguess.tables.text import quoted


@watched
def rows_of(layout: Layout, chosen: Any) -> Indices:
    """Row positions, from a mask, positions or names. In a mask, a missing entry is false."""
    if chosen is None:
        return np.arange(layout.size)
    if hasattr(chosen, "fill_null"):
        chosen = chosen.fill_null(False) if str(chosen.dtype) == "Boolean" else chosen
    elif str(getattr(chosen, "dtype", "")) == "boolean":
        chosen = chosen.fillna(False).astype(bool)
    entries = np.atleast_1d(np.ma.filled(chosen, False) if np.ma.isMA(chosen) else chosen)
    if entries.dtype == bool:
        if entries.shape != (layout.size,):
            raise InputError(
                f"A mask needs an entry for each of {layout.size:,} rows, not {entries.size:,}."
            )
        return np.flatnonzero(entries)
    if entries.ndim == 1 and all(isinstance(entry, str) for entry in entries):
        return _named(layout, [str(entry) for entry in entries])
    if entries.ndim != 1 or entries.dtype.kind not in "iu":
        raise InputError("Choose rows with a mask of True and False, by position, or by name.")
    _refuse_ids(layout, entries)
    if (outside := entries[(entries >= layout.size) | (entries < -layout.size)]).size:
        raise InputError(
            f"There is no row at {outside[0]}: positions run from 0 to {layout.size - 1}."
        )
    return entries.astype(np.intp) % layout.size


def _refuse_ids(layout: Layout, positions: Indices) -> None:
    """A gene's number, read as a position, would give another gene's answer without a sign."""
    for ids in layout.ids():
        rows = np.flatnonzero(np.isin(ids, positions))
        if (others := rows[ids[rows] != rows]).size:
            number, [name] = int(ids[others[0]]), layout.labels(others[:1])
            raise InputError(
                f"Integers are positions, but {number} is also the id of another row. For that "
                f"row write its name as text, {quoted(name)}; or give a mask of True and False."
            )


def _named(layout: Layout, names: list[str]) -> Indices:
    places: dict[str, list[int]] = {}
    for place, label in enumerate(layout.labels() if names else []):
        places.setdefault(label, []).append(place)
    names = [name if name in places else as_label(name) for name in names]
    for name in names:
        if name not in places and re.fullmatch(r"row \d{1,18}", name):
            # A bisection, since a file's blank lines have numbers and no rows.
            number = int(name[4:])
            place = bisect_left(range(layout.size), number, key=layout.origin.number)
            if place < layout.size and layout.origin.number(place) == number:
                places[name] = [place]
        if name not in places:
            raise unknown_name("unit", name, places)
        if len(places[name]) > 1:
            first = layout.origin.number(places[name][0])
            raise InputError(f"Several rows are called {name!r}. Name one so: 'row {first}'.")
    return np.array([places[name][0] for name in names], np.intp)
