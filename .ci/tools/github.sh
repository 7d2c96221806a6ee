# shellcheck shell=bash disable=SC2154
# An old gh, as /usr/bin/gh, beside the current one of base.sh; and the linter of workflows.
debian gh
conda "$tools/actionlint" actionlint=1.7
export PATH=$PATH:$tools/actionlint/bin
