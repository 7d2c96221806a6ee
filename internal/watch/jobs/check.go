package jobs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/keeper"
	"evt/internal/keeper/watcher"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/sys/proc"
	"evt/internal/sys/ready"
	"evt/internal/text/spell"
	"evt/internal/watch/subject"
)

const (
	// checkInterval is how often the job is looked at.
	checkInterval = 50 * time.Millisecond
	// scriptStartTime is how long a package manager may take to start a script.
	scriptStartTime = 3 * time.Second
	// silentTime is how long a job may print nothing before a reader wonders what it is doing.
	silentTime = 2 * time.Second
	// lastLinesBytes is how much of a log's end has its last lines.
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
			a.last = j.LastCheck()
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
	last      state.LastCheck
	// edits is nil until they are needed, and server until the builds have had their say.
	edits  *projectEdits
	server *serverLook
	cpu    cpuLook
	// firstBuild is the number of the latest build when the question was asked.
	firstBuild int
}

func (a *asker) ask(ctx context.Context) subject.Outcome {
	defer a.forgetServer()
	for {
		status, err := a.source().Status()
		if err != nil {
			return a.outcomeOf(unreadable(status, err), 0)
		}
		if outcome, sure := a.answer(ctx, status); sure {
			return outcome
		}
		if !subject.Sleep(ctx, checkInterval) {
			return a.pending(ctx, status)
		}
	}
}

// answer returns false while it is too early to tell.
func (a *asker) answer(ctx context.Context, status record.Status) (subject.Outcome, bool) {
	switch {
	case status.End != nil:
		return a.ended(ctx, status), true
	case status.LinkError != "":
		return a.sign(subject.Says(emit.Unknown, "the link to the job is lost: "+status.LinkError), status), true
	case a.checksErr != nil:
		return a.sign(subject.Says(emit.Unknown, "cannot try its checks: "+a.checksErr.Error()), status), true
	case status.Queued != "":
		return a.pending(ctx, status), true
	case status.Coming == state.Failure:
		return subject.Outcome{}, false
	case len(a.builds(status)) > 0 && !isBeyondBuilds(status):
		return a.answerByBuilds(ctx, status)
	}
	// A server lives through a failed line, and only its checks can say whether it still answers.
	if len(a.checks) > 0 && (status.WasReady || status.Find(state.Failure) == nil) {
		return a.answerByChecks(ctx, status, time.Time{})
	}
	if verdict := status.Current(); verdict != nil && verdict.Word != emit.Done {
		return a.tell(status, verdict), true
	}
	if a.mayYetBeAWatcher() {
		return subject.Outcome{}, false
	}
	return a.pending(ctx, status), true
}

// isBeyondBuilds reports a task that has failed or stalled, which no build beside it can mend.
func isBeyondBuilds(status record.Status) bool {
	return status.Role == state.Task && status.Current() != nil
}

// mayYetBeAWatcher is true just after "npm run watch" has started, and has yet to show its script.
func (a *asker) mayYetBeAWatcher() bool {
	return watcher.IsPackageManager(a.Job.Command) && time.Since(a.Job.Started) < scriptStartTime
}

func (a *asker) ended(ctx context.Context, status record.Status) subject.Outcome {
	outcome := a.tell(status, status.End)
	if status.Role == state.Watcher && outcome.Word == emit.Done {
		// esbuild --watch exits 0 when its input ends. That says nothing of the last edit.
		outcome.Word = emit.Unknown
		outcome.Reason = "the watcher has ended, so it builds no more edits"
	}
	wasServing := status.WasReady && len(a.checks) > 0 && status.End.Kind == state.Exit && !status.WasStopped()
	if !wasServing {
		return outcome
	}
	if outcome.Word == emit.Done {
		outcome.Word = emit.Unknown
		outcome.Reason = "the server has ended, with exit 0"
	}
	// hypercorn exits 0 when an edit cannot be loaded.
	if latest := a.causeSinceEdit(ctx, status.End.At); latest != nil {
		outcome.Word = emit.Failed
		outcome.Evidence = latest
	}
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
	return a.signPart(outcome, status)
}

// signPart is sign for an answer about one build or one error. It names evt logs only if lines of that are left out.
func (a *asker) signPart(outcome subject.Outcome, status record.Status) subject.Outcome {
	outcome = a.sign(outcome, status)
	hasCuts := slices.ContainsFunc(outcome.Evidence, func(l batch.Line) bool { return l.Note })
	switch {
	case outcome.Word == emit.Done:
		outcome.More = ""
	case outcome.Word != emit.Pending && !hasCuts:
		outcome.OutputLines = len(outcome.Evidence)
	}
	return outcome
}

func (a *asker) markTold(verdict *state.Verdict) {
	a.sink.WithLock(func(sink subject.LockedSink) { sink.AddSource(marker{&record.News{Job: a.Job, Verdict: *verdict}}) })
}

// pending says how a job stands that has no verdict.
func (a *asker) pending(ctx context.Context, status record.Status) subject.Outcome {
	outcome := subject.Says(emit.Pending, "running for "+spell.Duration(time.Since(a.Job.Started)))
	outcome.Untimed = true
	unfinished := status.Find(state.Build)
	switch {
	case status.Queued != "":
		outcome.Reason = fmt.Sprintf("queued for %s as %s: %s", spell.Duration(time.Since(a.Job.Started)), status.Remote.Title(), status.Queued)
		return a.sign(outcome, status)
	case a.server != nil:
		return a.worded(a.server.inquiry.Expired(a.probeBriefly, time.Now()), status)
	case unfinished != nil && unfinished.Word == emit.Pending:
		outcome.Evidence = state.RestoreLines(a.stored(status, unfinished).evidence.Lines, a.label(), 0)
	default:
		outcome.Evidence = a.tail(lastLinesBytes).Last()
	}
	a.describeWait(&outcome, status)
	outcome.Details = slices.Concat(outcome.Details, progressOf(status), []string{a.silence(status)})
	if ctx.Err() == nil && time.Since(a.outputAt(status)) >= silentTime {
		outcome.Details = append(outcome.Details, doing(proc.Identity(status.Process))...)
	}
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

func (a *asker) silence(status record.Status) string {
	if size, _ := a.Job.LogEnd(); size == 0 {
		return "no output yet"
	}
	return "last output " + spell.Duration(time.Since(a.outputAt(status))) + " ago"
}

// outputAt is the zero time for a job that has printed nothing.
func (a *asker) outputAt(status record.Status) time.Time {
	size, at := a.Job.LogEnd()
	switch {
	case size == 0:
		return time.Time{}
	case at.Sub(status.OutputAt) > outputAtGrain:
		// The log's time was only refreshed.
		return status.OutputAt
	}
	return at
}

// answersCheck reports a job of which evt check has more to say than another evt wait.
func answersCheck(j *record.Job, status record.Status) bool {
	if status.Role == state.Watcher {
		return len(status.Obstacles) == 0
	}
	return status.WasReady && (j.Rules.HasChecks() || len(status.Builds) > 0)
}

// progressOf returns a running job's progress as a detail, if it has any.
func progressOf(status record.Status) []string {
	if status.End != nil || status.Progress.Text == "" {
		return nil
	}
	return []string{"at " + status.Progress.Describe(time.Now())}
}
