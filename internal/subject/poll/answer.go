package poll

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"evt/batch"
	"evt/internal/field"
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
	// previous counts the selected lines of the last answer that was not empty, less those met again.
	previous map[kind.Kind]int
	// held is the output for as long as it may be one JSON document. If it is, document is all of it on one line.
	held     field.Document
	document []byte
	// misplaced names a flag whose pattern matched on standard error.
	misplaced string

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
	a := &answer{rules: rules, previous: map[kind.Kind]int{}}
	for _, key := range previous {
		a.previous[key]++
	}
	a.output, a.errors = scan.NewScanner(rules, "", true, a.take), scan.NewScanner(rules, "", true, nil)
	a.output.StartAt(start)
	a.errors.StartAt(errorOffset)
	return a
}

// readOutput holds the output back for as long as it may be one JSON document.
func (a *answer) readOutput(text line.Text) {
	a.cut = a.cut || text.Cut
	if len(a.rules.Conditions()) > 0 && a.held.Hold(text.Block) {
		return
	}
	a.release()
	a.readLines(text.Block)
}

func (a *answer) release() {
	for _, block := range a.held.Release() {
		a.readLines(block)
	}
}

// finish ends the output.
func (a *answer) finish() {
	a.document = a.held.OneLine()
	a.rules.InDocument = a.document != nil
	a.release()
	a.output.Flush()
	a.rules.InDocument = false
	if a.document == nil {
		return
	}
	matches, done, failed := a.rules.TestDocument(a.document, time.Now())
	whole := batch.Line{Text: a.document, Offset: a.output.Offset() - 1}
	if matches {
		a.take([]batch.Line{whole})
	}
	if whole.Deciding = true; done && a.done == nil {
		a.done = &whole
	}
	if failed && a.failed == nil {
		a.failed = &whole
	}
}

func (a *answer) readLines(block []byte) {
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
	a.spoke = a.spoke || !line.Blank(block)
	for _, text := range line.Forward(block) {
		if !a.rules.Ignores(text) {
			a.digest = a.digest.Then(kind.Exact(text))
		}
	}
	a.rules.AuditAnswer(block, time.Now())
	a.output.Scan(block)
}

func (a *answer) readErrors(text line.Text) {
	a.errors.Skip(text.Block)
	a.complained = a.complained || !line.Blank(text.Block)
	if a.rules.FirstFailed(text.Block) != nil {
		a.misplaced = "--failed"
	} else if a.rules.FirstDone(text.Block) != nil {
		a.misplaced = "--done"
	}
}

// take holds a selected group until the probe turns out to be an answer.
func (a *answer) take(group []batch.Line) {
	if a.taken += len(group); a.taken > maxAnswerLines || a.freshBytes >= maxFreshBytes {
		a.uncompared += len(group)
		return
	}
	if key, ok := batch.Key(group, kind.Exact); ok {
		a.selected, a.lastFresh = append(a.selected, key), a.previous[key] <= 0
		a.previous[key]--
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
	return subject.Merge(a.output.Explain(), a.errors.Explain())
}

// last returns the end of the probe's output, and of its error if that may matter.
func (a *answer) last(failed bool) []batch.Line {
	if failed || a.misplaced != "" {
		return append(a.errors.Last(), a.output.Last()...)
	}
	return a.output.Last()
}

// obstacles says what keeps the answer from deciding.
func (a *answer) obstacles() (obstacles []string) {
	if a.misplaced != "" {
		obstacles = append(obstacles, a.misplaced+" matched only on standard error, which patterns do not see; to include it, run the probe as sh -c '… 2>&1'")
	}
	if a.held.TooLong() {
		obstacles = append(obstacles, fmt.Sprintf("the answer is over %d MiB, so it is not read as one JSON document", field.MaxDocumentBytes>>20))
	}
	return append(obstacles, a.rules.Audit.Missing()...)
}
