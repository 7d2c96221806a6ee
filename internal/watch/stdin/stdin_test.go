package stdin

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"evt/emit"
	"evt/internal/text/match"
	"evt/internal/text/scan"
	"evt/internal/watch/subject"
	"evt/internal/watch/subject/subjecttest"
)

var (
	filter   = subject.Options{Select: scan.Options{All: true}}
	awaiting = subject.Options{AwaitsVerdict: true, Select: scan.Options{Done: scan.Test{Patterns: match.MustParse("READY")}}}
)

func TestWhatTheEndOfInputMeans(t *testing.T) {
	t.Parallel()
	broken := io.MultiReader(strings.NewReader("a\n"), iotest.ErrReader(errors.New("bad disk")))
	for _, test := range []struct {
		subject *Subject
		word    emit.Word
		reason  string
	}{
		{&Subject{Options: filter, Input: strings.NewReader("a\n")}, emit.Ended, "input ended"},
		{&Subject{Options: awaiting, Input: strings.NewReader("a\n")}, emit.Unknown, "input ended without a verdict"},
		{&Subject{Options: awaiting, Input: strings.NewReader("a\nREADY")}, emit.Done, "a line matched --done"},
		{&Subject{Options: filter, Input: broken, QuietEOF: true}, emit.Unknown, "cannot read standard input: bad disk"},
	} {
		got := test.subject.Watch(t.Context(), new(subjecttest.Sink))
		if got.Word != test.word || got.Reason != test.reason || got.Quiet {
			t.Errorf("got %+v, want %s: %s", got, test.word, test.reason)
		}
	}
}

func TestReadingAheadKeepsEveryLineInOrder(t *testing.T) {
	t.Parallel()
	want := strings.Fields("one two three four five six seven eight nine")
	sink := new(subjecttest.Sink)
	input := iotest.OneByteReader(strings.NewReader(strings.Join(want, "\r\n")))
	(&Subject{Options: filter, Input: input, Regular: true}).Watch(t.Context(), sink)
	if !slices.Equal(sink.Lines, want) {
		t.Errorf("got %q", sink.Lines)
	}
}

func TestWatchGoesOnWithoutItsLog(t *testing.T) {
	t.Parallel()
	reader, log := io.Pipe()
	reader.CloseWithError(errors.New("disk full"))
	sink := new(subjecttest.Sink)
	s := &Subject{Options: filter, Input: iotest.OneByteReader(strings.NewReader("a\nb\n")), Log: log}
	s.Watch(t.Context(), sink)
	if !s.LogFailed() || len(sink.Lines) != 2 || !slices.Equal(sink.Notes, []string{"the log is incomplete: disk full"}) {
		t.Errorf("lines %q, notes %q", sink.Lines, sink.Notes)
	}
}

func TestPipeIsStillOpenWhileItHasAWriter(t *testing.T) {
	t.Parallel()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	if !(File{reader}).StillOpen() {
		t.Error("it has a writer")
	}
	writer.Close()
	if (File{reader}).StillOpen() {
		t.Error("its writer has gone")
	}
}
