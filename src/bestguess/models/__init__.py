"""What data say about a quantity: likelihoods, posteriors and discrepancies."""
