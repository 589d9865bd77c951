"""The features to time, each with the fast path that is nearest to it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from bestguess import estimate, shrink


def table(size: int) -> pl.DataFrame:
    """Untidier than the peers' benchmarks: skewed truths, and precisions that span decades."""
    rng = np.random.default_rng([7, size])
    level = rng.normal(size=size)
    truth = 3 + 0.3 * level + rng.gumbel(size=size) * rng.choice([0.2, 2], size, p=[0.85, 0.15])
    se = rng.lognormal(-0.5, 0.8, size)
    trials = np.ceil(rng.lognormal(4, 1.5, size)).astype(int)
    exposure, df = rng.lognormal(1, 1, size), rng.integers(2, 12, size)
    rate = rng.lognormal(0.3 * level, 0.7)
    return pl.DataFrame(
        {
            "value": truth + se * rng.normal(size=size),
            "other": truth + rng.normal(size=size),
            "positive": rng.lognormal(2, 0.2, size),
            "se": se,
            "df": df,
            "variance": rate * rng.chisquare(df) / df,
            "trials": trials,
            "successes": rng.binomial(trials, rate / (rate + 9)),
            "exposure": exposure,
            "count": rng.poisson(rate * exposure),
            "other_count": rng.poisson(rate * exposure),
            "level": level,
            "sample": rng.permutation(size) // 5,
            "site": rng.permutation(size) % (2 if size < 100 else 20),
        }
    )


@dataclass(frozen=True)
class Case:
    name: str
    function: Callable
    columns: dict
    """The data arguments, as names of columns of `table`."""
    keywords: dict = field(default_factory=dict)
    asked: dict = field(default_factory=dict)
    """The keywords of `Result.table`."""
    nearest: "Case | None" = None

    def varied(self, label: str, columns=None, asked=None, **keywords) -> "Case":
        return Case(
            f"{self.name}, {label}",
            self.function,
            self.columns | (columns or {}),
            self.keywords | keywords,
            self.asked | (asked or {}),
            self,
        )


MEANS = Case("shrink means", shrink.means, {"values": "value", "se": "se"})
PROPORTIONS = Case(
    "shrink proportions", shrink.proportions, {"successes": "successes", "trials": "trials"}
)
RATES = Case("shrink rates", shrink.rates, {"count": "count", "exposure": "exposure"})
VARIANCES = Case("shrink variances", shrink.variances, {"variances": "variance", "df": "df"})
SD = Case("estimate sd", estimate.sd, {"values": "value", "by": "sample"})

_MEANS_FAMILIES = "normal student point-normal point-laplace scale-mixture unimodal npmle"
_PRIORS = [
    (MEANS, [*_MEANS_FAMILIES.split(), "normal(3, 1)", "laplace(3, 1)", "student(4, 3, 1)"]),
    (PROPORTIONS, ["beta", "npmle", "beta(2, 18)"]),
    (RATES, ["gamma", "npmle", "gamma(2, 2)"]),
    (VARIANCES, ["inverse-gamma", "inverse-gamma(3, 2)"]),
]
_LOSSES = ["squared", "intrinsic", "absolute", "zero-one", "quantile(0.9)", "linex(-0.5)"]
_DECISIONS = {
    "shortest intervals": {"kind": "shortest"},
    "intrinsic regions": {"kind": "intrinsic"},
    "a test": {"null": 0.5},
    "acting or not": {"threshold": 0.5, "decide": True},
    "one more measurement": {"threshold": 0.5, "one_more": True},
    "the top 5": {"top": 5},
    "discoveries": {"threshold": 0.5, "fdr": 0.1},
    "ranks": {"ranks": True},
}


def _estimates() -> Iterator[Case]:
    yield SD
    one, two = {"by": "sample"}, {"x": "value", "y": "other", "by": "sample"}
    for function, columns in [
        *((f, one | {"values": "value"}) for f in (estimate.variance, estimate.mean)),
        (estimate.mean_and_sd, one | {"values": "value"}),
        *(
            (f, one | {"values": "positive"})
            for f in (estimate.cv, estimate.failure_rate, estimate.uniform_maximum)
        ),
        *((f, two) for f in (estimate.correlation, estimate.difference, estimate.variance_ratio)),
        (estimate.effect_size, two),
        (estimate.proportion, one | PROPORTIONS.columns),
        (estimate.rate, one | RATES.columns),
        (estimate.rate_ratio, one | {"counts": ("count", "other_count")}),
    ]:
        case = Case(f"estimate {function.__name__}", function, columns, nearest=SD)
        yield case
        if function is not estimate.mean_and_sd:
            yield from (case.varied(label, asked=_DECISIONS[label]) for label in _OF_ESTIMATES)


_OF_ESTIMATES = ["intrinsic regions", "a test"]


def cases() -> Iterator[Case]:
    """Each comes after the case that is nearest to it."""
    yield from _estimates()
    for usual, priors in _PRIORS:
        yield usual if usual is MEANS else replace(usual, nearest=MEANS)
        yield from (usual.varied(prior, prior=prior) for prior in ["hierarchical", *priors])
        yield usual.varied("a covariate", {"covariates": "level"})
        yield usual.varied("within 20 sites", {"within": "site"})
        yield usual.varied("five rows a unit", {"by": "sample"})
    yield MEANS.varied("estimated errors", {"df": "df"})
    yield Case("shrink means, replicates", shrink.means, SD.columns, nearest=MEANS)
    yield MEANS.varied("error rates", asked={"error_rates": True})
    for usual in (SD, MEANS, PROPORTIONS, RATES, VARIANCES):
        losses = _LOSSES + ([] if usual is MEANS else ["relative-squared", "entropy"])
        yield from (usual.varied(f"{loss} loss", asked={"loss": loss}) for loss in losses)
        yield from (usual.varied(label, asked=asked) for label, asked in _DECISIONS.items())
