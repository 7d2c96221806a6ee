package source

import (
	"fmt"
	"slices"
	"time"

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
	// over says that the watch wants no more facts.
	over bool
}

// Watch follows until the pids are gone or the done file is complete.
func (f *Follow) Watch(report Report) {
	tell := func(fact Fact) bool { f.over = f.over || !report(fact); return !f.over }
	if end := f.begin(tell); end != nil {
		tell(end)
		return
	}
	hints := newHints()
	timer := time.NewTimer(0)
	var watchedAt time.Time
	for caughtUp := false; !f.over; {
		if time.Since(watchedAt) > lookInterval/2 {
			hints.watch(f.paths())
			watchedAt = time.Now()
		}
		if end := f.look(tell); end != nil {
			tell(end)
			return
		}
		settling := f.done != nil && f.done.settling()
		if !caughtUp && !settling {
			caughtUp = tell(CaughtUp{})
		}
		wait := time.Until(time.Now().Truncate(lookInterval).Add(lookInterval))
		if settling {
			wait = min(wait, time.Until(f.done.seenAt.Add(settleTime)))
		}
		timer.Reset(wait)
		select {
		case <-hints.changed:
		case <-timer.C:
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

// look reports all that is new. It returns a fact if that ends the watch.
func (f *Follow) look(report Report) Fact {
	// These come before the reading, so that the last words are never missed.
	gone := len(f.pids) > 0 && !slices.ContainsFunc(f.pids, proc.Identity.Alive)
	complete := false
	if f.done != nil {
		var err error
		if complete, err = f.done.complete(gone); err != nil && !absent(err) {
			return unreadable(f.done.path, err)
		}
	}
	for more := true; more && !f.over; {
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
