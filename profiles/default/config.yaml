# Snakemake reads this profile on every run in this folder, also beside another --profile.
cores: all
scheduler: greedy
quiet: [host, reason]  # each job states its own, more exact reason
# restudy judges by content what is out of date, and passes its verdict on through timestamps.
rerun-triggers: mtime
max-checksum-file-size: 0
# restudy holds a lock that ends with the process, so a killed run needs no --unlock.
nolock: true
rerun-incomplete: true
