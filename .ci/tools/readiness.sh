# shellcheck shell=bash disable=SC2154
# Databases for the tests of --ready. PostgreSQL runs as nobody, who cannot reach root's cache.
debian postgresql
conda "$tools/redis" redis-server=8
export PATH=$PATH:$tools/redis/bin
