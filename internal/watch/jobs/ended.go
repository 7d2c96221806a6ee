package jobs

import (
	"context"
	"time"

	"evt/emit"
	"evt/internal/keeper"
	"evt/internal/record"
	"evt/internal/record/state"
)

// judgeEnd returns the result of a job that has ended. Own signs are applied to
// its whole log, so that the same wait always gives the same verdict.
func (f *follower) judgeEnd(ctx context.Context, status record.Status) *finding {
	stored := f.stored(status, status.End)
	hasSigns := f.Own.Select.Decides() || f.Own.hasSuccess()
	unproven := status.Lost || stored.NoStatus
	if !hasSigns || unproven || stored.Word == emit.Failed {
		return stored
	}
	o := f.judgeOfWholeLog(ctx, status)
	if !o.awaitEnd(ctx, status) {
		return nil
	}
	own := o.finding(status, o.verdicts.End)
	own.At = stored.At
	own.over = true
	if !overrules(own.Verdict, stored.Verdict, f.Own.hasSuccess()) {
		return stored
	}
	if stored.Kills && own.Reason == state.NoDoneLine {
		own.Reason = "the run's --kill stopped the job before these signs of success came"
	}
	return own
}

// overrules says whether what a wait's own signs have found takes the place of a result that is not FAILED.
func overrules(own, stored state.Verdict, hasSuccess bool) bool {
	lacksRunsSigns := stored.Reason == state.NoDoneLine || stored.Reason == state.NeverReady
	switch {
	case own.Kind == state.Failure:
		return true
	case stored.Word == emit.Done:
		return own.Word != emit.Done || hasSuccess && !stored.Kills
	}
	return hasSuccess && lacksRunsSigns
}

// judgeOfWholeLog returns a new judge that has had the log, or the watch's own if that has seen a start which the log no longer has.
func (f *follower) judgeOfWholeLog(ctx context.Context, status record.Status) *ownJudge {
	sawStart := f.own != nil && f.Position.Reported.Offset == 0 && f.reader.missed == ""
	isWhole := status.Gaps == nil && status.OutputError == ""
	if sawStart && isWhole && f.Job.OldestKept() > 0 {
		return f.own
	}
	return f.newOwnJudge(ctx, keeper.JudgeLog(f.Job, status, f.ownConfig(status), time.Now()))
}

// awaitEnd gives the judge the exit, and its checks their time after that. It reports whether ctx is still live.
func (o *ownJudge) awaitEnd(ctx context.Context, status record.Status) bool {
	o.judge.Exited(status.Exit(), time.Now())
	o.judge.OutputClosed(time.Now())
	for !o.judge.Ended() {
		select {
		case round := <-o.checked:
			o.judge.Checked(round, time.Now())
		case <-time.After(time.Until(o.nextTick())):
			o.judge.Tick(time.Now())
		case <-ctx.Done():
			return false
		}
	}
	o.publish(status.Size)
	return true
}
