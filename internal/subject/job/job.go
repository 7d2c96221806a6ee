// Package job watches a program that evt starts.
package job

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"evt/emit"
	"evt/internal/line"
	"evt/internal/proc"
	"evt/internal/spool"
	"evt/internal/subject"
)

// A Subject is a job that has been started.
type Subject struct {
	subject.Options
	Job  *proc.Job
	Kill bool
	// Log has all its output, unless there is a LogError.
	Log      string
	LogError atomic.Pointer[string]
}

// Watch reads the job's output, and then its exit.
func (s *Subject) Watch(ctx context.Context, sink subject.Sink) subject.Outcome {
	feed, exited := subject.NewFeed(sink, s.Options), make(chan struct{})
	var status proc.Status
	var err error
	ended := feed.Run(ctx, func(context.Context) {
		status, err = s.read(feed)
		close(exited)
	})
	outcome, decided := feed.Decided()
	if decided && !ended {
		// A job that is about to exit should not be said to go on.
		select {
		case <-exited:
			ended = true
		case <-time.After(min(s.Window, time.Second)):
		}
	}
	switch {
	case decided && outcome.Word == emit.Done:
		outcome.Evidence = feed.Last()
	case decided:
	case !ended:
		outcome = feed.Standing(ctx)
	case err != nil:
		outcome = subject.Says(emit.Unknown, "lost sight of the job: "+err.Error()).Showing(feed.Cause())
	case status.Code == 128+int(unix.SIGKILL):
		outcome = subject.Says(emit.Failed, status.String(), "out of memory is a common reason").Showing(feed.Cause())
	case status.Code != 0:
		outcome = subject.Says(emit.Failed, status.String()).Showing(feed.Cause())
	case s.AwaitsSuccess:
		outcome = subject.Says(emit.Unknown, "exit 0 without a --done line").Showing(feed.Cause())
	default:
		outcome = subject.Says(emit.Done, status.String()).Showing(feed.Last())
	}
	add := func(format string, number int) {
		outcome.Details = append(outcome.Details, fmt.Sprintf(format, number))
	}
	switch {
	case ended && err == nil:
		if outcome.Status = &status.Code; decided {
			add("the job exited with status %d", status.Code)
		}
	case subject.Signal(ctx) != 0:
		add("waiting for the signalled job, pid %d", s.Job.Pid)
	case s.Kill:
		add("stopping the job, pid %d", s.Job.Pid)
	default:
		add("the job goes on as pid %d", s.Job.Pid)
	}
	if failure := s.LogError.Load(); failure != nil {
		outcome.Details = append(outcome.Details, "output not saved: "+*failure)
		return outcome
	}
	outcome.Log, outcome.Details = s.Log, append(outcome.Details, "output in "+s.Log)
	if older := spool.Older(s.Log); older != "" {
		outcome.Details = append(outcome.Details, "earlier output in "+older)
	}
	return outcome
}

func (s *Subject) read(feed *subject.Feed) (proc.Status, error) {
	splitter := line.NewSplitter()
	take := func(text subject.Text) bool { feed.Turn(func() { feed.Take("", text) }); return true }
	defer func() { take(subject.TextOf(splitter, splitter.Flush())) }()
	for {
		frame, err := s.Job.Next()
		switch {
		case err != nil:
			return proc.Status{}, err
		case frame.Kind == proc.Exited:
			return frame.Status()
		case frame.Kind == proc.LogFailed:
			s.LogError.Store(new(frame.Text()))
		default:
			// An error shows when the next frame is asked for.
			_ = subject.Drain(frame.Payload, splitter, take)
		}
	}
}

// Close passes a signal on, or else stops or releases the job.
func (s *Subject) Close(hurry context.Context, signal unix.Signal) {
	switch {
	case signal != 0:
		s.Job.Signal(signal)
	case s.Kill:
		s.Job.Stop()
	default:
		s.Job.Release()
		return
	}
	s.Job.Wait(hurry)
}
