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
		explanations = append(explanations, s.Explain(s.unfinished))
	}
	return Merge(explanations...)
}

// Last returns, after Run, the last lines of each stream, last first.
func (f *Feed) Last() []batch.Line {
	var lists []cause.Explanation
	for _, s := range f.streams {
		lists = append(lists, cause.Explanation{Lines: s.Last(s.unfinished)})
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
