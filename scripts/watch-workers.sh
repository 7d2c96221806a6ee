#!/bin/sh
# Waits for the workers on a remote machine.
# Usage: watch-workers.sh HOST DIR [EVT-FLAG...]
# In DIR each worker has NAME.pid and NAME.log, and makes NAME.done on success.
# shellcheck disable=SC2016 # The check is for the remote shell to expand.
host=${1:?usage: $0 HOST DIR} dir=${2:?usage: $0 HOST DIR}
shift 2
check='for file in *.pid; do
  name=${file%.pid} pid=$(cat "$file")
  [ "$pid" -gt 0 ] && ps -p $$ >/dev/null || exit 255
  if ps -o stat= -p "$pid" | grep -qv Z; then echo "worker $name running"
  elif [ -e "$name.done" ]; then echo "worker $name finished"
  else tail -n 200 "$name.log"; echo; echo "worker $name dead"
  fi
done'
exec evt poll --every 45s --grace 5m "$@" \
  --done '^worker .* finished$' --waiting '^worker .* running$' --failed '^worker .* dead$' \
  -- ssh -o BatchMode=yes -o ConnectTimeout=15 "$host" "cd $dir && $check"
