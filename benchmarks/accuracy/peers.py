"""The peers' estimates and 95% intervals, for arrays of shape (tables, rows)."""

from functools import partial

import numpy as np
from scipy import special, stats

from benchmarks.harness import run_r
from bestguess import shrink


def _priors(library, fit, measurements, designs):
    """The two numbers that the R expression `fit` makes of each table's `y` and `m`."""
    code = f"""
        ys <- matrix(ys, {measurements.shape[1]}); ms <- matrix(ms, nrow(ys))
        list(priors = sapply(1:ncol(ys), function(j) {{ y <- ys[, j]; m <- ms[, j]; {fit} }}))
    """
    return (
        run_r(library, code, ys=measurements, ms=designs)[1]["priors"].reshape(-1, 2).T[..., None]
    )


def vgam(successes, trials):
    # Where the best prior is a point, VGAM stops or overflows. That point stands as its answer.
    fit = """tryCatch(
        {ab <- Coef(vglm(cbind(y, m - y) ~ 1, betabinomialff)); stopifnot(ab > 0, ab < 1e8); ab},
        error = function(e) 1e8 * c(sum(y), sum(m - y)) / sum(m))"""
    a, b = _priors("VGAM", fit, successes, trials)
    posterior = stats.beta(a + successes, b + trials - successes)
    return posterior.mean(), *posterior.interval(0.95)


def glm_nb(counts, exposures):
    fit = """tryCatch(
        with(glm.nb(y ~ offset(log(m))), c(theta, theta / exp(coefficients))),
        error = function(e) 1e8 * c(1, sum(m) / sum(y)))"""
    shape, rate = _priors("MASS", fit, counts, exposures)
    posterior = stats.gamma(shape + counts, scale=1 / (rate + exposures))
    return posterior.mean(), *posterior.interval(0.95)


def limma(variances, df):
    """Its posterior's geometric mean, which suits regret in logs better than `var.post` does."""
    fit = "with(squeezeVar(y, m), c(min(df.prior, 1e8), var.prior))"
    prior_df, prior_variance = _priors("limma", fit, variances, df)
    shape, scale = (prior_df + df) / 2, (prior_df * prior_variance + df * variances) / 2
    return scale / np.exp(special.digamma(shape)), *stats.invgamma(shape, scale=scale).interval(
        0.95
    )


def answers(verb, measurements, designs):
    results = map(verb, measurements, designs)
    return np.array([(result.point(), *result.interval(0.95)) for result in results]).swapaxes(0, 1)


def family(name):
    """A textbook family of ours, which the tests hold to the answers of its R package."""
    return partial(answers, partial(shrink.means, prior=name))
