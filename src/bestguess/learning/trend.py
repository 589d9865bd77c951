"""The part of each row's truth that its covariates and its error explain."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import msgspec
import numpy as np

from bestguess.learning.design import design, explained, lay_out, unsureness
from bestguess.learning.effects import kindred_columns, learned_ridge
from bestguess.learning.fit import Family
from bestguess.learning.observed import Observed
from bestguess.learning.passes import Passes
from bestguess.models.likelihood import Likelihood
from bestguess.models.measurements.binomial import BetaRegression, BinomialMeasurement
from bestguess.models.measurements.normal import NormalMeasurement
from bestguess.models.measurements.variance import VarianceMeasurement
from bestguess.numerics.arrays import Array, Numbers, floats, quiet
from bestguess.numerics.blocks import BLOCK, map_blocks, slices
from bestguess.priors.conditional import Term, Trending
from bestguess.priors.families import Flat

# Below this share of a row's variance, the uncertainty of its fitted centre is ignored.
_NEGLIGIBLE = 0.005


@dataclass(frozen=True)
class Uncertainty:
    """The covariance of the coefficients, given the intercept, and what rows were weighted by."""

    covariance: Array
    between: float
    typical_weight: float
    for_new_rows: Sequence[Term]
    """The terms, with the errors of their categories."""


@dataclass(frozen=True)
class Trend:
    """`shape` holds the coefficients; its residual prior plays no part here."""

    shape: Trending = field(default_factory=lambda: Trending(Flat()))
    uncertainty: Uncertainty | None = None
    textbook: bool = False
    """Whether a beta prior moves as in beta-binomial regression."""

    @property
    def coefficients(self) -> Array:
        return floats(
            [self.shape.intercept, *(c for t in self.shape.terms for c in t.coefficients)]
        )

    @property
    def freedom(self) -> int:
        """The number of free coefficients, the intercept aside."""
        return sum(term.width - bool(term.levels) for term in self.shape.terms)

    def place(self, rows: Observed) -> tuple[Array, Numbers]:
        """The shift and the stretch of each row's prior."""
        shape, coefficients = self.shape, self.coefficients
        shift = np.full(1, shape.intercept)
        # The fit and then the answers ask this of the same rows.
        placed_by, known = vars(rows).get("_placed", (None, None))
        if placed_by is self:
            shift = known
        elif shape.terms:
            shift = map_blocks(
                lambda block: explained(shape.terms, rows.take(block)) + shape.intercept,
                rows.size,
                coefficients.size // 4 + 1,
            )
            vars(rows)["_placed"] = self, shift
        if not (shape.se_slope or shape.se_power):
            return shift, 1.0
        ratio = np.clip(rows.data.working()[1] / shape.typical_se, *shape.se_range)
        return shift + shape.se_slope * np.log(ratio), ratio**shape.se_power

    def removed(self, data: Likelihood, shift: Array, stretch: Numbers) -> Likelihood:
        """The data about what the trend leaves."""
        if self.textbook and isinstance(data, BinomialMeasurement):
            return BetaRegression(data.successes, data.trials, shift)
        return data.detrended(shift, stretch)

    def place_without_own(self, rows: Observed) -> tuple[Array, Numbers, Array]:
        """`place` with each row left out of the fit, and the shift's SD over the stretch."""
        shift, stretch = self.place(rows)
        move, blur = self._left_out(rows)
        return shift + move if move.any() else shift, stretch, blur / stretch

    def _left_out(self, rows: Observed) -> tuple[Array, Array]:
        """How each centre moves when its own row is left out of the fit, and its SD."""
        if (known := self.uncertainty) is None:
            return np.zeros(1), unsureness(self.shape.terms, rows)

        def of_block(block: slice) -> Array:
            part = rows.take(block)
            columns = design(self.shape.terms, part)
            centre = self.coefficients @ columns
            variance = np.maximum((columns * (known.covariance @ columns)).sum(axis=0), 0.0)
            response, noise = part.data.linearised(centre)
            usable = part.data.usable() & (part.weight > 0)
            pull = np.minimum(np.where(usable, variance / (noise + known.between), 0.0), 0.9999)
            blur = np.sqrt(variance / (1 - pull))
            move = np.clip(
                np.where(usable, (centre - response) * pull / (1 - pull), 0), -3 * blur, 3 * blur
            )
            return np.stack([move, blur]) * (variance * known.typical_weight > _NEGLIGIBLE)

        move, blur = map_blocks(of_block, rows.size, self.coefficients.size // 4 + 1)
        return move, blur


@quiet
def fit_trend(passes: Passes, family: Family, example: Likelihood, count: float) -> Trend | None:
    """Regress the truth on the covariates, by scoring steps with a normal spread about the line.

    For means that is maximum likelihood, and for counts quasi-likelihood. Where the family carries
    the trend's uncertainty, the coefficients are random effects.
    """
    terms = lay_out(passes, spline=isinstance(example, VarianceMeasurement) and round(count) >= 30)
    if not terms:
        return None
    sums = partial(_sums, terms=terms, plain=family.trend == "least-squares")
    width = 1 + sum(term.width for term in terms)

    def average(of_values: Callable[[Array], Array]) -> float:
        return (
            passes.sum(lambda part: (part.weights * of_values(part.data.working()[0])).sum())
            / count
        )

    origin = average(lambda values: values)
    spread = average(lambda values: (values - origin) ** 2)
    if spread == 0:
        return None
    linear = isinstance(example, NormalMeasurement | VarianceMeasurement)
    uncertain, scale = family.trend == "uncertain", np.sqrt(spread) if linear else 1.0
    # A weak prior on the coefficients settles those that the rows do not.
    looseness = 1.0 if uncertain else 1e10 if linear else 1e4
    ridge = np.append(0.0, np.full(width - 1, 1 / (looseness * scale**2)))
    slopes, between, covariance = np.zeros(width), spread, np.zeros((width, width))
    for _ in range(100):
        coefficients = slopes + origin * np.eye(width)[0]
        doubt = covariance if uncertain else None
        total = passes.sum(partial(sums, coefficients=coefficients, between=between, doubt=doubt))
        of_rows, score = total[:width, :width], total[:width, width]
        if uncertain:
            pull = score + of_rows @ slopes
            ridge = learned_ridge(ridge, of_rows, pull, kindred_columns(terms), scale)
        information, score = of_rows + np.diag(ridge), score - ridge * slopes
        covariance = np.linalg.pinv(information, rcond=1e-13, hermitian=True)
        step = covariance @ score
        distance = np.sqrt(max(step @ score, 0.0))
        if not linear:
            step /= max(1.0, np.abs(step).max() / 2)
        slopes = slopes + step
        if family.trend == "least-squares":
            break
        excess, precision = total[width, :2]
        before, between = between, max(between + excess / precision, between / 16)
        if max(distance, abs(between - before) * np.sqrt(precision)) < 1e-5:
            break
    covariance[0, 0] -= 1 / information[0, 0]
    ends = np.cumsum([1, *(term.width for term in terms)])
    fitted = [
        msgspec.structs.replace(term, coefficients=slopes[start:stop].tolist())
        for term, start, stop in zip(terms, ends, ends[1:], strict=False)
    ]
    trend = Trend(Trending(Flat(), fitted, float(origin + slopes[0])))
    if not uncertain:
        return replace(trend, textbook=True)
    weight, typical = information[0, 0] / count, information[0] / information[0, 0]
    with_errors = [
        _with_errors(term, slice(start, stop), covariance, typical, 1 / ridge[start], weight)
        for term, start, stop in zip(fitted, ends, ends[1:], strict=False)
    ]
    return replace(trend, uncertainty=Uncertainty(covariance, between, weight, with_errors))


def _with_errors(
    term: Term, own: slice, covariance: Array, typical: Array, unseen: float, weight: float
) -> Term:
    """For a row that is `typical` but for its category. One `unseen` adds that variance."""
    if not term.levels:
        return term
    rows = np.tile(typical, (term.width + 1, 1))
    rows[:, own] = np.vstack([np.eye(term.width), np.full(term.width, 1 / term.width)])
    variances = np.vecdot(rows @ covariance, rows) + unseen * np.eye(term.width + 1)[-1]
    errors = np.sqrt(np.where(variances * weight > _NEGLIGIBLE, variances, 0.0))
    return msgspec.structs.replace(term, errors=errors.tolist())


def _sums(
    part: Observed,
    terms: Sequence[Term],
    coefficients: Array,
    between: float,
    doubt: Array | None,
    plain: bool,
) -> Array:
    """X'WX and X'Wr side by side, and under them the score and information of `between`.

    With `doubt`, the coefficients' covariance, that score is of the restricted likelihood.
    """
    width = coefficients.size
    total = np.zeros((width + 1, width + 1))
    for block in slices(part.size, max(BLOCK * 2 // width, 256)):
        rows = part.take(block)
        columns = design(terms, rows)
        centre = coefficients @ columns
        response, noise = rows.data.linearised(centre)
        residual = response - centre
        precision = np.ones(1) if plain else 1 / (noise + between)
        weighted = columns * (rows.weight * precision)
        total[:width, :width] += weighted @ columns.T
        total[:width, width] += weighted @ residual
        if not plain:
            squared = rows.weights * precision**2
            absorbed = 0.0 if doubt is None else (columns * (doubt @ columns)).sum(axis=0)
            excess = residual**2 + absorbed - noise - between
            total[width, :2] += squared @ excess, squared.sum()
    return total
