package follow

import (
	"math"
	"slices"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/line"
	"evt/internal/proc"
	"evt/internal/state"
	"evt/internal/subject"
)

// begin finds the starting point. It returns an outcome if that ends the watch.
func (f *Subject) begin() (end *subject.Outcome) {
	for i, path := range f.Paths {
		f.names = append(f.names, &name{follow: f, index: i, path: path})
	}
	if f.DoneFile != "" {
		f.done = &doneFile{path: f.DoneFile}
	}
	if f.resumed = f.State.Follow != nil; f.resumed {
		f.resume(f.State.Follow)
	} else if end = f.start(); end != nil {
		return end
	}
	progress := &state.Follow{Since: f.since, Positions: []state.Position{}}
	for _, id := range f.pids {
		progress.Pids = append(progress.Pids, state.Process(id))
	}
	for _, n := range f.names {
		progress.Positions = append(progress.Positions, n.position())
	}
	if f.done != nil {
		progress.OldDoneFile = f.done.old
	}
	f.turn(func() {
		f.State.Follow = progress
		f.feed.Advanced()
	})
	return nil
}

func (f *Subject) start() *subject.Outcome {
	f.since = time.Now()
	for _, pid := range f.Pids {
		f.pids = append(f.pids, proc.Identify(pid))
	}
	for _, n := range f.names {
		if n.reopen(); n.failure != nil && !absent(n.failure) {
			return unreadable(n.path, n.failure)
		}
		if file := n.current; file != nil && f.From != FromStart {
			if file.seek(file.info.Size()); f.From == FromEnd {
				file.origin = file.offset
			}
		}
	}
	end := f.judgeOldDoneFile()
	for _, n := range f.names {
		if end == nil {
			n.skipRotated()
			end = f.replay(n)
		}
	}
	return end
}

func (f *Subject) judgeOldDoneFile() *subject.Outcome {
	if f.done == nil {
		return nil
	}
	switch err := f.done.look(); {
	case err != nil:
		return unreadable(f.done.path, err)
	case f.From == FromEnd:
		f.done.old = f.done.seen
	case f.From == FromUnsaid && f.done.seen != nil:
		return refuseOld(f.done.path+" existed before the watch began", time.Unix(0, f.done.seen.Modified))
	}
	return nil
}

func refuseOld(what string, written time.Time, evidence ...batch.Line) *subject.Outcome {
	return new(subject.Says(emit.Unknown, what, "last written "+emit.Duration(time.Since(written))+" ago",
		"--from start accepts it, --from end ignores it").Showing(evidence))
}

func (f *Subject) resume(saved *state.Follow) {
	f.since = saved.Since
	for _, process := range saved.Pids {
		f.pids = append(f.pids, proc.Identity(process))
	}
	if f.done != nil {
		f.done.old = saved.OldDoneFile
	}
	for i, n := range f.names {
		n.resume(saved.Positions[i])
		if file := n.current; file != nil && f.NeedsHistory() {
			f.replay(n)
			file.restartSplitter(file.offset)
		}
	}
}

// replay takes in a name's old text, as much as the watch has a use for.
func (f *Subject) replay(n *name) (end *subject.Outcome) {
	file := n.current
	if file == nil {
		return nil
	}
	ambiguous := len(f.Select.Done)+len(f.Select.Failed) > 0 && !f.resumed && f.From == FromUnsaid
	span := min(int64(subject.HistoryBytes(len(f.names))), file.offset-file.origin)
	if ambiguous {
		span = math.MaxInt64
	}
	if span == 0 || !f.NeedsHistory() {
		// This finds the start of a line that is still being written.
		file.replay(line.BlockSize, func(subject.Text) bool { return true })
		return nil
	}
	if span == file.offset-file.origin && file.origin > 0 {
		// The line end before the origin shows that a whole line starts there.
		span++
	}
	file.replay(span, func(text subject.Text) bool {
		return f.turn(func() {
			if f.feed.Remember(n.path, text); !ambiguous {
				return
			}
			if found := f.feed.Rules().FirstVerdict(slices.Concat(text.Block, line.Clean(text.Unfinished), []byte{'\n'})); found != nil {
				end = refuseOld("the line above was in "+n.path+" before the watch began", file.info.ModTime(), *found)
			}
		}) && end == nil
	})
	return end
}
