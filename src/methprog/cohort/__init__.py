"""Sample sheets, clinical tables, outcomes and matrices."""
