"""Classical estimators, and the criteria that compare them over repeated samples."""
