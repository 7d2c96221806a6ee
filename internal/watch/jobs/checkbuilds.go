package jobs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"evt/emit"
	"evt/internal/keeper/watcher"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/sys/edits"
	"evt/internal/text/spell"
	"evt/internal/watch/builder"
	"evt/internal/watch/subject"
)

// maxRebuilds is how many builds may follow each other with no rest before check gives up.
const maxRebuilds = 20

// builds leaves out the restarts of a server that has checks, which are judged as any server's.
func (a *asker) builds(status record.Status) []watcher.Build {
	return slices.DeleteFunc(slices.Clone(status.Builds), func(b watcher.Build) bool { return b.Serves && len(a.checks) > 0 })
}

func (a *asker) answerByBuilds(ctx context.Context, status record.Status) (subject.Outcome, bool) {
	question := builder.Question{
		Asked:     a.began,
		LastAsked: a.last.Asked,
		Edits:     a.findEdits(ctx).all,
		Builds:    a.builds(status),
		OutputAt:  status.OutputAt,
		BusyAt:    status.BusyAt,
	}
	if a.server == nil {
		// Once the checks are tried, the work is the server's.
		question.BusyAt = a.cpu.busyAt(status)
	}
	if time.Now().Before(question.AnswerAt()) && (a.server == nil || !slices.Equal(a.server.builds, question.Builds)) {
		a.forgetServer()
		return a.endlessBuilds(status)
	}
	build, missed := question.Deciding()
	verdict := status.Find(state.Build)
	var outcome subject.Outcome
	switch {
	case build.Result == watcher.Building:
		return a.pending(ctx, status), true
	case len(a.checks) > 0 && build.Result == watcher.Passed:
		return a.answerByBoth(ctx, status, build, missed)
	case missed != nil:
		outcome = a.signPart(subject.Says(emit.Unknown, unbuilt(build, *missed), missAdvice), status)
	case verdict == nil:
		// The keeper is about to store it.
		if time.Since(build.Ended) < watcher.IdleTime {
			return outcome, false
		}
		return a.pending(ctx, status), true
	default:
		outcome = a.tell(status, verdict)
		outcome.Took = spell.Duration(time.Since(build.Ended)) + " ago"
	}
	if a.edits.blind != "" {
		outcome.Details = append(slices.Clone(outcome.Details), a.edits.blind)
	}
	a.remember(a.last.Server)
	return outcome, true
}

const missAdvice = "if it should have, change that file again or restart the job"

func unbuilt(build watcher.Build, edit edits.Edit) string {
	return fmt.Sprintf("%s %s ago, and %s has not built since; its last build %s",
		edit, spell.Duration(time.Since(edit.At)), cmp.Or(build.Label+build.Tool, "the job"), build.Result)
}

// answerByBoth is for a job whose builds have passed, and whose checks have to hold too.
func (a *asker) answerByBoth(ctx context.Context, status record.Status, build watcher.Build, missed *edits.Edit) (subject.Outcome, bool) {
	outcome, sure := a.answerByChecks(ctx, status, build.Ended)
	switch {
	case !sure || outcome.Word != emit.Done:
	case missed != nil:
		outcome.Word = emit.Unknown
		outcome.Details = slices.Concat([]string{outcome.Reason}, outcome.Details)
		outcome.Reason = unbuilt(build, *missed)
	default:
		passed := fmt.Sprint(build, " passed ", spell.Duration(time.Since(build.Ended)), " ago")
		outcome.Details = slices.Insert(outcome.Details, 0, passed)
	}
	return outcome, sure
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
