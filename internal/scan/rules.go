package scan

import (
	"slices"

	"evt/batch"
	"evt/internal/cause"
	"evt/internal/line"
	"evt/internal/match"
)

// Options say which lines matter.
type Options struct {
	Match, Done, Failed, Waiting, Exclude []match.Pattern
	// WholeAnswers leaves verdicts to the caller, who judges a probe's answer as a whole.
	WholeAnswers bool
	// All selects every line, and Crashes the crash reports.
	All, Crashes bool
	// Traces makes a selected line bring its stack trace.
	Traces        bool
	Before, After int
}

// Rules are Options made ready. The Scanners of one watch share them.
type Rules struct {
	Options
	Knowledge *cause.Knowledge

	match, done, failed, waiting, exclude *match.Matcher
	// onePass finds every line that one of the others may want.
	onePass *match.Matcher
	// verdict is done or failed.
	verdict *match.Matcher
}

// NewRules prepares the options.
func NewRules(o Options) *Rules {
	wanted := slices.Concat(o.Match, o.Done, o.Failed)
	r := &Rules{
		Options: o, Knowledge: cause.New(),
		match: match.New(o.Match...), done: match.New(o.Done...), failed: match.New(o.Failed...), exclude: match.New(o.Exclude...),
		waiting: match.New(o.Waiting...), verdict: match.New(slices.Concat(o.Done, o.Failed)...),
	}
	if o.WholeAnswers {
		wanted = o.Match
	}
	if o.Crashes {
		wanted = slices.Concat(wanted, cause.CrashHints())
	}
	r.onePass = match.New(wanted...)
	return r
}

// Locator returns what finds the part of a line that made it matter. It has
// caches of its own, so it may be used beside the Rules.
func Locator(all ...Options) batch.Locator {
	var deciding, matching []match.Pattern
	for _, o := range all {
		deciding, matching = slices.Concat(deciding, o.Done, o.Failed), slices.Concat(matching, o.Match)
	}
	first, second := match.New(deciding...), match.New(matching...)
	return func(text []byte) (from, to int) {
		if from, to = first.Locate(text); to > 0 {
			return from, to
		}
		return second.Locate(text)
	}
}

// first returns a copy of the first line of a block that m matches and that
// counts, or nil.
func (r *Rules) first(m *match.Matcher, block []byte) *batch.Line {
	for _, span := range m.Lines(block) {
		if text := block[span.Start:span.End]; !r.Ignores(text) {
			return &batch.Line{Text: slices.Clone(text), Offset: int64(span.Start), Deciding: true}
		}
	}
	return nil
}

// FirstVerdict returns the first line of a block that would end a watch.
func (r *Rules) FirstVerdict(block []byte) *batch.Line { return r.first(r.verdict, block) }

// FirstDone is FirstVerdict for --done alone.
func (r *Rules) FirstDone(block []byte) *batch.Line { return r.first(r.done, block) }

// FirstFailed is FirstVerdict for --failed alone.
func (r *Rules) FirstFailed(block []byte) *batch.Line { return r.first(r.failed, block) }

// HasWaiting reports whether a line of a block matches --waiting.
func (r *Rules) HasWaiting(block []byte) bool { return r.first(r.waiting, block) != nil }

// Ignores reports a line that is blank or excluded.
func (r *Rules) Ignores(text []byte) bool { return line.Blank(text) || r.exclude.Match(text) }

// A class is why a line is wanted.
type class uint8

const (
	unwanted class = iota
	// possibleCrash is wanted if a trace follows.
	possibleCrash
	crash
	matching
	doneLine
	failedLine
)

// classify takes a line that onePass matched.
func (r *Rules) classify(text []byte) class {
	switch {
	case !r.WholeAnswers && r.failed.Match(text):
		return failedLine
	case !r.WholeAnswers && r.done.Match(text):
		return doneLine
	case !r.Crashes || r.match.Match(text):
		return matching
	}
	return [...]class{cause.Ends: unwanted, cause.MayJoin: possibleCrash, cause.Joins: crash}[r.Knowledge.Crash(text)]
}
