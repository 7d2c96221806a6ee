// Package follow watches files by name, processes, and a done file.
package follow

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"evt/emit"
	"evt/internal/proc"
	"evt/internal/state"
	"evt/internal/subject"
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

// A Subject is what one follow command names.
type Subject struct {
	subject.Passive
	subject.Options
	Paths    []string
	Pids     []int
	DoneFile string
	From     From
	// State, if it has progress, beats From.
	State *state.File

	feed    *subject.Feed
	names   []*name
	pids    []proc.Identity
	done    *doneFile
	since   time.Time
	resumed bool
	// over says that the feed takes no more.
	over bool
}

// Watch follows until a line decides, the pids are gone or the done file is complete.
func (f *Subject) Watch(ctx context.Context, sink subject.Sink) subject.Outcome {
	f.feed = subject.NewFeed(sink, f.Options)
	f.feed.Labelled, f.feed.Keep = len(f.Paths) > 1, f.seal
	f.feed.ResumeSilence(f.State.ActiveAt)
	f.feed.SetBehind(true)
	var end *subject.Outcome
	ended := f.feed.Run(ctx, func(ctx context.Context) { end = f.read(ctx) })
	if outcome, ok := f.feed.Decided(); ok {
		return outcome
	}
	if !ended || end == nil {
		return f.feed.Standing(ctx)
	}
	if end.Word != emit.Done && end.Evidence == nil {
		end.Evidence = f.feed.Cause()
	}
	return *end
}

func (f *Subject) seal(verdict *emit.Verdict) func() error {
	if f.State.Follow == nil {
		return nil
	}
	// Whoever re-arms after STALLED has chosen to wait for another spell.
	if f.State.ActiveAt = f.feed.ActiveAt(); verdict != nil && verdict.Word == emit.Stalled {
		f.State.ActiveAt = time.Now()
	}
	return f.State.Seal(verdict)
}

func (f *Subject) turn(work func()) bool {
	f.over = !f.feed.Turn(work)
	return !f.over
}

func (f *Subject) read(ctx context.Context) *subject.Outcome {
	if end := f.begin(); end != nil {
		return end
	}
	hints := newHints()
	var watchedAt time.Time
	for !f.over {
		if time.Since(watchedAt) > lookInterval/2 {
			hints.watch(f.paths())
			watchedAt = time.Now()
		}
		if end := f.look(); end != nil {
			return end
		}
		wait := time.Until(time.Now().Truncate(lookInterval).Add(lookInterval))
		if f.done != nil && f.done.settling() {
			wait = min(wait, time.Until(f.done.seenAt.Add(settleTime)))
		} else {
			f.turn(func() { f.feed.SetBehind(false) })
		}
		select {
		case <-hints.changed:
		case <-time.After(wait):
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}

func (f *Subject) paths() (paths []string) {
	for _, n := range f.names {
		paths = append(paths, n.path, n.home())
	}
	if f.done != nil {
		paths = append(paths, f.done.path)
	}
	return paths
}

// look takes in all that is new. It returns an outcome if that ends the watch.
func (f *Subject) look() *subject.Outcome {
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
			unread, err := n.read()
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
		case !absent(n.failure) && (overdue || gone || len(n.open) == 0 && f.resumed):
			return unreadable(n.path, n.failure)
		case gone:
			findings = append(findings, n.path+" does not exist")
		case overdue && !n.noted:
			n.noted = f.turn(func() { f.feed.Note(n.path+" does not exist; still waiting for it", true) })
		}
	}
	if !gone && !complete {
		return nil
	}
	for _, n := range f.names {
		n.finish()
	}
	if complete {
		return new(subject.Says(emit.Done, f.done.path+" is written"))
	}
	if f.done != nil {
		findings = append([]string{f.done.finding()}, findings...)
	}
	return new(f.judgeGone(findings))
}

func (f *Subject) judgeGone(findings []string) subject.Outcome {
	var all, unseen []string
	for _, id := range f.pids {
		if all = append(all, strconv.Itoa(id.Pid)); !id.Seen {
			unseen = append(unseen, strconv.Itoa(id.Pid))
		}
	}
	name := func(pids []string) string {
		if len(pids) == 1 {
			return "pid " + pids[0]
		}
		return "pids " + strings.Join(pids, ", ")
	}
	switch {
	case len(unseen) > 0:
		return subject.Says(emit.Unknown, name(unseen)+" not found",
			append([]string{"it ended before the watch began, or a sandbox hides it"}, findings...)...)
	case f.AwaitsSuccess:
		return subject.Says(emit.Failed, name(all)+" ended without success", findings...)
	}
	return subject.Says(emit.Unknown, name(all)+" ended", append(findings, "its exit status is not to be had, so judge by the output")...)
}

func unreadable(path string, err error) *subject.Outcome {
	return new(subject.Says(emit.Unknown, fmt.Sprintf("cannot read %s: %s", path, subject.PlainError(err))))
}
