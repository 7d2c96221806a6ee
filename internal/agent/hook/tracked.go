package hook

import (
	"time"

	"evt/emit"
	"evt/internal/agent/host"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/text/spell"
	"evt/internal/watch/jobs"
)

// idleTime is how long an idle job may hold a turn. It may be a server that was given no check.
const idleTime = 10 * time.Minute

// A tracked job is one that a waiter has met.
type tracked struct {
	*record.Job
	host host.Host
	// unread says that the job has a watch whose output the model is not reading. What that
	// watch reports is then no delivery, and only the verdicts up to seen have arrived.
	unread bool
	seen   int
	// covering says that it is a wait, and that a job of its has yet to be forgotten.
	covering bool
	// locked says that this hook is keeping watches out.
	locked bool

	// unmatched is how far the log is known to have no new match.
	unmatched int64

	idle jobs.IdleClock
}

// noteUnreadWatch is called at the end of the turn, when any watch that is still open was left running by the model.
func (t *tracked) noteUnreadWatch() {
	watched := t.Watched()
	position, err := t.Position()
	if err != nil || t.host.WakesAtExit || t.unread {
		return
	}
	t.seen = position.Verdict
	if t.host.Hook.ResultMark != "" {
		// A watch may have ended since the model last looked.
		t.seen = position.Delivered
	}
	t.unread = watched || t.seen < position.Verdict
}

func (t *tracked) lockWatchesOut() (release func()) {
	unlock, ok := t.LockExclusive()
	t.locked = ok
	return func() {
		t.locked = false
		unlock()
	}
}

// look returns what the model should be told of the job now, or else whether that is worth waiting for.
func (t *tracked) look(blocking bool, now time.Time) (found *report, pending bool, err error) {
	// In this order, a watch that has just ended has stored its position.
	watched := !t.locked && t.Watched()
	status, err := t.Status()
	if err != nil {
		return nil, false, err
	}
	position, err := t.Position()
	if err != nil {
		return nil, false, err
	}
	return t.decide(sight{status: status, position: position, watched: watched}, blocking, now)
}

// A sight is what one look at a job's record has found.
type sight struct {
	status   record.Status
	position state.JobPosition
	watched  bool
}

func (t *tracked) decide(s sight, blocking bool, now time.Time) (found *report, pending bool, err error) {
	status, position := s.status, s.position
	if s.watched && !t.unread {
		// That watch will tell the model, unless it expires first.
		return nil, !blocking, nil
	}
	if status.AwaitsKeeper() {
		return t.lostKeeper(status, position), false, nil
	}
	if news := t.nextNews(status, position); news != nil {
		found = newReport(*news, position)
		return found, false, t.addMatches(found, news.Verdict.LogSize)
	}
	if status.End != nil {
		t.finish(position)
		return nil, false, nil
	}
	if !s.watched {
		found, err = t.findMatches(status, position, now)
	}
	switch {
	case found != nil || err != nil:
		return found, false, err
	case !blocking:
		return nil, true, nil
	case !t.mayHoldTurn(status, position):
		return nil, false, nil
	}
	found = t.letGo(status, position, now)
	return found, found == nil, nil
}

func (t *tracked) nextNews(status record.Status, position state.JobPosition) *record.News {
	if t.unread && !status.WasStopped() {
		position.Verdict = max(t.seen, position.Delivered)
	}
	return t.NewsAfter(status, position)
}

// lostKeeper says once that a job on another machine has no keeper, which a hook must not start.
// That is only a note: once evt wait has started one, the job's true verdicts are still news.
func (t *tracked) lostKeeper(status record.Status, position state.JobPosition) *report {
	if position.Note >= status.End.Number {
		return nil
	}
	found := &report{News: record.News{Job: t.Job, Status: status, Verdict: *status.End}, before: position, after: position}
	found.after.Note = status.End.Number
	return found
}

// finish forgets a job whose end has been reported, unless the host has yet to say that the model read it.
func (t *tracked) finish(position state.JobPosition) {
	isRead := t.host.Hook.ResultMark == "" || t.unread || position.Delivered >= position.Verdict
	if isRead && !t.covering {
		t.Unlink()
	}
}

// mayHoldTurn is false for a job that may well run for ever, and for one of which the model knows that it is broken.
func (t *tracked) mayHoldTurn(status record.Status, position state.JobPosition) bool {
	current := status.Current()
	isBroken := current != nil && current.Word == emit.Failed || status.Find(state.Unready) != nil
	return t.IsAwaited(status, position) && !isBroken
}

// letGo returns the report that a job is idle, or nil.
func (t *tracked) letGo(status record.Status, position state.JobPosition, now time.Time) *report {
	verdict := t.idle.LetGo(t.Job, status, now)
	// One of evt's own watches is quiet by nature and expires by itself. A remote job's use of the CPU is not known.
	mayBeServer := !t.PassesVerdict && t.Link == nil
	if verdict == nil && mayBeServer && t.idle.Idle(status, now) >= idleTime {
		verdict = &state.Verdict{
			Word:    emit.Pending,
			Reason:  "idle for " + spell.Duration(idleTime),
			Details: []string{"it may be a server, so evt no longer waits for it at the end of a turn"},
			At:      now,
		}
	}
	if verdict == nil {
		return nil
	}
	found := &report{News: record.News{Job: t.Job, Status: status, Verdict: *verdict}, before: position, after: position}
	found.after.LetGo = true
	return found
}
