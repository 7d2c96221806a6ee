package tests

import (
	"compress/gzip"
	"path/filepath"
	"strings"
	"testing"
)

func (b *box) corpusLog(name string) string {
	return b.read(filepath.Join(root, "tests/testdata/corpus", name+".log"))
}

func TestCrashesReportsEachLanguage(t *testing.T) {
	b := newBox(t)
	for name, want := range map[string][]string{
		"python-chained":  {"KeyError: 'batch_size'", "RuntimeError: bad configuration"},
		"go-nil-map":      {"panic: assignment", "main.count(...)"},
		"java-caused-by":  {"start-up failed", "Caused by: java.net.ConnectException", "App.connect"},
		"node-type-error": {"TypeError: Cannot read", "at listen"},
		"rust-panic":      {"InvalidDigit", "shop::port"},
		"c-sanitizer":     {"heap-use-after-free", "use.c:2"},
		"cxx-throw":       {"what():"},
		"shell-killed":    {"Killed"},
	} {
		b.filter(b.corpusLog(name), "--crashes", "--window", "1m").is("ENDED", 0).has(want...).lacks("encoding/json", "HTTP/1.1")
	}
	python, node := "Traceback (most recent call last):\n  File \"a\", line 1, in f\nKeyError: 1\n", "TypeError: x\n    at f (a.js:1:1)\n"
	b.filter("Error: mild\ncalm\n"+node+python+"calm\n"+node+"calm\n"+python, "--crashes").shows(node + python + node + python)
	b.filter("Error: retrying\nValueError: as expected\nno panic: all is well\ntest_segfault ok\n0 failed\n", "--crashes").shows("")
}

func TestCutTraceKeepsItsMessageAndInnermostFrames(t *testing.T) {
	b := newBox(t)
	python := "ERROR step failed\nTraceback (most recent call last):\n" + numbered("  File \"m.py\", line %[1]d, in f\n    call(%[1]d)", 1, 400) + "KeyError: 'lr'\n"
	r := b.filter(python+"calm\n", "-e", "ERROR", "--window", "1m").has("ERROR step failed\n", "line 399,", "line 400, in f\n    call(400)\nKeyError: 'lr'\n").lacks("line 200,", "calm")
	if r.saved() != python {
		t.Error("the trace was not saved whole")
	}
	frames := numbered("\tat App.f(App.java:%d)", 1, 400)
	b.filter("ERROR x\njava.lang.RuntimeException: outer\n"+frames+"Caused by: java.io.IOException: inner\n\tat Disk.read(Disk.java:7)\n"+frames, "-e", "ERROR", "--window", "1m").
		has("outer\n\tat App.f(App.java:1)\n", "inner\n\tat Disk.read(Disk.java:7)\n").lacks("java:200")
	b.filter(python, "-e", "ERROR", "--no-traces").shows("ERROR step failed\n")
}

func TestVerdictShowsOneCopyOfTheFirstFailure(t *testing.T) {
	b := newBox(t)
	r := b.filter(b.corpusLog("python-ranks"), "--done", "never").is("UNKNOWN", 3)
	if n := strings.Count(r.stdout, "ValueError: shapes"); n != 1 {
		t.Errorf("%d copies in:\n%s", n, r.stdout)
	}
	b.filter(b.corpusLog("javac-types"), "--done", "never").has("App.java:1: error").lacks("Z App.java")
}

func TestWhy(t *testing.T) {
	b := newBox(t)
	calm := numbered("step %07d of the clean-up, with 0 errors", 1, 300_000)
	b.write("a.log", "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\nKeyError: 1\n"+calm)
	r := b.run("why", "a.log").has("line 1, in f\nKeyError: 1\n", "may be other causes", "step 0300000")
	if r.exit != 0 || verdictLine.MatchString(r.stdout) || b.filter(strings.ReplaceAll("\ufeff"+b.read("a.log"), "\n", "\r\n"), "why").stdout != r.stdout {
		t.Errorf("exit %d:\n%s", r.exit, r.stdout)
	}
	if r = b.filter(calm, "why"); r.exit != 1 {
		t.Errorf("exit %d:\n%s", r.exit, r.stdout)
	}
	b.job("cat a.log; exit 3", "--name", "a").wait().is("FAILED", 1).has("KeyError: 1\n")
	b.run("why", "a").has("KeyError: 1\n", "a: failed, exit 3")

	// A file wins over a job, unless it is the job's program.
	b.write("a", "OSError: from the file\n")
	b.run("why", "a").has("from the file").lacks("exit 3")
	b.write("a", "\x7fELF\x02\x01")
	b.run("why", "a").has("a: failed, exit 3")
}

func TestWhyReadsCompressedLogsAndRefusesOtherData(t *testing.T) {
	b := newBox(t)
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	b.put(w, "KeyError: 1\n"+numbered("step %d", 1, 9000))
	b.must(w.Close())
	b.write("no-suffix", packed.String())
	b.run("why", "no-suffix").has("KeyError: 1\n")
	b.filter(packed.String(), "why").has("KeyError: 1\n")
	b.write("plain.gz", "KeyError: 1\n")
	b.run("why", "plain.gz").has("KeyError: 1\n")

	b.write("cut.gz", packed.String()[:packed.Len()/2])
	if r := b.run("why", "cut.gz").has("UNKNOWN: cannot read cut.gz: its gzip data is cut short"); r.exit != 3 {
		t.Errorf("exit %d", r.exit)
	}
	b.write("logs.zip", "PK\x03\x04 and so on")
	b.run("why", "logs.zip").refused("logs.zip", "a zip archive")
	b.filter("\x00\x01\x02\x03\x04", "why").refused("standard input", "binary data")
}

func TestWhatAVerdictShows(t *testing.T) {
	b := newBox(t)
	b.job("seq -f 'line %g' 40; exit 1").wait().has("line 1\n(… 37 lines like that)\nline 39\nline 40\n")
	b.job("seq -f 'line %g' 9; exit 1").wait().shows(numbered("line %d", 1, 9))
	b.job(`for i in $(seq 99); do printf '\rtrain: %d%%|##  | %d/99' $i $i; done; echo; echo bye; exit 1`).wait().shows("train: 99% 99/99\nbye\n")
	b.job("echo '=== 12 passed in 0.3s ==='; seq 20").wait().is("DONE", 0).has("=== 12 passed in 0.3s ===\n(… 17 lines like: 17)\n18\n19\n20\n")
	b.job("seq 20").wait().is("DONE", 0).shows(numbered("%d", 1, 20))
}

func TestCrashReportKeepsItsMessageAndFoldsLibraryFrames(t *testing.T) {
	b := newBox(t)
	trace := "Traceback (most recent call last):\n" + numbered("  File \"/lib/site-packages/web.py\", line %d, in f\n    call()", 1, 20) +
		"  File \"app.py\", line 7, in view\n    check()\nValueError: 1 bad field for Order\nprice\n  Field required\n"
	r := b.filter(trace+"12:00:01 INFO served\n", "--crashes").has("app.py", "for Order\nprice\n  Field required\n").lacks("line 5,", "served")
	if r.saved() != trace {
		t.Errorf("saved %s", r.saved())
	}
}

func TestCauseIsFoundFourMebibytesBack(t *testing.T) {
	b := newBox(t)
	calm := numbered("step %07d of the clean-up, with 0 errors", 1, 97000)
	b.filter(calm+calm+"OSError: the cause\n"+calm[:4<<20-100], "--done", "never").is("UNKNOWN", 3).has("OSError: the cause\n")
}

func TestVerdictComparesFailedTestsWithThePreviousRun(t *testing.T) {
	b := newBox(t)
	rerun := func(names []string, flags ...string) result {
		var log string
		for _, name := range names {
			log += "--- FAIL: " + name + " (0.00s)\n"
		}
		b.write("log", log)
		return b.job("cat log; test ! -s log", flags...).wait()
	}
	rerun([]string{"TestA", "TestB", "TestC"}).is("FAILED", 1).lacks("last run")
	b.job("echo '--- FAIL: TestOther (0.00s)'; exit 1").wait().is("FAILED", 1).lacks("last run")
	rerun([]string{"TestC", "TestD"}, "--name", "unit").has("since the last run: 2 gone, 1 the same, 1 new: TestD)")
	b.run("wait", "unit").has("1 new: TestD)")
	rerun([]string{"TestC", "TestD"}).has("0 gone, 2 the same, none new")
	rerun(nil).is("DONE", 0)
	rerun([]string{"TestD"}).is("FAILED", 1).lacks("last run")
}

func TestStoredVerdictKeepsAShortLineBetweenTwoThatAreShown(t *testing.T) {
	b := newBox(t)
	b.write("log", numbered("built part %d", 1, 200)+"ERROR: no type\n    1 | foo x;\n      | ^~~\n    2 | int y;\n"+numbered("built part %d", 1, 200))
	b.job("cat log; exit 1", "--max-lines", "4").wait().has("foo x;\n      | ^~~\n    2 | int y;\n")
}
