// Package builder says whether the builds of a watcher speak of the last edit. As in make,
// a result is fresh if it is newer than its inputs. It is pure: no clock or file is read here.
package builder

import (
	"slices"
	"time"

	"evt/internal/keeper/watcher"
	"evt/internal/sys/edits"
	"evt/internal/sys/times"
)

const (
	// noticeTime is how long a watcher may take to notice an edit that evt cannot see. esbuild polls every 2 s.
	noticeTime = 2500 * time.Millisecond
	// missTime is how long an idle watcher may leave an edit unbuilt before it has missed it.
	missTime = 3 * time.Second
	// maxWork is how long use of the CPU is taken for a build that has not been announced.
	maxWork = 2 * time.Minute
)

// A Question is someone asking how a watcher stands, perhaps just after an edit.
type Question struct {
	// LastAsked is zero for the first question, which cannot know of files that have vanished.
	Asked, LastAsked time.Time
	// Edits are those since the job's start, newest first, as far as they are known.
	Edits  []edits.Edit
	Builds []watcher.Build
	// OutputAt and BusyAt are when the job last printed and last used the CPU.
	OutputAt, BusyAt time.Time
}

// AnswerAt returns when the builds can be taken for the answer, if nothing changes until then.
func (q Question) AnswerAt() (at time.Time) {
	for _, build := range q.Builds {
		at = times.Later(at, q.restsAt(build))
	}
	return at
}

func (q Question) restsAt(b watcher.Build) time.Time {
	switch {
	case b.Result == watcher.Building && b.Serves:
		// A server that logs its requests is never idle.
		return b.Began.Add(watcher.IdleTime)
	case b.Result == watcher.Building:
		return times.Later(b.Began, times.Later(q.OutputAt, q.BusyAt)).Add(watcher.IdleTime)
	case q.isLatest(b):
		return b.TrailEnd(q.OutputAt)
	}
	// An edit during a build is noticed only after it.
	at := times.Later(q.Asked, b.Ended).Add(noticeTime)
	busyAt := times.Earlier(q.BusyAt, q.Asked.Add(maxWork))
	if edit := q.missedBy(b); edit != nil {
		at = times.Later(times.Later(edit.At, b.Ended), busyAt).Add(missTime)
	}
	if b.Unannounced && busyAt.After(b.Ended) {
		// The work may be a new build, whose test now sleeps.
		at = times.Later(at, busyAt.Add(watcher.IdleTime))
	}
	return times.Later(at, b.TrailEnd(q.OutputAt))
}

// isLatest reports a build after which no other can be coming for what was done before the question.
func (q Question) isLatest(b watcher.Build) bool {
	if b.Began.After(q.Asked) {
		return true
	}
	hasNewEdit := len(q.Edits) > 0 && !q.LastAsked.IsZero() && q.Edits[0].At.After(q.LastAsked)
	return hasNewEdit && b.Began.After(q.Edits[0].At)
}

// missedBy returns the last edit to a file of the tool's kinds, if the tool has begun no build since.
func (q Question) missedBy(b watcher.Build) *edits.Edit {
	i := slices.IndexFunc(q.Edits, func(edit edits.Edit) bool { return b.Reads(edit.Path) })
	if i < 0 || b.Began.After(q.Asked) {
		return nil
	}
	// In a repository of several packages, each has its own tsc, and an edit concerns only some.
	built := slices.ContainsFunc(q.Builds, func(other watcher.Build) bool { return other.Tool == b.Tool && other.Began.After(q.Edits[i].At) })
	if built {
		return nil
	}
	return &q.Edits[i]
}

// Deciding returns the build that decides how the job stands. If that is older than an edit, it returns the edit too.
func (q Question) Deciding() (build watcher.Build, missed *edits.Edit) {
	worst := watcher.Worst(q.Builds)
	if worst.Result != watcher.Passed {
		return worst, q.missedBy(worst)
	}
	for _, b := range q.Builds {
		if edit := q.missedBy(b); edit != nil {
			return b, edit
		}
	}
	return worst, nil
}
