package cli

import (
	"cmp"
	"slices"
	"time"

	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/text/rules"
	"evt/internal/text/scan"
	"evt/internal/watch/jobs"
	"evt/internal/watch/subject"
)

// subjectFor returns this wait's watch on a job, and whether its repeats are to be counted.
// given is what the wait's own flags select.
func (f *waitFlags) subjectFor(j *record.Job, given subject.Options) (s *jobs.Subject, dedupes bool, err error) {
	status, err := j.Status()
	if err != nil {
		return nil, false, err
	}
	position, err := j.Position()
	if err != nil {
		return nil, false, err
	}
	own := f.addTo(f.rules())
	options := given
	dedupes = own.Dedupe
	if !hasSigns(own) {
		options.Select, err = refine(j.Rules, given.Select, f.Select.NoTraces)
		if err != nil {
			return nil, false, err
		}
		options.Stall = j.Rules.Stall
		dedupes = dedupes || j.Rules.Dedupe
	}
	s = f.newSubject(j, options)
	s.Position = position
	s.Own, err = f.ownSigns(j, status, position, options.Select)
	return s, dedupes, err
}

// hasSigns reports a pattern, a condition or a check. Other flags only refine those.
func hasSigns(r state.Rules) bool {
	return len(slices.Concat(r.Match, r.MatchIf, r.Failed, r.FailedIf)) > 0 || rules.SuccessKey(r) != 0
}

// refine returns the run's selection with the flags that a wait adds to it.
// Each side's patterns keep that side's -i, -F and -w.
func refine(run state.Rules, given scan.Options, noTraces bool) (scan.Options, error) {
	o, err := rules.Select(run)
	o.Exclude = slices.Concat(o.Exclude, given.Exclude)
	o.Crashes = o.Crashes || given.Crashes
	o.Traces = o.Traces && !noTraces
	o.Before = cmp.Or(given.Before, o.Before)
	o.After = cmp.Or(given.After, o.After)
	o.Confirm = cmp.Or(given.Confirm, o.Confirm)
	return o, err
}

// ownSigns returns what the watch has to judge itself, because the keeper does not. selection is the watch's.
func (f *waitFlags) ownSigns(j *record.Job, status record.Status, position state.JobPosition, selection scan.Options) (own jobs.Own, err error) {
	signs := f.addTo(f.rules())
	own.Select = selection
	if !hasSigns(signs) {
		// These are the run's, which its keeper applies.
		own.Select.Failed = scan.Test{}
		signs = j.Rules
		signs.Confirm = selection.Confirm
	}
	if f.Valves.Stall != nil {
		own.Stall = new(time.Duration(*f.Valves.Stall))
	}
	if !f.hasOwnSuccess(signs, j.Rules, status, position) {
		own.Select.Done = scan.Test{}
		return own, nil
	}
	own.Key = rules.SuccessKey(signs)
	own.CheckRounds = rules.CheckRounds(signs)
	if !hasSigns(f.addTo(f.rules())) {
		own.Checks, err = j.RecordedChecks()
		return own, err
	}
	own.Checks, err = givenChecks(signs, j)
	return own, err
}

// hasOwnSuccess is false for signs that only repeat the run's, as in run -d --port 3000
// and then wait --port 3000, unless they have brought DONE and are asked for again.
func (f *waitFlags) hasOwnSuccess(signs, run state.Rules, status record.Status, position state.JobPosition) bool {
	given := hasSigns(f.addTo(f.rules()))
	standing := status.Find(state.Ready)
	doneIsSpent := status.WasReady && (standing == nil || standing.IsReported(position))
	if !given && doneIsSpent {
		return false
	}
	same := rules.SuccessKey(signs) == rules.SuccessKey(run) && signs.Confirm == run.Confirm &&
		signs.IgnoreCase == run.IgnoreCase && signs.FixedStrings == run.FixedStrings && signs.WordRegexp == run.WordRegexp
	if !same {
		return true
	}
	// After a failed line the keeper no longer looks for the signs, so the wait would last as long as the job.
	abandoned := given && !status.WasReady && status.Find(state.Failure) != nil
	return status.End == nil && (doneIsSpent || abandoned)
}
