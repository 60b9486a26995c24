"""The jobs, paths, settings and resources that the Snakefile needs."""
