package tests

import (
	"strings"
	"testing"
)

const survivedTraceback = "Traceback (most recent call last):\n  File \"icons.py\", line 4, in <module>\n    load()\nKeyError: 'icons'\n"

func TestDoneShowsAnErrorThatTheJobSurvived(t *testing.T) {
	b := newBox(t)
	b.write("log", numbered("[%d/400] Building part.o", 1, 200)+survivedTraceback+numbered("[%d/400] Building part.o", 201, 400))
	b.job("cat log; true").wait().is("DONE", 0).has("exit 0, but it printed an error", survivedTraceback, "(… 200 lines like: [200/400] Building")
	b.run("run", "--", "cat", "log").is("DONE", 0).lacks("printed an error", "KeyError", "recognised")
	b.job("cat log; echo '3 passed in 0.10s'; true").wait().is("DONE", 0).lacks("printed an error", "recognised")

	b.job("cat log; echo listening; exec sleep 600", "--name", "web", "--done", "listening").wait().is("DONE", 0).has("but it printed an error", "KeyError: 'icons'")
	b.run("stop", "web")
}

func TestClosingNoteLeadsToTheCausesThatAreLeftOut(t *testing.T) {
	b := newBox(t)
	const failure = "--- FAIL: TestRow%[1]d (0.00s)\n    rows_test.go:9: row %[1]d has the wrong total"
	b.write("few", numbered("built part %d", 1, 99)+numbered(failure, 1, 3))
	b.write("many", numbered(failure, 1, 90))

	b.job("cat few; exit 1", "--name", "few").wait().is("FAILED", 1).has("row 3 has", "evt recognised no other").lacks("evt logs")
	// The stored verdict is worded anew for a reader with less room.
	b.run("wait", "few", "--max-lines", "5").has("1 more cause left out: TestRow3; see evt why --no-limits few", "evt logs").lacks("recognised")

	b.job("cat many; exit 1", "--name", "many").wait().has("90 tests failed; ", "; see evt why --no-limits many)")
	all := b.run("why", "--no-limits", "many").has("evt recognised no other")
	if shown := strings.Count(all.stdout, "wrong total"); shown != 90 {
		t.Errorf("%d causes in:\n%s", shown, all.stdout)
	}
}
