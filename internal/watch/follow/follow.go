// Package follow is the subject of `evt follow`: log files, processes, and done files.
//
// Package tail reads the logs, through their rotations. A watcher starts it (start.go), gives
// it the files that come to match (pattern.go), hands its text to a feed at each look (this
// file), looks past a done line in old text (backlog.go), stores how far it has come (store.go),
// decides when the watch is over (ending.go), and words that (account.go).
package follow

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"evt/emit"
	"evt/internal/record/state"
	"evt/internal/sys/proc"
	"evt/internal/text/line"
	"evt/internal/watch/follow/donefile"
	"evt/internal/watch/follow/tail"
	"evt/internal/watch/subject"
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
	// State, if it has progress, beats From.
	State *state.File
	// Outputs are never followed.
	Outputs []*os.File
	// Began, if set, is called once the files' ends are known, after which no line is missed.
	Began func()
}

// A watcher is a Subject while it is watched.
type watcher struct {
	*Subject
	feed *subject.Feed
	// closed says that the feed takes no more.
	closed            bool
	labelled, resumed bool

	set *tail.Set
	// arguments has an entry for each of Paths, which is nil for a pattern or a file that is passed over.
	arguments []*tail.Log
	// byPath has the logs by their absolute paths.
	byPath map[string]*tail.Log
	// unmatched has those of the patterns that had no file at expandedAt.
	patterns, unmatched []string
	expandedAt          time.Time
	// crowded says that too many files have matched.
	crowded   bool
	pids      []proc.Identity
	doneFiles []*donefile.File
	// failing says since when each file or pattern has been missing or unreadable.
	failing map[string]time.Time
	ending  ending
	// confirmed says that all files were read after the done lines came.
	confirmed bool
	// backlog is set while text from before the watch is read, if a failed line in it could undo a done line.
	backlog *Backlog
	// notedPid says that the note on a done file which only waits for the pids was given.
	notedPid bool

	// reading, stored and positions are guarded by the feed's lock. They stand where the reported text ends.
	reading   Reading
	stored    *state.Follow
	positions map[*tail.Log]state.Position
}

// Watch follows until lines decide, the pids are gone or the done files are complete.
func (s *Subject) Watch(ctx context.Context, sink subject.Sink) subject.Outcome {
	w := newWatcher(s, sink)
	if end := w.start(); end != nil {
		return *end
	}
	if s.Began != nil {
		s.Began()
	}
	var end *subject.Outcome
	result := w.feed.Run(ctx, func(ctx context.Context) { end = w.follow(ctx) })
	outcome, decided := result.Decided()
	switch {
	case decided:
	case result.ReadEnded && end != nil:
		outcome = *end
		if outcome.Word != emit.Done && outcome.Evidence == nil {
			outcome.Evidence = result.Cause()
		} else if outcome.Word != emit.Unknown {
			outcome.Details = append(outcome.Details, result.MissingFields()...)
		}
	default:
		outcome = result.Undecided(ctx)
	}
	// Nothing new was read while old lines are unchecked.
	if len(w.Paths) == 0 || w.stored.Unchecked {
		return outcome
	}
	w.reading.Missed = w.stored.Missed
	return w.reading.Qualify(outcome, &w.Options)
}

// withLock is the feed's, and notices when that has closed.
func (w *watcher) withLock(work func(*subject.LockedFeed)) {
	w.closed = !w.feed.WithLock(work)
}

// report hands a log's news to the feed in one step with its position, so that both are stored together.
func (w *watcher) report(l *tail.Log, n tail.News) {
	w.withLock(func(feed *subject.LockedFeed) {
		for _, gap := range n.Gaps {
			w.noteGap(feed, gap)
		}
		if n.Doubt != "" && feed.Rules().FirstVerdict(n.Text.Block) != nil {
			w.noteGap(feed, n.Doubt+" (one would have)")
		} else if n.Doubt != "" {
			feed.NoteOnce(n.Doubt)
		}
		if n.Text != nil {
			w.take(feed, l, *n.Text)
		}
		w.reading.Rotations += n.Rotations
		// If this watch ends before the backlog does, the next one must find that failed line again.
		if w.backlog == nil || !w.backlog.HasFailed(l.Label) {
			w.storePosition(feed, l)
		}
	})
}

func (w *watcher) take(feed *subject.LockedFeed, l *tail.Log, text line.Text) {
	feed.Take(l.Label, text)
	w.reading.Count(text.Block)
	if w.backlog != nil {
		w.backlog.Take(feed, l.Label, text)
	}
}

func (w *watcher) noteGap(feed *subject.LockedFeed, why string) {
	feed.Note(why+"; lines may be missed", false)
	w.stored.Missed = true
	// The missed lines may have been progress, so the silence starts anew when the reader has caught up.
	feed.Reconnected()
	feed.SetBehind(true)
	feed.RequestCheckpoint()
}

// follow looks until there is an outcome. It returns nil if the feed or ctx has ended the watch.
func (w *watcher) follow(ctx context.Context) *subject.Outcome {
	if end := w.recall(); end != nil {
		return end
	}
	notifier := subject.NewNotifier()
	defer notifier.Close()
	for !w.closed {
		notifier.Watch(w.watchedPaths()...)
		end, more, cost := w.look()
		if end != nil {
			return end
		}
		if !more && !w.pause(ctx, notifier, restFactor*cost) {
			return nil
		}
	}
	return nil
}

// pause waits until another look is worthwhile, and at least for rest. It reports whether ctx is still live.
func (w *watcher) pause(ctx context.Context, notifier *subject.Notifier, rest time.Duration) bool {
	wait := time.Until(time.Now().Truncate(lookInterval).Add(lookInterval))
	settling := false
	for _, d := range w.doneFiles {
		wait = min(wait, d.NextLook(lookInterval))
		settling = settling || d.IsSettling()
	}
	if !settling {
		w.withLock(func(feed *subject.LockedFeed) { feed.SetBehind(false) })
	}
	if rest > 2*time.Millisecond && !subject.Sleep(ctx, rest) {
		return false
	}
	select {
	case <-notifier.Changed:
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func (w *watcher) watchedPaths() []string {
	paths := slices.Clone(w.DoneFiles)
	for _, pattern := range w.patterns {
		dir, _ := doublestar.SplitPattern(pattern)
		paths = append(paths, dir+string(filepath.Separator))
	}
	for _, l := range w.set.Logs {
		paths = append(paths, l.Path, l.Home)
	}
	return paths
}

// look takes in what is new. It returns an outcome if that ends the watch, and
// otherwise whether there is more to read, and how long it took to find what is new.
func (w *watcher) look() (end *subject.Outcome, more bool, cost time.Duration) {
	began := time.Now()
	// Once an ending is seen, the logs are read as far as they go then. One that grows on must not put it off.
	frozen := w.ending.isDue()
	if !frozen {
		// This comes before the reading, so that the last words are never missed.
		end = w.noticeEnding()
		if end != nil {
			return end, false, 0
		}
	}
	if !frozen || w.set.Disturbed() {
		w.locate()
	}
	cost = time.Since(began)
	deadline := time.Now().Add(max(readTime, restFactor*cost))
	more, failed, err := w.set.Read(func() bool { return w.closed || time.Now().After(deadline) })
	if err != nil {
		return unreadable(failed.Path, err), false, 0
	}
	if w.backlog != nil && !more {
		if end := w.endBacklog(); end != nil {
			return end, false, 0
		}
	}
	end, more = w.judge(more)
	return end, more, cost
}

func (w *watcher) endBacklog() (end *subject.Outcome) {
	w.withLock(func(*subject.LockedFeed) { end = w.backlog.Failure() })
	w.backlog = nil
	return end
}

func (w *watcher) locate() {
	w.expandPatterns()
	w.set.Locate()
	w.withLock(w.forgetMatches)
}
