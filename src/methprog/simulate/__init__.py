"""Synthetic cohorts with known prognostic regions and known true risk."""
