package cause

import (
	"bytes"
	"slices"
	"sync"

	"evt/batch"
	"evt/internal/text/kind"
	"evt/internal/text/line"
	"evt/internal/text/match"
)

const (
	// survivedBytes bounds what is shown of an error that a job survived.
	survivedBytes = 600
	// So that DONE is not kept waiting, so many different lines are judged, and so many reports are read.
	maxSuspects, maxReports = 1000, 20
)

// A search is what was found in the output of a job that went on.
type search struct {
	// survived shows the first crash report or compiler's error that counts, or is nil.
	survived []batch.Line
	// errors are the offsets of lines that tell of an error, and cleanUpTo is where the search stopped.
	errors    []int
	cleanUpTo int
}

// search looks through the output of a job that went on. A report that is indented or
// quoted is none that the job survived, nor is a crash before a passing tally.
func (f *Formats) search(log []byte, exclude *match.Matcher) search {
	found := search{cleanUpTo: len(log)}
	if f.errorHints == nil {
		f.errorHints = match.New(match.MustParse(errorWords...)...)
	}
	passedAt := sync.OnceValue(func() int { return f.lastPassingTally(log) })
	signals := map[kind.Kind]signal{}
	reports := 0
	for _, span := range f.errorHints.Lines(log) {
		text := log[span.Start:span.End]
		if exclude.Match(text) {
			continue
		}
		key, _ := kind.Of(head(text, shapeReach))
		key = key.Then(punctuationAndZeros(text)).Then(kind.Kind(indentOf(text)))
		signal, seen := signals[key]
		if !seen && len(signals) == maxSuspects {
			found.cleanUpTo = span.Start
			break
		}
		if !seen {
			signal = f.signalOf(f.bodyOf(text))
			signals[key] = signal
		}
		if signal.weight >= errorWeight || signal.shape == wrapper {
			found.errors = append(found.errors, span.Start)
		}
		if found.survived != nil || reports == maxReports || signal.weight < strong || isQuotation(f.bodyOf(text)) {
			continue
		}
		start := f.startOfSyntaxError(log, span.Start)
		if signal.shape == diagnosis || start >= passedAt() && f.startsCrash(log[start:]) {
			found.survived = f.reportAt(log, start, exclude)
			reports++
		}
	}
	return found
}

// startOfSyntaxError returns the offset of the place that Python, with no "Traceback", puts above the
// source and the message of a syntax error. For any other line it returns that line's own offset.
func (f *Formats) startOfSyntaxError(log []byte, message int) int {
	const mostAbove = 3
	at := message
	for range mostAbove {
		if at == 0 {
			break
		}
		end := at - 1
		at = lineStart(log, end)
		body := f.bodyOf(log[at:end])
		if indentOf(body) == 0 {
			break
		}
		if f.is(pythonFrame, body) && f.is(possibleCrash, body) {
			return at
		}
	}
	return message
}

// startsCrash reports text whose first line starts a crash report, or does so if frames follow, and they do.
func (f *Formats) startsCrash(text []byte) bool {
	var tracer *Tracer
	for _, one := range line.Forward(text) {
		var step Step
		switch {
		case tracer == nil:
			step = f.Crash(one)
			tracer = new(f.Follow(one))
		case line.Blank(one):
			continue
		default:
			step, _ = tracer.Next(one)
		}
		if step != MayJoin {
			return step == Joins
		}
	}
	return false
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
	const above = 60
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
	p.reports()
	r := p.readReport(start)
	// The last line of a traceback that was ignored looks like the first of another crash.
	e := &p.entries[start]
	endsTraceback := e.inner && e.inTrace && e.is(exception) && p.entries[start-1].indent > 0
	if r.softened || endsTraceback {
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
