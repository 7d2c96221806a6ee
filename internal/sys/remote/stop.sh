# shellcheck shell=sh
# How evt finds a job's processes on the far side. These functions are sent with those of far.sh.

# evt_processes FOLDER MARK: prints the state, those that have MARK in their
# environment, and then all processes.
evt_processes() {
  evt_state "$1"
  if [ ! -r /proc/self/stat ]; then
    echo ps
    exec ps -A -o pid= -o ppid= -o pgid= -o state= -o time= -o comm=
  fi
  echo proc
  grep -l -F "$2" /proc/[0-9]*/environ 2>/dev/null
  cat /proc/[0-9]*/stat 2>/dev/null || true
}

# evt_programs PID...: prints the first word of each one's command, or an empty line.
evt_programs() {
  for evt_pid; do
    tr '\000\n' '\n ' <"/proc/$evt_pid/cmdline" | {
      read -r evt_name
      printf '%s\n' "$evt_name"
    }
  done 2>/dev/null
}
