# shellcheck shell=bash
# The cleaner of temporary folders, which must spare a running job's record.
command -v systemd-tmpfiles >/dev/null || debian systemd-standalone-tmpfiles
