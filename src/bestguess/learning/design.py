"""Covariates as the columns of a regression."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from bestguess.errors import InputError
from bestguess.learning.observed import Categories, Covariate, Observed
from bestguess.learning.passes import Passes
from bestguess.learning.quantiles import quantiles
from bestguess.numerics.arrays import Array, per_row
from bestguess.priors.conditional import Term

MOST_COLUMNS = 500


def lay_out(passes: Passes, *, spline: bool) -> list[Term]:
    """A term, as yet without coefficients, for each covariate that varies."""

    def survey(part: Observed) -> dict[str, set[str] | set[float]]:
        return {
            each.name: set(values.present())
            if isinstance(values, Categories)
            else {values.min(), values.max()}
            for each in part.covariates
            for values in [each.values]
        }

    seen = passes.total(survey, lambda a, b: {name: a[name] | b[name] for name in a}) or {}
    terms = []
    for index, (name, values) in enumerate(seen.items()):
        lowest, highest = min(values), max(values)
        if lowest == highest:
            continue
        if isinstance(lowest, str):
            terms.append(Term(name, levels=sorted(map(str, values))))
            continue
        centre, scale = (lowest + float(highest)) / 2, (float(highest) - lowest) / 2
        knots: list[float] = []
        if spline:
            # limma's trend: a natural spline with knots at the tertiles and the ends.
            inner = quantiles(passes, partial(_numbers, index=index), [1 / 3, 2 / 3])
            knots = np.unique([-1, *np.clip((inner - centre) / scale, -1, 1), 1]).tolist()
        terms.append(
            Term(
                name,
                centre=float(centre),
                scale=float(scale),
                knots=knots if len(knots) > 2 else (),
            )
        )
    if (width := sum(term.width for term in terms)) > MOST_COLUMNS:
        widest = max(terms, key=lambda term: term.width)
        raise InputError(
            f"The covariates make {width:,} columns, and the limit is {MOST_COLUMNS}. "
            f"{widest.name!r} has {widest.width:,} categories: use it for `within` instead."
        )
    return terms


def _numbers(part: Observed, index: int) -> Array:
    values = part.covariates[index].values
    assert not isinstance(values, Categories)
    return values


def design(terms: Sequence[Term], rows: Observed) -> Array:
    """The intercept and the terms' columns, as (columns, rows)."""
    columns = [np.ones(rows.size)]
    for term in terms:
        columns.extend(_columns(term, _covariate(term, rows)))
    return np.stack([per_row(column, rows.size) for column in columns])


def explained(terms: Sequence[Term], rows: Observed) -> Array:
    """The sum of the terms' columns times their coefficients, with no matrix built."""
    total = np.zeros(rows.size)
    for term in terms:
        columns = _columns(term, _covariate(term, rows))
        for coefficient, column in zip(term.coefficients, columns, strict=True):
            total += coefficient * column
    return total


def unsureness(terms: Sequence[Term], rows: Observed) -> Array:
    """The SD of each row's centre, from the `errors` of its categories."""
    variance = np.zeros(1)
    for term in terms:
        if term.errors and isinstance(values := _covariate(term, rows).values, Categories):
            variance = variance + np.square(term.errors)[values.among(term.levels)]
    return np.sqrt(variance)


def _covariate(term: Term, rows: Observed) -> Covariate:
    for covariate in rows.covariates:
        if covariate.name == term.name and isinstance(covariate.values, Categories) == bool(
            term.levels
        ):
            return covariate
    kind = "categorical" if term.levels else "numeric"
    raise InputError(
        f"The prior depends on the {kind} covariate {term.name!r}. Give it in `covariates`."
    )


def _columns(term: Term, covariate: Covariate) -> list[Array]:
    if isinstance(covariate.values, Categories):
        place = covariate.values.among(term.levels)
        # A category that the fit never saw gets the average of those that it did.
        return [np.where(place < 0, 1 / term.width, place == level) for level in range(term.width)]
    x = (covariate.values - term.centre) / term.scale
    if not term.knots:
        return [x]
    *knots, last = term.knots

    # Past the last knot each bend goes on as a line. The fitted rows are never there.
    outside = (x > last).any()
    inside = np.minimum(x, last) if outside else x

    def bend(knot: float) -> Array:
        beyond = inside - knot
        # Twice the positive part, and far quicker than `np.maximum`.
        beyond += np.abs(beyond)
        cubed = beyond * beyond
        cubed *= beyond
        cubed *= 1 / (8 * (last - knot))
        return cubed + 3 * (last - knot) * (x - inside) if outside else cubed

    *bends, final = map(bend, knots)
    return [x, *(bend - final for bend in bends)]
