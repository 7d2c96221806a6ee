package remote

import (
	"context"
	"time"

	"evt/internal/sys/proc"
)

// Activity implements proc.Process. It does not wait for a link that is lost or slow.
func (p *Process) Activity() proc.Activity {
	const patience = 2 * time.Second
	result := make(chan proc.Activity, 1)
	go func() { result <- p.activity() }()
	select {
	case activity := <-result:
		return activity
	case <-time.After(patience):
		return proc.Activity{}
	}
}

func (p *Process) activity() proc.Activity {
	if !p.measuring.TryLock() {
		return proc.Activity{}
	}
	defer p.measuring.Unlock()
	ctx := context.Background()
	f := p.newFamily()
	if p.lost.Load() || p.use(ctx, func(s *session) error { return f.look(ctx, s) }) != nil {
		return proc.Activity{}
	}
	activity := proc.Activity{Known: true, Count: len(f.members)}
	var sum time.Duration
	for _, member := range f.members {
		sum += member.CPU
		activity.Stopped = activity.Stopped || member.Stopped
	}
	activity.CPU = p.cpu.Add(sum)
	return activity
}

// Remaining counts the job's processes. Unlike Activity, it tries a lost link again.
func (p *Process) Remaining() (int, error) {
	left, err := p.newFamily().List()
	return len(left.Members), err
}
