"""The likelihoods behind `shrink`, one to a file."""
