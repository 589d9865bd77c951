"""The named families beside ashr, mixsqp, limma, VGAM and glm.nb."""

import sys
from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Row, agree, effects, peak_megabytes, run_r, timed
from bestguess import shrink

THOUSANDS, MILLION = 100_000, 1_000_000


def rows() -> Iterator[Row]:
    for topic in (_ashr, _intervals, _million, _npmle, _limma, _beta, _gamma):
        yield from topic()


def _moments(values: np.ndarray, se: np.ndarray, family: str) -> tuple[np.ndarray, np.ndarray]:
    result = shrink.means(values, se, prior=family)
    return result.point(), result.posterior.std()


def _ashr() -> Iterator[Row]:
    x, s = effects(THOUSANDS)
    for family, shape, target in [("scale-mixture", "normal", 100), ("unimodal", "uniform", 50)]:
        ours, (mean, sd) = timed(lambda family=family: _moments(x, s, family))
        call = f"""
            fit <- ash(x, s, mixcompdist="{shape}",
                       outputlevel=c("PosteriorMean", "PosteriorSD", "fitted_g"))
            list(mean=get_pm(fit), sd=get_psd(fit))
        """
        theirs, peer = run_r("ashr", call, x=x, s=s)
        # At this size each side is about 0.001 errors from the exact optimum.
        agree([mean, sd], [peer["mean"], peer["sd"]], 0.003 * s, family)
        yield Row(f"`{family}` fit, mean and SD, 100,000 rows", ours, "ashr", theirs, target)


def _intervals() -> Iterator[Row]:
    x, s = effects(THOUSANDS)
    few = 1000
    theirs, peer = run_r(
        "ashr",
        "list(ends=ashci(fit, lfsr_threshold=1, trace=FALSE))",
        before='fit <- ash(x, s, mixcompdist="normal")',
        x=x[:few],
        s=s[:few],
    )
    small = shrink.means(x[:few], s[:few], prior="scale-mixture")
    agree(small.interval(), peer["ends"].reshape(2, -1), 0.002, "intervals")
    for size in (few, THOUSANDS):
        # A result may remember its answers, so each run has one of its own.
        fits = [shrink.means(x[:size], s[:size], prior="scale-mixture") for _ in range(5)]
        ours = timed(lambda fits=fits: fits.pop().interval(), repeats=len(fits))[0]
        work = f"`scale-mixture` intervals of {size:,} rows, a row"
        yield Row(work, ours / size * 1e6, "`ashci`", theirs / few * 1e6, 500, "µs")


def _million() -> Iterator[Row]:
    x, s = effects(MILLION)

    def seconds(family: str, size: int = MILLION) -> float:
        return timed(lambda: _moments(x[:size], s[:size], family), repeats=3)[0]

    mixture, tenth = seconds("scale-mixture"), seconds("scale-mixture", THOUSANDS)
    yield Row("`scale-mixture`, 1,000,000 rows", mixture, "ten times 100,000", 10 * tenth, 0.8)
    script = (
        "from benchmarks.harness import effects; from bestguess import shrink;"
        f"result = shrink.means(*effects({MILLION}), prior='scale-mixture');"
        "result.point(), result.posterior.std(), result.interval()"
    )
    peak = peak_megabytes(sys.executable, "-c", script)
    yield Row("the same with intervals, peak memory", peak, "the limit", 500, 1, "MB")
    for family in ("point-normal", "point-laplace"):
        work = f"`{family}`, 1,000,000 rows"
        yield Row(work, seconds(family), "our `scale-mixture`", mixture, 0.5)


def _npmle() -> Iterator[Row]:
    x, s = effects(10_000)
    call = """
        grid <- seq(min(x), max(x), length.out=300)
        densities <- dnorm(outer(x, grid, "-") / s) / s
        weights <- mixsqp(densities, control=list(verbose=FALSE))$x
        fitted <- densities %*% weights
        list(mean=densities %*% (weights * grid) / fitted, loglik=sum(log(fitted)))
    """
    theirs, peer = run_r("mixsqp", call, x=x, s=s)
    ours, (mean, _) = timed(lambda: _moments(x, s, "npmle"))
    # mixsqp has a coarser grid and stops sooner, so ours may only be the better.
    shortfall = peer["loglik"][0] - shrink.means(x, s, prior="npmle").log_likelihood
    agree(max(shortfall, 0), 0, 0.05, "npmle's log-likelihood")
    agree(np.median(np.abs(mean - peer["mean"]) / s), 0, 0.01, "npmle")
    yield Row("`npmle`, 10,000 rows", ours, "mixsqp on 300 points", theirs, 30)

    x, s = effects(MILLION)
    x[::10_000] = np.geomspace(1e2, 1e9, 100) * np.resize([1, -1], 100)
    large, small = (
        timed(lambda step=step: _moments(x[::step], s[::step], "npmle"), repeats=2)[0]
        for step in (1, 10)
    )
    work = "`npmle`, 1,000,000 rows with 100 far outliers"
    yield Row(work, large, "ten times 100,000", 10 * small, 0.8)


def _limma() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    level = rng.normal(size=MILLION)
    variance = np.exp(level / 3) * 6 / rng.chisquare(6, MILLION) * rng.chisquare(4, MILLION) / 4
    for covariate, argument, target in [(None, "NULL", 2), (level, "level", 10)]:
        ours, answer = timed(
            lambda covariate=covariate: shrink.variances(
                variance, 4, covariates=covariate, prior="inverse-gamma"
            ).point("entropy")
        )
        call = f"list(moderated=squeezeVar(variance, 4, covariate={argument})$var.post)"
        theirs, peer = run_r("limma", call, repeats=2, variance=variance, level=level)
        agree(answer, peer["moderated"], 1e-6 * answer, "inverse-gamma")
        work = "`inverse-gamma`, 1,000,000 rows" + ("" if covariate is None else ", with a trend")
        yield Row(work, ours, "`squeezeVar`", theirs, target)


def _beta() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    n = rng.integers(10, 201, THOUSANDS)
    y = rng.binomial(n, rng.beta(3, 40, THOUSANDS))
    ours, answer = timed(lambda: shrink.proportions(y, n, prior="beta").point())
    call = """
        shapes <- Coef(vglm(cbind(y, n - y) ~ 1, betabinomialff))
        list(mean=(y + shapes[1]) / (n + sum(shapes)))
    """
    theirs, peer = run_r("VGAM", call, y=y, n=n)
    agree(answer, peer["mean"], 1e-4 * answer, "beta")
    yield Row("`beta`, 100,000 rows", ours, "VGAM", theirs, 2000)


def _gamma() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    exposure = rng.uniform(0.5, 8, THOUSANDS)
    y = rng.poisson(exposure * rng.gamma(2, 0.5, THOUSANDS))
    ours, answer = timed(lambda: shrink.rates(y, exposure, prior="gamma").point())
    call = """
        fit <- glm.nb(y ~ offset(log(exposure)))
        list(mean=(y + fit$theta) / (exposure + fit$theta / exp(coef(fit))))
    """
    theirs, peer = run_r("MASS", call, y=y, exposure=exposure)
    agree(answer, peer["mean"], 1e-4 * answer, "gamma")
    yield Row("`gamma`, 100,000 rows", ours, "`glm.nb`", theirs, 100)
