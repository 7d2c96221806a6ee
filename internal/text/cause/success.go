package cause

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"evt/batch"
	"evt/internal/text/kind"
	"evt/internal/text/line"
	"evt/internal/text/match"
	"evt/internal/text/spell"
)

// Output within these bounds is shown whole with DONE.
const shortLines, shortBytes = 20, 1000

// A Summary is what is shown of a run that succeeded.
type Summary struct {
	Lines []batch.Line
	// Survived says that they have a crash report or a compiler's error.
	Survived bool
}

// SummaryOptions say what a Summary is to have.
type SummaryOptions struct {
	// Brief leaves out the last lines and the notes, for a job that has a done line to show.
	Brief bool
	// FindsErrors asks for the search for an error that the job survived.
	FindsErrors bool
	// Partial says that there was more output before the log.
	Partial bool
}

// Summary returns all of a run's output if that is short. Otherwise it returns an error that
// the run survived, the runner's tally and the last lines, with a note at each cut.
func (f *Formats) Summary(log []byte, options SummaryOptions, exclude *match.Matcher) Summary {
	p := f.lastPage(log, exclude, farLines)
	if len(p.entries) == 0 {
		return Summary{}
	}
	var found search
	if options.FindsErrors {
		found = f.search(log, exclude)
	}
	summary := Summary{Survived: found.survived != nil}
	s := p.newSelection()
	s.gapless = true
	// p.whole is false if the page starts within the log.
	if p.whole && !options.Partial && !options.Brief && s.isShort() {
		s.add(p.lastIndexes(shortLines), shortBytes)
		summary.Lines = s.lines
		return summary
	}
	s.fits = false
	s.lines = found.survived
	s.add(p.finalCount(), otherWidth)
	if options.Brief {
		summary.Lines = s.lines
		return summary
	}
	if total := f.totalOfTallies(log, exclude); total != "" && !options.Partial {
		s.noteAtEnd(total)
	}
	s.add(p.lastIndexes(lastLines), bestWidth)
	summary.Lines = slices.Concat(s.lines, f.notesAtCuts(log, s.lines, found, options.Partial, exclude))
	return summary
}

func (s *selection) isShort() bool {
	if len(s.entries) > shortLines {
		return false
	}
	size := 0
	for i := range s.entries {
		size += len(s.shown(i, 2*shortBytes)) + 1
	}
	return size <= shortBytes
}

// notesAtCuts says what is left out before each of the lines that are shown. The lines that a report loses
// within it, such as a library's frames, get no note.
func (f *Formats) notesAtCuts(log []byte, shown []batch.Line, found search, partial bool, exclude *match.Matcher) (notes []batch.Line) {
	var starts, ofReport []int
	for i, l := range shown {
		if !l.Note {
			starts = append(starts, int(l.Offset))
		}
		if i < len(found.survived) {
			ofReport = append(ofReport, int(l.Offset))
		}
	}
	slices.Sort(starts)
	from := 0
	for _, to := range slices.Compact(starts) {
		inReport := len(ofReport) > 0 && slices.Min(ofReport) < to && to <= slices.Max(ofReport)
		note := batch.Line{Offset: int64(to - 1), Note: true}
		cut := f.describe(log[from:to], exclude)
		switch {
		case from == 0 && partial:
			note.Text = []byte("earlier lines are left out")
		case cut.lines == 0, inReport:
		case cut.lines == 1 && len(cut.last) <= shortLine:
			note = batch.Line{Text: masked(cut.last), Offset: int64(from + cut.lastAt)}
		case cut.alike && cut.lines > 1:
			note.Text = fmt.Appendf(nil, "%d lines like: %s", cut.lines, batch.Clip(masked(bytes.TrimSpace(cut.last)), 0, 0, shortLine))
		case found.isClean(from, to):
			note.Text = []byte(spell.Count(cut.lines, "line") + ", in which evt recognised no error")
		default:
			note.Text = []byte(spell.Count(cut.lines, "line"))
		}
		if note.Text != nil {
			notes = append(notes, note)
		}
		from = lineEnd(log, to)
	}
	return notes
}

// A cut is some lines that are left out. alike says that they differ only in numbers.
type cut struct {
	lines  int
	alike  bool
	last   []byte
	lastAt int
}

func (f *Formats) describe(text []byte, exclude *match.Matcher) cut {
	c := cut{alike: true}
	var first kind.Kind
	for at, one := range line.Forward(text) {
		if line.Blank(one) || exclude.Match(one) {
			continue
		}
		if c.alike {
			this, _ := kind.Of(head(one, shapeReach))
			first = cmp.Or(first, this)
			c.alike = this == first
		}
		c.lines++
		c.last = one
		c.lastAt = at
	}
	c.last = f.withoutTime(head(c.last, shapeReach))
	return c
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
