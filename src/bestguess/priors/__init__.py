"""Priors: what the population of true values looks like before a row is measured."""

from bestguess.priors.base import Prior
from bestguess.priors.conditional import Averaged, Grouped, Overdispersed, Pooled, Trending
from bestguess.priors.families import (
    Beta,
    Discrete,
    Flat,
    Gamma,
    InverseGamma,
    Laplace,
    Mixture,
    Normal,
    Null,
    Student,
    Uniform,
)
from bestguess.priors.storage import load
from bestguess.priors.written import parse

__all__ = [
    "Averaged",
    "Beta",
    "Discrete",
    "Flat",
    "Gamma",
    "Grouped",
    "InverseGamma",
    "Laplace",
    "Mixture",
    "Normal",
    "Null",
    "Overdispersed",
    "Pooled",
    "Prior",
    "Student",
    "Trending",
    "Uniform",
    "load",
    "parse",
]
