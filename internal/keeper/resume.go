package keeper

import (
	"os"
	"sync"
	"time"

	"evt/internal/keeper/judge"
	"evt/internal/record"
)

// catchUpPatience is how long a command waits for a new keeper to copy what its job has done meanwhile.
const catchUpPatience = 5 * time.Second

// Resume starts a new keeper for each job on another machine that has lost its own, and judges each
// that NeedsResult. If the first fails, the job's Status says why. A hook must never call it.
func Resume(jobs ...*record.Job) {
	var all sync.WaitGroup
	for _, j := range jobs {
		all.Go(func() {
			_, _ = Status(j)
			j.Resume(func(files record.Files, userLog *os.File) error {
				handle, err := start(&spec{Job: &j.Run, Dir: j.Dir(), Detached: true, Resumes: true, record: files, userLog: userLog})
				if err == nil {
					handle.awaitCatchUp()
				}
				return err
			})
		})
	}
	all.Wait()
}

// awaitCatchUp keeps a command from reporting as ready a server that died while it had no keeper.
func (h *Handle) awaitCatchUp() {
	defer h.Release()
	timer := time.AfterFunc(catchUpPatience, h.Release)
	defer timer.Stop()
	for {
		frame, err := h.Next()
		if err != nil || frame.Kind == caughtUp {
			return
		}
		frame.bytes()
	}
}

// takeOver returns what brings a new Judge to where an earlier keeper's was.
func takeOver(writer *record.Writer) func(*judge.Judge, time.Time) {
	return func(to *judge.Judge, now time.Time) {
		// What the log no longer has, the earlier keeper has judged.
		j := writer.Job
		if !j.Replay(j.OldestKept(), writer.LogSize(), func(raw []byte) { to.Output(raw, now) }) {
			to.Missed()
		}
		to.TakeOver(writer.Status.Verdicts, now)
	}
}
