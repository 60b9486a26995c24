"""Genomic intervals, 0-based and half-open."""
