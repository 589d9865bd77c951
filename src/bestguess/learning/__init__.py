"""Learning the prior from the table itself."""
