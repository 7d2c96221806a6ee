# shellcheck shell=bash disable=SC2154
# The tests of stopping also need npm, uvicorn and a C compiler, which base.sh installs.
debian make tmux
