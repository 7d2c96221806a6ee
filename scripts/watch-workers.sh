#!/bin/sh
# Waits for workers that evt did not start, on a machine that needs no evt.
# Usage: watch-workers.sh LINK DIR [EVT-FLAG...]
# LINK is what --on takes: an ssh host, or a command such as 'ssh gpu1 docker exec -i box'.
# In DIR each worker has NAME.pid and NAME.log, and makes NAME.done on success.
# shellcheck disable=SC2016 # The check is for the remote shell to expand.

refuse() {
  printf 'USAGE: %s\n' "$1"
  printf 'watch-workers.sh: %s\n' "$1" >&2
  exit 2
}

[ $# -ge 2 ] || refuse 'give LINK and DIR, and then any flags'
link=$1
dir=$2
shift 2

# The check sees only which workers are alive. A flag such as --failed-if or --stall
# would judge that answer and not the logs, and so let a diverged or hung worker pass.
value_is_next=
for word; do
  if [ -n "$value_is_next" ]; then
    value_is_next=
    continue
  fi
  case $word in
  --every | --grace | --probe-timeout | --timeout | -t | --confirm | --state | --name) value_is_next=1 ;;
  --every=* | --grace=* | --probe-timeout=* | --timeout=* | -t?* | --confirm=* | --state=* | --name=*) ;;
  --json | --detach | -d) ;;
  *) refuse "it cannot honour $word, because it sees only which workers are alive. It takes --every, --grace, \
--probe-timeout, -t, --confirm, --state, --name, -d and --json. To judge their output, start them with evt run --on" ;;
  esac
done

# A process whose first thread has ended looks like a zombie, and BusyBox's ps cannot select a pid.
check='alive() {
  if [ -d /proc/self/task ]; then grep -qs "^State:.[^ZX]" /proc/"$1"/task/*/status
  else ps -o stat= -p "$1" | grep -qv Z
  fi
}
no_answer() {
  printf "%s\n" "$1" >&2
  exit 1
}
alive $$ || no_answer "processes cannot be listed there"
for file in *.pid; do
  pid=$(cat "./$file" | tr -d "\r ")
  [ "$pid" -gt 0 ] 2>/dev/null || no_answer "no pid in $PWD/$file"
  set -- "$@" "${file%.pid}" "$pid"
done
while [ $# -gt 0 ]; do
  if alive "$2"; then printf "worker %s running\n" "$1"
  elif [ -e "$1.done" ]; then printf "worker %s finished\n" "$1"
  else tail -n 200 "./$1.log"; printf "\nworker %s dead\n" "$1"
  fi
  shift 2
done'

exec evt poll --on="$link" --cwd="$dir" --every 45s --grace 5m "$@" \
  --done '^worker .* finished$' --waiting '^worker .* running$' --failed '^worker .* dead$' \
  -- sh -c "$check"
