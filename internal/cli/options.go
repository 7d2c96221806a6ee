package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"evt/internal/field"
	"evt/internal/kind"
	"evt/internal/match"
	"evt/internal/outbox"
	"evt/internal/scan"
	"evt/internal/state"
	"evt/internal/subject"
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

// awaiting is what a command's own flags add to the rules' signs of success and failure.
type awaiting struct {
	success, verdict bool
}

func optionsOf(r state.Rules, extra awaiting, window time.Duration) (o subject.Options, err error) {
	o = subject.Options{
		Select: scan.Options{Crashes: r.Crashes, Traces: !r.NoTraces, Before: r.Before, After: r.After, Confirm: r.Confirm},
		Stall:  r.Stall, Window: window, DoneKey: doneKey(r),
	}
	for _, flag := range []struct {
		name                 string
		patterns, conditions []string
		test                 *scan.Test
	}{{"--match", r.Match, r.MatchIf, &o.Select.Match}, {"--done", r.Done, r.DoneIf, &o.Select.Done}, {"--failed", r.Failed, r.FailedIf, &o.Select.Failed}} {
		if flag.test.Patterns, err = parsePatterns(r, flag.name, flag.patterns); err != nil {
			return o, err
		}
		for _, text := range flag.conditions {
			condition, err := field.Parse(text, flag.name == "--done")
			if err != nil {
				return o, fmt.Errorf("%s-if %#.200q: %w", flag.name, text, err)
			}
			flag.test.Conditions = append(flag.test.Conditions, condition)
		}
	}
	o.Select.Exclude, err = parsePatterns(r, "--exclude", r.Exclude)
	o.AwaitsSuccess = extra.success || o.Select.Done.Given() || len(r.Ports)+len(r.URLs) > 0
	o.AwaitsVerdict = extra.verdict || o.AwaitsSuccess || o.Select.Failed.Given()
	o.Select.All = !o.AwaitsVerdict && !o.Select.Reports()
	if err == nil && r.Confirm > 1 && !o.AwaitsSuccess {
		err = errors.New("--confirm counts signs of success; add --done RE")
	}
	return o, err
}

// doneKey tells whether two watches await the same signs of success.
func doneKey(r state.Rules) kind.Kind {
	signs := slices.Concat(r.Done, r.DoneIf, r.Ports, r.URLs)
	if len(signs) == 0 {
		return 0
	}
	return kind.Exact([]byte(strings.Join(signs, "\n")))
}

func parsePatterns(r state.Rules, flag string, texts []string) (parsed []match.Pattern, err error) {
	for _, text := range texts {
		// An unset shell variable must not turn the first line into a verdict.
		if text == "" && flag != "--match" {
			return nil, fmt.Errorf("%s: the pattern is empty; write '.' to mean any line", flag)
		}
		p, err := match.Parse(text, match.Options{IgnoreCase: r.IgnoreCase, Fixed: r.FixedStrings, Word: r.WordRegexp})
		if err != nil {
			return nil, fmt.Errorf("%s %#.200q: %w", flag, text, err)
		}
		if (flag == "--done" || flag == "--failed") && p.MatchesEveryLine() {
			return nil, fmt.Errorf("%s %#q matches every line; look for an empty side of a |, or write '.' to mean any line", flag, text)
		}
		parsed = append(parsed, p)
	}
	return parsed, nil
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
		v.Burst, v.Refill = defaults.Burst, defaults.Refill
	}
	override(&v.Heartbeat, f.Heartbeat)
	override(&v.Window, f.Window)
	override(&v.Burst, f.Burst)
	override(&v.Refill, f.Refill)
	if f.Flood != nil {
		v.FloodEvents, v.FloodPeriod = f.Flood.events, time.Duration(f.Flood.period)
	}
	return v
}

func override[Setting, Given ~int | ~int64](setting *Setting, given *Given) {
	if given != nil {
		*setting = Setting(*given)
	}
}
