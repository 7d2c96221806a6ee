package cause

import "evt/internal/match"

// CrashHints are patterns that every line known to Crash matches. Being plain
// words, they add little to the search for the user's patterns.
func CrashHints() []match.Pattern { return hintsOf(crash, possibleCrash) }

// Crash tells whether a line starts a crash report: Joins if it does, and
// MayJoin if that depends on frames following it.
func (k *Knowledge) Crash(text []byte) Step {
	if k.crashStarts == nil {
		k.crashStarts = match.New(anywhere(crash, possibleCrash)...)
	}
	// This spares most lines the search for their prefixes.
	if text = text[:min(len(text), shapeReach)]; !k.crashStarts.Match(text) {
		return Ends
	}
	switch body := k.bodyOf(text); {
	case k.is(crash, body):
		return Joins
	case k.is(possibleCrash, body):
		return MayJoin
	}
	return Ends
}
