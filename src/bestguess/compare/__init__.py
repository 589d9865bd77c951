"""Rival estimators side by side: which loses least, and over which average.

A setting such as `n` or `true` is a number or a list. There is one row for each estimator and each
combination of settings.
"""

from bestguess.compare.comparison import Comparison
from bestguess.compare.scores import means
from bestguess.compare.spreads import sd, variance

__all__ = ["Comparison", "means", "sd", "variance"]
