package judge

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"evt/emit"
	"evt/internal/record/state"
	"evt/internal/sys/proc"
	"evt/internal/sys/times"
	"evt/internal/text/argv"
	"evt/internal/text/cause"
	"evt/internal/text/line"
	"evt/valve"
)

const (
	// After the exit, output counts until it closes or is quiet for tailQuiet, but
	// no longer than maxTail. A script that logs through tee exits before its last line is out.
	tailQuiet = 200 * time.Millisecond
	maxTail   = 2 * time.Second
	// launcherTime is how long checks go on after exit 0, for a program that only starts a server.
	launcherTime = 2 * time.Second

	sshFailed = 255
)

// ending is how the job is coming to its end.
type ending struct {
	// stopAsked says that someone has asked for a stop, and killedFor is the verdict for which --kill has.
	stopAsked bool
	killedFor *finding
	// missed says that some output was never judged.
	missed bool
	// vanished says why there will be no exit status.
	vanished string

	exited, outputClosed bool
	status               proc.Status
	exitedAt             time.Time
}

// AskedToStop says that the job is being stopped, so its exit is no failure of its own.
func (j *Judge) AskedToStop() {
	if !j.ending.exited {
		j.ending.stopAsked = true
		j.dropReady()
	}
}

// dropReady is for a job that is going. The DONE for which --kill stops it is its result, and stays.
func (j *Judge) dropReady() {
	if !j.Kills() {
		j.drop(state.Ready)
	}
}

// Kills reports a verdict for which the run's --kill wants the job stopped.
func (j *Judge) Kills() bool { return j.ending.killedFor != nil }

// Stopping reports that the job was told to end before it exited.
func (j *Judge) Stopping() bool { return j.ending.stopAsked || j.Kills() }

// Missed says that some of the output cannot be given to the Judge.
func (j *Judge) Missed() { j.ending.missed = true }

// Exited takes the end of the job's main process.
func (j *Judge) Exited(status proc.Status, now time.Time) {
	j.ending.exited = true
	j.ending.status = status
	j.ending.exitedAt = now
	j.dropReady()
	j.Tick(now)
}

// OutputClosed says that no more output can come.
func (j *Judge) OutputClosed(now time.Time) {
	j.ending.outputClosed = true
	j.Tick(now)
}

func (j *Judge) considerEnd(next *valve.Deadline, now time.Time) {
	e := &j.ending
	at := e.exitedAt
	if !e.outputClosed {
		quiet := times.Later(e.exitedAt, j.silence.outputAt).Add(tailQuiet)
		at = times.Earlier(quiet, e.exitedAt.Add(maxTail))
	}
	if e.status.Code == 0 && j.WantsChecks() && !j.checksHold() && !j.hasFailed() {
		at = e.exitedAt.Add(launcherTime)
	}
	next.Consider(at, func() { j.conclude(j.judgeExit, e.exitedAt, now) })
}

// conclude gives the result. explain is asked only if no earlier verdict is the result.
func (j *Judge) conclude(explain func() finding, at, now time.Time) {
	j.take(line.TextOf(j.splitter, j.splitter.Flush()), now)
	if j.failures.open {
		j.closeFailure()
	}
	var end finding
	switch {
	case j.ending.killedFor != nil:
		end = *j.ending.killedFor
		end.Repeats = end.Number
	case j.failures.first != nil:
		end = j.failedResult()
	default:
		end = explain()
	}
	end.Details = append(end.Details, j.memoryDetails(end)...)
	if j.verdicts.OutputError != "" {
		end.Details = append(end.Details, j.verdicts.OutputError)
	}
	end = j.record(end, at)
	j.verdicts.End = &end.Verdict
	j.verdicts.Standing = nil
}

// failedResult is the first failed line. If that has been reported, it comes with what the reader has yet to see.
func (j *Judge) failedResult() finding {
	end := *j.failures.first
	end.Later = j.failures.total - 1
	end.Details = []string{j.exitDetail()}
	standing := j.verdicts.Find(state.Failure)
	if standing == nil {
		return end
	}
	if j.ending.stopAsked {
		end.Repeats = standing.Number
	}
	reported := j.config.World.Reported(standing)
	later := j.failures.later
	if (reported || later != nil) && j.ending.status.Code != 0 && !j.ending.stopAsked {
		end.evidence = j.explained(emit.Failed, "").evidence
	}
	if later != nil && (!reported || j.failures.held != nil) {
		end.deciding = slices.Concat(end.deciding, later.deciding)
	}
	return end
}

func (j *Judge) exitDetail() string {
	if j.ending.vanished != "" {
		return j.ending.vanished
	}
	if j.ending.stopAsked {
		return "the job was stopped"
	}
	return fmt.Sprintf("the job exited with status %d", j.ending.status.Code)
}

func (j *Judge) judgeExit() finding {
	status := j.ending.status
	if j.config.Keeper != nil {
		return j.judgeSigns()
	}
	if j.ending.stopAsked {
		return says(state.Exit, emit.Failed, "stopped ("+status.String()+")").showing(j.stream.Last())
	}
	if passed, ok := j.passedVerdict(); ok {
		return passed
	}
	switch {
	case status.Code == sshFailed && runsSSH(j.config.Command):
		return j.explained(emit.Unknown, "ssh gave exit 255, as it does when a connection fails", "the remote job may live on")
	case status.Code != 0:
		return j.explained(emit.Failed, status.String())
	}
	return j.judgeExitZero()
}

// explained returns a result that comes with its cause, from the whole log.
func (j *Judge) explained(word emit.Word, reason string, details ...string) finding {
	explanation := j.stream.ExplainWhole(j.config.World.Reread, j.config.World.FailedBefore)
	f := says(state.Exit, word, reason, details...).showing(explanation.Lines)
	f.failedTests = explanation.FailedTests
	return f
}

func (j *Judge) judgeExitZero() finding {
	if j.isWatcher() && j.buildFailed() {
		return j.explained(emit.Unknown, fmt.Sprint("exit 0, but ", j.latestBuild(), " failed"))
	}
	if tally := j.stream.FailedTally(); tally != "" && cause.TallyCounts(j.config.Command) {
		return j.explained(emit.Unknown, "exit 0, but: "+tally)
	}
	return j.judgeSigns()
}

// judgeSigns is the result of a job with which nothing else is wrong.
func (j *Judge) judgeSigns() finding {
	switch awaits := j.awaitsSuccess(); {
	case j.ending.missed && j.config.Select.Failed.Given():
		return j.explained(emit.Unknown, "exit 0, but a failed line may be in output that is missing")
	case awaits && !j.hasDoneLine():
		return j.explained(emit.Unknown, state.NoDoneLine, j.obstacles()...)
	case awaits && !j.checksHold():
		advice := "if it only starts a server, use evt wait with the same checks"
		return j.explained(emit.Unknown, state.NeverReady, append(j.obstacles(), advice)...)
	}
	summary := j.stream.Summary(cause.SummaryOptions{FindsErrors: j.ownsItsErrors()})
	return says(state.Exit, emit.Done, j.doneReason(summary.Survived)).showing(summary.Lines)
}

// ownsItsErrors is false for a viewer, which only quotes them, and for a watcher, whose builds have results of their own.
func (j *Judge) ownsItsErrors() bool {
	return !j.isWatcher() && !cause.IsViewer(j.config.Command)
}

// doneReason says what a reader of DONE would otherwise take for granted.
func (j *Judge) doneReason(survived bool) string {
	parts := []string{"exit 0"}
	justHeld := j.awaitsSuccess() && len(j.config.Checks) > 0
	if justHeld {
		parts = append(parts, "and "+j.success.round.Signs)
	}
	switch {
	case survived:
		parts = append(parts, state.PrintedAnError)
	case j.stream.NoTestsRan():
		parts = append(parts, "but no tests ran")
	}
	switch left := j.config.World.Leftovers(); {
	case left == 1:
		parts = append(parts, "and 1 process that it started still runs")
	case left > 1:
		parts = append(parts, fmt.Sprintf("and %d processes that it started still run", left))
	case !justHeld && (j.verdicts.WasReady || j.awaitsSuccess()):
		parts = append(parts, "so the job has exited and no longer runs")
	}
	return strings.Join(parts, ", ")
}

func runsSSH(command []string) bool {
	return slices.ContainsFunc(argv.All(command), func(simple []string) bool { return argv.Program(simple) == "ssh" })
}

// passedVerdict returns the verdict of a job that is evt itself, if its last line and its exit code agree on one.
func (j *Judge) passedVerdict() (f finding, ok bool) {
	if !j.config.PassesVerdict {
		return f, false
	}
	text, offset := j.stream.LastLine()
	word, reason := parseVerdict(text)
	agrees := slices.ContainsFunc(emit.Meanings, func(m emit.Meaning) bool { return m.Word == word && m.Exit == j.ending.status.Code })
	if !agrees || word == emit.Usage {
		return f, false
	}
	evidence := j.stream.Relayed(offset)
	// The job's own verdict says how long it took.
	reason = regexp.MustCompile(` \((after|ran) \d[^()]*\)`).ReplaceAllString(reason, "")
	return says(state.Exit, word, reason).showing(evidence), true
}

// parseVerdict reads a verdict's line, as text or as JSON.
func parseVerdict(text []byte) (word emit.Word, reason string) {
	var object struct{ Type, Reason string }
	if json.Unmarshal(text, &object) == nil {
		return emit.Word(strings.ToUpper(object.Type)), object.Reason
	}
	name, reason, _ := strings.Cut(string(text), ": ")
	return emit.Word(name), reason
}
