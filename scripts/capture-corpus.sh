#!/usr/bin/env bash
# Captures tests/testdata/corpus anew by making real tools fail and succeed.
# Usage: scripts/capture-corpus.sh [--check] [CASE...]
# With --check nothing is saved: each case runs under evt, on a pipe and on a
# pseudo-terminal, and must give its verdict and cause on both.
# Needs go, python3 with pip, pytest, a JDK with junit4 and mvn, node and npm,
# cargo, gcc, g++, make, cmake, ruby, perl, git and curl. corpus/everyday.sh
# needs the tool after which each of its cases is named, and meson.
# shellcheck disable=SC2317 # The files in corpus/ call the functions.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
corpus=$root/tests/testdata/corpus
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
checking='' wrong=0
if [[ ${1-} == --check ]]; then
	checking=1
	shift
	go -C "$root" build -o "$scratch/evt" .
fi
wanted=" $* "

npm install --silent --prefix "$scratch" jest@29 mocha@10 typescript@5 >/dev/null
export PATH=$scratch/node_modules/.bin:$PATH GOPROXY=off GOFLAGS=-buildvcs=false PYTHONUNBUFFERED=1 npm_config_update_notifier=false
export JUNIT=/usr/share/java/junit4.jar:/usr/share/java/hamcrest.jar

# What pipelines do after a step has failed. Their output is full of harmless "errors".
archive() { tar -cvf artifacts.tar -C "$(go env GOROOT)/src" errors go/scanner internal/types/errors os/exec net/http/httputil encoding/json; }
go_tests() { go test -v -count=1 errors container/list text/tabwriter encoding/hex encoding/base32 path; }
python_tests() { python3 -m unittest -v test.test_json.test_fail test.test_getopt test.test_shlex; }
serve() {
	python3 - <<-'END'
		import http.server, threading, urllib.request, urllib.error
		server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
		threading.Thread(target=server.serve_forever, daemon=True).start()
		client = urllib.request.build_opener(urllib.request.ProxyHandler({}))
		for i in range(50):
		    try: client.open(f"http://127.0.0.1:{server.server_port}/" + ("favicon.ico" if i % 9 == 0 else f"?page={i}"))
		    except urllib.error.HTTPError: pass
	END
}
stamp() { python3 -c 'import sys, datetime
for line in sys.stdin: print(datetime.datetime.now(datetime.timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%f0Z"), line, end="")'; }
# then_run STEP... runs more steps after the command before it, and keeps that one's status.
then_run() {
	local status=$? step
	for step; do "$step"; done
	return "$status"
}
export -f archive go_tests python_tests serve stamp then_run

check() {
	local name=$1 cause=$2 script=$3 output verdict word=FAILED
	[[ $cause != - ]] || word=DONE cause=DONE
	for output in --no-pty --stall=5m; do
		mkdir "$scratch/project"
		verdict=$(cd "$scratch/project" && EVT_DIR=$scratch/records "$scratch/evt" run --kill "$output" -- bash -o pipefail -c "$script" ci.sh </dev/null) || true
		rm -rf "$scratch/project"
		if [[ ${verdict##*$'\n'} == "$word:"* && $verdict == *"$cause"* ]]; then
			echo "ok $name $output"
		else
			printf 'not ok %s %s\n%s\n' "$name" "$output" "$verdict"
			wrong=1
		fi
	done
}

# record NAME CAUSE <SCRIPT saves what a script prints. CAUSE is text that a
# verdict must show, or - for a run that succeeds.
record() {
	local name=$1 cause=$2 status=0 script
	script=$(cat)
	[[ $wanted == '  ' || $wanted == *" $name "* ]] || return 0
	if [[ $checking ]]; then
		check "$name" "$cause" "$script"
		return
	fi
	mkdir "$scratch/project"
	(cd "$scratch/project" && exec bash -o pipefail -c "$script" ci.sh) 2>&1 </dev/null |
		sed -e "s#$scratch#/ci#g; s#$(python3 -c 'import sys; print(sys.base_prefix)')/#/opt/python/#g; s#$HOME#/home/ci#g" \
			-e 's#crates\.[a-z]*#the registry#g' -e 's#https\?://[^ )]*\(registry\|repo\.maven\|proxy\|pypi\|crates\)[^ )]*#https://packages.example#g' \
			>"$corpus/$name.log" || status=$?
	rm -rf "$scratch/project"
	if [[ $cause == - ]]; then ((status == 0)); else ((status != 0)) && grep -qF -- "$cause" "$corpus/$name.log"; fi ||
		echo "$name: exit $status, or no cause in its log" >&2
	touch "$corpus/index.tsv"
	{ grep -v "^$name.log"$'\t' "$corpus/index.tsv" || true; printf '%s.log\t%s\n' "$name" "$cause"; } | LC_ALL=C sort >"$scratch/index"
	cp "$scratch/index" "$corpus/index.tsv"
}

for cases in "$root"/scripts/corpus/*.sh; do
	# shellcheck source=/dev/null
	source "$cases"
done
exit "$wrong"
