"""The performance of a score: discrimination, calibration, and its relation to clinical variables."""
