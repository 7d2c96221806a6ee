//go:build realtools

package tests

import (
	"strings"
	"testing"
)

// A project is some files, and the command that fails on them.
type project struct {
	needs, command string
	files          map[string]string
	want           []string
}

func (p project) prepare(t *testing.T) *box {
	t.Helper()
	b := newBox(t)
	b.need(p.needs)
	for name, text := range p.files {
		b.write(name, text)
	}
	b.env = append(b.env, "GOFLAGS=-buildvcs=false", "CLASSPATH=.:/usr/share/java/junit4.jar:/usr/share/java/hamcrest.jar")
	return b
}

// Each suite has 60 tests that pass and print, and three that fail: the first has 41 for 42.
func TestRealRunnersFailuresCanBeActedOn(t *testing.T) {
	names := []string{"alpha", "bravo", "charlie"}
	each := func(format string) (text string) {
		for i, name := range names {
			text += strings.NewReplacer("NAME", name, "GOT", []string{"41", "7", "8"}[i]).Replace(format) + "\n"
		}
		return text
	}
	jsTests := each("it('NAME', () => { expect(GOT).toBe(42) })") + numbered("it('fine %d', () => { console.log('no error here') })", 1, 60)
	for name, p := range map[string]project{
		"pytest": {"pytest", "pytest -v", map[string]string{
			"test_a.py": each("def test_NAME():\n    total = GOT\n    assert total == 42") + numbered("def test_fine%d(): pass", 1, 60),
		}, []string{"3 failed", "assert 41 == 42", "test_a.py:3"}},
		"go test": {"go", "env -u TMPDIR go test -v", map[string]string{
			"go.mod": "module a\n",
			"a_test.go": "package a\nimport \"testing\"\nfunc TestSum(t *testing.T) {\n" + each(`t.Run("NAME", func(t *testing.T) { t.Errorf("got %d, want 42", GOT) })`) +
				numbered(`t.Run("fine%d", func(t *testing.T) { t.Log("no error") })`, 1, 60) + "}\n",
		}, []string{"3 tests failed", "a_test.go:4: got 41, want 42"}},
		"jest":   {"jest", "jest", map[string]string{"package.json": "{}", "a.test.js": jsTests}, []string{"3 failed", "Expected: 42", "Received: 41", "a.test.js:1:"}},
		"vitest": {"vitest", "vitest run --globals", map[string]string{"a.test.js": jsTests}, []string{"3 failed", "expected 41 to be 42", "a.test.js:1:"}},
		"mocha": {"mocha", "mocha", map[string]string{
			"test/a.js": each("it('NAME', () => { require('assert').strictEqual(GOT, 42) })") + numbered("it('fine %d', () => {})", 1, 60),
		}, []string{"3 failing", "41 !== 42", "test/a.js:1:"}},
		"cargo test": {"cargo", "cargo test --offline -- --test-threads 1", map[string]string{
			"Cargo.toml": "[package]\nname = \"a\"\nversion = \"0.1.0\"\n",
			"src/lib.rs": each("#[test] fn NAME() { assert_eq!(GOT, 42) }") + numbered("#[test] fn fine%d() {}", 1, 60),
		}, []string{"3 failed", "41", "42", "src/lib.rs:1:"}},
		"JUnit": {"javac", "javac ATest.java && java org.junit.runner.JUnitCore ATest", map[string]string{
			"ATest.java": "@org.junit.FixMethodOrder(org.junit.runners.MethodSorters.NAME_ASCENDING) public class ATest {\n" +
				each("@org.junit.Test public void NAME() { org.junit.Assert.assertEquals(42, GOT); }") +
				numbered(`@org.junit.Test public void fine%d() { new Exception("as planned").printStackTrace(); }`, 1, 60) + "}\n",
		}, []string{"Failures: 3", "expected:<42> but was:<41>", "ATest.java:2"}},
	} {
		t.Run(name, func(t *testing.T) {
			b := p.prepare(t)
			// A stall asks for a pseudo-terminal.
			for _, output := range []string{"--no-pty", "--stall=1h"} {
				b.job(p.command, output).wait().is("FAILED", 1).has(p.want...).has(names...)
			}
		})
	}
}

func TestRealCrashesAreReported(t *testing.T) {
	for name, p := range map[string]project{
		"Ruby":           {"ruby", "ruby a.rb", map[string]string{"a.rb": "def f = raise(ArgumentError, 'no menu')\nf\n"}, []string{"no menu (ArgumentError)", "from a.rb:2"}},
		"PHP":            {"php", "php a.php", map[string]string{"a.php": "<?php function f() { throw new Exception('no menu'); } f();"}, []string{"Uncaught Exception: no menu", "#0 "}},
		"Python's parse": {"python3", "python3 a.py", map[string]string{"a.py": "x = (1,\n"}, []string{`a.py", line 1`, "SyntaxError"}},
		"Python's lines": {"python3", "python3 a.py", map[string]string{"a.py": `raise ValueError("first line\nsecond line")`}, []string{"first line\nsecond line\n"}},
		"a rejection":    {"node", "node -e 'Promise.reject(7)'", nil, []string{"UnhandledPromiseRejection"}},
		"an aggregate":   {"node", "node -e 'Promise.any([Promise.reject(new Error(\"no menu\"))])'", nil, []string{"AggregateError", "no menu"}},
		"Rust's memory":  {"rustc", "rustc a.rs && ./a", map[string]string{"a.rs": `fn main() { println!("{:?}", vec![1u8; 1 << 55].last()) }`}, []string{"memory allocation of"}},
		"cgo": {"gcc", "CGO_ENABLED=1 go run a.go", map[string]string{
			"a.go": "package main\n// void f(void) { *(volatile int *)0 = 1; }\nimport \"C\"\nfunc main() { C.f() }\n",
		}, []string{"SIGSEGV: segmentation violation", "a.go:4"}},
		"a shell's abort": {"bash", `bash -c 'sh -c "kill -ABRT \$\$"; sh -c "kill -BUS \$\$"; :'`, nil, []string{"Aborted", "Bus error"}},
	} {
		t.Run(name, func(t *testing.T) {
			p.prepare(t).bash("ulimit -c 0; { "+p.command+"; } 2>&1 | evt --crashes --window 1m").is("ENDED", 0).has(p.want...)
		})
	}
}
