channels:
  - conda-forge
  - bioconda
dependencies:
  - bismark=0.25.1
  - bowtie2=2.5.5
  - samtools=1.23.1
