package batch

import (
	"cmp"
	"maps"
	"slices"
	"sort"

	"evt/internal/text/kind"
)

// A Measure gives printed sizes, which only the renderer knows.
type Measure interface {
	// Line is the least that showing the line adds.
	Line(Line) int
	// Event is the exact size of the event that shows these lines.
	Event([]Line) int
}

// Choose returns the lines to show, in their order, so that the event keeps to
// the line limit and to budget bytes (0 is no limit). evidence lists further
// lines that explain a verdict, the most telling first.
func (b *Batch) Choose(evidence []Line, budget int, measure Measure) []Line {
	if b.unlimited() && len(evidence) == 0 {
		return b.head
	}
	candidates := b.candidates(evidence)
	candidates = withoutLesserBlocks(candidates, candidates)
	arrange := func(lines []Line) []Line { return inOrder(lines, len(evidence) > 0) }
	if !exceeds(len(candidates), b.limits.Lines) {
		if all := arrange(candidates); budget == 0 || measure.Event(all) <= budget {
			return all
		}
	}
	chosen := b.fill(candidates, budget, measure, arrange)
	if fewer := withoutLesserBlocks(candidates, chosen); len(fewer) < len(candidates) {
		return b.fill(fewer, budget, measure, arrange)
	}
	return chosen
}

// fill takes candidates while there is room. A block comes whole or not at all, and only after those
// before it, with which it may share a line such as the name of a file.
func (b *Batch) fill(candidates []Line, budget int, measure Measure, arrange func([]Line) []Line) []Line {
	var chosen [][]Line
	count := 0
	size := measure.Event(nil)
	lacksBlock := map[string]bool{}
	for _, unit := range units(candidates) {
		first := unit[0]
		if count > 0 && count == b.limits.Lines {
			break
		}
		if first.Block > 1 && !first.Selected() && lacksBlock[first.Source] {
			continue
		}
		cost := 0
		for _, line := range unit {
			cost += measure.Line(line)
		}
		if exceeds(count+len(unit), b.limits.Lines) || exceeds(size+cost, budget) {
			lacksBlock[first.Source] = lacksBlock[first.Source] || first.Block > 0
			continue
		}
		chosen = append(chosen, unit)
		count += len(unit)
		size += cost
	}
	// Line gives only the least cost: notes and JSON wrappers may push the last ones out.
	fitting := sort.Search(len(chosen), func(n int) bool {
		return exceeds(measure.Event(arrange(slices.Concat(chosen[:n+1]...))), budget)
	})
	return arrange(slices.Concat(chosen[:fitting]...))
}

// candidates lists each line that may be shown once, the most needed first.
func (b *Batch) candidates(evidence []Line) []Line {
	pending := slices.Clone(b.deciding)
	if len(b.head) > 0 {
		pending = append(pending, b.head[0])
	}
	if b.last.Selected() {
		pending = append(pending, b.last)
	}
	pending = append(pending, b.rarestFirst()...)
	rest := slices.Clone(b.head)
	slices.SortStableFunc(rest, func(x, y Line) int { return cmp.Compare(x.Detail, y.Detail) })
	pending = slices.DeleteFunc(append(pending, rest...), func(line Line) bool { return line.Folded })

	type place struct {
		source string
		offset int64
	}
	selected := map[place]Line{}
	for _, line := range pending {
		selected[place{line.Source, line.Offset}] = line
	}
	for _, line := range evidence {
		if original, ok := selected[place{line.Source, line.Offset}]; ok {
			original.Number = line.Number
			original.Above = line.Above
			original.Block = line.Block
			selected[place{line.Source, line.Offset}] = original
		}
	}
	var candidates []Line
	taken := map[place]bool{}
	// takeFirst takes the first of lines that is new, and returns those after it.
	takeFirst := func(lines []Line) []Line {
		for i, line := range lines {
			if at := (place{line.Source, line.Offset}); !taken[at] {
				if original, ok := selected[at]; ok {
					line = original
				}
				candidates = append(candidates, line)
				taken[at] = true
				return lines[i+1:]
			}
		}
		return nil
	}
	// Taking turns keeps a flood of matches and a long cause from starving each other.
	takeFirst(b.deciding)
	for len(pending)+len(evidence) > 0 {
		evidence = takeFirst(evidence)
		pending = takeFirst(pending)
	}
	return candidates
}

func (b *Batch) rarestFirst() []Line {
	samples := slices.SortedFunc(maps.Values(b.samples), func(x, y *sample) int {
		return cmp.Or(
			cmp.Compare(x.line.Detail, y.line.Detail),
			cmp.Compare(x.count, y.count),
			cmp.Compare(*x.familyCount, *y.familyCount),
			cmp.Compare(x.line.number, y.line.number),
		)
	})
	// One line of each family goes first, or a family whose every line is
	// unique would crowd out a line that came twice.
	var firsts, others []Line
	seen := map[kind.Kind]bool{}
	for _, s := range samples {
		if s.line.Detail == 0 && !seen[s.family] {
			firsts = append(firsts, s.line)
			seen[s.family] = true
		} else {
			others = append(others, s.line)
		}
	}
	return append(firsts, others...)
}

func inOrder(lines []Line, withEvidence bool) []Line {
	return slices.SortedFunc(slices.Values(lines), func(x, y Line) int {
		if withEvidence {
			return cmp.Or(cmp.Compare(x.Source, y.Source), cmp.Compare(x.Offset, y.Offset))
		}
		return cmp.Compare(x.number, y.number)
	})
}
