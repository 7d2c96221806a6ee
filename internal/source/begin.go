package source

import (
	"math"
	"time"

	"evt/internal/line"
	"evt/internal/proc"
)

// begin finds the starting point. It returns a fact if that ends the watch.
func (f *Follow) begin(report Report) Fact {
	for i, path := range f.Paths {
		f.names = append(f.names, &name{follow: f, index: i, path: path})
	}
	if f.DoneFile != "" {
		f.done = &doneFile{path: f.DoneFile}
	}
	if f.Saved != nil {
		f.resume(report)
	} else if end := f.start(report); end != nil {
		return end
	}
	report(Began{f.bookmark()})
	return nil
}

// start is begin for a first watch.
func (f *Follow) start(report Report) Fact {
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
	if end := f.judgeOldDoneFile(); end != nil {
		return end
	}
	for _, n := range f.names {
		n.skipRotated()
		f.replay(n, report)
	}
	return nil
}

func (f *Follow) judgeOldDoneFile() Fact {
	if f.done == nil {
		return nil
	}
	switch err := f.done.look(); {
	case err != nil:
		return unreadable(f.done.path, err)
	case f.From == FromEnd:
		f.done.old = f.done.seen
	case f.From == FromUnsaid && f.done.seen != nil:
		return DoneFile{Path: f.done.path, Ambiguous: true, Written: time.Unix(0, f.done.seen.Modified)}
	}
	return nil
}

func (f *Follow) resume(report Report) {
	f.since, f.pids = f.Saved.Since, f.Saved.Pids
	if f.done != nil {
		f.done.old = f.Saved.OldDoneFile
	}
	for i, n := range f.names {
		n.resume(f.Saved.Positions[i])
		if file := n.current; file != nil && f.History > 0 {
			f.replay(n, report)
			file.restartSplitter(file.offset)
		}
	}
}

// replay reports a name's old text, as much as the watch has a use for.
func (f *Follow) replay(n *name, report Report) {
	file := n.current
	if file == nil {
		return
	}
	ambiguous := f.LookBack && f.Saved == nil && f.From == FromUnsaid
	span := min(f.History, file.offset-file.origin)
	if ambiguous {
		span = math.MaxInt64
	}
	if span == 0 {
		// This finds the start of a line that is still being written.
		file.replay(line.BlockSize, func(Text) bool { return true })
		return
	}
	if span == file.offset-file.origin && file.origin > 0 {
		// The line end before the origin shows that a whole line starts there.
		span++
	}
	file.replay(span, func(text Text) bool {
		text.Stream = n.path
		return report(Old{text, ambiguous, file.info.ModTime()})
	})
}

func (f *Follow) bookmark() Bookmark {
	b := Bookmark{Since: f.since, Pids: f.pids, Positions: []Position{}}
	for _, n := range f.names {
		b.Positions = append(b.Positions, *n.position())
	}
	if f.done != nil {
		b.OldDoneFile = f.done.old
	}
	return b
}
