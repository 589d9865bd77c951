"""Each module gives `rows()`: its comparisons, timed in this run."""
