package emit

import (
	"cmp"
	"slices"
	"strings"

	"evt/batch"
	"evt/internal/text/spell"
)

// withClosingNotes returns the event's lines with the words of each closing note, and reports that
// they account for the whole output.
func (e Event) withClosingNotes() (lines []batch.Line, accounted bool) {
	isClosing := func(l batch.Line) bool { return l.Account != nil }
	if !slices.ContainsFunc(e.Lines, isClosing) {
		return e.Lines, false
	}
	lines = slices.Clone(e.Lines)
	accounted = true
	for i, l := range lines {
		if isClosing(l) {
			note, complete := e.closingNote(l.Account, l.Source)
			lines[i].Text = []byte(Inert(note))
			accounted = accounted && complete
		}
	}
	return lines, accounted
}

// closingNote says what is known of the lines of a source that are not shown. Each of its halves stands by itself.
func (e Event) closingNote(account *batch.Account, source string) (note string, complete bool) {
	missing, leftOut := account.Missing(e.Lines, source)
	var halves []string
	switch {
	case account.Counted > 0 && !slices.ContainsFunc(missing, func(b batch.Block) bool { return b.OfTest }):
		halves = append(halves, "the runner counted "+spell.Count(account.Counted, "failure")+", shown above")
	case account.Failed > 0:
		halves = append(halves, spell.Count(account.Failed, "test")+" failed")
	}
	rest := account.Lines
	for _, l := range e.Lines {
		if l.Source == source && !l.Note {
			rest--
		}
	}
	others := "the other " + spell.Count(max(0, rest), "line")
	switch {
	case leftOut > 0:
		halves = append(halves, e.leftOut(account, missing, leftOut))
	case account.Vouches:
		halves = append(halves, "evt recognised no other failed test, crash or compiler error in "+others)
		complete = true
	default:
		halves = append(halves, "there may be other causes in the lines that are left out")
	}
	note = strings.Join(halves, "; ")
	if source != "" {
		note = source + ": " + note
	}
	return note, complete
}

// leftOut counts and names the causes that are not shown, and says how to see them.
func (e Event) leftOut(account *batch.Account, missing []batch.Block, count int) string {
	const nameBytes = 160
	var names []string
	size := 0
	for _, block := range missing {
		if size += len(block.Name) + len(", "); size > nameBytes {
			break
		}
		if block.Name != "" {
			names = append(names, block.Name)
		}
	}
	text := spell.Count(count, "more cause") + " left out"
	if len(names) > 0 && len(names) < count {
		names = append(names, spell.Ellipsis)
	}
	if len(names) > 0 {
		text += ": " + strings.Join(names, ", ")
	}
	command := "evt why --no-limits on the log"
	if e.Verdict != nil && e.Verdict.Job != "" {
		command = "evt why --no-limits " + e.Verdict.Job
	}
	return text + "; see " + cmp.Or(account.Command, command)
}
