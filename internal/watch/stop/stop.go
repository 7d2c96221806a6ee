// Package stop is evt stop: it chooses the runs to end, has them ended, and says what became of each.
package stop

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"evt/emit"
	"evt/internal/keeper"
	"evt/internal/record"
	"evt/internal/sys/proc"
	"evt/internal/text/spell"
	"evt/internal/watch/subject"
)

// noteDelay is how long a stop may be silent.
const noteDelay = 5 * time.Second

// A Subject is done when its jobs are gone.
type Subject struct {
	subject.Passive
	signal unix.Signal
	grace  time.Duration

	targets []target
	// spared says what --all leaves running.
	spared []string
}

// New takes the values of --signal and --grace.
func New(signalName string, grace time.Duration) (*Subject, error) {
	signal, err := proc.ParseStopSignal(signalName)
	if err != nil {
		return nil, fmt.Errorf("--signal: %w", err)
	}
	needsGrace := signal != unix.SIGTERM && signal != unix.SIGKILL
	if needsGrace && grace == 0 {
		return nil, fmt.Errorf("--grace 0 leaves no time for %s, since TERM follows the grace; leave --grace out, or write --grace 1s", proc.SignalWord(signal))
	}
	return &Subject{signal: signal, grace: grace}, nil
}

// Watch implements subject.Subject.
func (s *Subject) Watch(ctx context.Context, sink subject.Sink) subject.Outcome {
	timer := time.AfterFunc(noteDelay, func() {
		sink.WithLock(func(locked subject.LockedSink) { locked.Note(s.delayNote(), true) })
	})
	fates, gone := s.stopAll(ctx)
	timer.Stop()
	switch {
	case ctx.Err() != nil:
		return subject.Says("", "", "the jobs are still being stopped")
	case len(s.targets) == 0:
		return subject.Says(emit.Done, "there was no job to stop", s.spared...)
	case !gone:
		return subject.Says(emit.Unknown, fates, s.spared...)
	}
	return subject.Says(emit.Done, fates, s.spared...)
}

// delayNote says who has yet to end, and how long that may take.
func (s *Subject) delayNote() string {
	var names []string
	for _, runs := range s.targets {
		if slices.ContainsFunc(runs, (*record.Job).HasProcesses) {
			names = append(names, runs[0].Handle())
		}
	}
	return delayNote(names, proc.Orderly(s.signal, s.grace))
}

func delayNote(names []string, plan proc.StopPlan) string {
	text := fmt.Sprintf("still waiting for %s to end", cmp.Or(strings.Join(names, ", "), "the jobs"))
	untilKill := plan.Grace + plan.KillDelay - noteDelay
	switch {
	case untilKill <= 0:
		return text
	case plan.Grace <= noteDelay:
		return fmt.Sprintf("%s; what is left is killed in %s", text, spell.Duration(untilKill))
	}
	return fmt.Sprintf("%s; what is left is killed in %s, or sooner after a stop with a shorter --grace", text, spell.Duration(untilKill))
}

// Despite stops the jobs that were found, and adds what became of them to the error about the others.
func (s *Subject) Despite(err error) error {
	if len(s.targets) == 0 {
		return err
	}
	fates, _ := s.stopAll(context.Background())
	return fmt.Errorf("%s, but %w", fates, err)
}

// stopAll stops all targets at once. It returns what became of them, and whether all is gone.
func (s *Subject) stopAll(ctx context.Context) (string, bool) {
	fates := make([]string, len(s.targets))
	gone := make([]bool, len(s.targets))
	var all sync.WaitGroup
	for i, t := range s.targets {
		all.Go(func() { fates[i], gone[i] = s.stopRuns(ctx, t).describe() })
	}
	all.Wait()
	return strings.Join(fates, "; "), !slices.Contains(gone, false)
}

func (s *Subject) stopRuns(ctx context.Context, runs target) fate {
	keeper.Resume(runs...)
	f := fate{name: runs[0].Handle(), runs: make([]attempt, len(runs)), killAsked: s.signal == unix.SIGKILL}
	// If the status cannot be read, Stop says so.
	f.before, _ = runs[0].Status()
	var all sync.WaitGroup
	for i, run := range runs {
		all.Go(func() { f.runs[i].StopReport, f.runs[i].err = run.StopWith(ctx, s.signal, s.grace) })
	}
	all.Wait()
	return f
}
