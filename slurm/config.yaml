# The profile behind `--profile slurm`. Each rule works out its own threads, memory and time.
executor: slurm
default-resources:
  # Set your account and partition here, and nowhere else.
  # slurm_account: my_account
  # slurm_partition: my_partition
  mem_mb: 1000
  runtime: 30
jobs: 100 # at a time
max-jobs-per-timespan: 5/1s
retries: 2 # each with twice the memory and time
keep-going: true
latency-wait: 60
