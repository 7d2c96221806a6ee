// Package farfollow is the subject of `evt follow --on`: logs and processes on another machine.
//
// Each look asks whether the pids live (ending.go), and then reads the logs by offset (log.go). It
// writes nothing there. It cannot follow a rotation, which is therefore a gap. The verdicts are those of package follow.
package farfollow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"evt/emit"
	"evt/internal/record/state"
	"evt/internal/sys/remote"
	"evt/internal/text/spell"
	"evt/internal/watch/follow"
	"evt/internal/watch/subject"
)

// startGrace is how long a first watch tries a link that has never worked.
const startGrace = 3 * time.Second

// A Subject is what one follow command names on another machine. Need and Outputs are not used.
type Subject struct {
	*follow.Subject
	Link remote.Link
	// Dir is the folder of relative paths there.
	Dir string
	// Grace is how long the link may be lost. 0 is for ever.
	Grace time.Duration
}

// A watcher is a Subject while it is watched.
type watcher struct {
	*Subject
	runner *remote.Runner
	feed   *subject.Feed
	// closed says that the feed takes no more.
	closed, resumed, started bool
	logs                     []*log
	doneFiles                []remote.File
	// backlog is set while text from before the watch is read, if a failed line in it could undo a done line.
	backlog *follow.Backlog

	// stored and reading are guarded by the feed's lock. They stand where the reported text ends. stored is nil before a first start.
	stored  *state.Follow
	reading follow.Reading
}

// Watch follows until lines decide, the pids are gone, or the link has been lost for too long.
func (s *Subject) Watch(ctx context.Context, sink subject.Sink) subject.Outcome {
	w := &watcher{Subject: s, runner: &remote.Runner{Link: s.Link}, stored: s.State.Follow, resumed: s.State.Follow != nil}
	w.feed = subject.NewFeed(sink, subject.FeedConfig{Options: s.Options, Labelled: w.labelled(), Checkpoint: w.checkpoint})
	hasOldText := w.resumed || w.From == follow.FromStart
	if hasOldText && w.Select.Done.Given() && w.Select.Failed.Given() {
		w.backlog = &follow.Backlog{Labelled: w.labelled()}
	}
	w.withLock(func(feed *subject.LockedFeed) {
		feed.ResumeSilence(w.State.ActiveAt)
		feed.SetBehind(true)
		feed.HoldDone(true)
		feed.SetObstacles([]string{"the files' old lines were still being read"})
	})
	var end *subject.Outcome
	result := w.feed.Run(ctx, func(ctx context.Context) {
		defer w.runner.Close()
		end = w.follow(ctx)
	})
	outcome, decided := result.Decided()
	switch {
	case decided && outcome.Word == emit.Stalled:
		outcome.Details = append(outcome.Details, "its writer may only be buffering its output")
	case decided:
	case result.ReadEnded && end != nil:
		outcome = *end
		if outcome.Word != emit.Done && outcome.Evidence == nil {
			outcome.Evidence = result.Cause()
		}
	default:
		outcome = result.Undecided(ctx)
	}
	if len(w.Paths) == 0 || w.stored == nil || w.stored.Unchecked {
		return outcome
	}
	w.reading.Missed = w.stored.Missed
	return w.reading.Qualify(outcome, &w.Options)
}

func (w *watcher) labelled() bool { return len(w.Paths) > 1 }

// withLock is the feed's, and notices when that has closed.
func (w *watcher) withLock(work func(*subject.LockedFeed)) { w.closed = !w.feed.WithLock(work) }

// follow looks until there is an outcome. It returns nil if the feed or ctx has ended the watch.
func (w *watcher) follow(ctx context.Context) *subject.Outcome {
	var lostAt time.Time
	var pause time.Duration
	for !w.closed && subject.Sleep(ctx, pause) {
		// A link that hangs is no silence of the logs.
		w.withLock(func(feed *subject.LockedFeed) { feed.SetBehind(true) })
		before := w.offsets()
		end, err := w.look(ctx)
		switch {
		case ctx.Err() != nil:
			return nil
		case end != nil:
			return end
		case err != nil:
			lostAt = cmp.Or(lostAt, time.Now())
			if end := w.loseLink(err, time.Since(lostAt)); end != nil {
				return end
			}
			pause = remote.RetryPause(time.Since(lostAt))
			continue
		case w.offsets() != before:
			pause = 0
		}
		pause = remote.QuietPause(pause)
		w.withLock(func(feed *subject.LockedFeed) {
			if !lostAt.IsZero() {
				feed.Reconnected()
			}
			feed.SetBehind(false)
		})
		lostAt = time.Time{}
	}
	return nil
}

// offsets changes when text is read.
func (w *watcher) offsets() (sum int64) {
	for _, l := range w.logs {
		sum += l.file.Offset
	}
	return sum
}

// loseLink returns an outcome if the link is not worth another try.
func (w *watcher) loseLink(why error, outage time.Duration) *subject.Outcome {
	neverWorked := !w.started && !w.resumed
	switch {
	case remote.IsLasting(why) && !w.started, neverWorked && outage >= startGrace:
		return new(subject.Says(emit.Unknown, "cannot follow it there: "+why.Error()))
	case w.Grace > 0 && outage >= w.Grace:
		return new(subject.Says(emit.Unknown, "no link for "+spell.Duration(outage), why.Error(), "the work there may well be fine"))
	}
	w.withLock(func(feed *subject.LockedFeed) { feed.SetObstacles([]string{"the link is lost: " + why.Error()}) })
	return nil
}

// look takes in what is new, and returns an outcome if that ends the watch. After an error, which is the link's, the next look goes on.
func (w *watcher) look(ctx context.Context) (end *subject.Outcome, err error) {
	if !w.started {
		if end, err := w.start(ctx); end != nil || err != nil {
			return end, err
		}
	}
	if end, err := w.recall(ctx); end != nil || err != nil || w.closed {
		return end, err
	}
	// This comes before the reading, so that the last words are never missed.
	pidsGone, err := w.pidsGone(ctx)
	if err != nil {
		return nil, err
	}
	var hadDoneLines bool
	w.withLock(func(feed *subject.LockedFeed) { hadDoneLines = feed.HasDoneLines() })
	var obstacles []string
	for _, l := range w.logs {
		if err := w.read(ctx, l); err != nil {
			return nil, err
		}
		if l.trouble == nil {
			continue
		}
		if pidsGone || time.Since(l.troubleSince) >= failingTime {
			return unreadable(l.file.Path, l.trouble), nil
		}
		obstacles = append(obstacles, unreadable(l.file.Path, l.trouble).Reason)
	}
	w.withLock(func(feed *subject.LockedFeed) {
		feed.SetObstacles(obstacles)
		if w.backlog != nil {
			end = w.backlog.Failure()
		}
		// Nothing tells the order of lines in several files, so all are read once more, and failure wins.
		othersMayFail := w.labelled() && w.Select.Failed.Given() && !hadDoneLines
		feed.HoldDone(end != nil || othersMayFail)
	})
	w.backlog = nil
	if end != nil || !pidsGone {
		return end, nil
	}
	return w.finish(ctx)
}

// start finds the starting point, or goes on from the stored one.
func (w *watcher) start(ctx context.Context) (*subject.Outcome, error) {
	w.logs = nil
	w.doneFiles = nil
	for i, name := range slices.Concat(w.Paths, w.DoneFiles) {
		path, err := w.runner.Resolve(ctx, w.Dir, name)
		if err != nil {
			return nil, err
		}
		if i < len(w.Paths) {
			w.logs = append(w.logs, newLog(name, path))
		} else {
			w.doneFiles = append(w.doneFiles, remote.File{Path: path})
		}
	}
	stored := w.stored
	if !w.resumed {
		var end *subject.Outcome
		var err error
		if stored, end, err = w.firstState(ctx); end != nil || err != nil {
			return end, err
		}
	}
	w.withLock(func(feed *subject.LockedFeed) {
		for i, l := range w.logs {
			if stored.DoneKey != w.DoneKey {
				stored.Positions[i].DoneLines = 0
			}
			l.resume(stored.Positions[i], w.pastBytes(stored))
			feed.ResumeDoneLines(l.name, stored.Positions[i].DoneLines)
		}
		stored.DoneKey = w.DoneKey
		w.stored = stored
		feed.RequestCheckpoint()
	})
	w.started = true
	if w.Began != nil {
		w.Began()
	}
	return nil, nil
}

// firstState returns an outcome if a file is not one that can be followed.
func (w *watcher) firstState(ctx context.Context) (*state.Follow, *subject.Outcome, error) {
	stored := &state.Follow{Since: time.Now(), DoneKey: w.DoneKey, Unchecked: w.From == follow.FromUnsaid && w.Select.Decides()}
	var err error
	if stored.Pids, err = w.identify(ctx, w.Pids); err != nil {
		return nil, nil, err
	}
	for _, l := range w.logs {
		if err := w.runner.SkipToEnd(ctx, &l.file); isFileError(err) {
			return nil, unreadable(l.file.Path, err), nil
		} else if err != nil {
			return nil, nil, err
		}
		switch w.From {
		case follow.FromStart:
			l.file.Cursor = remote.Cursor{Inode: l.file.Inode}
		case follow.FromEnd:
			l.origin = l.file.Offset
		}
		stored.Positions = append(stored.Positions, l.position())
	}
	end, err := w.refuseOldDoneFiles(ctx)
	return stored, end, err
}

func (w *watcher) checkpoint(progress *subject.Progress, verdict *emit.Verdict) (store func() error) {
	if !w.State.Kept() || w.stored == nil {
		return nil
	}
	// A refusal of old lines must leave --from free to say what they mean.
	if w.stored.Unchecked && (verdict == nil || verdict.Word == emit.Unknown) {
		return nil
	}
	w.State.Follow = w.stored
	w.State.ActiveAt = progress.ActiveAt()
	if verdict != nil && verdict.Word == emit.Stalled {
		// Whoever re-arms after STALLED has chosen to wait for another spell.
		w.State.ActiveAt = time.Now()
	}
	return w.State.Checkpoint(verdict)
}

func unreadable(path string, why error) *subject.Outcome {
	return new(subject.Says(emit.Unknown, fmt.Sprintf("cannot read %s there: %v", path, why)))
}
