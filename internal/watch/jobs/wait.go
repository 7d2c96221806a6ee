package jobs

import (
	"cmp"
	"slices"

	"evt/internal/keeper"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/text/rules"
	"evt/internal/text/scan"
	"evt/internal/watch/subject"
)

// manyJobs is the number above which a wait only polls the records, since each notifier takes several descriptors.
const manyJobs = 16

// A Wait is what evt wait was given. It holds for that watch only, and changes nothing that is stored.
type Wait struct {
	// Options are the Rules made ready.
	Rules   state.Rules
	Options subject.Options
	// HasStall tells --stall 0 from none. Timed says that it has a time limit.
	HasStall, Timed bool
	// Jobs counts those that it is for, and ForAll says that they were not named.
	Jobs   int
	ForAll bool
}

// On returns the watch on one job, and whether its repeats are to be counted.
func (w Wait) On(j *record.Job) (s *Subject, dedupes bool, err error) {
	j.LockShared()
	status, err := j.Status()
	if err != nil {
		return nil, false, err
	}
	position, err := j.Position()
	if err != nil {
		return nil, false, err
	}
	s = &Subject{Options: w.Options, Job: j, Position: position, Labelled: w.Jobs > 1, wait: w}
	dedupes = w.Rules.Dedupe
	if !w.Rules.HasSigns() {
		s.Select, err = w.refine(j.Rules)
		if err != nil {
			return nil, false, err
		}
		s.Stall = j.Rules.Stall
		dedupes = dedupes || j.Rules.Dedupe
	}
	s.Own, err = w.ownSigns(s, status)
	return s, dedupes, err
}

// refine returns the run's selection with the flags that the wait adds to it.
// Each side's patterns keep that side's -i, -F and -w.
func (w Wait) refine(run state.Rules) (scan.Options, error) {
	o, err := rules.Select(run)
	o.Exclude = slices.Concat(o.Exclude, w.Options.Select.Exclude)
	o.Crashes = o.Crashes || w.Rules.Crashes
	o.Traces = o.Traces && !w.Rules.NoTraces
	o.Before = cmp.Or(w.Rules.Before, o.Before)
	o.After = cmp.Or(w.Rules.After, o.After)
	o.Confirm = cmp.Or(w.Rules.Confirm, o.Confirm)
	return o, err
}

// ownSigns returns what the watch has to judge itself, because the keeper does not.
func (w Wait) ownSigns(s *Subject, status record.Status) (own Own, err error) {
	signs := w.Rules
	own.Select = s.Select
	if !signs.HasSigns() {
		// These are the run's, which its keeper applies.
		own.Select.Failed = scan.Test{}
		signs = s.Job.Rules
		signs.Confirm = s.Select.Confirm
	}
	if w.HasStall {
		own.Stall = &w.Rules.Stall
	}
	if !w.hasOwnSuccess(signs, s.Job.Rules, status, s.Position) {
		own.Select.Done = scan.Test{}
		return own, nil
	}
	own.Key = rules.SuccessKey(signs)
	own.CheckRounds = rules.CheckRounds(signs)
	if w.Rules.HasSigns() {
		own.Checks, err = keeper.GivenChecks(s.Job, signs)
	} else {
		own.Checks, err = keeper.RecordedChecks(s.Job)
	}
	return own, err
}

// hasOwnSuccess is false for signs that only repeat the run's, as in run -d --port 3000
// and then wait --port 3000, unless they have brought DONE and are asked for again.
func (w Wait) hasOwnSuccess(signs, run state.Rules, status record.Status, position state.JobPosition) bool {
	standing := status.Find(state.Ready)
	doneIsSpent := status.WasReady && (standing == nil || standing.IsReported(position))
	if !w.Rules.HasSigns() && doneIsSpent {
		return false
	}
	sameSigns := rules.SuccessKey(signs) == rules.SuccessKey(run) && signs.Confirm == run.Confirm
	sameReading := signs.IgnoreCase == run.IgnoreCase && signs.FixedStrings == run.FixedStrings && signs.WordRegexp == run.WordRegexp
	if !sameSigns || !sameReading {
		return true
	}
	// After a failed line the keeper no longer looks for the signs, so the wait would last as long as the job.
	abandoned := w.Rules.HasSigns() && !status.WasReady && status.Find(state.Failure) != nil
	return status.End == nil && (doneIsSpent || abandoned)
}
