package cli

import (
	"errors"
	"time"

	"evt/internal/record/state"
	"evt/internal/text/rules"
	"evt/internal/watch/outbox"
	"evt/internal/watch/subject"
)

// rules returns the flags that say how lines are judged, in the form that a job's record keeps.
func (f *watchFlags) rules() state.Rules {
	s := &f.Select
	r := state.Rules{
		Match: s.Match, Done: s.Done, Failed: s.Failed, Exclude: s.Exclude, MatchIf: s.MatchIf, DoneIf: s.DoneIf, FailedIf: s.FailedIf,
		IgnoreCase: s.IgnoreCase, FixedStrings: s.FixedStrings, WordRegexp: s.WordRegexp, Crashes: s.Crashes, NoTraces: s.NoTraces, Dedupe: s.Dedupe,
		Before: int(s.Context), After: int(s.Context), Confirm: int(s.Confirm),
	}
	override(&r.Before, s.Before)
	override(&r.After, s.After)
	override(&r.Stall, f.Valves.Stall)
	return r
}

func (f *waitFlags) rules() state.Rules { return f.withChecks(f.watchFlags.rules()) }

func (f *runFlags) rules() state.Rules {
	r := f.withChecks(f.watchFlags.rules())
	r.Kill = f.Kill
	if f.Kill {
		override(&r.Timeout, f.Valves.Timeout)
	}
	r.Begins = f.Begins
	return r
}

func (f *jobFlags) withChecks(r state.Rules) state.Rules {
	r.Ports = f.Port
	r.URLs = f.HTTP
	r.Ready = f.Ready
	return r
}

// awaiting is what a command's own flags add to the rules' signs of success and failure.
type awaiting struct {
	success, verdict bool
}

func optionsOf(r state.Rules, extra awaiting, window time.Duration) (o subject.Options, err error) {
	o = subject.Options{Stall: r.Stall, Window: window, DoneKey: rules.SuccessKey(r)}
	o.Select, err = rules.Select(r)
	if err != nil {
		return o, err
	}
	for _, condition := range o.Select.Conditions() {
		if err := condition.Vet(); err != nil {
			return o, err
		}
	}
	o.AwaitsSuccess = extra.success || o.DoneKey != 0
	o.AwaitsVerdict = extra.verdict || o.AwaitsSuccess || o.Select.Failed.Given()
	o.Select.All = !o.AwaitsVerdict && !o.Select.Reports()
	if r.Confirm > 1 && !o.AwaitsSuccess {
		return o, errors.New("--confirm counts signs of success; add --done RE")
	}
	return o, nil
}

func (f *sizeFlags) valves(json bool) (v outbox.Valves) {
	if !f.NoLimits {
		v = hostValves(json)
	}
	override(&v.Lines, f.MaxLines)
	override(&v.Bytes, f.MaxBytes)
	override(&v.Width, f.Width)
	return v
}

func (f *valveFlags) valves(json bool) outbox.Valves {
	v := f.sizeFlags.valves(json)
	// The bucket is one valve, so either of its flags turns it on.
	if defaults := outbox.DefaultValves(); f.NoLimits && (f.Burst != nil || f.Refill != nil) {
		v.Burst = defaults.Burst
		v.Refill = defaults.Refill
	}
	override(&v.Heartbeat, f.Heartbeat)
	override(&v.Window, f.Window)
	override(&v.Burst, f.Burst)
	override(&v.Refill, f.Refill)
	if f.Flood != nil {
		v.FloodEvents = f.Flood.events
		v.FloodPeriod = time.Duration(f.Flood.period)
	}
	return v
}

func override[Setting, Given ~int | ~int64](setting *Setting, given *Given) {
	if given != nil {
		*setting = Setting(*given)
	}
}
