"""Probability distributions, each holding one member per row."""
