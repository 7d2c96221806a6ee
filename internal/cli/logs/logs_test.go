package logs

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"evt/internal/record"
	"evt/internal/record/state"
)

// A record is a job's, with the Writer that a keeper would have.
type fakeJob struct {
	*testing.T
	job    *record.Job
	writer *record.Writer
}

func newRecord(t *testing.T) *fakeJob {
	t.Setenv("EVT_DIR", filepath.Join(t.TempDir(), "evt"))
	draft, err := record.Project{Root: "/srv/shop", Folder: "/srv/shop"}.Claim(state.Run{Name: "a", Named: true, Command: []string{"train"}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(draft.Close)
	if err := draft.Write(false); err != nil {
		t.Fatal(err)
	}
	return &fakeJob{T: t, job: draft.Job, writer: record.NewWriter(draft.Job.Run, draft.Job.Dir(), draft.Files, nil)}
}

func (r *fakeJob) log(text string) { r.writer.Log([]byte(text), time.Now()) }

func (r *fakeJob) prints(request Request, want string) {
	r.Helper()
	request.Job = r.job
	var out strings.Builder
	if err := Print(&out, request); err != nil || out.String() != want {
		r.Errorf("got %.200q and %v, want %.200q", out.String(), err, want)
	}
}

func TestLinesAreAsATerminalIsLeftWithThem(t *testing.T) {
	r := newRecord(t)
	r.log("\x1b[32mone\x1b[0m\r\n10%\r100%\nthree")
	r.prints(Request{Lines: All}, "one\n100%\nthree\n")
	r.prints(Request{Lines: 2}, "100%\nthree\n")
	r.prints(Request{Lines: 1, JSON: true}, `{"line":"three"}`+"\n")
	r.prints(Request{Lines: 0}, "")
}

func TestLastLinesAreWholeWhereverTheWindowEnds(t *testing.T) {
	r := newRecord(t)
	var lines []string
	for i := range 3000 {
		lines = append(lines, fmt.Sprintln(i, strings.Repeat("x", 100)))
	}
	r.log(strings.Join(lines, ""))
	inFirstWindow := firstWindow / len(lines[len(lines)-1])
	for _, count := range []int{1, inFirstWindow, inFirstWindow + 1, len(lines)} {
		r.prints(Request{Lines: count}, strings.Join(lines[len(lines)-count:], ""))
	}
}

func TestNewLeavesOutWhatWasPrinted(t *testing.T) {
	r := newRecord(t)
	r.log("one\ntw")
	r.prints(Request{Lines: All, New: true}, "one\ntw\n")
	r.prints(Request{Lines: All, New: true}, "")
	r.log("o\nthree\n")
	r.prints(Request{Lines: All, New: true}, "two\nthree\n")
	r.log("four\nfive\n")
	r.prints(Request{Lines: 1, New: true}, "(… more lines came before these; a larger -n, without --new, shows them)\nfive\n")
}
