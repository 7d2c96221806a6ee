# shellcheck shell=bash
record make-keep-going "undeclared (first use in this function)" <<'E'
echo 'int f(void) { return missing; }' >a.c
for i in $(seq 20); do echo "int g$i(void) { int error_count; return 0; }" >b$i.c; done
printf 'CFLAGS=-Wall\nall: $(patsubst %%.c,%%.o,$(sort $(wildcard *.c)))\n' >Makefile
make -k
E

record link-undefined 'undefined reference to `compress_all' <<'E'
echo 'int compress_all(void); int main(void) { return compress_all(); }' >app.c
TMPDIR=. make app; then_run archive
E

record cxx-template "no match for" <<'E'
printf '#include <algorithm>\n#include <vector>\nstruct P {};\nint main() { std::vector<P> v(2); std::sort(v.begin(), v.end()); }\n' >sort.cc
g++ sort.cc
E

record cxx-throw "vector::_M_range_check" <<'E'
printf '#include <vector>\nint main() { return std::vector<int>().at(3); }\n' >at.cc
g++ at.cc && ./a.out; then_run serve
E

record c-sanitizer "heap-use-after-free" <<'E'
printf '#include <stdlib.h>\nint main(void) { int *p = malloc(4); free(p); return *p; }\n' >use.c
gcc -g -fsanitize=address use.c && ./a.out; then_run go_tests
E

record c-assert "Assertion \`size > 0' failed" <<'E'
printf '#include <assert.h>\nint main(void) { int size = 0; assert(size > 0); }\n' >check.c
printf 'test: check\n\t./check\n' >Makefile
make test
E

record make-rule "No rule to make target 'schema.h'" <<'E'
printf 'all: schema.h\n' >Makefile
make; then_run python_tests
E

record make-unknown-tool "license header differs in api.c" <<'E'
printf 'lint:\n\t@echo checking 12 files; echo license header differs in api.c; exit 3\n' >Makefile
make lint; then_run archive
E

record cmake-package 'provided by "LeftPad"' <<'E'
printf 'cmake_minimum_required(VERSION 3.20)\nproject(app C)\nfind_package(LeftPad REQUIRED)\n' >CMakeLists.txt
cmake -B build; then_run go_tests
E

record ok-make-warnings - <<'E'
echo 'int main(void) { int error; int failed; return 0; }' >error.c
make CFLAGS='-Wall -Werror=return-type' error
E
