"""Figures and HTML from result tables. No statistics are computed here."""
