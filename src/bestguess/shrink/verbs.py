"""The four quantities that can be shrunk."""

from functools import partial
from typing import Any, Literal

from bestguess.models.measurements.binomial import BinomialMeasurement
from bestguess.models.measurements.normal import NormalMeasurement
from bestguess.models.measurements.poisson import PoissonMeasurement
from bestguess.models.measurements.variance import VarianceMeasurement
from bestguess.models.selection import Rule
from bestguess.shrink import estimates, units
from bestguess.shrink.job import Job, runs


@runs
def means(
    values: Any,
    se: Any = None,
    df: Any = None,
    *,
    prior: Any = "auto",
    data: Any = None,
    by: Any = None,
    within: Any = None,
    covariates: Any = None,
    weights: Any = None,
    centre: float | Literal["estimate"] | None = None,
    lower: Any = None,
    upper: Any = None,
    p_value: Any = None,
    t: Any = None,
    sample_sd: Any = None,
    n: Any = None,
    ratio: bool = False,
    kept: str | None = None,
) -> Job:
    """Shrink estimates that have standard errors: value ~ N(truth, se²).

    With `df` the errors are estimates and the likelihood is Student's. In place of `se`, give a
    95% interval (`lower`, `upper`), a two-sided `p_value`, a `t` or z statistic, `sample_sd` with
    `n`, or nothing but replicates (`by`, or one row of a 2-D array for each unit). With `ratio`,
    the values are odds ratios or the like and `se` is that of their log; a given `prior` is of the
    log too.

    `kept` is the rule that chose the table's rows: `"p < 0.05"`, `"|z| > 3"`, `"z > 1.645"`,
    `"value > 0.02"`, `"mostly-significant"` or `"all"`. By default a plain cut is found.

    The families are `auto`, `hierarchical`, `normal`, `student` and `npmle`, and those that take
    `centre` (0, or a number, or `"estimate"`): `point-normal`, `point-laplace`, `scale-mixture`
    and `unimodal`.

    >>> from bestguess import priors
    >>> score = means(125, se=10, prior=priors.Normal(110, 15))
    >>> round(score.point(), 2), round(score.prob_above(130), 3)
    (120.38, 0.124)
    """
    errors = {
        "se": se,
        "df": df,
        "lower": lower,
        "upper": upper,
        "p_value": p_value,
        "t": t,
        "sd": sample_sd,
        "n": n,
    }
    everything = str(kept).strip().lower() == "all"
    rule = None if kept is None or everything else Rule.parse(kept, ratio=ratio)
    return Job.of(
        "ratios" if ratio else "means",
        NormalMeasurement.quantity,
        partial(estimates.of_means, values=values, ratio=ratio, rule=rule, **errors),
        data=data,
        prior=prior,
        by=by,
        centre=centre,
        kept="all" if everything else rule,
        within=within,
        covariates=covariates,
        weights=weights,
    )


@runs
def variances(
    variances: Any = None,
    df: Any = None,
    *,
    prior: Any = "auto",
    data: Any = None,
    by: Any = None,
    within: Any = None,
    covariates: Any = None,
    weights: Any = None,
    sample_sd: Any = None,
    n: Any = None,
) -> Job:
    """Shrink sample variances of normal readings: df · variance / truth ~ χ²(df).

    `sample_sd` and `n` may stand for `variances` and `df`. With neither `df` nor `n`, the first
    argument holds the readings themselves (`by`, or one row of a 2-D array for each unit).

    The families are `auto`, `hierarchical` and `inverse-gamma`, which is limma's (Smyth 2004).
    The default loss is intrinsic; `"entropy"` gives limma's moderated variance.

    >>> from bestguess import priors
    >>> round(variances(4.0, df=2, prior=priors.InverseGamma(3, 3)).point("entropy"), 2)
    1.75
    """
    return Job.of(
        "variances",
        VarianceMeasurement.quantity,
        partial(
            units.of_variances,
            variances=variances,
            df=df,
            sample_sd=sample_sd,
            n=n,
        ),
        data=data,
        prior=prior,
        by=by,
        within=within,
        covariates=covariates,
        weights=weights,
    )


@runs
def proportions(
    successes: Any,
    trials: Any,
    *,
    prior: Any = "auto",
    data: Any = None,
    by: Any = None,
    within: Any = None,
    covariates: Any = None,
    weights: Any = None,
) -> Job:
    """Shrink successes out of trials: successes ~ Binomial(trials, truth).

    The families are `auto`, `hierarchical`, `beta` and `npmle`. With `by`, a unit's rows add up;
    the first two learn how far they differ beyond chance.

    >>> from bestguess import priors
    >>> proportions(0, trials=5, prior=priors.Beta(2, 93)).point()
    0.02
    """
    return Job.of(
        "proportions",
        BinomialMeasurement.quantity,
        partial(units.of_proportions, successes=successes, trials=trials),
        data=data,
        prior=prior,
        by=by,
        within=within,
        covariates=covariates,
        weights=weights,
    )


@runs
def rates(
    count: Any,
    exposure: Any = 1,
    *,
    prior: Any = "auto",
    data: Any = None,
    by: Any = None,
    within: Any = None,
    covariates: Any = None,
    weights: Any = None,
) -> Job:
    """Shrink counts of events: count ~ Poisson(truth · exposure).

    The families are `auto`, `hierarchical`, `gamma` and `npmle`. With `by`, a unit's rows add up;
    the first two learn how far they differ beyond chance.

    >>> from bestguess import priors
    >>> rates(4, exposure=2, prior=priors.Gamma(2, 2)).point()
    1.5
    """
    return Job.of(
        "rates",
        PoissonMeasurement.quantity,
        partial(units.of_rates, count=count, exposure=exposure),
        data=data,
        prior=prior,
        by=by,
        within=within,
        covariates=covariates,
        weights=weights,
    )
