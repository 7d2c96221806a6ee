# shellcheck shell=bash disable=SC2154
# A current OpenSSH, beside Debian's. Slurm and the shells come with base.sh.
conda "$tools/openssh" openssh=10.5
export CURRENT_OPENSSH=$tools/openssh/bin
