# shellcheck shell=sh
# How evt finds a job's processes on the far side. These functions are sent with those of far.sh.

# evt_processes FOLDER PATTERN: prints the state, those that have PATTERN in their
# environment, and then all processes.
evt_processes() {
  evt_state "$1"
  if [ ! -r /proc/self/stat ]; then
    echo ps
    # shellcheck disable=SC2009 # pgrep does not search the environment.
    ps axeww -o pid= -o command= 2>/dev/null | grep "$2" 2>/dev/null | while read -r evt_pid _; do
      echo "/proc/$evt_pid/environ"
    done
    exec ps -A -o pid= -o ppid= -o pgid= -o state= -o time= -o comm=
  fi
  echo proc
  # With -F, BusyBox's grep stops at the first variable.
  grep -l "$2" /proc/[0-9]*/environ 2>/dev/null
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

# evt_files PID...: prints those that read a pipe, and then each one's open files.
evt_files() {
  for evt_pid; do
    if [ -p "/proc/$evt_pid/fd/0" ]; then printf '%s ' "$evt_pid"; fi
    set -- "$@" "/proc/$evt_pid/fd"
    shift
  done
  echo
  # ls names a folder only if it is given more than that.
  ls -ln /dev/null "$@" 2>/dev/null || true
}
