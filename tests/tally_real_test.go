//go:build realtools

package tests

import "testing"

func TestTalliesOfCTest(t *testing.T) {
	const start = "cmake_minimum_required(VERSION 3.10)\nproject(a NONE)\nenable_testing()\n"
	b := project{needs: "ctest", files: map[string]string{
		"CMakeLists.txt": start + "add_test(good true)\nadd_test(fine true)\nadd_test(bad false)\n",
	}}.prepare(t)
	b.job("cmake .").wait().is("DONE", 0)
	b.run("run", "--", "ctest", "-E", "bad").is("DONE", 0).has("100% tests passed").lacks("no tests ran")
	b.run("run", "--", "ctest", "-R", "none").is("DONE", 0).has("but no tests ran")
	b.job("ctest | cat").wait().is("UNKNOWN", 3).has("1 tests failed out of 3")
}

func TestTalliesOfMeson(t *testing.T) {
	const tests = "test('good', find_program('true'))\ntest('bad', find_program('false'))\n"
	b := project{needs: "meson", files: map[string]string{"meson.build": "project('a')\n" + tests, "none/meson.build": "project('b')\n"}}.prepare(t)
	b.job("meson setup out && meson setup none/out none").wait().is("DONE", 0)
	b.run("run", "--", "meson", "test", "-C", "out", "good").is("DONE", 0).lacks("no tests ran")
	b.run("run", "--", "meson", "test", "-C", "none/out").is("DONE", 0).has("but no tests ran")
	b.job("meson test -C out | cat").wait().is("UNKNOWN", 3).has("Fail: 1")
}

func TestTalliesOfGotestsum(t *testing.T) {
	b := project{needs: "gotestsum", files: map[string]string{
		"go.mod": "module a\n",
		"a_test.go": `package a
import ("os"; "testing")
func failOnce(t *testing.T) { if os.Mkdir(t.Name(), 0o700) == nil { t.Fail() } }
func TestFlaky1(t *testing.T) { failOnce(t) }
func TestFlaky2(t *testing.T) { failOnce(t) }
func TestOnce(t *testing.T) { failOnce(t) }
func TestBroken(t *testing.T) { t.Fail() }
`,
	}}.prepare(t)
	const rerun = "env -u TMPDIR gotestsum --rerun-fails --packages . -- -run "
	b.job(rerun+"Flaky").wait().is("DONE", 0).has("2 failures")
	b.job(rerun+"Once | cat").wait().is("DONE", 0).has("1 failure")
	b.job(rerun+"Broken | cat").wait().is("UNKNOWN", 3).has("3 failures")
	b.job(rerun+"Broken").wait().is("FAILED", 1)
}

func TestTallyThatAViewerQuotesIsNoFailure(t *testing.T) {
	b := project{needs: "git", files: map[string]string{"empty": "", "notes": "1 failed, 2 passed\n"}}.prepare(t)
	b.job("git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm '1 failed, 2 passed'").wait()
	b.run("run", "--", "cat", "notes").is("DONE", 0)
	b.run("run", "--", "grep", "failed", "notes").is("DONE", 0)
	b.run("run", "--", "git", "log").is("DONE", 0)
	b.job("git show | tail").wait().is("DONE", 0)
	b.job("cat notes; true").wait().is("UNKNOWN", 3)
}
