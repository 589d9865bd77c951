"""Estimates from a small sample, or one for each group, and no other knowledge.

Each uses the model's reference prior and, by default, the intrinsic loss, so that the answer does
not depend on how the quantity is written. The data are numbers, arrays, or names of columns of
`data`. `by` gives one answer for each key, and a 2-D array holds one sample in each row.
"""

from bestguess.estimate.answers import NoAnswerError
from bestguess.estimate.counts import proportion, rate, rate_ratio
from bestguess.estimate.joint import mean_and_sd
from bestguess.estimate.normal import mean, sd, variance
from bestguess.estimate.own import model
from bestguess.estimate.positive import failure_rate, uniform_maximum
from bestguess.estimate.standardised import cv, effect_size
from bestguess.estimate.two_samples import correlation, difference, variance_ratio

__all__ = [
    "NoAnswerError",
    "correlation",
    "cv",
    "difference",
    "effect_size",
    "failure_rate",
    "mean",
    "mean_and_sd",
    "model",
    "proportion",
    "rate",
    "rate_ratio",
    "sd",
    "uniform_maximum",
    "variance",
    "variance_ratio",
]
