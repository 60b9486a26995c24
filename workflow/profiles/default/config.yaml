# Snakemake creates its cache before it reads the Snakefile. These lines move it if the home directory is read-only.
__use_yte__: true
__definitions__:
  - from methprog.caches import configure_snakemake_cache
  - configure_snakemake_cache()
cores: all
rerun-incomplete: true
