# shellcheck shell=bash
# Linters, runners and builders as they are run on a project of some size. Each has one fault that matters,
# among the warnings or the passing output of many other files.
export PARTS='anchor beacon bilge boom buoy cabin cleat compass davit dinghy galley halyard hatch helm hull jib keel ketch
lantern mast mooring oar pennant prow rudder sextant sheet stern tiller winch'

record eslint-undefined "'tottal' is not defined" <<'E'
echo 'module.exports = [{ rules: { "no-unused-vars": "warn", "no-var": "warn", eqeqeq: "warn", "no-undef": "error" } }]' >eslint.config.cjs
for p in $PARTS; do printf 'export function %s(a, extra) {\n  var b = a == 1\n  return b\n}\n' $p >$p.js; done
echo 'export const sum = (n) => tottal + n' >>hatch.js
eslint ./*.js
E

record stylelint-property 'Unknown property "colr"' <<'E'
echo '{"rules":{"property-no-unknown":true,"length-zero-no-unit":[true,{"severity":"warning"}],"color-hex-length":["short",{"severity":"warning"}]}}' >.stylelintrc.json
for p in $PARTS; do printf '.%s {\n  margin: 0px;\n  color: #ffffff;\n}\n' $p >$p.css; done
echo '.flag { colr: red }' >>galley.css
stylelint './*.css'
E

record biome-debugger "noDebugger" <<'E'
for p in $PARTS; do printf 'export function %s(a, extra) {\n  let b = a + 1;\n  return b;\n}\n' $p >$p.js; done
echo 'debugger;' >>boom.js
biome lint .
E

record webpack-module "Can't resolve './tides'" <<'E'
mkdir src
for p in $PARTS; do echo "import { gone } from './util'; console.log(gone, '$p')" >src/$p.js; echo "import './$p'" >>src/index.js; done
echo 'export const here = 1' >src/util.js; echo "import './tides'" >>src/helm.js
webpack --mode development
E

record pyright-argument 'cannot be assigned to parameter "knots"' <<'E'
for p in $PARTS; do printf 'def %s(knots: int) -> int:\n    knots == 1\n    return knots\n' $p >$p.py; done
echo 'hull("fast")' >>hull.py
pyright .
E

record pylint-member "has no 'lenght' member" <<'E'
for p in $PARTS; do printf 'import os\ndef %s(a):\n    return a\n' $p >$p.py; done
printf 'class Rope:\n    length = 1\nprint(Rope().lenght)\n' >>jib.py
pylint --persistent=n ./*.py
E

record black-syntax "cannot format" <<'E'
for p in $PARTS; do printf "def $p( a,b ):\n    return {'$p':a,'b':b}\n" >$p.py; done
echo 'def broken(:' >>compass.py
BLACK_CACHE_DIR=$PWD/.cache black --check --diff -W 1 .
E

record pre-commit-hook "notes.txt has a tab" <<'E'
git init -q; echo x >notes.txt
{ printf 'repos:\n- repo: local\n  hooks:\n'
  for p in $PARTS; do for k in check tidy; do
    entry=true; [[ $k-$p != tidy-davit ]] || entry="sh -c 'echo notes.txt has a tab; exit 1'"
    printf '  - {id: %s, name: %s, entry: "%s", language: system}\n' $k-$p $k-$p "$entry"
  done; done; } >.pre-commit-config.yaml
git add .; PRE_COMMIT_HOME=$PWD/.cache pre-commit run --all-files
E

record sphinx-reference "undefined label: 'tide-table'" <<'E'
echo 'project = "Boat"' >conf.py; printf 'Boat\n====\n\n.. toctree::\n\n' >index.rst
for p in $PARTS; do printf '%s\n==========\n\nText.\n' $p >$p.rst; echo "   $p" >>index.rst; done
echo 'See :ref:`tide-table`.' >>keel.rst
sphinx-build -W -b html . out
E

record yamllint-duplicate 'duplication of key "name"' <<'E'
for p in $PARTS; do printf 'name: %s\nfitted: yes\nsize: 3 #metres\n' $p >$p.yaml; done
echo 'name: again' >>halyard.yaml
yamllint -f standard .
E

record ansible-variable "'berth' is undefined" <<'E'
{ printf -- '- hosts: localhost\n  connection: local\n  gather_facts: false\n  tasks:\n  - block:\n'
  for p in $PARTS; do
    value=$p; [[ $p != helm ]] || value='{{ berth }}'
    printf '    - {name: fit the %s, debug: {msg: "%s"}}\n' $p "$value"
  done
  printf '    always:\n'; for p in $PARTS; do printf '    - {name: stow the %s, debug: {msg: stowed}}\n' $p; done; } >site.yml
ANSIBLE_HOME=$PWD/.ansible LC_ALL=C.UTF-8 ansible-playbook -i localhost, site.yml
E

record ninja-link "undefined reference to \`depth'" <<'E'
echo "project('boat', 'c', default_options: ['warning_level=2'])" >meson.build
for p in $PARTS; do echo 'int main(int argc, char **argv) { return 0; }' >$p.c; echo "executable('$p', '$p.c')" >>meson.build; done
echo 'int depth(void); int main(void) { return depth(); }' >cleat.c
meson setup out && ninja -C out -k 0 -j 2
E

record ctest-output "draught is 2.4 m, the limit is 2 m" <<'E'
printf 'cmake_minimum_required(VERSION 3.20)\nproject(boat NONE)\nenable_testing()\n' >CMakeLists.txt
for p in $PARTS; do
  command=true; [[ $p != dinghy ]] || command='sh -c "echo measuring && echo draught is 2.4 m, the limit is 2 m && false"'
  echo "add_test(NAME $p COMMAND $command)"$'\n'"add_test(NAME ${p}_again COMMAND true)" >>CMakeLists.txt
done
cmake -B out >/dev/null && ctest --test-dir out --output-on-failure
E

record rspec-causes "got: 11" <<'E'
mkdir spec
for p in $PARTS; do echo "RSpec.describe('$p') { it('loads') { File.read('fixtures/boat.json') }; it('counts') { expect(1).to eq(1) } }" >spec/${p}_spec.rb; done
echo "RSpec.describe('crew') { it('is twelve') { expect(11).to eq(12) } }" >>spec/lantern_spec.rb
rspec
E

record rubocop-syntax "Lint/Syntax" <<'E'
printf 'AllCops:\n  NewCops: disable\n  SuggestExtensions: false\n' >.rubocop.yml
for p in $PARTS; do printf 'def %s(size)\n  puts "%s"\n  size\nend\n' $p $p >$p.rb; done
echo 'def broken(' >>hull.rb
rubocop --cache false --fail-level error
E

record phpunit-causes "Failed asserting that 11 is identical to 12" <<'E'
{ echo '<?php class BoatTest extends PHPUnit\Framework\TestCase {'
  for p in $PARTS; do
    echo "function test_$p() { new Harbour(); }"
    [[ $p != helm ]] || echo 'function test_crew() { $this->assertSame(12, 11); }'
  done; echo '}'; } >BoatTest.php
phpunit --do-not-cache-result BoatTest.php
E

record bats-status "no chart for the north sea" <<'E'
for p in $PARTS; do for k in 'can be fitted' 'reports an error if missing' 'fails when it is broken'; do
  echo "@test 'the $p $k' { true; }"
  [[ "$p $k" != 'cabin can be fitted' ]] || echo "@test 'plots a course' { sh -c 'echo no chart for the north sea; exit 3'; }"
done; done >boat.bats
bats boat.bats
E

record shellcheck-error "SC2068" <<'E'
for p in $PARTS; do printf '#!/bin/sh\ncd %s\necho $1\n' $p >$p.sh; done
echo 'rm $@' >>ketch.sh
shellcheck ./*.sh
E
