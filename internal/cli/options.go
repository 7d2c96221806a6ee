package cli

import (
	"fmt"
	"time"

	"evt/internal/match"
	"evt/internal/outbox"
	"evt/internal/scan"
)

func (f *selectFlags) reports() bool { return len(f.Match) > 0 || f.Crashes }

func (f *selectFlags) options() (o scan.Options, err error) {
	o = scan.Options{Crashes: f.Crashes, Traces: !f.NoTraces, Before: int(f.Context), After: int(f.Context)}
	override(&o.Before, f.Before)
	override(&o.After, f.After)
	for _, flag := range []struct {
		name   string
		texts  patterns
		parsed *[]match.Pattern
	}{{"--match", f.Match, &o.Match}, {"--done", f.Done, &o.Done}, {"--failed", f.Failed, &o.Failed}, {"--exclude", f.Exclude, &o.Exclude}} {
		if *flag.parsed, err = f.parse(flag.name, flag.texts); err != nil {
			break
		}
	}
	return o, err
}

func (f *selectFlags) parse(flag string, texts patterns) (parsed []match.Pattern, err error) {
	for _, text := range texts {
		// An unset shell variable must not turn the first line into a verdict.
		if text == "" && flag != "--match" {
			return nil, fmt.Errorf("%s: the pattern is empty; write '.' to mean any line", flag)
		}
		p, err := match.Parse(text, match.Options{IgnoreCase: f.IgnoreCase, Fixed: f.FixedStrings, Word: f.WordRegexp})
		if err != nil {
			return nil, fmt.Errorf("%s %#q: %w", flag, text, err)
		}
		if (flag == "--done" || flag == "--failed") && p.MatchesEveryLine() {
			return nil, fmt.Errorf("%s %#q matches every line; look for an empty side of a |, or write '.' to mean any line", flag, text)
		}
		parsed = append(parsed, p)
	}
	return parsed, nil
}

func (f *valveFlags) valves() outbox.Valves {
	defaults := outbox.DefaultValves()
	v := defaults
	if f.NoLimits {
		v = outbox.Valves{}
		// The bucket is one valve, so either of its flags turns it on.
		if f.Burst != nil || f.Refill != nil {
			v.Burst, v.Refill = defaults.Burst, defaults.Refill
		}
	}
	v.Heartbeat = time.Duration(f.Heartbeat)
	override(&v.Window, f.Window)
	override(&v.Lines, f.MaxLines)
	override(&v.Bytes, f.MaxBytes)
	override(&v.Width, f.Width)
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
