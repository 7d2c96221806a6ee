#!/bin/sh
# Starts a dev server, waits until it is ready or has crashed, and leaves it running.
# Usage: watch-dev-server.sh PROGRAM [ARG...]
: "${1:?usage: $0 PROGRAM [ARG...]}"
exec evt run --timeout 2m --ignore-case \
  --done '\b(ready in|listening (on|at)|(running|serving http|development server) (on|at)|compiled successfully)\b' \
  --failed 'EADDRINUSE|address already in use|app crashed|failed to compile' \
  -- "$@"
