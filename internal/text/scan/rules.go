package scan

import (
	"fmt"
	"iter"
	"slices"

	"evt/batch"
	"evt/internal/text/cause"
	"evt/internal/text/field"
	"evt/internal/text/line"
	"evt/internal/text/match"
	"evt/internal/text/spell"
)

// A Test picks the lines that match one of its patterns or fit one of its conditions.
type Test struct {
	Patterns   []match.Pattern
	Conditions []*field.Condition
}

// Given reports that the Test can pick anything.
func (t Test) Given() bool { return len(t.Patterns)+len(t.Conditions) > 0 }

// hints returns patterns that each line it picks matches.
func (t Test) hints() []match.Pattern {
	hints := slices.Clone(t.Patterns)
	for _, c := range t.Conditions {
		for _, word := range c.Hints() {
			hints = append(hints, match.AnyCase(word))
		}
	}
	return hints
}

// Options say which lines matter.
type Options struct {
	Match, Done, Failed Test
	Waiting, Exclude    []match.Pattern
	// Confirm is which done line decides; 0 is the first.
	Confirm int
	// ReadsOn goes on after that line, so that a failed one can still beat it.
	ReadsOn bool
	// WholeAnswers leaves verdicts to the caller, who judges a probe's answer as a whole.
	WholeAnswers bool
	// All selects every line, and Crashes the crash reports.
	All, Crashes bool
	// Traces makes a selected line bring its stack trace.
	Traces        bool
	Before, After int
}

// Decides reports that a line can bring a verdict.
func (o *Options) Decides() bool { return o.Done.Given() || o.Failed.Given() }

// Reports says that lines are printed as they come.
func (o *Options) Reports() bool { return o.All || o.Crashes || o.Match.Given() }

// picker is a Test made ready.
type picker struct {
	patterns, hints *match.Matcher
	conditions      []*field.Condition
}

func newPicker(t Test) picker {
	return picker{match.New(t.Patterns...), match.New(t.hints()...), t.Conditions}
}

func (p *picker) fits(text []byte) bool {
	return slices.ContainsFunc(p.conditions, func(c *field.Condition) bool { return c.Fits(text) })
}

func (p *picker) picksUnfinished(start []byte) bool {
	fits := func(c *field.Condition) bool { return c.FitsUnfinished(start) }
	return p.patterns.MatchesWhateverFollows(start) || slices.ContainsFunc(p.conditions, fits)
}

// Rules are Options made ready. The Scanners of one subject share them.
type Rules struct {
	Options
	Formats *cause.Formats
	// Audit knows of the values that conditions could not compare, and of the fields that never came.
	Audit *field.Audit
	// InDocument says that the lines are parts of one JSON value, and so have no fields.
	InDocument bool

	match, done, failed, waiting picker
	exclude                      *match.Matcher
	// onePass finds, in one search of a block, every line that one of the others may want.
	onePass *match.Matcher
	// hinted says that such a line needs a closer look, as for "loss" in loss > 10.
	// Otherwise it is a match.
	hinted bool
}

// NewRules prepares the options.
func NewRules(o Options) *Rules {
	r := &Rules{
		Options: o,
		Formats: cause.New(),
		Audit:   field.NewAudit(o.Conditions()...),
		match:   newPicker(o.Match),
		done:    newPicker(o.Done),
		failed:  newPicker(o.Failed),
		waiting: newPicker(Test{Patterns: o.Waiting}),
		exclude: match.New(o.Exclude...),
		hinted:  o.Crashes || len(o.Match.Conditions) > 0 || o.Decides(),
	}
	wanted := o.Match.hints()
	if !o.WholeAnswers {
		wanted = slices.Concat(wanted, o.Done.hints(), o.Failed.hints())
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
		deciding = slices.Concat(deciding, o.Done.hints(), o.Failed.hints())
		matching = slices.Concat(matching, o.Match.hints())
	}
	first := match.New(deciding...)
	second := match.New(matching...)
	return func(text []byte) (from, to int) {
		from, to = first.Locate(text)
		if to > 0 {
			return from, to
		}
		return second.Locate(text)
	}
}

func (r *Rules) picks(p *picker, text []byte) bool {
	return p.patterns.Match(text) || !r.InDocument && p.fits(text)
}

// picked yields where the lines of a block are that p picks and that are not ignored.
func (r *Rules) picked(p *picker, block []byte) iter.Seq[match.Span] {
	return func(yield func(match.Span) bool) {
		for _, span := range p.hints.Lines(block) {
			text := block[span.Start:span.End]
			if !r.Ignores(text) && r.picks(p, text) && !yield(span) {
				return
			}
		}
	}
}

// first returns a copy of the first line of a block that p picks, or nil.
func (r *Rules) first(p *picker, block []byte) *batch.Line {
	for span := range r.picked(p, block) {
		return &batch.Line{Text: slices.Clone(block[span.Start:span.End]), Offset: int64(span.Start), Deciding: true}
	}
	return nil
}

// CountFailed returns how many failed lines a block has.
func (r *Rules) CountFailed(block []byte) int { return r.count(&r.failed, block) }

// CountDone returns how many done lines a block has.
func (r *Rules) CountDone(block []byte) int { return r.count(&r.done, block) }

func (r *Rules) count(p *picker, block []byte) (count int) {
	for range r.picked(p, block) {
		count++
	}
	return count
}

// FirstVerdict returns a line of a block that would end a watch, a failed one if there is any.
func (r *Rules) FirstVerdict(block []byte) *batch.Line {
	if failed := r.FirstFailed(block); failed != nil {
		return failed
	}
	return r.FirstDone(block)
}

// FirstDone returns the first done line of a block.
func (r *Rules) FirstDone(block []byte) *batch.Line { return r.first(&r.done, block) }

// FirstFailed returns the first failed line of a block.
func (r *Rules) FirstFailed(block []byte) *batch.Line { return r.first(&r.failed, block) }

// HasWaiting reports whether a line of a block matches --waiting.
func (r *Rules) HasWaiting(block []byte) bool { return r.first(&r.waiting, block) != nil }

// Ignores reports a line that is blank or excluded.
func (r *Rules) Ignores(text []byte) bool { return line.Blank(text) || r.exclude.Match(text) }

// LastDone returns the last done line of a block.
func (r *Rules) LastDone(block []byte) (last match.Span, found bool) {
	for span := range r.picked(&r.done, block) {
		last = span
		found = true
	}
	return last, found
}

// Flag names what picked a deciding line. If that flag was given several times, it says which.
func (r *Rules) Flag(decision Decision, text []byte) string {
	test := r.Done
	flag := "--done"
	if decision == Failed {
		test = r.Failed
		flag = "--failed"
	}
	if i := slices.IndexFunc(test.Patterns, func(p match.Pattern) bool { return match.New(p).Match(text) }); i >= 0 {
		return flag + oneOf(test.Patterns, i)
	}
	if i := slices.IndexFunc(test.Conditions, func(c *field.Condition) bool { return c.Fits(text) }); i >= 0 {
		return flag + "-if" + oneOf(test.Conditions, i)
	}
	return flag
}

// oneOf quotes one of a flag's values, unless that is the only one.
func oneOf[T fmt.Stringer](values []T, i int) string {
	const width = 80
	if len(values) == 1 {
		return ""
	}
	return " " + spell.ShellWord(string(batch.Clip([]byte(values[i].String()), 0, 0, width)))
}

// decideEarly judges a line without an end by what no further text could undo.
func (r *Rules) decideEarly(start []byte) Decision {
	switch {
	case r.Ignores(start):
	case r.failed.picksUnfinished(start):
		return Failed
	case r.picks(&r.failed, start):
		// It is a failed line if it ends here, as for "FATAL$", and that beats a done pattern.
	case r.done.picksUnfinished(start):
		return Done
	}
	return Undecided
}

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

// classify says why a line that onePass matched is to be reported.
func (r *Rules) classify(text []byte) class {
	switch {
	case !r.hinted || r.picksAudited(&r.match, text):
		return matching
	case !r.Crashes:
		return unwanted
	}
	switch r.Formats.Crash(text) {
	case cause.Joins:
		return crash
	case cause.MayJoin:
		return possibleCrash
	}
	return unwanted
}
