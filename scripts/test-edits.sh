#!/usr/bin/env bash
# Installs dev servers and watchers, runs a seeded series of edits on each, and prints how evt check did.
# Usage: scripts/test-edits.sh [-tools vite,next] [-edit-seed N] [-evt OTHER-BINARY] [GO-TEST-FLAG...]
# As root, on Debian, with micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/install.sh
. scripts/install.sh
# shellcheck source=.ci/tools/base.sh
. .ci/tools/base.sh
# shellcheck source=.ci/tools/watchers.sh
. .ci/tools/watchers.sh

node_modules "$tools/servers" next@16.5.3 react@19.3.1 react-dom@19.3.1 astro@7.5.3 tsx@4.23.18
conda "$tools/reloaders" python=3.12 django=6.0 flask=3.1 watchexec=2.5 gunicorn=25.3 deno=2.8 hypercorn=0.18 bun=1.3 bottle=0.13
once "$tools/air" env GOBIN="$tools/air" go install github.com/air-verse/air@v1.67.4
export PATH=$tools/servers/node_modules/.bin:$tools/reloaders/bin:$tools/air:$PATH

go mod download
# With no network but loopback, no tool can look for updates.
exec unshare --net sh -c 'ip link set lo up && exec "$@"' sh \
	go test -tags realtools ./tests -run '^TestSeriesOfEdits$' -count 1 -parallel 3 -timeout 2h -v -tools all -edit-rounds 2 "$@"
