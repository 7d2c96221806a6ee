package ready

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"evt/emit"
	"evt/internal/subject"
)

// The pause between rounds is minPause, or later on a part of the time waited, up to maxPause.
const (
	minPause      = 100 * time.Millisecond
	maxPause      = 2*time.Second - minPause
	pauseFraction = 8
)

// Checks must all hold at once.
type Checks []Check

// Signs words the checks when they hold.
func (checks Checks) Signs() string {
	var signs []string
	for _, c := range checks {
		signs = append(signs, c.Sign)
	}
	return strings.Join(signs, ", and ")
}

func (checks Checks) try(ctx context.Context) []error {
	errs := make([]error, len(checks))
	var all sync.WaitGroup
	for i, c := range checks {
		all.Go(func() { errs[i] = c.try(ctx) })
	}
	all.Wait()
	return errs
}

// Holding returns the checks that hold now, as far as a brief look shows.
func (checks Checks) Holding() (holding Checks) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	for i, err := range checks.try(ctx) {
		if err == nil {
			holding = append(holding, checks[i])
		}
	}
	return holding
}

// Unanswered is what stands in the way until a round has ended.
func (checks Checks) Unanswered() (obstacles []string) {
	for _, c := range checks {
		obstacles = append(obstacles, c.Name+": no answer yet")
	}
	return obstacles
}

// Repeat tells what stands in the way after each round, until told returns false
// or ctx ends. That is nothing once confirm rounds in a row have held.
func (checks Checks) Repeat(ctx context.Context, confirm int, told func(obstacles []string) bool) {
	for start, inARow := time.Now(), 0; ; {
		var obstacles []string
		for i, err := range checks.try(ctx) {
			if err != nil {
				obstacles = append(obstacles, checks[i].Name+": "+Reason(err))
			}
		}
		if inARow++; len(obstacles) > 0 {
			inARow = 0
		} else if inARow < confirm {
			obstacles = []string{"the checks hold, but not yet " + emit.Count(confirm, "time") + " in a row"}
		}
		if ctx.Err() != nil || !told(obstacles) || !subject.Sleep(ctx, min(max(time.Since(start)/pauseFraction, minPause), maxPause)) {
			return
		}
	}
}

// A Subject is a server that someone else starts.
type Subject struct {
	subject.Passive
	Checks  Checks
	Confirm int
}

// Watch checks until all hold.
func (s *Subject) Watch(ctx context.Context, _ subject.Sink) (outcome subject.Outcome) {
	outcome.Details = s.Checks.Unanswered()
	s.Checks.Repeat(ctx, s.Confirm, func(obstacles []string) bool {
		outcome.Details = slices.Clone(obstacles)
		return len(obstacles) > 0
	})
	if len(outcome.Details) == 0 {
		return subject.Says(emit.Done, s.Checks.Signs())
	}
	return outcome
}
