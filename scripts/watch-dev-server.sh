#!/bin/sh
# Starts a dev server, waits until it answers at a URL or has failed, and leaves it running.
# Usage: watch-dev-server.sh URL PROGRAM [ARG...]
url=${1:?usage: $0 URL PROGRAM [ARG...]}
shift
exec evt run --timeout 2m --http "$url" --ignore-case \
  --failed 'EADDRINUSE|address already in use|app crashed|failed to compile|compiled with \d+ error' \
  -- "$@"
