package cause

import (
	"bytes"
	"fmt"
	"slices"

	"evt/batch"
	"evt/internal/text/line"
	"evt/internal/text/match"
)

// Output within these bounds is shown whole with DONE.
const shortLines, shortBytes = 20, 1000

// Summary returns what is shown of a run that succeeded: all its output if that is short, and otherwise
// the runner's tally and the last lines, with notes at the cuts. The log is the end of that output, and
// partial says that there was more before it. cut reports that something was left out.
func (f *Formats) Summary(log []byte, partial bool, exclude *match.Matcher) (lines []batch.Line, cut bool) {
	p := f.lastPage(log, exclude, farLines)
	if len(p.entries) == 0 {
		return nil, partial
	}
	s := p.newSelection()
	// p.whole is false if the page starts within the log.
	whole := p.whole && !partial
	if whole && len(p.entries) <= shortLines {
		size := 0
		for i := range p.entries {
			size += len(s.shown(i, 2*shortBytes)) + 1
		}
		if size <= shortBytes {
			s.add(p.lastIndexes(shortLines), shortBytes)
			return s.lines, false
		}
	}
	s.fits = false
	s.add(p.finalCount(), otherWidth)
	if total := f.totalOfTallies(log, exclude); total != "" && !partial {
		s.noteAtEnd(total)
	}
	s.add(p.lastIndexes(lastLines), bestWidth)
	if whole && s.taken[0] {
		// Any cut is a gap between two lines, or within one, and is marked as such.
		return s.lines, true
	}
	// The note gives no count of the lines that are left out, since matches may be shown among them.
	note := batch.Line{Text: []byte("earlier lines are left out"), Offset: p.entries[0].offset + 1, Note: true}
	if whole {
		note.Text = fmt.Appendf(nil, "cut from %d lines", len(p.entries))
	}
	return append(s.lines, note), true
}

// lastIndexes returns the last few entries, last first.
func (p *page) lastIndexes(count int) []int {
	indexes := indexRange(max(0, len(p.entries)-count), len(p.entries))
	slices.Reverse(indexes)
	return indexes
}

// finalCount returns the lines of the last tally, last first. One of no tests, such as cargo prints for
// a crate without doc-tests, is passed over.
func (p *page) finalCount() (indexes []int) {
	for i := len(p.entries) - 1; i >= 0 && len(indexes) < lastLines; i-- {
		body := p.entries[i].body
		counts := bytes.ContainsAny(body, "0123456789") && p.formats.is(tally, body)
		if t, ok := parseTally(body); ok && t.ofTests && !t.ofPackage {
			counts = len(indexes) > 0 || t.passed+t.failed+t.total > 0 || t.onlyFailures
		}
		if counts {
			indexes = append(indexes, i)
		} else if len(indexes) > 0 {
			break
		}
	}
	return indexes
}

// Tally returns the runner's last count of tests, if the log's end has one.
func (f *Formats) Tally(log []byte, exclude *match.Matcher) (lines []batch.Line) {
	p := f.lastPage(log, exclude, farLines)
	s := selection{page: p, newest: len(p.entries) - 1}
	for _, i := range p.finalCount() {
		lines = append(lines, batch.Line{Text: s.shown(i, otherWidth), Offset: p.entries[i].offset})
	}
	return lines
}

// totalOfTallies adds up the tallies that are like the last one, as cargo test prints one for each
// test program, and go test one for each package. It is "" unless there are several.
func (f *Formats) totalOfTallies(log []byte, exclude *match.Matcher) string {
	last, word := f.lastTestCount(log, exclude)
	if word == nil {
		return ""
	}
	var tallies, passed, failed int
	// The search for a word spares most lines the parser.
	for at := 0; ; {
		found := bytes.Index(log[at:], word)
		if found < 0 {
			break
		}
		start := lineStart(log, at+found)
		at = lineEnd(log, at+found)
		text := log[start : at-1]
		t, ok := parseTally(f.bodyOf(text))
		if ok && t.ofPackage == last.ofPackage && t.unit() == last.unit() && !exclude.Match(text) {
			tallies++
			passed += t.passedOrRest()
			failed += t.failed
		}
	}
	switch {
	case tallies < 2:
		return ""
	case last.ofPackage:
		return fmt.Sprintf("in all: %d packages passed, %d failed", passed, failed)
	}
	return fmt.Sprintf("in all %d tallies: %d passed, %d failed", tallies, passed, failed)
}

// lastTestCount returns the last line near a log's end that counts the tests that passed or ran,
// and a word that all such lines have. The word is nil if there is none.
func (f *Formats) lastTestCount(log []byte, exclude *match.Matcher) (last testTally, word []byte) {
	for _, text := range line.Backward(endOf(log)) {
		body := f.bodyOf(text)
		t, ok := parseTally(body)
		if !ok || !t.ofTests || t.onlyFailures || exclude.Match(text) {
			continue
		}
		if t.ofPackage {
			return t, []byte("\t")
		}
		for _, word := range []string{"pass", "Pass", "fail", "Fail", "Ran "} {
			if bytes.Contains(body, []byte(word)) {
				return t, []byte(word)
			}
		}
	}
	return testTally{}, nil
}
