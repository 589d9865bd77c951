"""The default prior beside ashr, limma and VGAM.

The priors differ, so the check is that both sides' estimates are near each other.
"""

import sys

import numpy as np

from benchmarks.harness import Row, agree, effects, peak_megabytes, run_r, timed
from bestguess import shrink

ASH = 'get_pm(ash(x, s, mixcompdist = "normal"))'


def rows():
    yield from _means()
    yield _groups()
    yield _variances()
    yield _proportions()


def _near(ours, theirs, noise, within, what):
    """The root mean square distance, in standard errors, is at most `within`."""
    agree(np.sqrt(np.mean(((ours - theirs) / noise) ** 2)), 0, within, what)


def _with_intervals(verb, *table):
    result = verb(*table)
    return result.point(), result.interval()


def _against_ashr(size, repeats):
    values, se = effects(size)
    theirs, found = run_r("ashr", f"list(mean = {ASH})", repeats=repeats, x=values, s=se)
    ours, (point, _) = timed(lambda: _with_intervals(shrink.means, values, se))
    _near(point, found["mean"], se, 0.1, f"auto, {size} rows")
    return ours, theirs


def _means():
    ours, theirs = _against_ashr(1000, repeats=5)
    yield Row("auto with intervals, 1,000 rows", ours, "ashr, no intervals", theirs, 1)
    theirs = 10 * _against_ashr(100_000, repeats=1)[1]
    values, se = effects(1_000_000)
    ours = timed(lambda: _with_intervals(shrink.means, values, se))[0]
    work = "auto with intervals, 1,000,000 rows"
    yield Row(work, ours, "ashr, no intervals, 10 × 100,000 rows", theirs, 20)
    script = (
        "from benchmarks.harness import effects; from bestguess import shrink;"
        "result = shrink.means(*effects(1_000_000)); result.point(); result.interval()"
    )
    yield Row(work, peak_megabytes(sys.executable, "-c", script), "the limit", 1000, 1, "MB")


def _groups():
    values, se = effects(100_000)
    loop = f"""list(mean = sapply(1:1000, function(group) {{
        rows <- 100 * (group - 1) + 1:100; x <- values[rows]; s <- se[rows]; {ASH} }}))"""
    theirs, found = run_r("ashr", loop, values=values, se=se)
    groups = np.arange(100_000) // 100
    ours, point = timed(lambda: shrink.means(values, se, within=groups).point())
    _near(point, found["mean"], se, 0.3, "auto within groups")
    return Row("auto within 1,000 groups of 100", ours, "a loop of ashr", theirs, 5)


def _variances():
    variances = np.random.default_rng(0).f(4, 6, 1_000_000)
    code = "list(moderated = squeezeVar(v, 4, robust = TRUE)$var.post)"
    theirs, found = run_r("limma", code, repeats=2, v=variances)
    ours = timed(lambda: shrink.variances(variances, df=4).point())[0]
    moderated = shrink.variances(variances, df=4).point("entropy")
    _near(np.log(moderated), np.log(found["moderated"]), np.sqrt(2 / 4), 0.05, "auto variances")
    return Row("auto variances, 1,000,000 rows", ours, "squeezeVar(robust = TRUE)", theirs, 3)


def _proportions():
    rng = np.random.default_rng(0)
    trials = rng.integers(10, 201, 100_000)
    successes = rng.binomial(trials, rng.beta(3, 40, trials.size))
    code = """ab <- Coef(vglm(cbind(y, n - y) ~ 1, betabinomialff))
        list(mean = (ab[1] + y) / (sum(ab) + n))"""
    theirs, found = run_r("VGAM", code, y=successes, n=trials)
    ours, (point, _) = timed(lambda: _with_intervals(shrink.proportions, successes, trials))
    _near(point, found["mean"], np.sqrt(point * (1 - point) / trials), 0.05, "auto proportions")
    work = "auto proportions with intervals, 100,000 rows"
    return Row(work, ours, "VGAM, no intervals", theirs, 25)
