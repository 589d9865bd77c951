"""Regret and coverage of the default prior on simulated tables, beside the peers."""
