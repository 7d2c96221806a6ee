package poll

import (
	"slices"

	"evt/batch"
	"evt/internal/text/kind"
	"evt/internal/text/spell"
)

// Only so much of an answer is compared with the one before. Verdicts come from all of it.
const (
	maxAnswerLines = 100_000
	maxKeptBytes   = 8 << 20
)

// goneSource stands before a line that an answer has lost.
const goneSource = "gone"

// A comparison sets the selected lines of an answer against those of the one before.
type comparison struct {
	// unmatched counts the groups of the answer before, less those that have come again.
	unmatched map[kind.Kind]int
	// keys has one for each group of this answer, and fresh the groups that are new.
	keys       []kind.Kind
	fresh      [][]batch.Line
	freshBytes int
	// wants, if set, picks the new groups that are worth holding by their first line.
	wants func(text []byte) bool
	// inFresh says that the last group was new, and so is any part of it that follows.
	inFresh bool
	// lines counts the selected lines, of which skipped came past the limits.
	lines, skipped int

	// With keepsText, kept has the lines, so that the next answer can say which are gone.
	keepsText bool
	kept      []keptLine
	keptBytes int
}

type keptLine struct {
	key    kind.Kind
	text   []byte
	offset int64
}

func newComparison(previous []kind.Kind, keepsText bool) *comparison {
	c := &comparison{unmatched: map[kind.Kind]int{}, keepsText: keepsText}
	for _, key := range previous {
		c.unmatched[key]++
	}
	return c
}

// take holds a selected group until the probe turns out to be an answer.
func (c *comparison) take(group []batch.Line) {
	c.lines += len(group)
	if c.lines > maxAnswerLines || c.freshBytes >= maxKeptBytes {
		c.skipped += len(group)
		return
	}
	if key, ok := batch.Key(group, kind.Exact); ok {
		c.keys = append(c.keys, key)
		c.inFresh = !c.match(key)
		c.keep(key, group[0])
	}
	if !c.inFresh || c.wants != nil && !c.wants(group[0].Text) {
		return
	}
	group = slices.Clone(group)
	for i := range group {
		group[i].Text = slices.Clone(group[i].Text)
		c.freshBytes += len(group[i].Text)
	}
	c.fresh = append(c.fresh, group)
}

// match reports whether the answer before has an unmatched group with the key, and counts that one off.
func (c *comparison) match(key kind.Kind) bool {
	if c.unmatched[key] == 0 {
		return false
	}
	c.unmatched[key]--
	return true
}

func (c *comparison) keep(key kind.Kind, l batch.Line) {
	if c.keepsText && c.keptBytes < maxKeptBytes {
		c.kept = append(c.kept, keptLine{key, slices.Clone(l.Text), l.Offset})
		c.keptBytes += len(l.Text)
	}
}

// gone returns the lines of the answer before that this one lacks. Those whose
// text is not among previous, as after a re-arm, are only counted.
func (c *comparison) gone(previous []keptLine) [][]batch.Line {
	if c.skipped > 0 {
		return nil
	}
	var groups [][]batch.Line
	for _, l := range previous {
		if c.match(l.key) {
			groups = append(groups, []batch.Line{{Source: goneSource, Text: l.text, Offset: l.offset}})
		}
	}
	unknown := 0
	for _, count := range c.unmatched {
		unknown += count
	}
	if unknown > 0 {
		text := spell.Count(unknown, "line") + " of the answer before"
		groups = append(groups, []batch.Line{{Source: goneSource, Text: []byte(text), Offset: -1}})
	}
	return groups
}
