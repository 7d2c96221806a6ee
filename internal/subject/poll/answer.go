package poll

import (
	"cmp"
	"slices"

	"evt/batch"
	"evt/internal/kind"
	"evt/internal/line"
	"evt/internal/scan"
	"evt/internal/subject"
)

// Only so much of an answer is compared with the one before. Verdicts come from all of it.
const (
	maxAnswerLines = 100_000
	maxFreshBytes  = 8 << 20
)

// errorOffset puts a probe's standard error after its standard output.
const errorOffset = 1 << 60

// answer is what one run of a probe has printed, in bounded memory.
type answer struct {
	rules          *scan.Rules
	output, errors *scan.Scanner
	// previous has the selected lines of the last answer that was not empty.
	previous map[kind.Kind]bool

	done, failed               *batch.Line
	waiting, spoke, complained bool
	cut                        bool
	digest                     kind.Kind

	// selected has a key for each group, and fresh the groups that previous lacks.
	selected          []kind.Kind
	fresh             [][]batch.Line
	freshBytes        int
	taken, uncompared int
	lastFresh         bool
}

// newAnswer returns an answer whose lines have offsets from start on.
func newAnswer(rules *scan.Rules, previous []kind.Kind, start int64) *answer {
	a := &answer{rules: rules, previous: map[kind.Kind]bool{}}
	for _, key := range previous {
		a.previous[key] = true
	}
	a.output, a.errors = scan.NewScanner(rules, "", true, a.take), scan.NewScanner(rules, "", true, nil)
	a.output.StartAt(start)
	a.errors.StartAt(errorOffset)
	return a
}

func (a *answer) readOutput(text subject.Text) {
	block := text.Block
	find := func(found **batch.Line, first func([]byte) *batch.Line) {
		if *found == nil {
			if *found = first(block); *found != nil {
				(*found).Offset += a.output.Offset()
			}
		}
	}
	find(&a.done, a.rules.FirstDone)
	find(&a.failed, a.rules.FirstFailed)
	a.waiting = a.waiting || a.rules.HasWaiting(block)
	a.spoke, a.cut = a.spoke || !line.Blank(block), a.cut || text.Cut
	for _, text := range line.Forward(block) {
		if !a.rules.Ignores(text) {
			a.digest = a.digest.Then(kind.Exact(text))
		}
	}
	a.output.Scan(block)
}

func (a *answer) readErrors(text subject.Text) {
	a.errors.Skip(text.Block)
	a.complained = a.complained || !line.Blank(text.Block)
}

// take holds a selected group until the probe turns out to be an answer.
func (a *answer) take(group []batch.Line) {
	if a.taken += len(group); a.taken > maxAnswerLines || a.freshBytes >= maxFreshBytes {
		a.uncompared += len(group)
		return
	}
	if key, ok := batch.Key(group, kind.Exact); ok {
		a.selected, a.lastFresh = append(a.selected, key), !a.previous[key]
	}
	if !a.lastFresh {
		return
	}
	group = slices.Clone(group)
	for i := range group {
		group[i].Text = slices.Clone(group[i].Text)
		a.freshBytes += len(group[i].Text)
	}
	a.fresh = append(a.fresh, group)
}

// freshWith returns the answer's new lines, with the deciding one, if any, in its place.
func (a *answer) freshWith(deciding *batch.Line) []batch.Line {
	lines := slices.Concat(a.fresh...)
	if deciding == nil {
		return lines
	}
	i, found := slices.BinarySearchFunc(lines, deciding.Offset, func(l batch.Line, offset int64) int { return cmp.Compare(l.Offset, offset) })
	if !found {
		return slices.Insert(lines, i, *deciding)
	}
	lines[i].Deciding = true
	return lines
}

func (a *answer) cause() []batch.Line {
	return subject.Merge(a.output.Explain(nil), a.errors.Explain(nil))
}

// last returns the end of the probe's error, if that is what matters, or else of its output.
func (a *answer) last(failed bool) []batch.Line {
	if failed && a.complained {
		return a.errors.Last(nil)
	}
	return a.output.Last(nil)
}
