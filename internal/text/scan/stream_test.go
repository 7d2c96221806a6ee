package scan

import (
	"slices"
	"strings"
	"testing"
	"time"

	"evt/batch"
	"evt/internal/text/line"
	"evt/internal/text/match"
)

const (
	window      = 200 * time.Millisecond
	pythonTrace = "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\n"
)

var start = time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC)

// writer plays what a program writes into a Stream.
type writer struct {
	*Stream
	splitter *line.Splitter
}

func newWriter() writer {
	rules := NewRules(Options{
		Done:    Test{Patterns: match.MustParse("READY|epoch 10$")},
		Failed:  Test{Patterns: match.MustParse("FATAL")},
		Exclude: match.MustParse("noise"),
		ReadsOn: true,
		Traces:  true,
	})
	return writer{NewStream(rules, StreamOptions{History: true, Progress: true, Window: window}), line.NewSplitter()}
}

func (w writer) write(text string) (progress bool, unread []byte) {
	n := copy(w.splitter.Space(), text)
	return w.Take(line.TextOf(w.splitter, w.splitter.Take(n)), start)
}

func textOf(lines []batch.Line) (text string) {
	for _, l := range lines {
		text += string(l.Text) + "\n"
	}
	return text
}

func TestRearmLetsEachFailedLineDecide(t *testing.T) {
	t.Parallel()
	failures := []string{"FATAL 1\n" + pythonTrace + "KeyError: 1\n", "FATAL 2\n", "FATAL 3\n"}
	log := "READY\n" + strings.Join(failures, "") + strings.Repeat("served\n", 20)
	w := newWriter()
	var got []string
	_, unread := w.write(log)
	for w.Decision() == Failed {
		got = append(got, textOf(w.Deciding()))
		w.Rearm()
		_, unread = w.Take(line.Text{Block: unread}, start)
	}
	if !slices.Equal(got, failures) {
		t.Errorf("got %q, want %q", got, failures)
	}
	if w.Decision() != Done || w.Offset() != int64(len(log)) || w.Reason() != "a line matched --done" {
		t.Errorf("in the end: decision %v at offset %d, %s", w.Decision(), w.Offset(), w.Reason())
	}
	if count := w.rules.CountFailed([]byte(log + "FATAL noise\n")); count != len(failures) {
		t.Errorf("counted %d failed lines", count)
	}
}

func TestLineThatFailedWithoutAnEndDoesNotFailAgain(t *testing.T) {
	t.Parallel()
	w := newWriter()
	w.write("FATAL: disk")
	w.JudgeUnfinished(start)
	if w.Decision() != Failed {
		t.Fatal("the unfinished line did not decide")
	}
	w.Rearm()
	w.write(" is")
	w.JudgeUnfinished(start)
	w.write(" full\nserved\n")
	if w.Decision() != Undecided {
		t.Error("the same line decided twice")
	}
}

func TestLineWithoutAnEndDecidesOnlyIfNothingCanUndoIt(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]Decision{"READY> ": Done, "epoch 10": Undecided, "READY FATAL": Failed, "READY noise": Undecided} {
		w := newWriter()
		w.write(text)
		due, waiting := w.UnfinishedDue()
		w.JudgeUnfinished(due)
		if !waiting || due.Sub(start) != UnfinishedWait || w.Decision() != want {
			t.Errorf("%q: decision %v after %v, want %v", text, w.Decision(), due.Sub(start), want)
		}
	}
}

func TestHowLongAFailedLineWaitsForItsTrace(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]time.Duration{
		"FATAL\n":               TraceWait,
		"FATAL\n" + pythonTrace: TraceWait,
		"FATAL\n" + pythonTrace + "KeyError: 1\n":  window,
		"FATAL\n" + strings.Repeat("served\n", 20): 0,
	} {
		w := newWriter()
		w.write(text)
		if got := w.DecisionDue().Sub(start); got != want {
			t.Errorf("%q waits %v, want %v", text, got, want)
		}
	}
}

func TestWhatCountsAsProgress(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		first, then string
		want        bool
	}{
		"the same line again":   {"a\n", "a\n", true},
		"an excluded line":      {"a\n", "noise\n", false},
		"a row of dots":         {".", ".", true},
		"a bar that moves":      {"\r10%", "\r11%", true},
		"a bar that is redrawn": {"\r10%", "\r10%", false},
	} {
		w := newWriter()
		w.write(test.first)
		if got, _ := w.write(test.then); got != test.want {
			t.Errorf("%s: progress is %v", name, got)
		}
	}
}

func TestEvidenceHasThePromptThatHasNoEnd(t *testing.T) {
	t.Parallel()
	w := newWriter()
	w.write("connecting\nPassword: ")
	if got := textOf(w.Last()); !strings.HasPrefix(got, "Password:") {
		t.Errorf("the last lines are %q", got)
	}
}

func TestLastLinesAreFoundBehindManyExcludedOnes(t *testing.T) {
	t.Parallel()
	w := newWriter()
	w.write("first\nloading\n")
	for range 4 {
		w.write(strings.Repeat(strings.Repeat("noise ", 100)+"\n", 400))
	}
	if last := w.Last(); textOf(last) != "loading\nfirst\n" || last[0].Offset != int64(len("first\n")) {
		t.Errorf("the last lines are %+v", last)
	}
	end := w.Offset()
	w.write("over\n")
	if last := w.Last(); len(last) == 0 || last[0].Offset != end {
		t.Errorf("the last lines are %+v, want the first at %d", last, end)
	}
}
