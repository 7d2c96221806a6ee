package follow

import (
	"math"
	"slices"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/record/state"
	"evt/internal/sys/proc"
	"evt/internal/text/line"
	"evt/internal/text/spell"
	"evt/internal/watch/follow/donefile"
	"evt/internal/watch/follow/tail"
	"evt/internal/watch/subject"
)

func newWatcher(s *Subject, sink subject.Sink) *watcher {
	w := &watcher{Subject: s, stored: s.State.Follow, positions: map[*tail.Log]state.Position{}, expandedAt: time.Now()}
	w.resumed = w.stored != nil
	if !w.resumed {
		w.stored = &state.Follow{Since: time.Now(), DoneKey: w.DoneKey, Unchecked: w.From == FromUnsaid && w.Select.Decides()}
		for _, pid := range w.Pids {
			w.stored.Pids = append(w.stored.Pids, state.Process(proc.Identify(pid)))
		}
	}
	w.set = tail.NewSet(w.report, s.State.Owns, s.Outputs)
	w.byPath = map[string]*tail.Log{}
	for i, argument := range s.Paths {
		var l *tail.Log
		// A name like a[1].log is no pattern if an earlier watch read a file of that name.
		if IsPattern(argument) && (!w.resumed || len(w.stored.Positions[i].Open) == 0) {
			w.patterns = append(w.patterns, argument)
		} else if !w.isState(argument) && !tail.IsCompressed(argument) {
			l = w.add(argument)
		}
		w.arguments = append(w.arguments, l)
	}
	for _, process := range w.stored.Pids {
		w.pids = append(w.pids, proc.Identity(process))
	}
	for i, path := range s.DoneFiles {
		d := &donefile.File{Path: path, Old: w.stored.OldDoneFiles, HasPids: len(w.pids) > 0}
		d.WasOpen = slices.Contains(w.stored.OpenDoneFiles, i)
		w.doneFiles = append(w.doneFiles, d)
	}
	w.labelled = len(s.Paths) > 1 || len(w.patterns) > 0
	hasOldText := w.resumed || w.From == FromStart
	if hasOldText && w.Select.Done.Given() && w.Select.Failed.Given() {
		w.backlog = &Backlog{Labelled: w.labelled}
	}
	w.feed = subject.NewFeed(sink, subject.FeedConfig{Options: s.Options, Labelled: w.labelled, Checkpoint: w.checkpoint})
	return w
}

// start finds the starting point, quickly, so that even the shortest watch can
// store it. It returns an outcome if that ends the watch.
func (w *watcher) start() *subject.Outcome {
	w.withLock(func(feed *subject.LockedFeed) {
		feed.SetNeed(max(w.Need, 0))
		feed.ResumeSilence(w.State.ActiveAt)
		feed.SetBehind(true)
		feed.HoldDone(true)
		feed.SetObstacles([]string{"the files' old lines were still being read"})
		if i := slices.IndexFunc(w.Paths, tail.IsCompressed); i >= 0 && !w.resumed {
			feed.Note("compressed files, such as "+w.Paths[i]+", are not read", false)
		}
	})
	if w.resumed {
		w.withLock(w.resume)
		return nil
	}
	if end := w.startLogs(); end != nil {
		return end
	}
	if end := w.startDoneFiles(); end != nil {
		return end
	}
	w.withLock(func(feed *subject.LockedFeed) {
		for _, l := range w.set.Logs {
			w.storePosition(feed, l)
		}
		feed.RequestCheckpoint()
	})
	return nil
}

func (w *watcher) startLogs() *subject.Outcome {
	w.expandPatterns()
	w.set.Start()
	for _, l := range w.set.Logs {
		if err := l.Err(); err != nil {
			return unreadable(l.Path, err)
		}
		if w.From != FromStart {
			l.SkipToEnd(w.historyBytes(), w.From == FromEnd)
		}
	}
	return nil
}

func (w *watcher) startDoneFiles() *subject.Outcome {
	for _, d := range w.doneFiles {
		err := d.Look()
		switch {
		case err != nil:
			return unreadable(d.Path, err)
		case d.Seen == nil, w.From == FromStart:
		case w.From == FromUnsaid:
			return RefuseOld(d.Path+" existed before the watch began", d.Seen.Modified)
		default:
			d.Old = []state.Stamp{*d.Seen}
			w.stored.OldDoneFiles = append(w.stored.OldDoneFiles, *d.Seen)
		}
	}
	return nil
}

func (w *watcher) historyBytes() int64 { return int64(subject.HistoryBytes(len(w.set.Logs))) }

// RefuseOld is the outcome for a sign that may be from an earlier run. modified is in nanoseconds.
func RefuseOld(what string, modified int64, evidence ...batch.Line) *subject.Outcome {
	age := spell.Duration(time.Since(time.Unix(0, modified)))
	return new(subject.Says(emit.Unknown, what, "last written "+age+" ago", "--from start accepts it, --from end ignores it").Showing(evidence))
}

// recall takes in old text, as much as the watch has a use for. It returns an
// outcome if a first watch finds a line there that would have decided.
func (w *watcher) recall() *subject.Outcome {
	if w.resumed {
		w.locate()
	}
	unchecked := w.stored.Unchecked
	if !unchecked && !w.resumed && !w.NeedsHistory() {
		return nil
	}
	for _, l := range w.set.Logs {
		if end := w.recallLog(l, unchecked); end != nil || w.closed {
			return end
		}
	}
	if unchecked {
		w.withLock(func(feed *subject.LockedFeed) {
			w.stored.Unchecked = false
			feed.RequestCheckpoint()
		})
	}
	return nil
}

func (w *watcher) recallLog(l *tail.Log, unchecked bool) *subject.Outcome {
	span := w.historyBytes()
	if unchecked {
		span = math.MaxInt64
	}
	var deciding *batch.Line
	modified := l.LookBack(span, func(text line.Text, last bool) bool {
		w.withLock(func(feed *subject.LockedFeed) {
			if last && w.resumed && !unchecked {
				feed.Replay(l.Label, text)
				return
			}
			feed.Remember(l.Label, text)
			if unchecked && last {
				text.Block = slices.Concat(text.Block, line.Clean(text.Unfinished), []byte{'\n'})
			}
			if unchecked {
				deciding = feed.Rules().FirstVerdict(text.Block)
			}
		})
		return !w.closed && deciding == nil
	})
	if deciding == nil {
		return nil
	}
	return RefuseOld("the line above was in "+l.Path+" before the watch began", modified, *deciding)
}
