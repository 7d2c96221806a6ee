// Package follow watches files by name, processes, and done files. A file is
// known by its inode and its text, never by its name alone.
package follow

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"evt/emit"
	"evt/internal/proc"
	"evt/internal/state"
	"evt/internal/subject"
)

const (
	// lookInterval is how often files and pids are looked at without a notification.
	lookInterval = time.Second
	// failingTime is how long a file may be missing before a note, or unreadable
	// before the watch ends: a rotation passes through both.
	failingTime = 10 * time.Second
	// readTime is how long one look reads, so that a busy log starves nothing.
	readTime = 200 * time.Millisecond
	// restFactor times the cost of finding what is new is the least pause between looks.
	restFactor = 4
)

// From says where to start in what exists already.
type From uint8

// FromUnsaid starts at the end, but takes old evidence for ambiguous.
const (
	FromUnsaid From = iota
	FromStart
	FromEnd
)

// NeedAll is the Need for every file.
const NeedAll = -1

// A Subject is what one follow command names.
type Subject struct {
	subject.Passive
	subject.Options
	// Paths may be patterns.
	Paths, DoneFiles []string
	Pids             []int
	From             From
	// Need is how many files must have their done line.
	Need int
	// State, if it has progress, beats From. StatePath is absolute.
	State     *state.File
	StatePath string
	// Outputs are never followed.
	Outputs []*os.File

	feed     *subject.Feed
	labelled bool
	// arguments has an entry for each of Paths, nil for a pattern. paths has those
	// and the patterns' matches, and changes only within a turn.
	arguments, paths []*followed
	patterns         []*pattern
	byPath, byHome   map[string]*followed
	pids             []proc.Identity
	done             []*doneFile

	// readers says whose generation a file is, and pathOf which followed path has it.
	readers map[identity]*followed
	pathOf  map[state.FileID]string
	outputs []identity
	folders listings
	reader  reader
	// spare counts the descriptors that may yet stay open.
	spare, looks int

	ending ending
	// confirmed says that all files were read after the done lines came.
	resumed, crowded, confirmed bool
	// over says that the feed takes no more.
	over bool
}

// Watch follows until lines decide, the pids are gone or the done files are complete.
func (f *Subject) Watch(ctx context.Context, sink subject.Sink) subject.Outcome {
	f.labelled = len(f.Paths) > 1 || len(f.Paths) == 1 && f.isPattern(0)
	f.feed = subject.NewFeed(sink, subject.FeedConfig{Options: f.Options, Labelled: f.labelled, Checkpoint: f.checkpoint})
	f.turn(func(feed *subject.LockedFeed) {
		feed.SetNeed(max(f.Need, 0))
		feed.ResumeSilence(f.State.ActiveAt)
		feed.SetBehind(true)
		feed.HoldDone(true)
	})
	if end := f.start(); end != nil {
		return *end
	}
	var end *subject.Outcome
	result := f.feed.Run(ctx, func(ctx context.Context) { end = f.read(ctx) })
	if outcome, ok := result.Decided(); ok {
		return outcome
	}
	if !result.ReadEnded || end == nil {
		return result.Undecided(ctx)
	}
	if end.Word != emit.Done && end.Evidence == nil {
		end.Evidence = result.Cause()
	}
	return *end
}

func (f *Subject) checkpoint(read *subject.Progress, verdict *emit.Verdict) func() error {
	progress := f.State.Follow
	// A refusal of old lines must leave --from free to say what they mean.
	if !f.State.Kept() || progress.Unchecked && (verdict == nil || verdict.Word == emit.Unknown) {
		return nil
	}
	progress.Positions = make([]state.Position, len(f.arguments))
	for i, n := range f.arguments {
		if n != nil {
			progress.Positions[i] = n.position
		}
	}
	for _, n := range f.paths {
		if n.matched && len(n.position.Open)+n.position.DoneLines > 0 {
			progress.Positions = append(progress.Positions, n.position)
		}
	}
	// Whoever re-arms after STALLED has chosen to wait for another spell.
	if f.State.ActiveAt = read.ActiveAt(); verdict != nil && verdict.Word == emit.Stalled {
		f.State.ActiveAt = time.Now()
	}
	return f.State.Checkpoint(verdict)
}

func (f *Subject) turn(work func(*subject.LockedFeed)) bool {
	f.over = !f.feed.WithLock(work)
	return !f.over
}

func (f *Subject) noteGap(feed *subject.LockedFeed, why string) {
	if feed.Note(why+"; lines may be missed", false); f.State.Follow != nil {
		f.State.Follow.Missed = true
	}
}

func (f *Subject) read(ctx context.Context) *subject.Outcome {
	f.turn(func(feed *subject.LockedFeed) {
		feed.SetObstacles([]string{"the files' old lines were still being read"})
	})
	if end := f.recall(); end != nil {
		return end
	}
	notifier := subject.NewNotifier()
	defer notifier.Close()
	var watchedAt time.Time
	for !f.over {
		if time.Since(watchedAt) > lookInterval/2 {
			notifier.Watch(f.places()...)
			watchedAt = time.Now()
		}
		end, more, cost := f.look()
		if end != nil {
			return end
		}
		if more {
			continue
		}
		wait := time.Until(time.Now().Truncate(lookInterval).Add(lookInterval))
		if at, settling := f.settlesAt(); settling {
			wait = min(wait, time.Until(at))
		} else {
			f.turn(func(feed *subject.LockedFeed) { feed.SetBehind(false) })
		}
		if rest := restFactor * cost; rest > 2*time.Millisecond && !subject.Sleep(ctx, rest) {
			return nil
		}
		select {
		case <-notifier.Changed:
		case <-time.After(wait):
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}

// places returns the starts of the paths that are worth a notification.
func (f *Subject) places() (paths []string) {
	for _, p := range f.patterns {
		dir, _ := doublestar.SplitPattern(p.text)
		paths = append(paths, dir+string(filepath.Separator))
	}
	for _, n := range f.paths {
		paths = append(paths, strings.TrimSuffix(n.path, filepath.Ext(n.path)), strings.TrimSuffix(n.home, filepath.Ext(n.home)))
	}
	return append(paths, f.DoneFiles...)
}

// survey finds out what each path has now. All are glanced at before any folder
// is listed: a file that is still as it was then has no copy that the listing lacks.
func (f *Subject) survey() {
	f.looks++
	clear(f.pathOf)
	for _, n := range f.paths {
		n.glance()
	}
	// Those with a history go first, to claim their files under any new names.
	for _, fresh := range []bool{false, true} {
		for _, n := range f.paths {
			if (len(n.open) == 0) == fresh && n.updatedAt != f.looks {
				n.updatedAt = f.looks
				n.update()
			}
		}
	}
}

// look takes in what is new. It returns an outcome if that ends the watch, and
// otherwise whether there is more to read, and how long it took to find what is new.
func (f *Subject) look() (end *subject.Outcome, more bool, cost time.Duration) {
	began := time.Now()
	// This comes before the reading, so that the last words are never missed.
	if end = f.noticeEnding(); end != nil {
		return end, false, 0
	}
	if len(f.patterns) > 0 {
		f.expand()
	}
	f.survey()
	for _, n := range f.paths {
		for _, g := range n.open {
			if g.target = min(g.target, g.seen.size); !f.ending.aimed {
				g.target = g.seen.size
			}
		}
	}
	f.ending.aimed, cost = f.ending.due(), time.Since(began)
	behind := slices.Clone(f.paths)
	for deadline := time.Now().Add(max(readTime, restFactor*cost)); len(behind) > 0 && time.Now().Before(deadline) && !f.over; {
		behind = slices.DeleteFunc(behind, func(n *followed) bool {
			unread, err := n.read()
			if err != nil {
				end = unreadable(n.path, err)
			}
			more = more || n.disturbed
			return !unread || n.disturbed
		})
	}
	if more = more || len(behind) > 0; end != nil {
		return end, false, 0
	}
	end, more = f.judge(more)
	return end, more, cost
}
