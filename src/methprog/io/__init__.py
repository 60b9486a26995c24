"""Generic file formats, and atomic writes."""
