package jobs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/text/rules"
	"evt/internal/watch/subject"
)

const (
	// For the first briefTime of a wait, the record is looked at each briefLookInterval. A short one is then
	// spared a notifier, which takes the system milliseconds to close.
	briefTime         = time.Second
	briefLookInterval = 25 * time.Millisecond
	// lookInterval is how often it is looked at where no notification comes, as on NFS.
	lookInterval = time.Second
	// holdTime is the longest that matches wait for a verdict that is about to come.
	holdTime = 4 * time.Second
	// noteLines is how many lines of its cause a note shows.
	noteLines = 12
)

// A follower follows one job's record until it has a verdict for the watch. It
// runs beside the feed, and shares nothing with the Subject but under the sink's lock.
type follower struct {
	*Subject
	// reader is nil if nothing needs the log as it grows, and own if the watch has no signs of its own.
	reader *reader
	own    *ownJudge
	// A watch that reads no lines has no notifier during its briefTime, and none at all if it started the job.
	notifier *subject.Notifier
	// noted is the Number of the last note that was passed on.
	noted int
	// holding says that events wait for a verdict.
	holding bool
	// vetted is the Number of the stored DONE that has been read past, and vettedAt its place among the feed's lines.
	vetted   int
	vettedAt int64
	idle     IdleClock
}

func newFollower(s *Subject) *follower { return &follower{Subject: s} }

// follow returns nil if ctx ends first.
func (f *follower) follow(ctx context.Context) *finding {
	defer f.closeNotifier()
	if f.needsLines() || f.Tee != nil || f.OnBlock != nil {
		f.reader = &reader{Subject: f.Subject}
		defer f.reader.close()
	}
	if f.reader != nil && !f.onlyPolls() {
		f.notifier = subject.NewNotifier()
		f.notifier.Watch(f.Job.LogPath(), f.Job.StatusPath())
	}
	var news <-chan []byte
	if f.Started != nil {
		news = f.Started.News()
	}
	var ended <-chan struct{}
	if !f.onlyPolls() {
		ended = f.source().Ended()
	}
	for keeperDone := false; ; {
		changed := f.changes()
		if found := f.look(ctx, keeperDone); found != nil && !f.goesOnFrom(found) {
			return found
		}
		select {
		case <-changed:
		case <-f.nextLook():
		case <-ended:
			keeperDone = true
		case round := <-f.own.rounds():
			f.own.judge.Checked(round, time.Now())
		case text := <-news:
			f.takeUnlogged(text)
		case <-ctx.Done():
			return nil
		}
	}
}

// goesOnFrom keeps the watch on a job that is ready among others, since it may fail before they are done.
func (f *follower) goesOnFrom(found *finding) bool {
	if f.tellDone == nil || found.over || found.Word != emit.Done {
		return false
	}
	if f.feed.WithLock(func(*subject.LockedFeed) { f.ready = found }) {
		outcome := subject.Says(found.Word, found.Reason)
		outcome.Name = f.Job.Name
		f.tellDone(outcome)
	}
	return true
}

// heeds is false for what is no news of a job that is ready.
func (f *follower) heeds(verdict *state.Verdict) bool {
	return f.ready == nil || verdict.Word != emit.Done && verdict.Word != emit.Stalled
}

// isToldByKeeper reports a watch that needs only the status of a job that it started. Its keeper says when that has news.
func (f *follower) isToldByKeeper() bool { return f.Started != nil && f.notifier == nil }

func (f *follower) onlyPolls() bool { return f.wait.Jobs > manyJobs }

// changes returns a channel that says when the record is worth a look, or nil.
func (f *follower) changes() <-chan struct{} {
	if f.isToldByKeeper() {
		return f.Started.Saved()
	}
	if f.onlyPolls() || f.notifier == nil && time.Since(f.began) < briefTime {
		return nil
	}
	if f.notifier == nil {
		// A notification of each write to the log would only slow the job down.
		f.notifier = subject.NewFileNotifier()
		f.notifier.Watch(f.Job.StatusPath())
	}
	return f.notifier.Changed
}

func (f *follower) closeNotifier() {
	if f.notifier != nil {
		f.notifier.Close()
	}
}

// nextLook returns a channel that says when to look though nothing has told of a change, or nil.
func (f *follower) nextLook() <-chan time.Time {
	if f.isToldByKeeper() {
		return nil
	}
	pause := lookInterval
	if f.notifier == nil && !f.onlyPolls() {
		pause = briefLookInterval
	}
	if at := f.own.nextTick(); !at.IsZero() {
		pause = min(pause, time.Until(at))
	}
	return time.After(pause)
}

// look reads what is new, and returns the watch's verdict if there is one.
// keeperDone says that the keeper was seen to have stored its last, or to be gone.
func (f *follower) look(ctx context.Context, keeperDone bool) *finding {
	// In this order, a verdict that lies within size is in status.
	size, _ := f.Job.LogEnd()
	status, err := f.source().Status()
	if err != nil {
		return unreadable(status, err)
	}
	if keeperDone && status.End == nil {
		status = f.Job.Lose(status.JobStatus)
	}
	if f.Own.Given() && f.own == nil && status.End == nil {
		f.own = startOwnJudge(ctx, f.Subject, status)
		f.reader.own = f.own
	}
	verdict := f.pick(status)
	if verdict != nil && verdict.Word == emit.Done && status.End == nil && f.Own.Select.Failed.Given() {
		return f.vet(status, verdict, size)
	}
	if verdict != nil {
		size = verdict.LogSize
	}
	f.read(status, size)
	switch {
	case status.End != nil:
		return f.judgeEnd(ctx, status)
	case verdict != nil:
		return f.stored(status, verdict)
	}
	if found := f.own.verdict(status, f.reader); found != nil && f.heeds(&found.Verdict) {
		return found
	}
	if f.wait.ForAll && !f.Position.LetGo {
		if pending := f.idle.LetGo(f.Job, status, time.Now()); pending != nil {
			return &finding{Verdict: *pending, status: status, hasEvidence: true}
		}
	}
	f.passNote(status)
	f.holdEvents(status.Coming != "" || f.own.isDeciding())
	return nil
}

// vet returns a stored DONE, unless the log up to size has a line that the watch's own signs call failed.
func (f *follower) vet(status record.Status, done *state.Verdict, size int64) *finding {
	if f.vetted != done.Number {
		f.vetted = done.Number
		f.read(status, done.LogSize)
		f.feed.WithLock(func(feed *subject.LockedFeed) { f.vettedAt = feed.Offset(f.Job.Name) })
	}
	f.read(status, size)
	if found := f.own.verdict(status, f.reader); found != nil && found.Word != emit.Stalled {
		return found
	}
	if f.own.isDeciding() {
		f.holdEvents(true)
		return nil
	}
	found := f.stored(status, done)
	found.readAt = f.vettedAt
	return found
}

func (f *follower) read(status record.Status, size int64) {
	if f.reader == nil {
		return
	}
	f.reader.catchUp(status, size)
	if status.End != nil {
		f.reader.flush()
	}
}

// takeUnlogged takes output that the keeper has sent since its log has a gap.
func (f *follower) takeUnlogged(text []byte) {
	status, err := f.source().Status()
	if len(text) == 0 || err != nil || status.Gaps == nil {
		return
	}
	if f.reader == nil {
		// These lines are the only evidence that a watch which expires will have.
		f.reader = &reader{Subject: f.Subject}
	}
	f.reader.catchUp(status, status.Gaps.First)
	f.reader.takeUnlogged(text)
}

// pick returns the stored verdict that ends the watch, if there is one.
func (f *follower) pick(status record.Status) *state.Verdict {
	if status.End != nil {
		return status.End
	}
	for _, verdict := range status.Unreported(f.Position) {
		if verdict.Kind == state.Build && !f.endsAtBuild(verdict) {
			continue
		}
		if verdict.Kind != state.Note && !f.Own.replaces(verdict.Kind) && f.heeds(&verdict) {
			return &verdict
		}
	}
	// Whoever waits on after STALLED has chosen to wait for another spell, or with -t for that long.
	stall := status.Find(state.Stall)
	spellIsOver := !f.wait.Timed && time.Since(f.Position.VerdictAt) >= f.Job.Rules.Stall
	if stall != nil && spellIsOver && f.heeds(stall) && !f.Own.replaces(state.Stall) {
		return stall
	}
	return nil
}

// endsAtBuild says whether a build is what this watch is for.
func (f *follower) endsAtBuild(build state.Verdict) bool {
	switch {
	case f.Own.Select.Failed.Given():
		return false
	case f.Own.hasSuccess():
		return build.Word == emit.Failed
	}
	// One that reports lines, or runs a job with no name, lasts as long as the job.
	lasts := f.Select.Reports() || f.tied()
	return !lasts || rules.SuccessKey(f.Job.Rules) != 0
}

// passNote prints a stored note that nobody has been told, with its cause.
func (f *follower) passNote(status record.Status) {
	note := status.Find(state.Note)
	if note == nil || note.Number <= f.noted || note.IsReported(f.Position) {
		return
	}
	f.noted = note.Number
	evidence, _ := f.source().Evidence(note)
	text := note.Reason
	if f.Labelled {
		text = f.Job.Name + ": " + text
	}
	f.sink.WithLock(func(sink subject.LockedSink) {
		sink.Note(text, true)
		for _, l := range causeOfNote(evidence, f.label()) {
			sink.Add([]batch.Line{l})
		}
		f.reached.Pass(note, time.Now())
	})
}

// causeOfNote returns the most telling lines, in their order.
func causeOfNote(evidence state.Evidence, source string) []batch.Line {
	lines := state.RestoreLines(evidence.Lines[:min(len(evidence.Lines), noteLines)], source, 0)
	slices.SortFunc(lines, func(a, b batch.Line) int { return cmp.Compare(a.Offset, b.Offset) })
	return lines
}

// holdEvents lets a line that is both a match and the verdict wake the reader once.
func (f *follower) holdEvents(hold bool) {
	if hold == f.holding {
		return
	}
	f.holding = hold
	var until time.Time
	if hold {
		until = time.Now().Add(holdTime)
	}
	f.feed.WithLock(func(feed *subject.LockedFeed) { feed.HoldEventsUntil(until) })
}

func unreadable(status record.Status, err error) *finding {
	verdict := state.Verdict{Word: emit.Unknown, Reason: "cannot read the job's record: " + err.Error(), At: time.Now(), Unsure: true}
	return &finding{Verdict: verdict, status: status, hasEvidence: true}
}
