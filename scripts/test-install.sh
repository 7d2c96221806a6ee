#!/usr/bin/env bash
# Installs evt outside the checkout from the .deb, the archive and a git URL, and tries each with a scratch home.
# Usage: scripts/test-install.sh    On Debian, after scripts/package.sh.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
arch=$(go env GOARCH)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

dpkg --extract "$root"/dist/evt_*_"$arch".deb deb
mkdir archive
tar -C archive --strip-components 1 -xzf "$root"/dist/evt_*_linux_"$arch".tar.gz
git clone --quiet "file://$root" clone
GOBIN=$scratch/git go -C clone install .
rm -rf clone

for scripts in deb/usr/share/doc/evt/scripts archive/scripts; do
	test -x "$scripts/watch-k8s-job.sh"
	test -f "$scripts/claude-plugin/skills/evt/scripts/watch-k8s-job.sh"
done

for bin in deb/usr/bin archive git; do
	home=$(mktemp -d -p "$scratch")
	# shellcheck disable=SC2016 # The inner shell has the scratch home.
	env -i -C "$home" HOME="$home" TMPDIR="$home" PATH="$scratch/$bin:/usr/bin:/bin" bash -euo pipefail -c '
		printf "calm\nERROR one\n" | evt --match ERROR | grep -x "ERROR one"
		evt run -d --name job -- sh -c "echo KeyError: 1; exit 3"
		verdict=$(evt wait job || true)
		grep "^FAILED: exit 3" <<<"$verdict"
		evt setup claude
		grep -q "hook claude" "$HOME/.claude/settings.json"
		test -x "$HOME/.claude/skills/evt/scripts/watch-k8s-job.sh"
	'
done
