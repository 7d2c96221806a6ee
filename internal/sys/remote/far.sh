# shellcheck shell=sh
# What evt asks of the far side. Each request calls one of these functions in a
# subshell, with its standard error joined to its output. Descriptor 3 is the
# link's input. Variables start with evt_, so that a job inherits none changed.
#
# A job's folder holds its output, and empty files whose names are its state.
# Names change in one step, and can do so on a full disk.
#
#   unclaimed  becomes  owner.PID.START  (keep.sh's process), or  cancelled
#   unstarted  becomes  pid.PID.START    (the program's process)
#   running    becomes  exit.CODE
#   open       becomes  closed           when no process can write more output
#   whole      is removed                when the disk has refused some output

# With "exec zsh" in .bashrc, it is zsh that reads this.
if [ -n "${ZSH_VERSION-}" ]; then emulate sh; fi

evt_fail() {
  printf '%s\n' "$1"
  exit 1
}

# evt_check DIR PROGRAM: prints DIR's full path, or fails with the reason why PROGRAM cannot run there.
evt_check() {
  case $1 in
  '') set -- "$PWD" "$2" ;;
  \~ | \~/*) set -- "$HOME${1#?}" "$2" ;;
  /*) ;;
  *) set -- "$PWD/$1" "$2" ;;
  esac
  [ -d "$1" ] || evt_fail "no such folder: $1"
  cd "$1" 2>/dev/null || evt_fail "cannot enter the folder $1"
  case $2 in
  '') ;;
  */*)
    [ -e "$2" ] || evt_fail "$2: no such file in $PWD"
    if [ -d "$2" ] || [ ! -x "$2" ]; then evt_fail "$2: it is not an executable file"; fi
    ;;
  *) command -v -- "$2" >/dev/null || evt_fail "$2: no such program in $PATH" ;;
  esac
  printf '%s' "$PWD"
}

# evt_mkdir NAME: enters a temporary folder, and makes a private one in it.
evt_mkdir() {
  # /var/tmp outlasts a restart, and so does the result of a job that had ended.
  for evt_base in "${TMPDIR:-}" /var/tmp /tmp /dev/shm ''; do
    if [ -d "$evt_base" ] && [ -w "$evt_base" ]; then break; fi
  done
  [ -n "$evt_base" ] || evt_fail "none of \$TMPDIR, /var/tmp, /tmp and /dev/shm can be written"
  cd -- "$evt_base" || exit
  mkdir -m 700 "$1" || evt_fail "cannot make a folder in $PWD"
}

# evt_login NAME SCRIPT: prints what SCRIPT writes to the file $EVT_READING_ENV.
# A pipe would be held open by a daemon that a start-up file has started.
evt_login() {
  evt_home=$PWD
  evt_mkdir "$1"
  evt_run "$evt_home" "EVT_READING_ENV=$PWD/$1/variables" sh -c "$2" sh "$(command -v env)" >/dev/null 2>&1
  cat "$1/variables" 2>/dev/null
  rm -rf "$1"
}

# evt_make NAME KEEP COMMAND ENVIRONMENT [OLD...]: makes a job's folder with those three
# scripts, and removes the OLD ones. It prints the machine's name and the folder's path.
evt_make() {
  for evt_tool in cat dd env mkdir mv rm touch uname; do
    command -v "$evt_tool" >/dev/null || evt_fail "evt needs $evt_tool there, and it is not in $PATH"
  done
  evt_mkdir "$1"
  if ! (
    cd "./$1" &&
      printf '%s\n' "$2" | cat >keep.sh &&
      printf '%s\n' "$3" | cat >command.sh &&
      printf '%s\n' "$4" | cat >environment.sh &&
      touch output unclaimed unstarted running open whole
  ); then
    rm -rf "$1"
    evt_fail "cannot write in $PWD"
  fi
  printf '%s\n%s' "$(uname -n)" "${PWD%/}/$1"
  shift 4
  for evt_name; do rm -rf "./$evt_name"; done
}

# evt_start FOLDER: starts the job, unless that has been done or cancelled.
# If it cannot be detached, the reason is its output.
evt_start() {
  [ -e "$1/unclaimed" ] || return 0
  exec 3<&- >/dev/null 2>>"$1/output"
  if command -v setsid; then
    # The second setsid leads a group, so it forks. With &, the job would ignore INT.
    setsid setsid sh "$1/keep.sh" "$1" || evt_cancel "$1"
  else
    set -m 2>/dev/null
    { nohup sh "$1/keep.sh" "$1" || evt_cancel "$1"; } &
  fi
}

# evt_cancel FOLDER: keeps a job that has not started from ever starting.
evt_cancel() {
  mv "$1/unclaimed" "$1/cancelled" 2>/dev/null || true
}

# evt_born PID: sets evt_start_time, which tells a process from a later one with
# its pid, and fails if the process has ended. With /proc it starts no process.
evt_born() {
  evt_start_time=0
  if [ ! -r /proc/self/stat ]; then
    # kill fails for another user's process.
    kill -0 "$1" 2>/dev/null || ps -p "$1" >/dev/null 2>&1
    return
  fi
  { read -r evt_stat <"/proc/$1/stat"; } 2>/dev/null || return
  # shellcheck disable=SC2086 # The columns are numbers and letters.
  set -- ${evt_stat##*)}
  evt_start_time=${20}
  # A process whose first thread has ended shows as Z while others work on.
  [ "$1" != Z ] || [ "${18}" -gt 1 ]
}

# evt_state FOLDER: prints one line, with "alive" if the job or its keep.sh runs, and
# the folder's names. In this order, a job that has just ended never looks vanished.
evt_state() {
  if cd "$1" 2>/dev/null; then
    # A job that starts just now has no process to look for yet.
    if [ -e unclaimed ]; then printf 'unclaimed '; fi
    for evt_name in owner.* pid.*; do
      evt_name=${evt_name#*.}
      if evt_born "${evt_name%.*}" && [ "$evt_start_time" = "${evt_name#*.}" ]; then printf 'alive '; fi
    done
    printf '%s ' *
  fi
  echo
}

# evt_look FOLDER SIZE SKIP COUNT: prints the state, and then COUNT blocks of output.
evt_look() {
  evt_state "$1"
  if [ -e "$1/output" ]; then exec dd if=output ibs="$2" obs=65536 skip="$3" count="$4" 2>/dev/null; fi
}

# evt_births PID...: prints each one's start time, or an empty line if it has ended.
evt_births() {
  for evt_pid; do
    if evt_born "$evt_pid"; then echo "$evt_start_time"; else echo; fi
  done
}

# evt_read FILE SIZE SKIP COUNT: prints a regular file's inode and size, and then COUNT of its blocks.
evt_read() {
  export LC_ALL=C
  unset BLOCK_SIZE LS_BLOCK_SIZE
  set -f
  # Opening it first makes NFS ask the server for its size.
  if [ -f "$1" ]; then exec <"$1"; fi
  evt_listing=$(ls -dinL "$1") || exit
  [ -f "$1" ] || evt_fail 'it is not a regular file'
  # shellcheck disable=SC2086 # Only the first columns are used.
  set -- "$2" "$3" "$4" $evt_listing
  echo "$4 $9"
  dd ibs="$1" obs=65536 skip="$2" count="$3" 2>/dev/null || evt_fail ': the reading failed'
}

# evt_greet FOLDER: prints the machine's name. Cleaners delete by age, so it keeps the files fresh.
evt_greet() {
  touch -c "$1" "$1"/* 2>/dev/null
  printf '%s' "$(uname -n)"
}

# evt_remove FOLDER
evt_remove() {
  rm -rf "$1"
}

# evt_signal [SIGNAL TARGET]...: a target is a pid, or a group with a minus. dash's kill takes no --.
evt_signal() {
  while [ $# -gt 0 ]; do
    kill "-$1" "$2" 2>/dev/null
    shift 2
  done
}

# evt_run DIR WORD...: runs a command to its end, and kills it if the link ends
# first. It prints its output, the end of an answer with its exit code, and its errors.
evt_run() {
  evt_detach=$(command -v setsid)
  {
    evt_errors=$(
      cd "$1" 2>&1 || exit 126
      shift
      ${evt_detach:+"$evt_detach"} env -- "$@" 2>&1 >&4 3<&- 4>&- &
      evt_pid=$!
      exec >/dev/null 2>&1
      {
        read -r evt_name <&3
        evt_signal KILL "-$evt_pid" KILL "$evt_pid"
      } &
      wait "$evt_pid"
      evt_code=$?
      evt_signal KILL $! KILL "-$evt_pid"
      wait
      exit "$evt_code"
    )
  } 4>&1
  evt_end $?
  printf '%s' "$evt_errors"
}

# evt_end CODE: ends an answer.
evt_end() {
  printf '%s%03d\n' "${evt_marker:?}" "$1"
}
