"""The general method of Bernardo (2006, section 2), for a model that the user writes."""
