"""Loading and validation of a project, and publication of its results."""
