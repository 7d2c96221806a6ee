package remote

import (
	"context"
	"time"

	"evt/internal/proc"
)

// Activity implements proc.Process. It does not wait for a link that is lost or slow.
func (j *Job) Activity() proc.Activity {
	const patience = 2 * time.Second
	result := make(chan proc.Activity, 1)
	go func() { result <- j.activity() }()
	select {
	case activity := <-result:
		return activity
	case <-time.After(patience):
		return proc.Activity{}
	}
}

func (j *Job) activity() proc.Activity {
	if !j.measuring.TryLock() {
		return proc.Activity{}
	}
	defer j.measuring.Unlock()
	ctx := context.Background()
	f := j.newFamily()
	if j.lost.Load() || j.use(ctx, func(s *session) error { return f.list(ctx, s) }) != nil {
		return proc.Activity{}
	}
	activity := proc.Activity{Known: true, Count: len(f.members)}
	var sum time.Duration
	for _, p := range f.members {
		sum += p.cpu
		activity.Stopped = activity.Stopped || p.stopped
	}
	activity.CPU = j.cpu.Add(sum)
	return activity
}

// Remaining counts the job's processes. Unlike Activity, it tries a lost link again.
func (j *Job) Remaining() (int, error) {
	f := j.newFamily()
	err := f.refresh()
	return len(f.members), err
}
