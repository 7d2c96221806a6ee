package cause

import (
	"bytes"
	"slices"

	"evt/batch"
	"evt/internal/text/kind"
	"evt/internal/text/line"
	"evt/internal/text/match"
)

const (
	// survivedBytes bounds what is shown of an error that a job survived.
	survivedBytes = 600
	// maxSuspects bounds the different lines that are judged, so that DONE is not kept waiting.
	maxSuspects = 300
)

// A search is what was found in the output of a job that went on.
type search struct {
	// survived shows the first crash report or compiler's error that counts, or is nil.
	survived []batch.Line
	// errors are the offsets of lines that tell of an error, and cleanUpTo is where the search stopped.
	errors    []int
	cleanUpTo int
}

// Survived returns the first crash report or compiler's error in the output of a job that went on, in at
// most 600 bytes, or nil. A report that is indented or quoted does not count, nor a crash before a passing tally.
func (f *Formats) Survived(log []byte, exclude *match.Matcher) []batch.Line {
	return f.search(log, exclude).survived
}

func (f *Formats) search(log []byte, exclude *match.Matcher) search {
	found := search{cleanUpTo: len(log)}
	if f.errorHints == nil {
		f.errorHints = match.New(match.MustParse(errorWords...)...)
	}
	passedAt := -1
	// isError remembers lines by their kind.
	isError := map[kind.Kind]bool{}
	judged := 0
	for _, span := range f.errorHints.Lines(log) {
		text := log[span.Start:span.End]
		key, _ := kind.Of(head(text, shapeReach))
		key = key.Then(punctuationAndZeros(text)).Then(kind.Kind(indentOf(text)))
		if known, seen := isError[key]; seen && !known || exclude.Match(text) {
			continue
		}
		if judged++; judged > maxSuspects {
			found.cleanUpTo = span.Start
			break
		}
		body := f.bodyOf(text)
		signal := f.signalOf(body)
		isError[key] = signal.weight >= errorWeight || signal.shape == wrapper
		if !isError[key] {
			continue
		}
		found.errors = append(found.errors, span.Start)
		if found.survived != nil || signal.weight < strong || isQuotation(body) {
			continue
		}
		if signal.shape != diagnosis && passedAt < 0 {
			passedAt = f.lastPassingTally(log)
		}
		if signal.shape == diagnosis || span.Start >= passedAt && f.Crash(text) != Ends {
			found.survived = f.reportAt(log, span.Start, exclude)
		}
	}
	return found
}

// errorWords are in nearly every line that tells of an error. Most output has none, and then no other pattern is compiled.
var errorWords = []string{
	`(?i)error|fail|fatal|exception|panic|traceback|abort|killed|fault\b|undefined|denied|not found|no such|cannot|out of memory|overflow`,
	`ERR|SEVERE|CRITICAL|Unhandled|terminate called|core dumped|Illegal instruction|SIG[A-Z]+|\*\*\*|\.go:\d+:\d+: |multiple definition|[✕✗✖×❌]`,
}

// isQuotation reports a line that is indented, has the mark of a quotation or a diff, or stands in quotes.
func isQuotation(body []byte) bool {
	if bytes.IndexByte([]byte(" \t>|+-#\"'`"), body[0]) >= 0 {
		return true
	}
	before, _, found := bytes.Cut(body, []byte(pythonHeaderText))
	return found && bytes.ContainsAny(before, "\"'`")
}

// lastPassingTally returns the offset of the last line near a log's end that counts tests and no failure, or 0.
func (f *Formats) lastPassingTally(log []byte) int {
	end := endOf(log)
	for at, text := range line.Backward(end) {
		body := f.bodyOf(text)
		t, ok := parseTally(body)
		// gotestsum and ctest give only a total.
		if ok && t.ofTests && t.failed == 0 && t.passedOrRest() > 0 {
			return len(log) - len(end) + at
		}
	}
	return 0
}

// reportAt returns the lines of the crash report or compiler's error that starts at an offset, or nil if there is none.
func (f *Formats) reportAt(log []byte, offset int, exclude *match.Matcher) []batch.Line {
	const above = 4
	from, to := offset, offset
	for range above {
		from = lineStart(log, from-1)
	}
	for range farLines {
		to = lineEnd(log, to)
	}
	p := f.newPage([]piece{{text: log[from:to], offset: int64(from)}}, exclude)
	p.analyse()
	start := slices.IndexFunc(p.entries, func(e entry) bool { return e.offset == int64(offset) })
	if start < 0 {
		return nil
	}
	r := p.readReport(start)
	isCrash := r.traced || f.Crash(p.entries[start].text) == Joins
	if r.softened || r.shape != diagnosis && !isCrash {
		return nil
	}
	s := p.newSelection()
	s.gapless = true
	s.fits = false
	s.add(append([]int{start}, p.linesOf(p.newBlock(r))...), survivedBytes/3)
	var lines []batch.Line
	size := 0
	for _, l := range s.lines {
		if size+len(l.Text)+1 <= survivedBytes {
			lines = append(lines, l)
			size += len(l.Text) + 1
		}
	}
	return lines
}

// isClean reports that the log between two offsets was searched, and has no line that tells of an error.
func (s search) isClean(from, to int) bool {
	next, _ := slices.BinarySearch(s.errors, from)
	return to <= s.cleanUpTo && (next == len(s.errors) || s.errors[next] >= to)
}
