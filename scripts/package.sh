#!/usr/bin/env bash
# Builds static archives for Linux and macOS, .deb packages and their checksums.
# Usage: scripts/package.sh [VERSION]    The files land in dist/.
set -euo pipefail
cd "$(dirname "$0")/.."
export CGO_ENABLED=0
nfpm=github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0
version=${1:-$(go run . --version)}
version=${version#evt }

rm -rf dist
stage=dist/stage
mkdir -p "$stage"/{man,completions,scripts}
go run . completion bash >"$stage/completions/evt.bash"
go run . completion zsh >"$stage/completions/_evt"
go run . completion fish >"$stage/completions/evt.fish"
go run . skill >"$stage/SKILL.md"
cp man/evt.1 "$stage/man"
cp scripts/watch-*.sh "$stage/scripts"
cp -RL scripts/claude-plugin "$stage/scripts"
cp -R README.md CHANGELOG.md docs "$stage"
gzip -9nc man/evt.1 >dist/evt.1.gz
gzip -9nc CHANGELOG.md >dist/changelog.gz

linked_modules() {
	echo "Go $(go env GOVERSION) $(go env GOROOT)"
	for os in linux darwin; do
		GOOS=$os go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}} {{.Dir}}{{end}}{{end}}' .
	done | sort -u
}
{
	echo "evt is linked with the software below. These are its notices, not a licence for evt itself."
	linked_modules | while read -r module release folder; do
		printf '\n==== %s %s ====\n\n' "$module" "$release"
		# grep fails the build if a module has none.
		find "$folder" -maxdepth 1 \( -name 'LICENSE*' -o -name 'COPYING*' -o -name 'NOTICE*' -o -name PATENTS \) -print0 | sort -z | xargs -0r cat | grep ''
	done
} >"$stage/NOTICES"

for target in linux/amd64 linux/arm64 darwin/amd64 darwin/arm64; do
	os=${target%/*} arch=${target#*/}
	GOOS=$os GOARCH=$arch go build -trimpath -ldflags "-s -w -X evt/internal/cli.version=$version" -o "$stage/evt" .
	name=evt_${version}_${os}_$arch
	cp -R "$stage" "dist/$name"
	tar -C dist -czf "dist/$name.tar.gz" "$name"
	rm -r "dist/$name"
	if [[ $os == linux ]]; then
		VERSION=$version ARCH=$arch go run "$nfpm" package --config scripts/nfpm.yaml --packager deb --target dist/
	fi
done

rm -r "$stage" dist/{evt.1,changelog}.gz
cd dist
if command -v sha256sum >/dev/null; then sha256sum evt_*; else shasum -a 256 evt_*; fi >checksums.txt
cat checksums.txt
