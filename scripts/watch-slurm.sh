#!/bin/sh
# Waits for a Slurm job, or for every task of an array.
# Usage: watch-slurm.sh JOBID [TASKS] [EVT-FLAG...]
# TASKS is an array's size. It is needed unless --array was on sbatch's command line.
# shellcheck disable=SC2016 # The probe expands its own words.
job=${1:?usage: $0 JOBID [TASKS]} tasks=
shift
case ${1-} in [0-9]*) tasks=$1 && shift ;; esac
case $job in *_*) tasks=1 ;; esac

# A user's own settings would make times such as "Ystday 23:10", or hide the job from squeue.
export SLURM_TIME_FORMAT=%s
unset SQUEUE_ACCOUNT SQUEUE_FORMAT SQUEUE_FORMAT2 SQUEUE_LICENSES SQUEUE_NAMES SQUEUE_PARTITION SQUEUE_PRIORITY SQUEUE_QOS SQUEUE_STATES SQUEUE_USERS

# The controller knows the present but soon forgets. Accounting remembers, but lags, and
# keeps old jobs with the same id. So the controller's rows come last, and win.
probe='queue=$(squeue --jobs "$1" --array --states all --noheader --format "queue|%i|%T|%V|%r" 2>&1) ||
  case $queue in *"Invalid job id"*) queue= ;; *) echo "$queue" >&2; exit 255 ;; esac
{
  sacct --jobs "$1" --allocations --noheader --parsable2 --format JobID,State,Submit,ExitCode,SubmitLine | sed "s/^/sacct|/"
  echo "$queue"
} | awk -F "|" -v tasks="$2" "$3"'

judge='function size(line,  parts, ends, i, n) {
  if (!match(line, / (--array[= ]|-a ?)[0-9][-0-9,:]*/)) return 0
  line = substr(line, RSTART, RLENGTH); sub(/^[^0-9]*/, "", line)
  for (i = split(line, parts, ","); i > 0; i--)
    n += split(parts[i], ends, /[-:]/) > 1 ? int((ends[2] - ends[1]) / (ends[3] ? ends[3] : 1)) + 1 : 1
  return n
}
function unsure(why) { print why | "cat >&2"; exit 255 }
$1 == "sacct" || $1 == "queue" {
  seconds = $4 + 0
  source[$2] = $1; state[$2] = $3; submitted[$2] = seconds; detail[$2] = $5
  if (seconds >= newest) { newest = seconds; array = $2 ~ /_/ }
  if ($1 == "sacct" && seconds >= sized) { sized = seconds; stated = size($0) }
}
END {
  for (id in state) {
    if ((id ~ /_/) != array && submitted[id] < newest) continue
    if (state[id] ~ /^(BOOT_FAIL|CANCELLED|DEADLINE|FAILED|NODE_FAIL|OUT_OF_MEMORY|PREEMPTED|REVOKED|SPECIAL_EXIT|TIMEOUT)/ ||
        detail[id] == "DependencyNeverSatisfied") { print "failed:", id, state[id], detail[id]; failed++ }
    else if (state[id] == "COMPLETED") completed++
    else if (source[id] == "queue") queued++
    else lagging++
  }
  if (!tasks) tasks = array ? stated : 1
  if (failed) exit
  else if (queued) print "waiting:", queued, "in the queue,", completed + 0, "completed"
  else if (lagging) unsure("the job has left the queue, but accounting has no result yet")
  else if (!completed) unsure("Slurm does not know this job")
  else if (!tasks) unsure(completed " tasks completed, but Slurm keeps no trace of one cancelled while pending; give the number of tasks after the job id")
  else if (completed < tasks) unsure("only " completed " of " tasks " tasks have a record: the others were cancelled while pending, or accounting lags")
  else print "completed:", completed, "of", tasks
}'

exec evt poll --every 60s --grace 10m "$@" --done '^completed:' --failed '^failed:' -- sh -c "$probe" sh "$job" "$tasks" "$judge"
