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
from bestguess.learning.auto.rivals import selection_doubts
from bestguess.learning.fit import Family, Fit, Hypothesis, Options, blend, warned
from bestguess.learning.named.inverse_gamma import floored
from bestguess.learning.observed import Observed
from bestguess.learning.passes import Passes
from bestguess.learning.ratios import ratio_doubts
from bestguess.learning.trend import Trend, fit_trend
from bestguess.models.likelihood import Likelihood
from bestguess.models.measurements.blurred import Blurred
from bestguess.models.measurements.variance import VarianceMeasurement
from bestguess.models.posterior import Updated, Updater, posterior_of
from bestguess.models.quantity import Quantity
from bestguess.numerics.arrays import Array, Mask, per_row, quiet, take
from bestguess.numerics.blocks import map_blocks
from bestguess.priors.conditional import Averaged, Rival, Trending
from bestguess.priors.families import Beta, Flat, Plain, Written, from_distribution

FEWEST_ROWS = 3


@dataclass(frozen=True, eq=False)
class Model:
    """With no `fit`, nothing could be learned and each row stands alone."""

    fit: Fit | None = None
    trend: Trend | None = None

    def prior(self) -> Written | Averaged | Trending:
        residual = Flat() if self.fit is None else _written(self.fit)
        if self.trend is None:
            return residual
        shape, known = self.trend.shape, self.trend.uncertainty
        terms = shape.terms if known is None else known.for_new_rows
        return msgspec.structs.replace(shape, residual=residual, terms=terms)

    def scenarios(self) -> list[tuple[float, "Model"]]:
        """Models with known priors, whose spread is the uncertainty of this one."""
        if self.fit is None:
            return [(1.0, self)]
        return [(chance, replace(self, fit=fit)) for chance, fit in self.fit.scenarios()]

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

    @property
    def differs_by_row(self) -> bool:
        rivals = self.fit.rivals() if self.fit else []
        return self.trend is not None or any(fit.hypothesis.size_trend for _, fit in rivals)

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
            return self.fit.priors(rows.data)
        shift, stretch = self.trend.place(rows)
        data = self.trend.removed(rows.data, shift, stretch)
        return data.retrended(self.fit.priors(data), shift, stretch)

    @quiet
    def log_marginal(self, rows: Observed) -> Array:
        """The log density of each informative row under the prior for a new row."""
        fit = self.fit or Fit(predictive=Flat().distribution(), description="flat")
        data, stretch = rows.data, 1.0
        if self.trend is not None:
            shift, stretch = self.trend.place(rows)  # type: ignore[assignment]
            data = self.trend.removed(data, shift, stretch)
        densities = map_blocks(
            lambda block: fit.log_marginal(take(data, block)), rows.size, fit.predictive.terms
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


def _written(fit: Fit) -> Written | Averaged:
    """A selection says nothing about a new row, and is not kept."""
    rivals = [
        Rival(
            chance,
            from_distribution(each.predictive),
            each.hypothesis.variance_function,
            each.hypothesis.size_trend,
        )
        for chance, each in fit.rivals()
    ]
    if any(rival.variance_function or rival.size_trend for rival in rivals):
        return Averaged(rivals)
    return from_distribution(fit.predictive)


def given_model(prior: Plain | Trending, quantity: Quantity) -> Model:
    plain = prior.residual if isinstance(prior, Trending) else prior
    rivals = plain.rivals if isinstance(plain, Averaged) else [Rival(1.0, plain)]  # type: ignore[arg-type]
    total = sum(rival.weight for rival in rivals)
    fit = blend([(rival.weight / total, _given_fit(rival, prior, quantity)) for rival in rivals])
    if not isinstance(prior, Trending):
        return Model(fit)
    return Model(fit, Trend(prior, textbook=isinstance(plain, Beta)))


def _given_fit(rival: Rival, prior: Plain | Trending, quantity: Quantity) -> Fit:
    distribution, kept = restrict(rival.prior.distribution(), quantity.lower, quantity.upper)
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
    return Fit(
        predictive=distribution,
        description=name + (f", cut to the values {span}" if kept < 0.9999 else ""),
        null=0.0 if 0 in atoms else float(atoms[0]) if atoms.size == 1 else None,
        hypothesis=Hypothesis(rival.variance_function, rival.size_trend),
    )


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
    if example is None or round(count) < FEWEST_ROWS:
        return Model()
    if has_covariates and family.trend == "least-squares":
        passes = floored(passes)
    trend = fit_trend(passes, family, example, count) if has_covariates else None
    if trend is not None:
        if trend.uncertainty is None and round(count) < FEWEST_ROWS + trend.freedom:
            return Model()
        options = replace(options, coefficients=trend.freedom)
    fit = family.learn(_residuals(passes, trend), options)
    allowed_for = family.selects and trend is None
    if options.kept is None and example.errors_given() and not allowed_for:
        fit = warned(fit, *selection_doubts(passes))
    if not family.textbook and trend is None and options.plain_scale:
        fit = warned(fit, *ratio_doubts(passes))
    return Model(fit, trend)


def _residuals(passes: Passes, trend: Trend | None) -> Passes:
    def residual(part: Observed) -> Observed:
        assert trend is not None
        shift, stretch, blur = trend.place_without_own(part)
        data = trend.removed(part.data, shift, stretch)
        return Observed(Blurred(data, blur).weakened() if blur.any() else data, part.weight)

    return passes if trend is None else passes.changed(residual)
