package cause

import "evt/internal/text/match"

// CrashHints are patterns that every line known to Crash matches. Being plain
// words, they add little to the search for the user's patterns.
func CrashHints() []match.Pattern { return hintsOf(crash, possibleCrash) }

// Crash tells whether a line starts a crash report: Joins if it does, and
// MayJoin if that depends on frames following it.
func (f *Formats) Crash(text []byte) Step {
	if f.crashStarts == nil {
		f.crashStarts = match.New(anywhere(crash, possibleCrash)...)
	}
	// This spares most lines the search for their prefixes.
	text = head(text, shapeReach)
	if !f.crashStarts.Match(text) {
		return Ends
	}
	switch body := f.bodyOf(text); {
	case f.is(crash, body):
		return Joins
	case f.is(possibleCrash, body):
		return MayJoin
	}
	return Ends
}
