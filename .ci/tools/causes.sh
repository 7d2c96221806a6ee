# shellcheck shell=bash
# Runners whose tallies are tried for real.
debian cmake meson ninja-build gotestsum
