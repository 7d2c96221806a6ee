package subject

import (
	"cmp"
	"slices"

	"evt/batch"
	"evt/internal/cause"
)

// Cause returns, after Run, the lines that explain a failure, the most telling first.
func (f *Feed) Cause() []batch.Line { return explain(f.streams) }

func explain(streams []*stream) []batch.Line {
	var explanations []cause.Explanation
	for _, s := range streams {
		explanations = append(explanations, s.Explain())
	}
	return Merge(explanations...)
}

// WholeCause is Cause for a subject of one stream, which reread can pass again
// from its start, up to where the Feed stands. partial says that the Feed began later.
func (f *Feed) WholeCause(partial bool, reread func(take func(block []byte)) error) []batch.Line {
	return f.streams[0].ExplainWhole(partial, reread).Lines
}

// Success returns, after Run, the lines that show with the DONE of a stream that has ended.
func (f *Feed) Success() []batch.Line {
	s := f.streams[0]
	return s.Success(true)
}

// EndsInCrash reports, within a turn or after Run, that a stream's last lines are a crash report.
func (f *Feed) EndsInCrash() bool {
	return slices.ContainsFunc(f.streams, func(s *stream) bool { return s.EndsInCrash() })
}

// Last returns, after Run, the last lines of each stream, last first.
func (f *Feed) Last() []batch.Line {
	var lists []cause.Explanation
	for _, s := range f.streams {
		lists = append(lists, cause.Explanation{Lines: s.Last()})
	}
	return Merge(lists...)
}

// Merge takes the first line of each explanation, the best first, then the second, and so on.
func Merge(explanations ...cause.Explanation) (lines []batch.Line) {
	slices.SortStableFunc(explanations, func(a, b cause.Explanation) int { return cmp.Compare(b.Score, a.Score) })
	for i := 0; len(explanations) > 0; i++ {
		explanations = slices.DeleteFunc(explanations, func(e cause.Explanation) bool { return i >= len(e.Lines) })
		for _, e := range explanations {
			lines = append(lines, e.Lines[i])
		}
	}
	return lines
}
