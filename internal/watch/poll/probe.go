package poll

import (
	"context"
	"sync/atomic"
	"time"

	"evt/internal/keeper"
	"evt/internal/sys/proc"
	"evt/internal/text/line"
)

// An End is how one run of a probe ended. It has a Status only if it has no Problem.
type End struct {
	Status  proc.Status
	Problem string
	// NotStarted says that the Problem kept it from running at all.
	NotStarted bool
	// OwnCode says that the exit code cannot be a link's, such as ssh's 255.
	OwnCode bool
}

// A Probe is a check that can be made again and again.
type Probe interface {
	// Run passes on standard output and standard error, and gives up when ctx ends.
	Run(ctx context.Context, output, errorOutput func(line.Text)) End
	// Close waits until nothing is left of the last run, which is killed when hurry ends.
	Close(hurry context.Context)
}

// A Command is a probe that is a program.
type Command struct {
	Argv []string
	// Dir is the current folder if empty.
	Dir string
	// A Timeout of 0 is none.
	Timeout time.Duration

	splitters [2]*line.Splitter
	// last is the run that has not been waited for, if any.
	last atomic.Pointer[keeper.Handle]
}

// Run implements Probe.
func (c *Command) Run(ctx context.Context, output, errorOutput func(line.Text)) End {
	job, err := keeper.StartProbe(c.Argv, c.Dir)
	if err != nil {
		return End{Problem: err.Error(), NotStarted: true}
	}
	c.last.Store(job)
	limited := ctx
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	inTime := context.AfterFunc(limited, job.Stop)
	status, err := c.relay(job, [2]func(line.Text){output, errorOutput})
	end := End{Status: status}
	switch {
	case !inTime() && err != nil:
		end = End{Problem: "timed out after " + c.Timeout.String()}
	case err != nil:
		end = End{Problem: err.Error()}
		job.Stop()
	default:
		job.Release()
	}
	select {
	case <-job.Gone():
		// This closes what a stopped probe leaves open.
		job.Release()
	case <-ctx.Done():
	}
	return end
}

// relay passes on a probe's frames until it exits.
func (c *Command) relay(job *keeper.Handle, takers [2]func(line.Text)) (proc.Status, error) {
	for i, take := range takers {
		if c.splitters[i] == nil {
			c.splitters[i] = line.NewSplitter()
		}
		splitter := c.splitters[i]
		splitter.Restart()
		// Unfinished lines are passed on however the frames end.
		defer func() { take(line.TextOf(splitter, splitter.Flush())) }()
	}
	for {
		frame, err := job.Next()
		if err != nil {
			return proc.Status{}, err
		}
		if frame.Kind == keeper.Exited {
			return frame.Status()
		}
		i := frame.Kind - keeper.Output
		// An error shows when the next frame is asked for.
		_ = line.Drain(frame.Payload, c.splitters[i], func(text line.Text) bool { takers[i](text); return true })
	}
}

// Close implements Probe.
func (c *Command) Close(hurry context.Context) {
	if job := c.last.Load(); job != nil {
		job.Wait(hurry)
	}
}
