#!/bin/sh
# Waits for a Slurm job, or for every task of an array.
# Usage: watch-slurm.sh JOBID [EVT-FLAG...]
job=${1:?usage: $0 JOBID}
shift
exec evt poll --every 60s --grace 10m --confirm 2 "$@" \
  --done '^COMPLETED\|' --waiting '^([^C]|COMPLETING|CONFIGURING)' \
  --failed '^(BOOT_FAIL|CANCELLED|DEADLINE|FAILED|NODE_FAIL|OUT_OF_MEMORY|PREEMPTED|REVOKED|SPECIAL_EXIT|TIMEOUT)' \
  -- sacct --jobs "$job" --allocations --noheader --parsable2 --format State,JobID,ExitCode
