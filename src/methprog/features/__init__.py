"""Features, their values in a set of samples, and the specification for measuring them in new data."""
