package source

import (
	"fmt"
	"math"
	"slices"
	"time"

	"evt/internal/line"
	"evt/internal/proc"
)

const (
	// lookInterval is how often files and pids are looked at without a hint.
	lookInterval = time.Second
	// failingTime is how long a file may be missing before a note, or unreadable
	// before the watch ends: a rotation passes through both.
	failingTime = 10 * time.Second
)

// From says where to start in what exists already.
type From uint8

// FromUnsaid starts at the end, but takes old evidence for ambiguous.
const (
	FromUnsaid From = iota
	FromStart
	FromEnd
)

// Follow watches files by name, processes, and a done file.
type Follow struct {
	Passive
	Paths    []string
	Pids     []int
	DoneFile string
	From     From
	// Saved, if set, beats From.
	Saved *Bookmark
	// LookBack asks for all old text, and History for that many bytes of it.
	LookBack bool
	History  int64

	names []*name
	pids  []proc.Identity
	done  *doneFile
	since time.Time
}

// Watch follows until the pids are gone or the done file is complete.
func (f *Follow) Watch(report Report) {
	goOn := true
	tell := func(fact Fact) bool { goOn = goOn && report(fact); return goOn }
	if end := f.begin(tell); end != nil {
		tell(end)
		return
	}
	hints := newHints()
	timer := time.NewTimer(0)
	for caughtUp, regular := false, true; goOn; {
		if regular {
			hints.watch(f.paths())
		}
		if end := f.look(tell, &goOn); end != nil {
			tell(end)
			return
		}
		settling := f.done != nil && f.done.settling()
		if !caughtUp && !settling {
			caughtUp = tell(CaughtUp{})
		}
		if regular {
			timer.Reset(lookInterval)
		}
		if settling {
			timer.Reset(min(lookInterval, time.Until(f.done.seenAt.Add(settleTime))))
		}
		select {
		case <-hints.changed:
			regular = false
		case <-timer.C:
			regular = true
		}
	}
}

func (f *Follow) paths() (paths []string) {
	for _, n := range f.names {
		paths = append(paths, n.path, n.home())
	}
	if f.done != nil {
		paths = append(paths, f.done.path)
	}
	return paths
}

// begin finds the starting point. It returns a fact if that ends the watch.
func (f *Follow) begin(report Report) Fact {
	for i, path := range f.Paths {
		f.names = append(f.names, &name{follow: f, index: i, path: path})
	}
	if f.DoneFile != "" {
		f.done = &doneFile{path: f.DoneFile}
	}
	if f.Saved != nil {
		return f.resume(report)
	}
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
	report(Began{f.bookmark()})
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

func (f *Follow) resume(report Report) Fact {
	f.since, f.pids = f.Saved.Since, f.Saved.Pids
	if f.done != nil {
		f.done.old = f.Saved.OldDoneFile
	}
	for i, n := range f.names {
		n.resume(f.Saved.Positions[i])
		if file := n.current; file != nil {
			f.replay(n, report)
			file.restartSplitter(file.offset)
		}
	}
	report(Began{f.bookmark()})
	return nil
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

// look reports all that is new. It returns a fact if that ends the watch.
func (f *Follow) look(report Report, goOn *bool) Fact {
	// These come before the reading, so that the last words are never missed.
	gone := len(f.pids) > 0 && !slices.ContainsFunc(f.pids, proc.Identity.Alive)
	complete := false
	if f.done != nil {
		var err error
		if complete, err = f.done.complete(gone); err != nil && !absent(err) {
			return unreadable(f.done.path, err)
		}
	}
	for more := true; more && *goOn; {
		more = false
		for _, n := range f.names {
			unread, err := n.read(report)
			if err != nil {
				return unreadable(n.path, err)
			}
			more = more || unread
		}
	}
	var findings []string
	for _, n := range f.names {
		overdue := n.failure != nil && time.Since(n.failingSince) >= failingTime
		switch {
		case n.failure == nil:
		case !absent(n.failure) && (overdue || gone || len(n.open) == 0 && f.Saved != nil):
			return unreadable(n.path, n.failure)
		case gone:
			findings = append(findings, n.path+" does not exist")
		case overdue && !n.noted:
			n.noted = report(Notice{Text: n.path + " does not exist; still waiting for it", Urgent: true})
		}
	}
	if !gone && !complete {
		return nil
	}
	for _, n := range f.names {
		n.finish(report)
	}
	if complete {
		return DoneFile{Path: f.done.path}
	}
	if f.done != nil {
		findings = append([]string{f.done.finding()}, findings...)
	}
	return PidsGone{f.pids, findings}
}

func unreadable(path string, err error) Fact {
	return Unreadable{fmt.Sprintf("cannot read %s: %s", path, plainError(err))}
}
