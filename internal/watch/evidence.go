package watch

import (
	"cmp"
	"slices"

	"evt/batch"
	"evt/internal/cause"
)

// cause returns the lines that explain a failure, the most telling first.
func (w *watch) cause() []batch.Line {
	var explanations []cause.Explanation
	for _, s := range w.streams {
		if w.decided == nil || w.decided == s {
			explanations = append(explanations, s.Explain(s.unfinished))
		}
	}
	if w.Probe != nil {
		explanations = append(explanations, w.poll.explainErrors())
	}
	slices.SortStableFunc(explanations, func(a, b cause.Explanation) int { return cmp.Compare(b.Score, a.Score) })
	var lists [][]batch.Line
	for _, e := range explanations {
		lists = append(lists, e.Lines)
	}
	return interleave(lists)
}

func (w *watch) lastLines() []batch.Line {
	if w.Probe != nil {
		return w.poll.last
	}
	var lists [][]batch.Line
	for _, s := range w.streams {
		lists = append(lists, s.Last(s.unfinished))
	}
	return interleave(lists)
}

// interleave takes the first line of each list, then the second, and so on.
func interleave(lists [][]batch.Line) (lines []batch.Line) {
	for i := 0; len(lists) > 0; i++ {
		lists = slices.DeleteFunc(lists, func(list []batch.Line) bool { return i >= len(list) })
		for _, list := range lists {
			lines = append(lines, list[i])
		}
	}
	return lines
}
