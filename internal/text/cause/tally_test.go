package cause

import (
	"strings"
	"testing"

	"evt/internal/text/match"
)

func TestFailedTally(t *testing.T) {
	t.Parallel()
	f := New()
	for name, c := range map[string]struct{ log, want string }{
		"pytest":            {"=== 1 failed, 2 passed, 1 xfailed in 61.12s (0:01:01) ===", "1 failed, 2 passed, 1 xfailed in 61.12s (0:01:01)"},
		"pytest -q":         {"2 failed in 0.03s", "2 failed in 0.03s"},
		"pytest's error":    {"=== 1 error in 0.12s ===", "1 error in 0.12s"},
		"unittest":          {"Ran 3 tests in 0.001s\n\nFAILED (failures=1, skipped=1)", "FAILED (failures=1, skipped=1)"},
		"jest":              {"Test Suites: 1 failed, 1 total\nTests:       4 failed, 80 passed, 84 total\nSnapshots:   0 total\nTime: 1 s", "Tests: 4 failed, 80 passed, 84 total"},
		"jest's suite":      {"Test Suites: 1 failed, 1 passed, 2 total\nTests:       3 passed, 3 total", "Test Suites: 1 failed, 1 passed, 2 total"},
		"vitest":            {" Test Files  1 failed (1)\n      Tests  1 failed | 2 passed (3)\n   Start at  10:00:00\n   Duration  200ms", "Tests 1 failed | 2 passed (3)"},
		"mocha":             {"  2 passing (5ms)\n  1 failing\n\n  1) sorts:\n     Error: no", "1 failing"},
		"playwright":        {"  1 failed\n    a.spec.ts:3:1 › sorts\n  2 passed (3.1s)", "1 failed"},
		"node":              {"ℹ tests 3\nℹ suites 0\nℹ pass 2\nℹ fail 1\nℹ cancelled 0\nℹ skipped 0\nℹ todo 0\nℹ duration_ms 40.1", "ℹ fail 1"},
		"bun":               {" 2 pass\n 1 fail\n 3 expect() calls", "1 fail"},
		"deno":              {"FAILED | 2 passed | 1 failed (5ms)", "FAILED | 2 passed | 1 failed (5ms)"},
		"go":                {"FAIL\nFAIL\tshop/cart\t0.002s\nok  \tshop/tax\t(cached)\nFAIL", "FAIL shop/cart 0.002s"},
		"gotestsum":         {"DONE 3 tests, 1 failure in 0.1s", "DONE 3 tests, 1 failure in 0.1s"},
		"cargo":             {"test result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out", "test result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out"},
		"nextest":           {"Summary [ 0.01s] 3 tests run: 2 passed, 1 failed, 0 skipped", "Summary [ 0.01s] 3 tests run: 2 passed, 1 failed, 0 skipped"},
		"Maven":             {"[ERROR] Tests run: 3, Failures: 0, Errors: 1, Skipped: 0\n[INFO] BUILD SUCCESS", "[ERROR] Tests run: 3, Failures: 0, Errors: 1, Skipped: 0"},
		"Gradle":            {"3 tests completed, 1 failed", "3 tests completed, 1 failed"},
		"RSpec":             {"3 examples, 1 failure, 1 pending", "3 examples, 1 failure, 1 pending"},
		"minitest":          {"3 runs, 3 assertions, 0 failures, 1 errors, 0 skips", "3 runs, 3 assertions, 0 failures, 1 errors, 0 skips"},
		"PHPUnit":           {"Tests: 3, Assertions: 3, Failures: 1.", "Tests: 3, Assertions: 3, Failures: 1."},
		"dotnet":            {"Failed! - Failed: 1, Passed: 2, Total: 3, Duration: 5 ms - A.dll", "Failed! - Failed: 1, Passed: 2, Total: 3, Duration: 5 ms - A.dll"},
		"CTest":             {"67% tests passed, 1 tests failed out of 3", "67% tests passed, 1 tests failed out of 3"},
		"GoogleTest":        {" 1 FAILED TEST", "1 FAILED TEST"},
		"behind a prefix":   {"2026-01-02T03:04:05Z web-1  | 3 tests, 1 failure", "web-1 | 3 tests, 1 failure"},
		"the 15th line":     {"3 tests, 1 failure" + strings.Repeat("\n\ncleaning", 14), "3 tests, 1 failure"},
		"the 16th line":     {"3 tests, 1 failure" + strings.Repeat("\ncleaning", 15), ""},
		"excluded lines":    {"3 tests, 1 failure" + strings.Repeat("\nnoise", 20), "3 tests, 1 failure"},
		"an excluded tally": {"3 tests, 1 failure, 9 known", ""},

		"a rerun that passed":    {"1 failed, 2 passed in 0.10s\n1 passed in 0.05s", ""},
		"a retry of gotestsum":   {"DONE 3 tests, 1 failure in 0.1s\nDONE 2 runs, 4 tests, 1 failure in 0.3s", ""},
		"retries that all fail":  {"DONE 3 runs, 5 tests, 3 failures in 0.3s", "DONE 3 runs, 5 tests, 3 failures in 0.3s"},
		"a rerun of jest":        {"Tests: 1 failed, 1 total\nTests: 1 passed, 1 total", ""},
		"no failures":            {"test result: ok. 2 passed; 0 failed; 1 ignored", ""},
		"pytest's expected":      {"=== 2 passed, 1 xfailed, 3 warnings in 0.1s ===", ""},
		"unittest's expected":    {"Ran 3 tests in 0.001s\nOK (expected failures=1)", ""},
		"vitest's expected":      {"Tests  1 passed | 1 expected fail (2)", ""},
		"automake's expected":    {"# TOTAL: 3\n# PASS:  2\n# XFAIL: 1\n# FAIL:  0", ""},
		"meson's expected":       {"Passed: 2\nExpected Fail: 1\nFail: 0", ""},
		"eslint":                 {"✖ 3 problems (1 error, 2 warnings)", ""},
		"ruff":                   {"Found 3 errors (3 fixed, 0 remaining).", ""},
		"a compiler":             {"2 errors, 1 warning", ""},
		"a count of other work":  {"10 uploads, 2 failed", ""},
		"a count of who knows":   {"Succeeded: 8\nFailed: 2", ""},
		"the name of a test":     {"ok 3 - reports 2 failed tests", ""},
		"a file named like go's": {"FAIL src/a.test.js 5s", ""},
	} {
		exclude := match.New(match.MustParse("noise", "9 known")...)
		if got := f.FailedTally([]byte(c.log+"\n"), exclude); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestNoTestsRan(t *testing.T) {
	t.Parallel()
	f := New()
	const noDocTests = "test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s"
	for log, want := range map[string]bool{
		"=== no tests ran in 0.01s ===":                                    true,
		"=== 3 deselected in 0.01s ===":                                    true,
		"Ran 0 tests in 0.000s\n\nOK":                                      true,
		"No tests found, exiting with code 0":                              true,
		"No test files found, exiting with code 0":                         true,
		"  0 passing (1ms)":                                                true,
		"# tests 0\n# suites 0\n# pass 0\n# fail 0":                        true,
		"ok  \ta\t0.1s [no tests to run]\n?   \tb\t[no test files]":        true,
		"[INFO] No tests to run.\n[INFO] BUILD SUCCESS":                    true,
		"No tests were found!!!":                                           true,
		"0 examples, 0 failures":                                           true,
		noDocTests:                                                         true,
		"test result: ok. 2 passed; 0 failed\nDoc-tests\n" + noDocTests:    false,
		"ok  \ta\t0.1s" + strings.Repeat("\n?   \tb\t[no test files]", 20): false,
		"Ran 3 tests in 0.001s\n\nOK (skipped=1)":                          false,
		"# tests 2\n# suites 0\n# pass 2\n# fail 0":                        false,
		"OK (3 tests, 3 assertions)":                                       false,
		"0 errors, 0 warnings":                                             false,
		"0 tests failed":                                                   false,
		"100% tests passed, 0 tests failed out of 22":                      false,
		"100% tests passed out of 22":                                      false,
		"Ok: 3\nExpected Fail: 0\nFail: 0\nUnexpected Pass: 0\nSkipped: 0": false,
		"No tests defined.":                                                true,
		"built":                                                            false,
	} {
		if got := f.NoTestsRan([]byte(log+"\n"), nil); got != want {
			t.Errorf("%q: got %v", log, got)
		}
	}
}
