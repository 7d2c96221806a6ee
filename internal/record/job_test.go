package record

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"evt/emit"
	"evt/internal/record/state"
)

// A kept is a record with the Writer that a keeper would have.
type kept struct {
	*testing.T
	project Project
	writer  *Writer
	draft   *Draft
}

func keep(t *testing.T) *kept {
	t.Helper()
	t.Setenv("EVT_DIR", filepath.Join(t.TempDir(), "evt"))
	t.Setenv("TMPDIR", t.TempDir())
	k := &kept{T: t, project: Project{Root: "/srv/shop", Folder: "/srv/shop"}}
	var err error
	k.draft, err = k.project.Claim(state.Run{Name: "a", Named: true, Command: []string{"train"}})
	k.must(err)
	k.must(k.draft.Write(false))
	k.must(k.draft.claim.Close())
	t.Cleanup(k.draft.Close)
	k.writer = NewWriter(k.draft.Job.Run, k.draft.Job.Dir(), k.draft.Files, nil)
	return k
}

func (k *kept) must(err error) {
	k.Helper()
	if err != nil {
		k.Fatal(err)
	}
}

// reader returns the job as another command finds it.
func (k *kept) reader() *Job {
	k.Helper()
	j, err := k.project.Find(k.draft.Job.Name)
	k.must(err)
	return j
}

func (k *kept) status() Status {
	k.Helper()
	status, err := k.reader().Status()
	k.must(err)
	return status
}

func (k *kept) stand(verdicts ...state.Verdict) {
	k.Helper()
	k.writer.Status.Standing = verdicts
	k.writer.Status.Count = verdicts[len(verdicts)-1].Number
	for _, verdict := range verdicts {
		k.writer.AddEvidence([]state.Evidence{{Number: verdict.Number, Lines: []state.EvidenceLine{{Text: verdict.Reason}}}})
	}
	k.must(k.writer.Save())
}

func failure(number int) state.Verdict {
	return state.Verdict{Number: number, Kind: state.Failure, Word: emit.Failed, Reason: "a failed line"}
}

func TestNewsComesOnceAndInOrder(t *testing.T) {
	k := keep(t)
	inbox := Inbox{Scope: k.project.Scope()}
	if news := inbox.Look(); len(news) != 0 || len(inbox.Open()) != 1 {
		t.Fatalf("got %+v", news)
	}
	k.stand(failure(1), state.Verdict{Number: 2, Kind: state.Stall, Word: emit.Stalled})
	for _, want := range []emit.Word{emit.Failed, emit.Stalled} {
		news := inbox.Look()
		if len(news) != 1 || news[0].Verdict.Word != want {
			t.Fatalf("got %+v, want %s", news, want)
		}
		k.must(news[0].Job.MarkReported(&news[0].Verdict))
	}
	// An end that only repeats what was reported is no news.
	k.writer.Status.End = &state.Verdict{Number: 3, Kind: state.Failure, Word: emit.Failed, Repeats: 1}
	k.must(k.writer.Save())
	if news := inbox.Look(); len(news) != 0 || len(inbox.Open()) != 0 || k.reader().Running() {
		t.Errorf("got %+v", news)
	}
}

func TestOnlyTheEvidenceOfWhatStandsIsKept(t *testing.T) {
	k := keep(t)
	for number := 1; number <= 5; number++ {
		k.stand(failure(number))
	}
	files, _ := filepath.Glob(filepath.Join(k.reader().Dir(), "evidence-*"))
	evidence, ok := k.reader().Evidence(k.status().Current())
	if len(files) != 1 || !ok || evidence.Number != 5 {
		t.Errorf("kept %q, and read %+v", files, evidence)
	}
}

func TestJobWhoseKeeperIsGone(t *testing.T) {
	for word, standing := range map[emit.Word]state.Verdict{
		emit.Unknown: {Number: 1, Kind: state.Ready, Word: emit.Done},
		emit.Failed:  failure(1),
	} {
		k := keep(t)
		k.stand(standing)
		k.draft.Close()
		if status := k.status(); !status.Lost || status.End.Word != word || !status.IsNews(state.JobPosition{Verdict: 1}) {
			t.Errorf("after %s: got %+v", standing.Word, status.End)
		}
	}
}

func TestGapInTheLogIsMarked(t *testing.T) {
	k := keep(t)
	now := time.Now()
	k.writer.Log([]byte("one\n"), now)
	k.writer.openGap(errors.New("no room"), now)
	k.writer.lost = 1
	if afterGap, _ := k.writer.Log([]byte("two\n"), now); string(afterGap) != "two\n" {
		t.Errorf("passed on %q", afterGap)
	}
	k.writer.Log([]byte("three\n"), now.Add(time.Second))
	log, err := io.ReadAll(k.reader().OpenLog(0, -1))
	k.must(err)
	gaps := k.writer.Status.Gaps
	if string(log) != "one\n\n(… a gap: evt could not save 5 bytes here)\nthree\n" || gaps.Open || gaps.First != 4 {
		t.Errorf("the log is %q, with %+v", log, gaps)
	}
}

func TestRefreshGivesEveryFileANewTime(t *testing.T) {
	k := keep(t)
	later := time.Now().Add(72 * time.Hour)
	k.writer.Refresh(later)
	k.must(filepath.Walk(filepath.Dir(k.reader().Dir()), func(path string, info os.FileInfo, err error) error {
		// A claim is made anew by whoever needs it.
		if err == nil && info.ModTime().Before(later.Add(-time.Second)) && !strings.HasSuffix(path, "a"+claimSuffix) {
			t.Errorf("%s is from %s", path, info.ModTime())
		}
		return err
	}))
}

func TestPositionsOfSeveralReadersOnlyMoveOn(t *testing.T) {
	j := keep(t).reader()
	for _, position := range []state.JobPosition{
		{Verdict: 2, Reported: state.Place{Offset: 10}},
		{Verdict: 1, Reported: state.Place{Offset: 30}, DoneLines: 1},
		{Note: 3, Reported: state.Place{Offset: 20}, DoneLines: 7},
	} {
		if err := j.Advance(position); err != nil {
			t.Fatal(err)
		}
	}
	got, err := j.Position()
	if err != nil || got.Verdict != 2 || got.Note != 3 || got.Reported.Offset != 30 || got.DoneLines != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestLineStart(t *testing.T) {
	k := keep(t)
	k.writer.Log([]byte("one\ntwo\rthr"), time.Now())
	for offset, want := range map[int64]int64{0: 0, 2: 0, 4: 4, 7: 4, 11: 8} {
		if got := k.reader().LineStart(offset); got != want {
			t.Errorf("at %d: got %d, want %d", offset, got, want)
		}
	}
}

func TestStemOf(t *testing.T) {
	for text, want := range map[string]string{"train-da51e9": "train", "a-b-000000": "a-b", "train": "", "-da51e9": "", "train-da51eg": "", "train-a51e9": ""} {
		if got, ok := stemOf(text); got != want || ok != (want != "") {
			t.Errorf("%s: got %q, %v", text, got, ok)
		}
	}
}
