package jobs

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"evt/emit"
	"evt/internal/keeper"
	"evt/internal/keeper/watcher"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/sys/ready"
	"evt/internal/text/scan"
	"evt/internal/text/spell"
	"evt/internal/watch/subject"
)

const (
	// checkInterval is how often the record of a watcher is looked at.
	checkInterval = 50 * time.Millisecond
	// retryTime is how long checks that fail are tried again.
	retryTime = 15 * time.Second
	// scriptStartTime is how long a package manager may take to start a script.
	scriptStartTime = 3 * time.Second
	// maxRebuilds is how many builds may follow each other with no rest before check gives up.
	maxRebuilds = 20
	// lastLinesBytes is how much of a log's end has its last lines, and the cause of a check that fails.
	lastLinesBytes = 64 << 10
)

// A Check asks how jobs stand now. It never waits for their end.
type Check struct {
	subject.Passive
	Jobs []*record.Job
}

// Watch returns the worst of the jobs' answers, once it has them all.
func (c *Check) Watch(ctx context.Context, sink subject.Sink) subject.Outcome {
	outcomes := make([]subject.Outcome, len(c.Jobs))
	var all sync.WaitGroup
	for i, j := range c.Jobs {
		all.Go(func() {
			s := &Subject{Job: j, Labelled: len(c.Jobs) > 1, began: time.Now(), sink: sink}
			a := &asker{Subject: s}
			a.checks, a.checksErr = keeper.RecordedChecks(j)
			outcomes[i] = a.ask(ctx)
		})
	}
	all.Wait()
	switch {
	case subject.Signal(ctx) != 0:
		return subject.Outcome{}
	case len(outcomes) == 1:
		return outcomes[0]
	}
	return worstOf(outcomes)
}

// worstOf has the worst outcome speak for all. It shows the lines of each that is as bad.
func worstOf(outcomes []subject.Outcome) subject.Outcome {
	rank := func(o subject.Outcome) int {
		return slices.Index([]emit.Word{emit.Done, emit.Pending, emit.Unknown, emit.Stalled, emit.Failed}, o.Word)
	}
	slices.SortStableFunc(outcomes, func(a, b subject.Outcome) int { return cmp.Compare(rank(b), rank(a)) })
	worst := outcomes[0]
	worst.Reason = worst.Name + ": " + worst.Reason
	for _, o := range outcomes[1:] {
		worst.Details = append(worst.Details, fmt.Sprintf("%s: %s, %s", o.Name, strings.ToLower(string(o.Word)), o.Reason))
		if o.Word == worst.Word {
			worst.Evidence = slices.Concat(worst.Evidence, o.Deciding, o.Evidence)
		}
	}
	return worst
}

// An asker finds how one job stands.
type asker struct {
	*Subject
	checks ready.Checks
	// checksErr is why the checks cannot be tried from here.
	checksErr error
	// round is the last round of checks. They have been tried since probedAt.
	round    ready.Round
	probedAt time.Time
	// firstBuild is the number of the latest build when the question was asked.
	firstBuild int
}

func (a *asker) ask(ctx context.Context) subject.Outcome {
	for {
		status, err := a.source().Status()
		if err != nil {
			return a.outcomeOf(unreadable(status, err), 0)
		}
		if outcome, sure := a.answer(ctx, status); sure {
			return outcome
		}
		if !subject.Sleep(ctx, checkInterval) {
			return a.pending(status)
		}
	}
}

// answer returns false while it is too early to tell.
func (a *asker) answer(ctx context.Context, status record.Status) (subject.Outcome, bool) {
	switch {
	case status.End != nil:
		return a.ended(status), true
	case status.LinkError != "":
		return a.sign(subject.Says(emit.Unknown, "the link to the job is lost: "+status.LinkError), status), true
	case a.checksErr != nil:
		return a.sign(subject.Says(emit.Unknown, "cannot try its checks: "+a.checksErr.Error()), status), true
	case status.Coming == state.Failure:
		return subject.Outcome{}, false
	case len(status.Builds) > 0 && !isBeyondBuilds(status):
		return a.answerForWatcher(ctx, status)
	}
	// A server lives through a failed line, and only its checks can say whether it still answers.
	if len(a.checks) > 0 && (status.WasReady || status.Find(state.Failure) == nil) {
		return a.answerByChecks(ctx, status)
	}
	if verdict := status.Current(); verdict != nil && verdict.Word != emit.Done {
		return a.tell(status, verdict), true
	}
	if a.mayYetBeAWatcher() {
		return subject.Outcome{}, false
	}
	return a.pending(status), true
}

// isBeyondBuilds reports a task that has failed or stalled, which no build beside it can mend.
func isBeyondBuilds(status record.Status) bool {
	return status.Role == state.Task && status.Current() != nil
}

// mayYetBeAWatcher is true just after "npm run watch" has started, and has yet to show its script.
func (a *asker) mayYetBeAWatcher() bool {
	runsScripts := slices.Contains([]string{"npm", "pnpm", "yarn"}, filepath.Base(a.Job.Command[0]))
	return runsScripts && time.Since(a.Job.Started) < scriptStartTime
}

func (a *asker) ended(status record.Status) subject.Outcome {
	outcome := a.tell(status, status.End)
	if status.Role == state.Watcher && outcome.Word == emit.Done {
		// esbuild --watch exits 0 when its input ends. That says nothing of the last edit.
		outcome.Word = emit.Unknown
		outcome.Reason = "the watcher has ended, so it builds no more edits"
	}
	return outcome
}

func (a *asker) answerForWatcher(ctx context.Context, status record.Status) (subject.Outcome, bool) {
	question := watcher.Question{Asked: a.began, OutputAt: status.OutputAt, BusyAt: status.BusyAt, HasChecks: len(a.checks) > 0}
	if time.Now().Before(question.AnswerAt(status.Builds)) {
		a.probedAt = time.Time{}
		return a.endlessBuilds(status)
	}
	for _, build := range status.Builds {
		if file := missedEdit(a.Job, build); file != "" {
			reason := fmt.Sprintf("%s changed during %s, and %s ignores such an edit", file, build, build.Tool)
			return a.sign(subject.Says(emit.Unknown, reason, "touch that file, and check again"), status), true
		}
	}
	build := watcher.Worst(status.Builds)
	verdict := status.Find(state.Build)
	switch {
	case build.Result != watcher.Building && verdict == nil:
		// The keeper is about to store it.
		return a.pending(status), time.Since(build.Ended) > watcher.IdleTime
	case build.Result != watcher.Failed && question.HasChecks && !slices.ContainsFunc(status.Builds, watcher.Build.Awaited):
		return a.answerByChecks(ctx, status)
	case build.Result == watcher.Building:
		return a.pending(status), true
	}
	outcome := a.tell(status, verdict)
	outcome.Took = spell.Duration(time.Since(build.Ended)) + " ago"
	return outcome, true
}

// endlessBuilds answers for a watcher that never rests, as when each build's output is a change that it watches.
func (a *asker) endlessBuilds(status record.Status) (subject.Outcome, bool) {
	latest := slices.MaxFunc(status.Builds, func(a, b watcher.Build) int { return cmp.Compare(a.Number, b.Number) }).Number
	a.firstBuild = cmp.Or(a.firstBuild, latest)
	if latest-a.firstBuild < maxRebuilds {
		return subject.Outcome{}, false
	}
	reason := "it has begun " + spell.Count(latest-a.firstBuild, "build") + " with no rest, so something keeps changing the files that it watches"
	outcome := subject.Says(emit.Unknown, reason, "if that is its own log, set EVT_DIR outside the project")
	return a.sign(outcome.Showing(a.tail(lastLinesBytes).Last()), status), true
}

func (a *asker) answerByChecks(ctx context.Context, status record.Status) (subject.Outcome, bool) {
	if a.probedAt.IsZero() {
		a.probedAt = time.Now()
	}
	const retryInterval = 250 * time.Millisecond
	deadline := a.probedAt.Add(retryTime)
	trying, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if round := a.checks.Try(trying); trying.Err() == nil {
		a.round = round
	} else if len(a.round.Obstacles) == 0 {
		a.round = ready.Round{Obstacles: a.checks.Unanswered()}
	}
	hasDoneLine := status.WasReady || !a.Job.Rules.HasDoneLines()
	switch {
	case a.round.Denied:
		return a.sign(subject.Says(emit.Unknown, ready.DeniedReason, a.round.Obstacles...), status), true
	case a.round.Holds() && hasDoneLine:
		return a.answers(status), true
	case time.Now().Before(deadline):
		subject.Sleep(trying, retryInterval)
		return subject.Outcome{}, false
	}
	return a.pending(status), true
}

// answers is DONE for a job whose checks hold.
func (a *asker) answers(status record.Status) subject.Outcome {
	outcome := subject.Says(emit.Done, a.round.Signs)
	for _, build := range status.Builds {
		if build.Result == watcher.Passed {
			outcome.Details = append(outcome.Details, fmt.Sprint(build, " passed ", spell.Duration(time.Since(build.Ended)), " ago"))
		}
	}
	if failure := status.Find(state.Failure); failure != nil {
		outcome.Details = append(outcome.Details, fmt.Sprintf("it printed a failed line %s ago: %s", spell.Duration(time.Since(failure.At)), failure.Line))
	} else if verdict := status.Current(); verdict != nil && verdict.Word == emit.Done {
		a.markTold(verdict)
	}
	outcome = a.sign(outcome, status)
	// No line had a part in this answer.
	outcome.More = ""
	return outcome
}

// tell words a stored verdict, and has it count as reported.
func (a *asker) tell(status record.Status, verdict *state.Verdict) subject.Outcome {
	if verdict.Kind != state.Build || status.Role != state.Task {
		a.markTold(verdict)
	}
	found := a.stored(status, verdict)
	if verdict.Kind != state.Build {
		return a.outcomeOf(found, 0)
	}
	if failure := status.Find(state.Failure); failure != nil && status.Role == state.Watcher {
		// It is a line of this build.
		a.markTold(failure)
	}
	// That a watcher goes on is no news to one who asks after each edit.
	outcome := subject.Says(verdict.Word, verdict.Reason, verdict.Details...)
	outcome.Evidence = state.RestoreLines(found.evidence.Lines, a.label(), 0)
	if status.Role != state.Watcher {
		outcome.Details = append(slices.Clone(outcome.Details), "that is only a build, and the job goes on")
	}
	return a.sign(outcome, status)
}

func (a *asker) markTold(verdict *state.Verdict) {
	a.sink.WithLock(func(sink subject.LockedSink) { sink.AddSource(marker{&record.News{Job: a.Job, Verdict: *verdict}}) })
}

// pending says how a job stands that has no verdict.
func (a *asker) pending(status record.Status) subject.Outcome {
	outcome := subject.Says(emit.Pending, "running for "+spell.Duration(time.Since(a.Job.Started)))
	unfinished := status.Find(state.Build)
	switch {
	case len(a.round.Obstacles) > 0:
		outcome.Reason = a.round.Obstacles[0]
		outcome.Details = a.round.Obstacles[1:]
		outcome.Evidence = a.tail(scan.HistoryBytes).Explain().Lines
	case unfinished != nil && unfinished.Word == emit.Pending:
		outcome.Evidence = state.RestoreLines(a.stored(status, unfinished).evidence.Lines, a.label(), 0)
	default:
		outcome.Evidence = a.tail(lastLinesBytes).Last()
	}
	if len(a.round.Obstacles) == 0 {
		a.describeWait(&outcome, status)
	}
	outcome.Details = slices.Concat(outcome.Details, progressOf(status), []string{a.silence()})
	return a.sign(outcome, status)
}

// describeWait says what a job with no verdict is waiting for.
func (a *asker) describeWait(outcome *subject.Outcome, status record.Status) {
	if len(status.Builds) == 0 {
		outcome.Details = status.Obstacles
		if ready := status.Find(state.Ready); ready != nil {
			outcome.Details = []string{"it was ready " + spell.Duration(time.Since(ready.At)) + " ago, and has no check that could say so now"}
		}
		return
	}
	build := watcher.Worst(status.Builds)
	outcome.Reason = fmt.Sprint(build, " has no result after ", spell.Duration(time.Since(build.Began)))
	switch {
	case build.Result != watcher.Building:
		outcome.Reason = fmt.Sprint(build, " ", build.Result, ", but there was no time to see whether another begins")
	case build.Serves && len(a.checks) == 0:
		outcome.Details = []string{"for a server, give evt run --port, --http or --done"}
	}
}

func (a *asker) silence() string {
	size, at := a.Job.LogEnd()
	if size == 0 {
		return "no output yet"
	}
	if status, err := a.Job.Status(); err == nil && at.Sub(status.OutputAt) > outputAtGrain {
		// The log's time was only refreshed.
		at = status.OutputAt
	}
	return "last output " + spell.Duration(time.Since(at)) + " ago"
}

// progressOf returns a running job's progress as a detail, if it has any.
func progressOf(status record.Status) []string {
	if status.End != nil || status.Progress.Text == "" {
		return nil
	}
	return []string{"at " + status.Progress.Describe(time.Now())}
}
