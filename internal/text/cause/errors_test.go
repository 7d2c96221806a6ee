package cause

import "testing"

func TestErrors(t *testing.T) {
	t.Parallel()
	for log, want := range map[string]struct {
		lines int
		crash bool
	}{
		"":                                   {},
		"GET /a 200\nWARN cannot cache /a\n": {},
		"GET /a 500\nERROR no table carts\n": {lines: 1},
		"2026/01/02 03:04:05 http: panic serving 127.0.0.1:9: boom\ngoroutine 6 [running]:\nmain.f()\n\t/a.go:3 +0x1\n": {lines: 4, crash: true},
		"a.ts(3,1): error TS2304: no x\n":                                        {lines: 1, crash: true},
		"TypeError: no x\n    at f (a.js:1:2)\n    at g (node:internal/a:1:2)\n": {lines: 3, crash: true},
	} {
		if got := New().Errors([]byte(log), nil); len(got.Lines) != want.lines || got.Crash != want.crash {
			t.Errorf("%q: got %d lines, and Crash is %v", log, len(got.Lines), got.Crash)
		}
	}
}
