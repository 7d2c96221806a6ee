package scan

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"evt/batch"
	"evt/internal/text/line"
	"evt/internal/text/match"
)

// selected reads input in pieces, and returns the groups with each line's Detail.
func selected(o Options, input []byte, size func() int) (groups []string) {
	scanner := NewScanner(NewRules(o), "", false, func(group []batch.Line) {
		text := ""
		for _, l := range group {
			text += fmt.Sprintf("%d %s\n", l.Detail, l.Text)
		}
		groups = append(groups, text)
	})
	splitter := line.NewSplitter()
	for len(input) > 0 {
		n := copy(splitter.Space(), input[:min(size(), len(input))])
		scanner.Scan(splitter.Take(n))
		input = input[n:]
	}
	scanner.Scan(splitter.Flush())
	scanner.Flush()
	return groups
}

func whole() int { return line.BlockSize }

func TestReadsOfAnySizeSelectTheSame(t *testing.T) {
	logs, err := filepath.Glob("../../../tests/testdata/corpus/[c-j]*.log")
	if err != nil || len(logs) == 0 {
		t.Fatal("no corpus", err)
	}
	var input []byte
	for _, log := range logs {
		text, _ := os.ReadFile(log)
		input = append(input, bytes.ReplaceAll(text, []byte("\n"), []byte("\x1b[0m\r\n"))...)
	}
	random := rand.New(rand.NewPCG(9, 9))
	for _, o := range []Options{
		{Match: Test{Patterns: match.MustParse("Error|panic")}, Exclude: match.MustParse("PASS"), Traces: true, Before: 3, After: 2},
		{Crashes: true, Traces: true, Failed: Test{Patterns: match.MustParse("StackOverflowError")}},
		{All: true, Traces: true},
		{Match: Test{Patterns: match.MustParse("(?i)error|fail")}, Traces: true},
		{Match: Test{Patterns: match.MustParse("(?i)error|at ")}, Exclude: match.MustParse("PASS|java"), Traces: true},
	} {
		want := strings.Join(selected(o, input, whole), "\n")
		for name, size := range map[string]func() int{"bytes": func() int { return 1 }, "odd": func() int { return 1 + random.IntN(999) }} {
			if got := strings.Join(selected(o, input, size), "\n"); got != want || want == "" {
				t.Errorf("%s: %d bytes selected, but %d when read whole", name, len(got), len(want))
			}
		}
	}
}

func TestWhereATraceEnds(t *testing.T) {
	for name, trace := range map[string]string{
		"python": "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\n    g()\nKeyError: 1\n" +
			"During handling of the above exception, another exception occurred:\nTraceback (most recent call last):\n  File \"a.py\", line 3, in f\nStop\n",
		"ranks":      "[rank0]: Traceback (most recent call last):\n[rank1]: Traceback (most recent call last):\n[rank0]:   File \"a.py\", line 1, in f\n[rank0]: KeyError: 1\n",
		"own prefix": "W0412 a.py:10] Traceback (most recent call last):\nW0413 a.py:10]   File \"a.py\", line 1, in f\nW0413 a.py:10]     g()\nW0413 a.py:10] EOFError\n",
		"java":       "java.sql.SQLException: bad query\nSELECT 1\n\tat A.f(A.java:1)\nCaused by: java.io.IOException\n\tat B.g(B.java:2)\n\t... 3 more\n",
		"stamped":    "2026-01-02T03:04:05Z TypeError: x\n2026-01-02T03:04:05Z     at f (a.js:1:2) {\n2026-01-02T03:04:05Z   code: 7\n2026-01-02T03:04:05Z }\n",
		"go":         "panic: x\ngoroutine 1 [running]:\nmain.(*T).f({0x1, 0x2})\n\t/a/main.go:3 +0x1d\ncreated by main.main in goroutine 1\n\t/a/main.go:9\n",
		"zap":        "main.handle\n\t/a/main.go:3\n",
		"rust":       "thread 'main' panicked at src/main.rs:1:2:\nboom\nstack backtrace:\n   0: app::main\n             at ./src/main.rs:1:2\n",
		"none":       "",
	} {
		groups := selected(Options{Match: Test{Patterns: match.MustParse("ERROR")}, Traces: true}, []byte("ERROR x\n"+trace+"request served\n  in 3 ms\n"), whole)
		if len(groups) != 1 || strings.Count(groups[0], "\n") != 1+strings.Count(trace, "\n") {
			t.Errorf("%s: got %q", name, groups)
		}
	}
}

func TestUnselectedLinesCostNoAllocation(t *testing.T) {
	rules := NewRules(Options{Match: Test{Patterns: match.MustParse("ERROR")}, Done: Test{Patterns: match.MustParse(`[A-Z]{3}\d{5}`)}, Crashes: true, Traces: true, Before: 2})
	scanner := NewScanner(rules, "", true, nil)
	block := bytes.Repeat([]byte("INFO step 12 loss=0.25, no errors\n"), 7000)
	for range 2 * HistoryBytes / len(block) {
		scanner.Scan(block)
	}
	if allocs := testing.AllocsPerRun(20, func() { scanner.Scan(block) }); allocs != 0 {
		t.Errorf("%v allocations a block", allocs)
	}
}
