package cause

import (
	"slices"

	"evt/batch"
	"evt/internal/text/match"
)

// Errors are the errors in a program's output, whether or not it went on after them.
type Errors struct {
	// Lines has each line of their reports, in the log's order. It is empty if there is none.
	Lines []batch.Line
	// Crash says that one is a crash report or a compiler's error.
	Crash bool
}

// Errors finds what was logged as an error, or worse. Warnings and mere words of trouble are none.
func (f *Formats) Errors(log []byte, exclude *match.Matcher) (found Errors) {
	sample := f.NewLogSample(exclude)
	sample.Add(log)
	p := f.newPage(sample.pieces(), exclude)
	if len(p.entries) == 0 {
		return found
	}
	p.analyse()
	var indexes []int
	for _, r := range p.reports() {
		if r.weight < errorWeight || r.softened {
			continue
		}
		found.Crash = found.Crash || r.isCrash() || r.shape == diagnosis
		for _, part := range r.parts {
			indexes = append(indexes, part.index)
		}
	}
	slices.Sort(indexes)
	s := p.newSelection()
	s.add(indexes, bestWidth)
	found.Lines = s.lines
	return found
}
