package watch

import (
	"slices"

	"evt/batch"
	"evt/internal/kind"
	"evt/internal/line"
	"evt/internal/scan"
)

// Only so much of an answer is compared with the one before. Verdicts come from all of it.
const (
	maxAnswerLines = 100_000
	maxFreshBytes  = 8 << 20
)

// answer is what the running probe has printed so far, in bounded memory.
type answer struct {
	// previous is the selected lines of the last answer that was not empty.
	previous map[kind.Kind]bool

	done, failed *batch.Line
	waiting      bool
	empty        bool
	digest       kind.Kind

	// selected has a key for each group, and fresh the groups that previous lacks.
	selected          []kind.Kind
	fresh             [][]batch.Line
	freshBytes        int
	taken, uncompared int
	lastFresh         bool
}

// read takes a block of the answer that starts at offset.
func (a *answer) read(rules *scan.Rules, block []byte, offset int64) {
	find := func(found **batch.Line, first func([]byte) *batch.Line) {
		if *found == nil {
			if *found = first(block); *found != nil {
				(*found).Offset += offset
			}
		}
	}
	find(&a.done, rules.FirstDone)
	find(&a.failed, rules.FirstFailed)
	a.waiting = a.waiting || rules.HasWaiting(block)
	a.empty = a.empty && line.Blank(block)
	for _, text := range line.Forward(block) {
		if !rules.Ignores(text) {
			a.digest = a.digest.Then(kind.Exact(text))
		}
	}
}

// take holds a selected group until the probe turns out to be an answer.
func (a *answer) take(group []batch.Line) {
	if a.taken += len(group); a.taken > maxAnswerLines || a.freshBytes >= maxFreshBytes {
		a.uncompared += len(group)
		return
	}
	if key, ok := scan.Key(group, kind.Exact); ok {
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
