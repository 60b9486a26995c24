"""Typed, immutable settings: the one source of defaults, schemas and the config reference."""
