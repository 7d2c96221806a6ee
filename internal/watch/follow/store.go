package follow

import (
	"cmp"
	"slices"
	"time"

	"evt/emit"
	"evt/internal/record/state"
	"evt/internal/sys/fsutil"
	"evt/internal/watch/follow/tail"
	"evt/internal/watch/subject"
)

// isState reports the state file, or one that stands beside it. With no state, it spares each match the walk through its symlinks.
func (w *watcher) isState(path string) bool {
	return w.State.Kept() && w.State.Owns(fsutil.RealPath(path))
}

func (w *watcher) storePosition(feed *subject.LockedFeed, l *tail.Log) {
	if !w.State.Kept() {
		return
	}
	position := l.Position()
	position.DoneLines = feed.DoneLines(l.Label)
	if l.Matched {
		position.Path = fsutil.Absolute(l.Path)
	}
	if w.labelled {
		position.Label = l.Label
	}
	w.positions[l] = position
	feed.RequestCheckpoint()
}

func (w *watcher) checkpoint(progress *subject.Progress, verdict *emit.Verdict) (store func() error) {
	// A refusal of old lines must leave --from free to say what they mean.
	if !w.State.Kept() || w.stored.Unchecked && (verdict == nil || verdict.Word == emit.Unknown) {
		return nil
	}
	var arguments, matches []state.Position
	for _, l := range w.arguments {
		arguments = append(arguments, w.positions[l])
	}
	for _, p := range w.positions {
		if p.Path != "" && len(p.Open)+p.DoneLines > 0 {
			matches = append(matches, p)
		}
	}
	slices.SortFunc(matches, func(a, b state.Position) int { return cmp.Compare(a.Path, b.Path) })
	w.stored.Positions = slices.Concat(arguments, matches)
	w.State.Follow = w.stored
	w.State.ActiveAt = progress.ActiveAt()
	if verdict != nil && verdict.Word == emit.Stalled {
		// Whoever re-arms after STALLED has chosen to wait for another spell.
		w.State.ActiveAt = time.Now()
	}
	return w.State.Checkpoint(verdict)
}

func (w *watcher) resume(feed *subject.LockedFeed) {
	w.expandedAt = w.State.ActiveAt
	for i, position := range w.stored.Positions {
		var l *tail.Log
		if i < len(w.arguments) {
			l = w.arguments[i]
		} else {
			l = w.add(position.Path)
			l.Matched = true
		}
		if l == nil {
			continue
		}
		l.Resume(position)
		if w.stored.DoneKey != w.DoneKey {
			position.DoneLines = 0
		}
		feed.ResumeDoneLines(l.Label, position.DoneLines)
		w.positions[l] = position
	}
	w.stored.DoneKey = w.DoneKey
}
