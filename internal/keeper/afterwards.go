package keeper

import (
	"fmt"
	"time"

	"evt/internal/keeper/judge"
	"evt/internal/record"
)

// Status is the Job's own, once it has judged a job of evt 0.2.0 that has exited. It runs no check.
func Status(j *record.Job) (record.Status, error) {
	status, err := j.Status()
	if err != nil || !status.NeedsResult() {
		return status, err
	}
	config, err := judge.Configure(j.Run)
	if err != nil {
		return status, fmt.Errorf("%s: it is damaged: %w", j.Dir(), err)
	}
	now := time.Now()
	old := JudgeLog(j, status, config, now)
	if status.WasReady {
		old.ResumeReady()
	}
	if status.Stopped {
		old.AskedToStop()
	}
	old.Exited(status.Exit(), now)
	old.OutputClosed(now)
	// The time that checks get after an exit is long past.
	old.Tick(now.Add(time.Minute))
	verdicts, evidence := old.Publish(status.Size)
	j.StoreResult(status, *verdicts.End, evidence[len(evidence)-1])
	return j.Status()
}

// JudgeLog returns a new Judge that has had the whole log of a job that has ended.
func JudgeLog(j *record.Job, status record.Status, config judge.Config, now time.Time) *judge.Judge {
	config.World = logWorld{job: j, size: status.Size}
	fresh := judge.New(config, now)
	whole := j.Replay(0, status.Size, func(raw []byte) { fresh.Output(raw, now) })
	if !whole || status.Gaps != nil || status.OutputError != "" {
		fresh.Missed()
	}
	return fresh
}

// A logWorld lets a Judge search the log for a cause.
type logWorld struct {
	judge.Blind
	job  *record.Job
	size int64
}

func (w logWorld) Reread(take func([]byte)) error { return w.job.ReadLines(0, w.size, take) }
