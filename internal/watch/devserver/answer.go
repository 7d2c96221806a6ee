package devserver

import (
	"fmt"
	"slices"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/record/state"
	"evt/internal/sys/edits"
	"evt/internal/sys/ready"
	"evt/internal/sys/times"
	"evt/internal/text/spell"
)

const (
	// A server that does not answer is given up once it has been at rest for crashTime after a crash
	// report, for errorTime if it gives a 5xx, and else for idleTime. One that never rests has maxStart.
	crashTime = 2500 * time.Millisecond
	errorTime = 5 * time.Second
	idleTime  = 15 * time.Second
	maxStart  = 2 * time.Minute
	// missTime is how long after an edit a server that has not reacted has missed it.
	missTime = 3 * time.Second
)

// An Answer says how the server stands.
type Answer struct {
	Word     emit.Word
	Reason   string
	Details  []string
	Evidence []batch.Line
	// Memory is for the next check. It is nil if that is to ask about the same edits again.
	Memory *state.ServerMemory
}

// Answer returns false while it is too early to tell.
func (q *Inquiry) Answer(now time.Time) (Answer, bool) {
	if q.firstProbe.IsZero() || q.probeBegan.Before(q.changedAt()) && !q.probing {
		return Answer{}, false
	}
	// A probe makes the server build and log, so the output has to settle again.
	probed := times.Later(q.firstProbe, q.changedAt())
	if q.hasRound() {
		probed = q.resultAt
	}
	if now.Sub(probed) < quietTime || !q.settled(probed, now) {
		return Answer{}, false
	}
	// Next compiles an edit only when the page is asked for.
	mayBeCompiling := !q.hasRound() && !q.reacted() && (now.Sub(probed) < crashTime || !q.hasRested(crashTime, now))
	if mayBeCompiling {
		return Answer{}, false
	}
	if q.hasRound() && q.round.Denied {
		return Answer{Word: emit.Unknown, Reason: ready.DeniedReason, Details: q.round.Obstacles}, true
	}
	found := q.findings()
	if edit := q.missedEdit(found); edit != nil {
		return q.missed(*edit, found, now)
	}
	switch {
	case found.sure():
		return q.failed(found), true
	case !q.holds():
		return q.unanswered(found, now)
	case found.any:
		reason := q.round.Signs + ", but it printed an error" + q.sinceWhen()
		details := []string{"that may be only a request that went wrong"}
		return Answer{Word: emit.Unknown, Reason: reason, Details: details, Evidence: q.explain(found), Memory: q.memory(found, emit.Unknown)}, true
	}
	return q.done(found), true
}

func (q *Inquiry) holds() bool { return q.hasRound() && q.round.Holds() }

// findings are those since the server last took an edit. If there are none, an earlier error may still stand.
func (q *Inquiry) findings() findings {
	trouble := q.Last.Server.Trouble
	if trouble != nil && !trouble.Held && !trouble.InBuild && !q.reacted() {
		// Next prints nothing when it reloads, and until then any request brings the old error again.
		if probed := q.findErrors(q.firstProbe); probed.any || q.holds() {
			return probed
		}
	}
	found := q.sinceReload(q.start(), q.reactedAt, q.restartedAt)
	if found.any || q.reacted() {
		return found
	}
	earlier := q.earlierFindings(trouble)
	mended := slices.ContainsFunc(q.Edits, func(edit edits.Edit) bool { return edit.Path == earlier.cited && edit.At.After(earlier.since) })
	if mended || !earlier.any {
		return found
	}
	return earlier
}

// earlierFindings are from before the newest edit, which may be one that the server has no use for, such as a test's.
func (q *Inquiry) earlierFindings(trouble *state.Trouble) (found findings) {
	switch {
	case q.reactedAtAll():
		return q.sinceReload(q.firstEdit, q.earlierReaction, q.earlierRestart())
	case q.stands(trouble):
		found = q.findErrors(trouble.Since)
		if !trouble.Failed {
			found.cited = ""
		}
	case q.edit != nil && !q.holds():
		return q.findErrors(q.firstEdit)
	}
	return found
}

// sinceReload takes the times of an edit, of the line on it and of the restart. The last two may be zero.
func (q *Inquiry) sinceReload(edit, line, restart time.Time) findings {
	all := q.findErrors(times.Later(edit, line))
	if !restart.After(all.since) {
		return all
	}
	latest := q.findErrors(restart)
	switch {
	case latest.any:
		return latest
	case !all.traced && !line.IsZero():
		// After a compiler's error, air starts the old binary again.
		return all
	case q.holds() && !all.repeated:
		// This may be the crash of the process for the edit before.
		all.cited = ""
		return all
	}
	return latest
}

// stands reports an earlier answer that still holds, if the server has not reacted since.
func (q *Inquiry) stands(trouble *state.Trouble) bool {
	if trouble == nil || trouble.Held != q.holds() && !trouble.InBuild {
		return false
	}
	// Some servers print nothing when they reload, so any edit clears an error that was never tied to the code.
	return trouble.Failed || q.edit == nil
}

// blamed has the files of the latest edits, and those of a failure that they may not have mended.
func (q *Inquiry) blamed() files {
	memory := q.Last.Server
	if q.edit != nil && (memory.Trouble == nil || !memory.Trouble.Failed) {
		return q.fresh
	}
	return files{root: q.Root, paths: union(q.fresh.paths, memory.Changed)}
}

// missedEdit returns an edit that the server has not taken, so that what it says is of the code from before.
func (q *Inquiry) missedEdit(found findings) *edits.Edit {
	memory := q.Last.Server
	// Under air, the old binary answers after a build that failed.
	buildFailed := found.sure() && !found.repeated
	// A process that only hangs, as uvicorn's reloader does, runs no code from before.
	answersStill := !q.listener.IsZero() && q.hasRound() && !buildFailed
	if answersStill && q.isAtWork() {
		return q.edit
	}
	// An edit since the last check may have shown what a line on one of these files brings.
	restartedSince := q.WasReady && !q.firstReaction.IsZero() && q.listener.After(q.firstReaction)
	// bottle prints no such line, but only one file can have brought a restart.
	restartedForOne := q.WasReady && memory.Trouble == nil && len(q.fresh.paths) == 1 && q.listener.After(q.Last.Answered)
	for i, edit := range q.Edits {
		if q.listener.After(edit.At) {
			break
		}
		announces := slices.Contains(memory.Announces, edit.Path) || slices.Contains(q.named, edit.Path)
		unannounced := announces && edit.At.After(q.Last.Asked) && times.Later(q.reactedAt, q.earlierReaction).Before(edit.At)
		restarts := slices.Contains(memory.Restarts, edit.Path) || restartedSince && slices.Contains(q.named, edit.Path)
		restarts = restarts || restartedForOne && i == 0
		if unannounced || restarts && answersStill {
			return &q.Edits[i]
		}
	}
	return nil
}

func (q *Inquiry) missed(edit edits.Edit, found findings, now time.Time) (Answer, bool) {
	wait := quietTime
	if q.reactedAtAll() && (!found.any || found.repeated) {
		wait = idleTime
	}
	if now.Sub(edit.At) < missTime || !q.hasRested(wait, now) {
		return Answer{}, false
	}
	reason := fmt.Sprintf("%s %s ago, and the server has not reloaded since", edit, spell.Duration(now.Sub(edit.At)))
	if q.reactedAtAll() && found.any && found.cited == "" {
		return Answer{Word: emit.Unknown, Reason: reason, Evidence: q.explain(found)}, true
	}
	return Answer{Word: emit.Unknown, Reason: reason, Details: []string{"if it missed the edit, touch that file or restart the job"}}, true
}

// hasRested reports that the job has shown no sign of work for so long, or has had all the time that it gets.
func (q *Inquiry) hasRested(span time.Duration, now time.Time) bool {
	limit := maxStart
	if !q.WasReady {
		// evt wait is for a start.
		limit = idleTime
	}
	return now.Sub(times.Later(q.newsAt, q.busyAt)) >= span || now.Sub(q.Asked) >= limit
}

// unanswered is for checks that fail or hang, with no error that is sure.
func (q *Inquiry) unanswered(found findings, now time.Time) (Answer, bool) {
	serverError := q.hasRound() && q.round.ServerError
	switch {
	case serverError && (found.any || now.Sub(q.resultAt) >= errorTime):
		return q.failed(found), true
	case found.crash && q.hasRested(crashTime, now):
		return q.failed(found), true
	case !q.hasRested(idleTime, now):
		return Answer{}, false
	case found.any && q.WasReady:
		return q.failed(found), true
	case q.edit != nil && len(found.text) == 0 && slices.Contains(q.Last.Server.Restarts, q.edit.Path):
		// It went down before the edit.
		return q.missed(*q.edit, found, now)
	}
	return q.pending(), true
}

// Expired says how things stand when there is no time to wait for more. probe is called if none has begun.
func (q *Inquiry) Expired(probe func() ready.Round, now time.Time) Answer {
	if q.firstProbe.IsZero() {
		q.firstProbe = now
		q.probeBegan = times.Later(now, q.changedAt())
		q.Probed(probe(), now)
	}
	return q.pending()
}

func (q *Inquiry) pending() Answer {
	obstacles := q.obstacles()
	return Answer{Word: emit.Pending, Reason: obstacles[0], Details: obstacles[1:], Evidence: q.explain(q.findings())}
}

func (q *Inquiry) obstacles() []string {
	switch {
	case q.holds():
		return []string{q.round.Signs + ", but there was no time to see how it settles" + q.sinceWhen()}
	case q.hasRound():
		return q.round.Obstacles
	}
	return []string{"its checks have no answer yet"}
}

func (q *Inquiry) failed(found findings) Answer {
	answer := Answer{Word: emit.Failed, Evidence: q.explain(found), Memory: q.memory(found, emit.Failed)}
	var facts []string
	switch {
	case found.failed != nil:
		facts = []string{"it printed a failed line" + q.sinceWhen()}
	case found.cited != "":
		facts = []string{"an error in " + found.cited}
	case !q.hasRound():
		facts = []string{"it printed an error" + q.sinceWhen()}
	}
	if q.holds() {
		facts[0] += ", though " + q.round.Signs
	} else {
		facts = append(facts, q.obstacles()...)
	}
	answer.Reason = facts[0]
	answer.Details = facts[1:]
	return answer
}

func (q *Inquiry) done(found findings) Answer {
	answer := Answer{Word: emit.Done, Reason: q.round.Signs, Memory: q.memory(found, emit.Done)}
	switch {
	case q.reactedAtAll():
		answer.Reason = "reloaded, and " + q.round.Signs
	case q.edit != nil && len(found.text) == 0:
		answer.Reason += ", and has printed nothing" + q.sinceWhen()
	case q.edit != nil:
		answer.Reason += ", and has printed no error" + q.sinceWhen()
	}
	if q.round.HTML {
		answer.Details = []string{"the page was not run in a browser"}
	}
	if q.cut {
		answer.Details = append(answer.Details, "it prints so much that only its latest output was searched")
	}
	answer.Details = append(answer.Details, q.round.Strangers...)
	return answer
}

func (q *Inquiry) sinceWhen() string {
	if q.edit == nil {
		return ""
	}
	return fmt.Sprint(" since ", q.edit)
}

// memory returns what the next check is to know after an answer.
func (q *Inquiry) memory(found findings, word emit.Word) *state.ServerMemory {
	last := q.Last.Server
	memory := &state.ServerMemory{
		Reloads:   last.Reloads || q.reactedAtAll(),
		Restarts:  last.Restarts,
		Announces: union(q.named, last.Announces),
		Changed:   q.blamed().paths,
	}
	if q.WasReady && !q.restartedAt.IsZero() && q.edit.At.After(q.Last.Answered) {
		// Of several edits, any may have brought the restart.
		causes := q.named
		if len(q.fresh.paths) == 1 {
			causes = q.fresh.paths
		}
		memory.Restarts = union(causes, last.Restarts)
	}
	// An error that no edit came before, such as a database's at a bad query, is told once.
	stands := q.edit != nil || last.Trouble != nil || !q.holds()
	if word != emit.Done && stands {
		memory.Trouble = &state.Trouble{Since: found.since, Failed: word == emit.Failed, Held: q.holds()}
		announced := !q.reactedAt.IsZero() || !q.earlierReaction.IsZero() || last.Trouble != nil && last.Trouble.InBuild
		memory.Trouble.InBuild = announced && found.cited != "" && !found.traced
	}
	return memory
}

// union keeps the newer paths if there are too many.
func union(newer, older []string) []string {
	all := slices.Clone(newer)
	for _, path := range older {
		if len(all) < maxChanged && !slices.Contains(all, path) {
			all = append(all, path)
		}
	}
	return all
}
