"""`python -m benchmarks.accuracy [QUANTITY ...]` prints regret/coverage, and exits 1 on a miss.

Regret is the mean squared distance from the posterior mean under the true prior, as a share of
that posterior mean's own squared error. The targets are on the regret before that division,
averaged over the populations. Coverage is that of the 95% intervals, over all rows.
Variances are scored in logs. Our estimate of them is the intrinsic one, which would differ a
little from that posterior mean even under the true prior.
"""

import sys
from functools import partial

import numpy as np
from scipy import special

from benchmarks.accuracy.peers import answers
from benchmarks.accuracy.studies import STUDIES, Study

TABLES_BY_SIZE = {8: 200, 30: 80, 200: 20, 5000: 3}
COVERAGE = (0.91, 0.995)


def ideal(study: Study, draws: np.ndarray, measurements: np.ndarray, designs: np.ndarray):
    """The posterior means on the study's scale, with many `draws` for a prior."""
    forward, back = study.grid
    steps, counts = np.unique(np.round(forward(draws) * 40) / 40, return_counts=True)
    atoms = back(steps)
    for measured, design in zip(measurements, designs, strict=True):
        noise = study.noise(atoms, design[:, None])
        log_density = noise.logpmf if hasattr(noise, "logpmf") else noise.logpdf
        weights = special.softmax(log_density(measured[:, None]) + np.log(counts), axis=1)
        yield weights @ study.scale(atoms)


def scores(study: Study, population, size: int, seed: int) -> tuple[np.ndarray, np.ndarray, float]:
    """Regret and coverage, ours and then each peer's, and the squared error of the ideal."""
    rng = np.random.default_rng([seed, size])
    truth = population(rng, size * TABLES_BY_SIZE[size]).reshape(-1, size)
    designs = study.designs(rng, truth.size).reshape(truth.shape)
    measurements = study.noise(truth, designs).rvs(random_state=rng)
    best = np.array(list(ideal(study, population(rng, 1_000_000), measurements, designs)))
    regrets, coverages = [], []
    for method in (partial(answers, study.verb), *study.peers.values()):
        point, lower, upper = method(measurements, designs)
        regrets.append(np.mean((study.scale(point) - best) ** 2))
        coverages.append(np.mean((lower <= truth) & (truth <= upper)))
    return np.array(regrets), np.array(coverages), np.mean((study.scale(truth) - best) ** 2)


def report(quantity: str, size: int) -> int:
    """Print one table; return the number of missed targets."""
    study, misses, total = STUDIES[quantity], 0, 0.0
    title = f"{quantity}, {size} rows"
    print(f"\n{title:>22}" + "".join(f"{name:>16}" for name in ["bestguess", *study.peers]))
    for seed, (name, population) in enumerate(study.populations.items()):
        regrets, coverages, floor = scores(study, population, size, seed)
        total += regrets
        missed = not COVERAGE[0] <= coverages[0] <= COVERAGE[1]
        misses += missed
        cells = "".join(
            f"{r:>10.4f}/{c:.3f}" for r, c in zip(regrets / floor, coverages, strict=True)
        )
        print(f"{name:>22}{cells}{'  coverage missed' * missed}", flush=True)
    ratio = total[0] / total[1:].min()
    print(f"mean regret / best peer's: {ratio:.3f} (target {study.targets[size]})")
    return misses + (not ratio <= study.targets[size])


missed = sum(report(name, size) for name in sys.argv[1:] or STUDIES for size in TABLES_BY_SIZE)
print(f"{missed} targets missed")
sys.exit(missed > 0)
