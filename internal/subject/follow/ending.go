package follow

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"evt/emit"
	"evt/internal/proc"
	"evt/internal/subject"
	"evt/valve"
)

// catchUpTime is how long a log is read after its done file, if no line in it could undo that.
const catchUpTime = 2 * time.Second

// An ending is a sign that the watch is over, once the files are read as far as
// they went when it was seen.
type ending struct {
	gone, complete, doneLines bool
	seenAt                    time.Time
	// aimed says that the files' targets are set for good.
	aimed bool
}

func (e *ending) due() bool { return e.gone || e.complete || e.doneLines }

func (f *Subject) noticeEnding() *subject.Outcome {
	if f.ending.due() {
		return nil
	}
	e := ending{seenAt: time.Now(), complete: len(f.done) > 0}
	e.gone = len(f.pids) > 0 && !slices.ContainsFunc(f.pids, proc.Identity.Alive)
	for _, d := range f.done {
		complete, err := d.complete(e.gone)
		if err != nil && !absent(err) {
			return unreadable(d.path, err)
		}
		e.complete = e.complete && complete
	}
	// Nothing tells the order of lines in several files, so all are read once more, and failure wins.
	f.turn(func(feed *subject.LockedFeed) {
		contested := f.labelled && f.Select.Failed.Given() || f.Need == NeedAll && len(f.patterns) > 0
		e.doneLines = contested && feed.HasDoneLines() && !f.confirmed
		feed.HoldDone(contested && !f.confirmed)
	})
	f.ending = e
	return nil
}

// settlesAt returns when a done file that is there will have been unchanged long enough.
func (f *Subject) settlesAt() (at time.Time, ok bool) {
	for _, d := range f.done {
		if d.settling() && time.Since(d.seenAt) < settleTime {
			at, ok = valve.Later(at, d.seenAt.Add(settleTime)), true
		}
	}
	return at, ok
}

// judge ends a look. more says that files are still to be read.
func (f *Subject) judge(more bool) (end *subject.Outcome, again bool) {
	obstacles, end := f.obstacles()
	if end != nil {
		return end, false
	}
	e := &f.ending
	impatient := e.complete && !e.gone && !f.Select.Failed.Given() && time.Since(e.seenAt) > catchUpTime
	if more && e.due() {
		obstacles = append(obstacles, "the end is in sight, but "+f.unread()+" were still to be read")
	}
	f.turn(func(feed *subject.LockedFeed) {
		feed.SetObstacles(obstacles)
		more = more || !e.due() && !f.confirmed && feed.HasDoneLines() && feed.DoneHeld()
	})
	switch {
	case !e.due() || more && !impatient:
		return nil, more
	case !e.gone && !e.complete:
		f.turn(func(feed *subject.LockedFeed) {
			f.confirmed = feed.HasDoneLines()
			feed.HoldDone(!f.confirmed)
		})
		*e = ending{}
		return nil, false
	}
	f.turn((*subject.LockedFeed).DecideEarly)
	for _, n := range f.paths {
		for i := len(n.open) - 1; i >= 0 && !more; i-- {
			n.flush(i, e.gone)
			n.open[i].rest(&f.spare)
		}
	}
	f.turn(func(feed *subject.LockedFeed) {
		if feed.HoldDone(false); more {
			feed.Note(f.unread()+" were not read", false)
		}
		end = new(f.conclude(feed))
	})
	return end, false
}

func (f *Subject) unread() string {
	var bytes int64
	for _, n := range f.paths {
		for _, g := range n.open {
			bytes += max(0, g.target-g.Offset)
		}
	}
	return fmt.Sprintf("the last %d MiB of the log", (bytes+1<<20-1)>>20)
}

// obstacles lists the files that are awaited. It returns an outcome if one cannot be read.
func (f *Subject) obstacles() (obstacles []string, end *subject.Outcome) {
	for _, d := range f.done {
		if finding := d.finding(); finding != "" {
			obstacles = append(obstacles, finding)
		}
	}
	missing := func(what string, since time.Time, noted *bool) {
		if obstacles = append(obstacles, what); !*noted && time.Since(since) >= failingTime {
			*noted = f.turn(func(feed *subject.LockedFeed) { feed.Note(what+"; still waiting for it", true) })
		}
	}
	for _, p := range f.patterns {
		if p.matches == 0 {
			missing("no file matches "+p.text, p.matchedAt, &p.noted)
		}
	}
	for _, n := range f.paths {
		switch {
		case n.failure == nil, n.matched && absent(n.failure):
		case absent(n.failure):
			missing(n.path+" does not exist", n.failingSince, &n.noted)
		case time.Since(n.failingSince) >= failingTime || f.ending.gone || len(n.open) == 0 && f.resumed:
			return nil, unreadable(n.path, n.failure)
		default:
			obstacles = append(obstacles, unreadable(n.path, n.failure).Reason)
		}
	}
	return obstacles, nil
}

// conclude is called within a turn, when the files have been read to their end.
func (f *Subject) conclude(feed *subject.LockedFeed) subject.Outcome {
	var all, unseen []string
	for _, id := range f.pids {
		if all = append(all, strconv.Itoa(id.Pid)); !id.Seen || id.Hidden() {
			unseen = append(unseen, strconv.Itoa(id.Pid))
		}
	}
	written := strings.Join(f.DoneFiles, ", ") + " is written"
	if len(f.DoneFiles) > 1 {
		written = strings.Join(f.DoneFiles, ", ") + " are written"
	}
	var outcome subject.Outcome
	switch findings := feed.Obstacles(); {
	case f.ending.complete && f.ending.gone && feed.EndsInCrash():
		outcome = subject.Says(emit.Unknown, written+", but the output of "+pidNames(all)+" ends in a crash")
	case f.ending.complete && f.State.Follow.Missed && f.Select.Failed.Given():
		return subject.Says(emit.Done, written, "lines may have been missed")
	case f.ending.complete:
		return subject.Says(emit.Done, written)
	case len(unseen) > 0:
		outcome = subject.Says(emit.Unknown, pidNames(unseen)+" not found", append([]string{"it ended before the watch began, or a sandbox hides it"}, findings...)...)
	case f.Select.Done.Given() && f.State.Follow.Missed:
		outcome = subject.Says(emit.Unknown, pidNames(all)+" ended, and lines may be missed, the done line among them", findings...)
	case f.AwaitsSuccess:
		outcome = subject.Says(emit.Failed, pidNames(all)+" ended without success", findings...)
	default:
		outcome = subject.Says(emit.Unknown, pidNames(all)+" ended", append(findings, "its exit status is not to be had, so judge by the output")...)
	}
	return outcome
}

func pidNames(pids []string) string {
	if len(pids) == 1 {
		return "pid " + pids[0]
	}
	return "pids " + strings.Join(pids, ", ")
}

func unreadable(path string, err error) *subject.Outcome {
	return new(subject.Says(emit.Unknown, fmt.Sprintf("cannot read %s: %s", path, emit.PlainError(err))))
}
