package source

import (
	"errors"

	"golang.org/x/sys/unix"

	"evt/internal/line"
	"evt/internal/proc"
)

// Run is a job that evt started.
type Run struct {
	job  *proc.Job
	kill bool
	// released is set by Stop, before Wait and Kill are called.
	released bool
}

// NewRun watches a started job. With kill, the end of the watch ends the job.
func NewRun(job *proc.Job, kill bool) *Run { return &Run{job: job, kill: kill} }

// Watch reports the job's output and then its exit.
func (r *Run) Watch(report Report) {
	status, err := relay(r.job, line.NewSplitter(), nil, report)
	if err != nil {
		report(Unreadable{"lost sight of the job: " + err.Error()})
		return
	}
	report(Exited{status})
}

// Stop passes a signal on, or else stops or releases the job.
func (r *Run) Stop(signal unix.Signal) {
	switch {
	case signal != 0:
		r.job.Signal(signal)
	case r.kill:
		r.job.Stop()
	default:
		r.released = true
		r.job.Release()
	}
}

// Wait waits for a job that was told to end.
func (r *Run) Wait() {
	if !r.released {
		r.job.Wait()
	}
}

// Kill ends a job that was not released.
func (r *Run) Kill() { r.job.Kill() }

var errWatchEnded = errors.New("the watch has ended")

// relay reports a job's frames until it exits.
func relay(job *proc.Job, output, errorOutput *line.Splitter, report Report) (proc.Status, error) {
	reportError := func(text Fact) bool {
		t, ok := text.(Text)
		return !ok || report(ProbeError{t.Block})
	}
	// Unfinished lines are reported however the frames end.
	defer flush(output, report)
	if errorOutput != nil {
		defer flush(errorOutput, reportError)
	}
	for goOn := true; goOn; {
		frame, err := job.Next()
		if err != nil {
			return proc.Status{}, err
		}
		switch frame.Kind {
		case proc.Exited:
			return frame.Status()
		case proc.LogFailed:
			goOn = report(LogFailed{frame.Text()})
		case proc.ErrorOutput:
			goOn = relayPayload(frame, errorOutput, reportError)
		default:
			goOn = relayPayload(frame, output, report)
		}
	}
	return proc.Status{}, errWatchEnded
}

func relayPayload(frame proc.Frame, splitter *line.Splitter, report Report) bool {
	for frame.Payload.N > 0 {
		// An error shows when the next frame is asked for.
		n, _ := frame.Payload.Read(splitter.Space())
		if n == 0 {
			return true
		}
		if !report(textOf(splitter, splitter.Take(n))) {
			return false
		}
	}
	return true
}

// Unstarted is a job that could not be started.
type Unstarted struct {
	Passive
	Err error
}

// Watch says why.
func (u Unstarted) Watch(report Report) { report(Unreadable{"cannot start the job: " + u.Err.Error()}) }
