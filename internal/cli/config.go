package cli

import (
	"fmt"
	"time"

	"evt/internal/match"
	"evt/internal/scan"
	"evt/internal/spool"
	"evt/internal/watch"
)

// The default timeouts end just inside the hosts' deadlines of 5 and 30 minutes.
const (
	watchTimeout   = 4*time.Minute + 50*time.Second
	verdictTimeout = 29*time.Minute + 50*time.Second
)

// awaiting is what a command's own flags add to --done and --failed.
type awaiting struct {
	success, verdict bool
	// timeout is the default when a verdict is awaited.
	timeout time.Duration
}

func (f *commonFlags) config(extra awaiting) (watch.Config, error) {
	options, err := f.Select.options()
	c := watch.Config{Select: options, Dedupe: f.Select.Dedupe, JSON: f.JSON, SaveLimit: spool.Limit}
	c.AwaitsSuccess = extra.success || len(options.Done) > 0
	c.AwaitsVerdict = extra.verdict || c.AwaitsSuccess || len(options.Failed) > 0
	c.Select.All = !c.AwaitsVerdict && !f.Select.reports()
	timeout := watchTimeout
	if c.AwaitsVerdict {
		timeout = extra.timeout
	}
	c.Valves = f.Valves.valves(timeout)
	return c, err
}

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
		parsed = append(parsed, p)
	}
	return parsed, nil
}

func (f *valveFlags) valves(timeout time.Duration) watch.Valves {
	defaults := watch.DefaultValves()
	v := defaults
	v.Timeout = timeout
	if f.NoLimits {
		v = watch.Valves{}
		// The bucket is one valve, so either of its flags turns it on.
		if f.Burst != nil || f.Refill != nil {
			v.Burst, v.Refill = defaults.Burst, defaults.Refill
		}
	}
	v.Stall, v.Heartbeat = time.Duration(f.Stall), time.Duration(f.Heartbeat)
	override(&v.Timeout, f.Timeout)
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
