channels:
  - conda-forge
  - bioconda
dependencies:
  - bedtools=2.31.1
