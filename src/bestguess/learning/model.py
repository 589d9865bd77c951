"""The prior of one population, with any trend: how it is learned, and what it says of rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from bestguess.distributions import flat
from bestguess.distributions.base import Distribution
from bestguess.distributions.composite import stitch
from bestguess.distributions.point import Point
from bestguess.distributions.restricted import restrict
from bestguess.errors import InputError
from bestguess.learning import precision
from bestguess.learning.fit import Family, Fit, Options
from bestguess.learning.named.inverse_gamma import floored
from bestguess.learning.observed import Observed
from bestguess.learning.passes import Passes
from bestguess.learning.significance import selection_warnings
from bestguess.learning.summary import Summary, summarise
from bestguess.learning.trend import Trend, fit_trend
from bestguess.models.likelihood import Likelihood
from bestguess.models.measurements.blurred import Blurred
from bestguess.models.measurements.normal import NormalMeasurement
from bestguess.models.measurements.variance import VarianceMeasurement
from bestguess.models.posterior import Updated, Updater, posterior_of
from bestguess.models.quantity import Quantity
from bestguess.models.update import update
from bestguess.numerics.arrays import Array, Mask, per_row, quiet, take
from bestguess.numerics.blocks import map_blocks
from bestguess.priors.conditional import Trending
from bestguess.priors.families import Beta, Flat, Plain, Written, from_distribution

FEWEST_ROWS = 3


@dataclass(frozen=True, eq=False)
class Model:
    """With no `fit`, nothing could be learned and each row stands alone."""

    fit: Fit | None = None
    trend: Trend | None = None

    def prior(self) -> Written | Trending:
        residual = Flat() if self.fit is None else from_distribution(self.fit.predictive)
        if self.trend is None:
            return residual
        shape, known = self.trend.shape, self.trend.uncertainty
        terms = shape.terms if known is None else known.for_new_rows
        return msgspec.structs.replace(shape, residual=residual, terms=terms)

    def scenarios(self) -> list[tuple[float, "Model"]]:
        """Models with known priors, whose spread is the uncertainty of this one."""
        if self.fit is None:
            return [(1.0, self)]
        return [
            (chance, replace(self, fit=Fit(predictive=prior, description=self.fit.description)))
            for chance, prior in self.fit.scenarios()
        ]

    @quiet
    def posterior(self, rows: Observed) -> Distribution:
        """The posterior of every row. One that is missing, or has none that is proper, gets NaN."""
        data, present = rows.data, ~rows.missing()
        information = per_row(data.information(), rows.size)
        kinds: list[tuple[Mask, Callable[[Observed], Distribution]]] = [
            ((information > 0) & (information < np.inf), self._informed),
            (information == np.inf, lambda exact: Point(exact.data.raw())),
        ]
        if self.has_proper_prior:
            kinds.append((information == 0, self.priors))
        pieces = [(np.flatnonzero(kind & present), solve) for kind, solve in kinds]
        return stitch(
            [
                (own, solve(rows if own.size == rows.size else rows.take(own)))
                for own, solve in pieces
                if own.size
            ],
            rows.size,
        )

    @property
    def has_proper_prior(self) -> bool:
        return self.fit is not None and not isinstance(
            self.fit.predictive.parts[0].components, flat.Flat
        )

    def _informed(self, rows: Observed) -> Distribution:
        if self.fit is None:
            return rows.data.alone()
        if self.trend is None:
            return posterior_of(rows.data, self.fit.update)
        shift, stretch, blur = self.trend.place_without_own(rows)
        data = self.trend.removed(rows.data, shift, stretch)
        return data.retrended(_with_blur(data, blur, self.fit.update), shift, stretch)

    def priors(self, rows: Observed) -> Distribution:
        """Each row's own prior."""
        assert self.fit is not None
        if self.trend is None:
            return self.fit.predictive
        shift, stretch = self.trend.place(rows)
        data = self.trend.removed(rows.data, shift, stretch)
        return data.retrended(data.uninformed(self.fit.predictive), shift, stretch)

    @quiet
    def log_marginal(self, rows: Observed) -> Array:
        """The log density of each informative row under the prior for a new row."""
        prior = Flat().distribution() if self.fit is None else self.fit.predictive
        data, stretch = rows.data, 1.0
        if self.trend is not None:
            shift, stretch = self.trend.place(rows)  # type: ignore[assignment]
            data = self.trend.removed(data, shift, stretch)
        densities = map_blocks(
            lambda block: update(take(data, block), prior).log_marginal, rows.size, prior.terms
        )
        if self.trend is not None and isinstance(data, VarianceMeasurement):
            return densities - shift
        return densities - np.log(stretch)


def _with_blur(data: Likelihood, blur: Array, updater: Updater) -> Distribution:
    if not blur.any():
        return posterior_of(data, updater)
    blurred = per_row(blur, data.size) > 0
    some, others = np.flatnonzero(blurred), np.flatnonzero(~blurred)
    pieces = [(others, posterior_of(take(data, others), updater))] if others.size else []
    if some.size:
        pieces.append(
            (some, Updated(Blurred(take(data, some), take(blur, some)), updater, smooth=False))
        )
    return stitch(pieces, data.size)


def given_model(prior: Plain | Trending, quantity: Quantity) -> Model:
    plain = prior.residual if isinstance(prior, Trending) else prior
    distribution, kept = restrict(plain.distribution(), quantity.lower, quantity.upper)
    span = (
        "above 0" if quantity.upper == np.inf else f"from {quantity.lower:g} to {quantity.upper:g}"
    )
    atoms = distribution.atoms().ravel()
    if kept < 0.5 or ((atoms < quantity.lower) | (atoms > quantity.upper)).any():
        raise InputError(
            f"A {quantity.name} lies {span}, but {1 - kept:.2%} of the prior does not. "
            "Give a prior on that range."
        )
    name = f"{prior}, as given" if len(str(prior)) < 120 else f"the given one ({prior.family})"
    fit = Fit(
        predictive=distribution,
        description=name + (f", cut to the values {span}" if kept < 0.9999 else ""),
        null=0.0 if 0 in atoms else float(atoms[0]) if atoms.size == 1 else None,
    )
    if not isinstance(prior, Trending):
        return Model(fit)
    return Model(fit, Trend(prior, textbook=isinstance(plain, Beta)))


@quiet
def learn_model(passes: Passes, family: Family, options: Options) -> Model:
    """Learn one population's prior from rows that are all informative."""
    count, example, has_covariates = passes.total(
        lambda part: (
            part.weights.sum(),
            part.data.take(np.zeros(1, np.intp)),
            bool(part.covariates),
        ),
        lambda one, other: (one[0] + other[0], *one[1:]),
    ) or (0.0, None, False)
    if example is None or count < FEWEST_ROWS:
        return Model()
    if has_covariates and family.trend == "least-squares":
        passes = floored(passes)
    trend = fit_trend(passes, family, example, count) if has_covariates else None
    if trend is not None:
        if trend.uncertainty is None and count < FEWEST_ROWS + trend.freedom:
            return Model()
        options = replace(options, coefficients=trend.freedom)
    residuals = _residuals(passes, trend)
    fit, warnings = family.learn(residuals, options), selection_warnings(passes)
    if family.follows_se and isinstance(example, NormalMeasurement):
        summary = summarise(residuals, exact_rows=2048)
        if precision.errors_follow_values(summarise(passes, exact_rows=2048)):
            warnings += (precision.ERRORS_FOLLOW_VALUES,)
        elif shape := _best_dependence(summary, fit, lambda rows: family.learn(rows, options)):
            trend = (trend or Trend()).depending_on_se(shape)
            fit = family.learn(_residuals(passes, trend), options)
    return Model(replace(fit, warnings=fit.warnings + warnings) if warnings else fit, trend)


def _residuals(passes: Passes, trend: Trend | None) -> Passes:
    def residual(part: Observed) -> Observed:
        assert trend is not None
        shift, stretch, blur = trend.place_without_own(part)
        data = trend.removed(part.data, shift, stretch)
        return Observed(Blurred(data, blur).weakened() if blur.any() else data, part.weight)

    return passes if trend is None else passes.changed(residual)


def _best_dependence(summary: Summary, fit: Fit, learn: Callable[[Passes], Fit]) -> Trending | None:
    """The dependence on the error that best repays its price, if any does."""
    shapes = precision.candidates(summary)[:3]
    if not shapes:
        return None
    rows = Observed(summary.data, summary.weight)

    def score(shape: Trending) -> float:
        trend = Trend(shape)
        model = Model(learn(_residuals(summary.passes(), trend)), trend)
        gain = summary.weight @ model.log_marginal(rows)
        return float(gain) - precision.price(shape, summary.count)

    scores = [score(shape) for shape in shapes]
    best = int(np.argmax(scores))
    return shapes[best] if scores[best] > summary.weight @ Model(fit).log_marginal(rows) else None
