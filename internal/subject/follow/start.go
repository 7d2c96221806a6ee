package follow

import (
	"slices"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/line"
	"evt/internal/proc"
	"evt/internal/spell"
	"evt/internal/state"
	"evt/internal/subject"
)

func newWatcher(s *Subject, sink subject.Sink) *watcher {
	w := &watcher{Subject: s, stored: s.State.Follow, positions: map[*log]state.Position{}, expandedAt: time.Now()}
	w.resumed = w.stored != nil
	if !w.resumed {
		w.stored = &state.Follow{Since: time.Now(), DoneKey: w.DoneKey, Unchecked: w.From == FromUnsaid && w.Select.Decides()}
		for _, pid := range w.Pids {
			w.stored.Pids = append(w.stored.Pids, state.Process(proc.Identify(pid)))
		}
	}
	statePath := ""
	if s.State.Kept() {
		statePath = realPath(s.State.Path())
	}
	w.set = newLogSet(w.report, statePath, s.Outputs)
	for i, argument := range s.Paths {
		var l *log
		// A name like a[1].log is no pattern if an earlier watch read a file of that name.
		if IsPattern(argument) && (!w.resumed || len(w.stored.Positions[i].Open) == 0) {
			w.patterns = append(w.patterns, argument)
		} else if !w.set.isState(realPath(argument)) && !IsCompressed(argument) {
			l = w.set.add(argument, 0)
		}
		w.arguments = append(w.arguments, l)
	}
	for _, process := range w.stored.Pids {
		w.pids = append(w.pids, proc.Identity(process))
	}
	for i, path := range s.DoneFiles {
		w.doneFiles = append(w.doneFiles, &doneFile{path: path, old: w.stored.OldDoneFiles, wasOpen: slices.Contains(w.stored.OpenDoneFiles, i)})
	}
	w.labelled = len(s.Paths) > 1 || len(w.patterns) > 0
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
		if i := slices.IndexFunc(w.Paths, IsCompressed); i >= 0 && !w.resumed {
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
		for _, l := range w.set.logs {
			w.storePosition(feed, l)
		}
		feed.RequestCheckpoint()
	})
	return nil
}

func (w *watcher) startLogs() *subject.Outcome {
	w.expandPatterns()
	for _, l := range w.set.logs {
		l.starting = true
	}
	w.set.locate()
	for _, l := range w.set.logs {
		if l.failure != nil && !isAbsent(l.failure) {
			return unreadable(l.path, l.failure)
		}
		c := l.current
		if c == nil || w.From == FromStart || c.open() != nil {
			continue
		}
		c.Offset = c.Size
		c.Tail = c.text.tailHash(c.Offset)
		if w.From == FromEnd {
			c.Origin = c.Offset
		}
		// This finds the start of a line that is still being written.
		c.Held = w.set.reader.lookBack(c, min(w.historyBytes(), line.BlockSize), func(line.Text, bool) bool { return true })
		l.rest()
	}
	return nil
}

func (w *watcher) startDoneFiles() *subject.Outcome {
	for _, d := range w.doneFiles {
		switch err := d.look(); {
		case err != nil:
			return unreadable(d.path, err)
		case d.seen == nil, w.From == FromStart:
		case w.From == FromUnsaid:
			return refuseOld(d.path+" existed before the watch began", d.seen.Modified)
		default:
			d.old = []state.Stamp{*d.seen}
			w.stored.OldDoneFiles = append(w.stored.OldDoneFiles, *d.seen)
		}
	}
	return nil
}

func (w *watcher) historyBytes() int64 { return int64(subject.HistoryBytes(len(w.set.logs))) }

func refuseOld(what string, modified int64, evidence ...batch.Line) *subject.Outcome {
	age := spell.Duration(time.Since(time.Unix(0, modified)))
	return new(subject.Says(emit.Unknown, what, "last written "+age+" ago", "--from start accepts it, --from end ignores it").Showing(evidence))
}

func (w *watcher) resume(feed *subject.LockedFeed) {
	w.expandedAt = w.State.ActiveAt
	for i, position := range w.stored.Positions {
		var l *log
		if i < len(w.arguments) {
			l = w.arguments[i]
		} else {
			l = w.set.add(position.Path, 0)
			l.matched = true
		}
		if l == nil {
			continue
		}
		l.resume(position)
		if w.stored.DoneKey != w.DoneKey {
			position.DoneLines = 0
		}
		feed.ResumeDoneLines(l.label, position.DoneLines)
		w.positions[l] = position
	}
	w.stored.DoneKey = w.DoneKey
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
	for _, l := range w.set.logs {
		for _, c := range slices.Backward(l.cursors) {
			if w.closed || c.path == "" || c.Offset <= c.Origin || c.Unproven {
				continue
			}
			if end := w.recallBefore(l, c, unchecked); end != nil {
				return end
			}
			break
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

func (w *watcher) recallBefore(l *log, c *cursor, unchecked bool) *subject.Outcome {
	span := w.historyBytes()
	if unchecked {
		span = c.Offset
	}
	var deciding *batch.Line
	// The line end before the origin shows that a whole line starts there.
	w.set.reader.lookBack(c, min(span, c.Offset-c.Origin+1), func(text line.Text, last bool) bool {
		w.withLock(func(feed *subject.LockedFeed) {
			if last && w.resumed && !unchecked {
				feed.Replay(l.label, text)
				return
			}
			feed.Remember(l.label, text)
			if unchecked && last {
				text.Block = slices.Concat(text.Block, line.Clean(text.Unfinished), []byte{'\n'})
			}
			if unchecked {
				deciding = feed.Rules().FirstVerdict(text.Block)
			}
		})
		return !w.closed && deciding == nil
	})
	l.rest()
	if deciding == nil {
		return nil
	}
	return refuseOld("the line above was in "+l.path+" before the watch began", c.Modified, *deciding)
}
