// Package stop is evt stop: it chooses the runs to end, has them ended, and says what became of each.
package stop

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"evt/emit"
	"evt/internal/keeper"
	"evt/internal/watch/subject"
)

// A Subject is done when its jobs are gone.
type Subject struct {
	subject.Passive
	Grace time.Duration

	targets []target
	// spared says what --all leaves running.
	spared []string
}

// Watch implements subject.Subject.
func (s *Subject) Watch(ctx context.Context, _ subject.Sink) subject.Outcome {
	fates, gone := s.stopAll(ctx)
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
	f := fate{name: runs[0].Handle(), runs: make([]attempt, len(runs))}
	// If the status cannot be read, Stop says so.
	f.before, _ = runs[0].Status()
	var all sync.WaitGroup
	for i, run := range runs {
		all.Go(func() { f.runs[i].StopReport, f.runs[i].err = run.Stop(ctx, s.Grace) })
	}
	all.Wait()
	return f
}
