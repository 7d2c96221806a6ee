# shellcheck shell=bash disable=SC2154
# Databases for the tests of --ready. These builds start no service of their own.
conda "$tools/databases" postgresql=17 redis-server=8
export PATH=$PATH:$tools/databases/bin
