# shellcheck shell=bash
record shell-not-found "terraformm: command not found" <<'E'
trap archive EXIT; set -e
terraformm apply
E

record shell-unbound "RELEASE_TAG: unbound variable" <<'E'
trap 'go_tests' EXIT; set -eux
echo "deploying $RELEASE_TAG"
E

record shell-copy "cannot stat 'dist/app'" <<'E'
python_tests; cp dist/app .; then_run archive
E

record shell-killed "Killed" <<'E'
python3 -c 'import os; print("loading shards"); os.kill(os.getpid(), 9)'; then_run serve
E

record shell-disk-full "No space left on device" <<'E'
head -c 100000 /dev/zero >/dev/full
E

record git-checkout "pathspec 'release-9' did not match" <<'E'
git init -q -b main .; git checkout release-9; then_run go_tests
E

record curl-refused "Failed to connect to 127.0.0.1" <<'E'
port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
curl -fsS --noproxy '*' "http://127.0.0.1:$port/health"; then_run python_tests
E

record ruby-nil "undefined method" <<'E'
printf 'def name(user) = user.fetch(:name)\nname(nil)\n' >app.rb
ruby app.rb; then_run archive
E

record perl-module "Can't locate Left/Pad.pm" <<'E'
perl -e 'use Left::Pad'; then_run serve
E

record ok-archive - <<<'archive'
record ok-timestamps - <<'E'
{ go_tests; echo "Summary: 41 passed, 0 failed, 0 errors"; } 2>&1 | stamp
E
