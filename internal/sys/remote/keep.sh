# shellcheck shell=sh
# Runs one job for evt, detached from the link. Usage: keep.sh FOLDER [program]
# evt removes this folder once it has copied the job's output and exit status.
evt_folder=$1

# rename OLD NEW: gives a file a name that says which process this is.
rename() {
  evt_start_time=0
  if [ -r /proc/$$/stat ]; then
    read -r evt_stat </proc/$$/stat
    # shellcheck disable=SC2086 # The columns are numbers and letters.
    set -- "$1" "$2" ${evt_stat##*)}
    evt_start_time=${22}
  fi
  mv "$evt_folder/$1" "$evt_folder/$2.$$.$evt_start_time"
}

if [ "${2:-}" = program ]; then
  rename unstarted pid || exit
  exec 2>&1
  # shellcheck disable=SC2034 # command.sh runs it, whatever PATH is by then.
  evt_env=$(command -v env)
  # shellcheck source=/dev/null
  . "$evt_folder/environment.sh"
  # The command is in a file so that pkill -f, aimed at the job, spares this script.
  # shellcheck source=/dev/null
  . "$evt_folder/command.sh"
  exit
fi

# Of two starts, only one can rename the file.
rename unclaimed owner 2>/dev/null || exit
exec 2>/dev/null

# Through a pipe, echo x >/dev/stderr does not truncate the output.
{
  # In a group of its own, the job can signal that group and spare this script.
  if command -v setsid >/dev/null; then
    setsid sh "$0" "$evt_folder" program
  else
    set -m
    sh "$0" "$evt_folder" program &
    # With job control on, wait would also return when the job is suspended.
    set +m
    wait $!
  fi
  mv "$evt_folder/running" "$evt_folder/exit.$?"
} | {
  # On a full disk the job goes on, and loses only what could not be written.
  until cat; do
    rm -f "$evt_folder/whole"
  done
  mv "$evt_folder/open" "$evt_folder/closed"
} >>"$evt_folder/output"
