"""Two normal samples: from two columns, from pairs of figures, or from one long table."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bestguess.errors import InputError, unknown_name
from bestguess.estimate.readings import (
    Sample,
    either,
    from_figures,
    from_readings,
    pair,
    sample_layout,
)
from bestguess.tables.arguments import Arguments
from bestguess.tables.groups import MISSING_KEY, as_label
from bestguess.tables.layout import Layout
from bestguess.tables.text import quoted

_LISTED = 6


@dataclass(frozen=True, eq=False)
class TwoSamples:
    first: Sample
    second: Sample
    layout: Layout
    sentences: tuple[str, ...] = ()
    """Which sample is x, where the call does not show it."""


def two_samples(
    inputs: Arguments, x: Any, y: Any, values: Any, group: Any, labels: Any, *figures: Any
) -> TwoSamples:
    """`figures` are `sample_mean`, `sample_sd` and `n`."""
    if any(each is not None for each in (values, group, labels)):
        readings = [each for each in (x, values) if each is not None]
        if group is None or len(readings) != 1 or any(each is not None for each in (y, *figures)):
            raise InputError(
                "A long table needs `values` and `group`, which says whose each reading is. "
                "Give those two, or `x` and `y`, or summary figures."
            )
        return _from_long_table(inputs, readings[0], group, labels)
    mean, sd, n = figures
    if either({"x": x, "y": y}, {"sample_mean": mean, "sample_sd": sd, "n": n}):
        means = pair(mean, "sample_mean", shared=False)
        refuse_shared(inputs, *means)
        rest = zip(means, pair(sd, "sample_sd"), pair(n, "n"), strict=True)
        first, second = (from_figures(inputs, *each) for each in rest)
    else:
        refuse_shared(inputs, x, y)
        first, second = (from_readings(inputs, *e, paired=False) for e in ((x, "x"), (y, "y")))
    return TwoSamples(first, second, sample_layout(inputs, first, second))


def refuse_shared(inputs: Arguments, x: Any, y: Any) -> None:
    if shared := set(inputs.names(x, "x")) & set(inputs.names(y, "y")):
        raise InputError(
            f"Column {quoted(min(shared))} is given for both samples. Name two columns; or, to "
            "compare two groups of its rows, give it once with `group`."
        )


def _from_long_table(inputs: Arguments, values: Any, group: Any, labels: Any) -> TwoSamples:
    column, groups = inputs.one_column(values, "values"), inputs.keys(group, "group")
    names = _two_labels(groups.labels, labels, is_part=inputs.is_part)

    def rows_of(label: str) -> Any:
        return groups.codes == (groups.labels.index(label) if label in groups.labels else -1)

    if MISSING_KEY in groups.labels and MISSING_KEY not in names:
        unlabelled = rows_of(MISSING_KEY) & ~np.isnan(column.values)
        inputs.notes = inputs.notes.add(unlabelled, "A reading with no `group` is left out.")
    first, second = (
        Sample.of(inputs.samples(replace(column, values=np.where(own, column.values, np.nan))))
        for own in map(rows_of, names)
    )
    x, y = names
    layout = sample_layout(inputs, first, second, group_x=np.array([x]), group_y=np.array([y]))
    said = f"Here x is {quoted(x)} and y is {quoted(y)}"
    said += "." if labels is not None else "; `labels` sets the order."
    return TwoSamples(first, second, layout, (said,))


def _two_labels(found: list[str], labels: Any, *, is_part: bool) -> list[str]:
    """Those of x and y. A part of a table may lack one, or meet them in another order."""
    found = [label for label in found if label != MISSING_KEY]
    if labels is None:
        if is_part:
            raise InputError(
                "This table is read in parts, so name the two samples with `labels`, x first."
            )
        if len(found) != 2:
            listed = ", ".join(map(quoted, found[:_LISTED])) + ", …" * (len(found) > _LISTED)
            way_out = "Name two with `labels`, x first." if found[2:] else "Give one with two."
            raise InputError(f"`group` has {len(found):,} labels, not 2 ({listed}). {way_out}")
        return found
    names = [] if isinstance(labels, str) or not np.iterable(labels) else [*map(as_label, labels)]
    if len(names) != 2 or names[0] == names[1]:
        raise InputError("`labels` must be two different labels: that of x, then that of y.")
    for name in names:
        if name not in found and not is_part:
            raise unknown_name("label", name, found)
    return names
