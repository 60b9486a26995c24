# Jobs run methprog with the Python that runs Snakemake, so all that they need from conda is a shell.
channels:
  - conda-forge
dependencies:
  - bash=5.2.37
