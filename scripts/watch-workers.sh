#!/bin/sh
# Waits for the workers on a remote machine that has no evt.
# Usage: watch-workers.sh HOST DIR [EVT-FLAG...]
# In DIR each worker has NAME.pid and NAME.log, and makes NAME.done on success.
# shellcheck disable=SC2016 # The check is for the remote shell to expand.
host=${1:?usage: $0 HOST DIR} dir=${2:?usage: $0 HOST DIR}
shift 2

# A process whose first thread has ended looks like a zombie, and BusyBox's ps cannot select a pid.
check='alive() {
  if [ -d /proc/self/task ]; then grep -qs "^State:.[^ZX]" /proc/"$1"/task/*/status
  else ps -o stat= -p "$1" | grep -qv Z
  fi
}
cd "$dir" && alive $$ || exit 255
for file in *.pid; do
  name=${file%.pid} pid=$(cat "$file")
  [ "$pid" -gt 0 ] || exit 255
  if alive "$pid"; then echo "worker $name running"
  elif [ -e "$name.done" ]; then echo "worker $name finished"
  else tail -n 200 "$name.log"; echo; echo "worker $name dead"
  fi
done'
dir=$(printf %s "${dir#\~/}" | sed "s/'/'\\\\''/g")

# The check goes on standard input, where a login shell such as fish or tcsh does not see it.
exec evt poll --every 45s --grace 5m "$@" \
  --done '^worker .* finished$' --waiting '^worker .* running$' --failed '^worker .* dead$' \
  -- sh -c 'printf "%s\n" "$2" | ssh -o BatchMode=yes -o ConnectTimeout=15 "$1" sh' sh "$host" "dir='$dir'; $check"
