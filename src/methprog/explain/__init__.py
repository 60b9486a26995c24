"""Biological interpretation of a score: the genes, pathways, motifs and cell types associated with it."""
