# Human FASTQ on a cluster. Copy this to config/config.yaml, and run:
#   methprog run . --profile slurm --sdm conda
# The built-in aligner would need about 120 GB to index the genome, so this uses Bismark.
reference: GRCh38_with_lambda_and_pUC19.fa
samples: config/samples.tsv # sample, fastq_1, fastq_2
reads:
  kit: wgbs
  aligner: bismark
  extractor: methyldackel

clinical: config/clinical.tsv
outcome: {time: time, event: event, unit: months}
