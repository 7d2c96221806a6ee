//go:build realtools

package tests

import (
	"strings"
	"testing"
)

// A loop of edits: alpha, bravo and charlie fail; then two are mended and delta breaks; then nothing changes; then all pass.
func TestRealRunnersFailuresAreComparedWithThePreviousRun(t *testing.T) {
	t.Parallel()
	for name, runner := range map[string]struct {
		command, file, start, test, end string
		// fullName is the name that the verdict gives delta.
		fullName string
	}{
		"pytest": {
			command: "pytest -p no:cacheprovider", file: "test_a.py", start: "class TestSum:\n",
			test: "    def test_NAME(self):\n        assert GOT == 42\n", fullName: "test_a.py::TestSum::test_delta",
		},
		"go": {
			command: "env -u TMPDIR go test ./...", file: "a_test.go", start: "package shop\nimport \"testing\"\nfunc TestSum(t *testing.T) {\n",
			test: "t.Run(\"NAME\", func(t *testing.T) { if got := GOT; got != 42 { t.Errorf(\"got %d\", got) } })\n", end: "}\n", fullName: "shop.TestSum/delta",
		},
		"vitest": {
			command: "vitest run --globals", file: "a.test.js", start: "describe('sum', () => {\n",
			test: "it('NAME', () => { expect(GOT).toBe(42) })\n", end: "})\n", fullName: "a.test.js > sum > delta",
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t)
			b.need(name)
			b.write("go.mod", "module shop\n")
			b.env = append(b.env, "GOFLAGS=-buildvcs=false", "PYTHONDONTWRITEBYTECODE=1")
			rerun := func(values ...string) result {
				source := runner.start
				for i, test := range []string{"alpha", "bravo", "charlie", "delta"} {
					source += strings.NewReplacer("NAME", test, "GOT", values[i]).Replace(runner.test)
				}
				b.write(runner.file, source+runner.end)
				return b.job(runner.command).wait()
			}
			rerun("1", "2", "3", "42").is("FAILED", 1).lacks("last run")
			rerun("42", "42", "3", "4").is("FAILED", 1).has("since the last run: 2 gone, 1 the same, 1 new: " + runner.fullName + ")")
			rerun("42", "42", "3", "4").is("FAILED", 1).has("0 gone, 2 the same, none new")
			rerun("42", "42", "42", "42").is("DONE", 0).lacks("last run")
		})
	}
}

func TestCargoTestWithDocTestsShowsItsTotal(t *testing.T) {
	b := newBox(t)
	b.need("cargo")
	b.write("Cargo.toml", "[package]\nname = \"shop\"\nversion = \"0.1.0\"\n")
	b.write("src/lib.rs", "/// ```\n/// shop::open();\n/// ```\npub fn open() {}\n"+numbered("#[test] fn unit%d() {}", 1, 30))
	b.write("tests/api.rs", numbered("#[test] fn api%d() {}", 1, 4))
	b.job("cargo test --offline").wait().is("DONE", 0).has("35 passed, 0 failed").lacks("no tests ran")
}
