"""Noisy measurements of the members of a population, each pulled towards the rest.

All four functions take these options:

- `prior`: the name of a family to learn from the table (`"auto"`, the default), or a prior that
  is given: one of `priors`, a saved one, or a SciPy distribution.
- `data`: a pandas, Polars or Arrow table, whose column names may stand for any data argument.
- `by`: keys that mark repeated measurements of one unit. There is one answer for each key.
- `within`: keys that mark separate populations, each of which learns its own prior.
- `covariates`: numbers or categories that move the centre of each row's prior.
- `weights`: how many units each row stands for, in a table of frequencies.
"""

from bestguess.shrink.verbs import means, proportions, rates, variances

__all__ = ["means", "proportions", "rates", "variances"]
