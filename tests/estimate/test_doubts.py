"""Notes appear where the data contradict the model, and seldom where they do not."""

import numpy as np
import pytest

from bestguess import estimate

ROWS = 2000
KEYS = np.repeat(np.arange(ROWS), 6)


def normal(rng, n=12):
    return rng.normal(size=(ROWS, n))


def chances(rng, wrong):
    return rng.choice([0.1, 0.5], KEYS.size) if wrong else np.full(KEYS.size, 0.3)


CASES = {
    "too far from the rest": lambda rng, wrong: estimate.sd(
        normal(rng) + 15 * wrong * (np.arange(12) == 3)
    ),
    "not centred": lambda rng, wrong: estimate.sd(normal(rng), known_mean=3 * wrong),
    "SDs plainly differ": lambda rng, wrong: estimate.difference(
        normal(rng) * (1 + 5 * wrong), normal(rng), equal_sd=True
    ),
    "more than chance, so": lambda rng, wrong: estimate.proportion(
        rng.binomial(100, chances(rng, wrong)), 100, by=KEYS
    ),
    "rows of this group": lambda rng, wrong: estimate.rate(
        rng.poisson(100 * chances(rng, wrong)), by=KEYS
    ),
    "too alike": lambda rng, wrong: estimate.failure_rate(rng.weibull(1 + 5 * wrong, (ROWS, 12))),
    "not spread evenly": lambda rng, wrong: estimate.uniform_maximum(
        rng.uniform(5 * wrong, 6, (ROWS, 12))
    ),
}


@pytest.mark.parametrize("words", CASES)
def test_a_note_marks_the_wrong_model_and_spares_the_right_one(words):
    def share(wrong):
        counts = CASES[words](np.random.default_rng(0), wrong).notes.counts(ROWS)
        return sum(count for text, count in counts.items() if words in text) / ROWS

    assert share(True) > 0.9
    assert share(False) < (0.016 if "SDs" in words else 0.004)


def test_rounding_alone_brings_no_note_to_a_small_sample():
    assert not estimate.sd([5.1, 5.1, 5.1, 5.1, 5.2]).notes
