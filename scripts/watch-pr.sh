#!/bin/sh
# Waits for the checks of a pull request. It needs gh 2.50 or later.
# Usage: watch-pr.sh NUMBER|URL|BRANCH [EVT-FLAG...]
pr=${1:?usage: $0 NUMBER|URL|BRANCH}
shift
exec evt poll --every 30s --grace 5m --confirm 3 "$@" \
  --done '^(pass|skipping) ' --waiting '^pending ' --failed '^(fail|cancel) |^\S+ (STARTUP_FAILURE|STALE) ' \
  -- gh pr checks "$pr" --json bucket,state,name,link --jq '.[] | "\(.bucket) \(.state) \(.name) \(.link)"'
