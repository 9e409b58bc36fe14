# snakemake --profile profiles/slurm    (docs/cluster.md)
executor: slurm
jobs: 50
retries: 2  # each retry doubles the memory and time that a job asks for
latency-wait: 60
# default-resources:
#   slurm_account: my-account
#   slurm_partition: short
