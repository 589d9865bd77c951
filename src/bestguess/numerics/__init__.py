"""Array tools that know no statistics."""
