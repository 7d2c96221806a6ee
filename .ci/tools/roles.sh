# shellcheck shell=bash disable=SC2154
# Package managers, and a runner of several commands. npm comes with base.sh, and tsc with watchers.sh.
node_modules "$tools/managers" pnpm@12.31.0 yarn@1.22.22 concurrently@10.1.0
export PATH=$PATH:$tools/managers/node_modules/.bin
