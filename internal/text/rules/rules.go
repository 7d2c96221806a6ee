// Package rules turns the flags that judge a watch, in the form that a job's
// record keeps them, into patterns, conditions and checks.
package rules

import (
	"fmt"
	"slices"
	"strings"

	"evt/internal/record/state"
	"evt/internal/sys/ready"
	"evt/internal/text/field"
	"evt/internal/text/kind"
	"evt/internal/text/match"
	"evt/internal/text/scan"
)

// Select returns which lines the rules pick. An error names the flag.
func Select(r state.Rules) (o scan.Options, err error) {
	o = scan.Options{Crashes: r.Crashes, Traces: !r.NoTraces, Before: r.Before, After: r.After, Confirm: r.Confirm}
	o.Match, err = parseTest(r, "--match", r.Match, r.MatchIf)
	if err != nil {
		return o, err
	}
	o.Done, err = parseTest(r, "--done", r.Done, r.DoneIf)
	if err != nil {
		return o, err
	}
	o.Failed, err = parseTest(r, "--failed", r.Failed, r.FailedIf)
	if err != nil {
		return o, err
	}
	o.Exclude, err = Patterns(r, "--exclude", r.Exclude)
	return o, err
}

func parseTest(r state.Rules, flag string, patterns, conditions []string) (test scan.Test, err error) {
	test.Patterns, err = Patterns(r, flag, patterns)
	if err != nil {
		return test, err
	}
	for _, text := range conditions {
		condition, err := field.Parse(text, flag == "--done")
		if err != nil {
			return test, fmt.Errorf("%s-if %#.200q: %w", flag, text, err)
		}
		test.Conditions = append(test.Conditions, condition)
	}
	return test, nil
}

// Patterns parses the values of one flag, by the -i, -F and -w of r.
func Patterns(r state.Rules, flag string, texts []string) (parsed []match.Pattern, err error) {
	for _, text := range texts {
		// An unset shell variable must not turn the first line into a verdict.
		if text == "" && flag != "--match" {
			return nil, fmt.Errorf("%s: the pattern is empty; write '.' to mean any line", flag)
		}
		p, err := match.Parse(text, match.Options{IgnoreCase: r.IgnoreCase, Fixed: r.FixedStrings, Word: r.WordRegexp})
		if err != nil {
			return nil, fmt.Errorf("%s %#.200q: %w", flag, text, err)
		}
		if (flag == "--done" || flag == "--failed" || flag == "--begins") && p.MatchesEveryLine() {
			return nil, fmt.Errorf("%s %#q matches every line; look for an empty side of a |, or write '.' to mean any line", flag, text)
		}
		parsed = append(parsed, p)
	}
	return parsed, nil
}

// Checks returns the ports and URLs that must answer, and the commands that must succeed on this machine.
func Checks(r state.Rules) (ready.Checks, error) { return ChecksWith(r, ready.RunLocal) }

// ChecksWith is Checks for commands that are run in another way.
func ChecksWith(r state.Rules, run ready.Runner) (checks ready.Checks, err error) {
	for _, text := range r.Ports {
		check, err := ready.Port(text)
		if err != nil && strings.Contains(text, "@") {
			// The text is not quoted, since it may hold a password.
			return nil, fmt.Errorf("--port: %w", err)
		}
		if err != nil {
			return nil, fmt.Errorf("--port %q: %w", text, err)
		}
		checks = append(checks, check)
	}
	for _, text := range r.URLs {
		check, err := ready.URL(text)
		if err != nil {
			return nil, fmt.Errorf("--http: %w", err)
		}
		checks = append(checks, check)
	}
	for _, text := range r.Ready {
		check, err := ready.Command(text, run)
		if err != nil {
			return nil, fmt.Errorf("--ready: %w", err)
		}
		checks = append(checks, check)
	}
	return checks, nil
}

// CheckRounds returns how many rounds of checks in a row must hold. Beside a done line, --confirm counts those lines.
func CheckRounds(r state.Rules) int {
	if r.HasDoneLines() {
		return 1
	}
	return r.Confirm
}

// SuccessKey hashes the signs of success, to tell whether two watches await the same. It is 0 if there are none.
func SuccessKey(r state.Rules) kind.Kind {
	signs := slices.Concat(r.Done, r.DoneIf, r.Ports, r.URLs, r.Ready)
	if len(signs) == 0 {
		return 0
	}
	return kind.Exact([]byte(strings.Join(signs, "\n")))
}
