# shellcheck shell=bash disable=SC2154
# lsof, which evt uses on macOS, and databases for the tests of --ready. PostgreSQL runs as nobody, who cannot reach root's cache.
debian postgresql lsof
conda "$tools/redis" redis-server=8
export PATH=$PATH:$tools/redis/bin
