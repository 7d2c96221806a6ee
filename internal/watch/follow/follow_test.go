package follow

import (
	"cmp"
	"context"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"evt/emit"
	"evt/internal/record/state"
	"evt/internal/text/match"
	"evt/internal/text/scan"
	"evt/internal/watch/subject/subjecttest"
)

func shell(t *testing.T, script string) {
	t.Helper()
	if out, err := exec.Command("sh", "-ec", script).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// startSleeper returns the pid of a process, and what ends it.
func startSleeper(t *testing.T) (pid int, end func()) {
	t.Helper()
	sleeper := exec.Command("sleep", "60")
	if err := sleeper.Start(); err != nil {
		t.Fatal(err)
	}
	end = func() {
		_ = sleeper.Process.Kill()
		_ = sleeper.Wait()
	}
	t.Cleanup(end)
	return sleeper.Process.Pid, end
}

// Each job writes its files once the watch has begun, and then dies. Only lines with ERROR are selected.
func TestVerdictOnAJobThatHasEnded(t *testing.T) {
	for name, c := range map[string]struct {
		before, job, path, doneFile string
		from                        From
		word                        emit.Word
		reason                      string
		lines                       []string
	}{
		"a done line":                        {job: `echo finished >>a`, word: emit.Done},
		"one with no end":                    {job: `printf finished >>a`, word: emit.Done},
		"no done line":                       {job: `printf 'ERROR 1\nERROR 2' >>a`, word: emit.Failed, reason: "without success", lines: []string{"ERROR 1", "ERROR 2"}},
		"an old done line":                   {before: `echo finished >a`, word: emit.Unknown, reason: "before the watch began"},
		"the same, ignored":                  {before: `echo finished >a`, from: FromEnd, word: emit.Failed, reason: "without success"},
		"the same, accepted":                 {before: `echo finished >a`, from: FromStart, word: emit.Done},
		"a gap, and no success":              {before: `echo old >a`, job: `echo new >a`, word: emit.Unknown, reason: "the done line among them"},
		"a gap, and success":                 {before: `echo old >a`, job: `echo finished >a`, word: emit.Unknown, reason: "a failed one among them"},
		"a gap, and failure":                 {before: `echo old >a`, job: `echo FATAL >a`, word: emit.Failed, reason: "matched --failed"},
		"failure in a new match":             {path: "*.log", job: `echo finished >a.log; echo FATAL >b.log`, word: emit.Failed, reason: "matched --failed"},
		"a done file":                        {doneFile: "out", job: `echo 1 >out`, word: emit.Done, reason: "out is written"},
		"an old done file":                   {doneFile: "out", before: `: >out`, word: emit.Unknown, reason: "existed before"},
		"a broken done file":                 {doneFile: "out.json", job: `echo '{' >out.json`, word: emit.Failed, reason: "without success"},
		"an old failure after the done line": {before: `printf 'finished\nFATAL\n' >a`, from: FromStart, word: emit.Failed, reason: "after the last done line"},
		"the same, with no end":              {before: `printf 'finished\nFATAL' >a`, from: FromStart, word: emit.Failed, reason: "after the last done line"},
		"the same, far apart":                {before: `(echo finished; seq 2000000; echo FATAL; seq 100000) >a`, from: FromStart, word: emit.Failed, reason: "after the last done line"},
		"the same, in one line":              {before: `printf 'finished\nfinished FATAL\n' >a`, from: FromStart, word: emit.Failed, reason: "after the last done line"},
		"the same, in a match":               {path: "*.log", before: `echo finished >a.log; printf 'finished\nFATAL\n' >b.log`, from: FromStart, word: emit.Failed, reason: "after the last done line"},
		"a recovery":                         {before: `(echo finished; echo FATAL; seq 100000; echo finished) >a`, from: FromStart, word: emit.Done},
		"an old failure before it":           {before: `printf 'FATAL\nfinished\n' >a`, from: FromStart, word: emit.Failed, reason: "matched --failed"},
		"a crash":                            {job: `printf 'Traceback (most recent call last):\n  File "a.py", line 1, in f\nKeyError: 1\n' >a`, word: emit.Failed, reason: "ends in a crash report"},
		"a folder":                           {before: `mkdir a`, word: emit.Unknown, reason: "cannot read a: it is a folder"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			t.Setenv("EVT_DIR", t.TempDir())
			shell(t, c.before)
			pid, end := startSleeper(t)
			s := &Subject{Paths: []string{cmp.Or(c.path, "a")}, DoneFiles: strings.Fields(c.doneFile), Pids: []int{pid}, From: c.from, State: new(state.File)}
			s.AwaitsVerdict = true
			s.AwaitsSuccess = true
			s.Select.Match = scan.Test{Patterns: match.MustParse("ERROR")}
			s.Select.Done = scan.Test{Patterns: match.MustParse("finished")}
			s.Select.Failed = scan.Test{Patterns: match.MustParse("FATAL")}
			s.Began = func() {
				shell(t, c.job)
				end()
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			sink := new(subjecttest.Sink)
			outcome := s.Watch(ctx, sink)
			if outcome.Word != c.word || !strings.Contains(outcome.Reason, c.reason) || !slices.Equal(sink.Lines, c.lines) {
				t.Errorf("got %s: %s, after %q", outcome.Word, outcome.Reason, sink.Lines)
			}
		})
	}
}
