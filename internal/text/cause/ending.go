package cause

import (
	"evt/batch"
	"evt/internal/text/line"
	"evt/internal/text/match"
)

// endReach is how much of a log's end is searched for its last report.
const endReach = 64 << 10

// endOf returns the whole lines at the end of a log.
func endOf(log []byte) []byte {
	if len(log) <= endReach {
		return log
	}
	return log[lineEnd(log, len(log)-endReach-1):]
}

// EndsInCrash reports that a crash report ends within the log's last lines.
func (f *Formats) EndsInCrash(log []byte, exclude *match.Matcher) bool {
	// A launcher may add a line or two of its own.
	const afterwords = 2
	var tracer *Tracer
	linesSince := afterwords + 1
	for _, text := range line.Forward(endOf(log)) {
		if line.Blank(text) || exclude.Match(text) {
			continue
		}
		step := Ends
		if tracer != nil {
			step, _ = tracer.Next(text)
		}
		if step == Ends {
			tracer = nil
			step = f.Crash(text)
		}
		if step != Ends && tracer == nil {
			tracer = new(f.Follow(text))
		}
		linesSince++
		if step == Joins {
			linesSince = 0
		}
	}
	return linesSince <= afterwords
}

// Around returns lines after the one at offset, and then those before it, the nearest first.
func Around(log []byte, offset, before, after int, exclude *match.Matcher) []batch.Line {
	wanted := func(text []byte) bool { return !line.Blank(text) && !exclude.Match(text) }
	offset = min(offset, len(log))
	var below, above []batch.Line
	for at, text := range line.Forward(log[offset:]) {
		if len(below) == after {
			break
		}
		if at > 0 && wanted(text) {
			below = append(below, batch.Line{Text: text, Offset: int64(offset + at)})
		}
	}
	for at, text := range line.Backward(log[:offset]) {
		if len(above) == before {
			break
		}
		if wanted(text) {
			above = append(above, batch.Line{Text: text, Offset: int64(at)})
		}
	}
	return batch.Masked(append(below, above...))
}

// Last returns the last few lines of a block that say something, last first.
func (f *Formats) Last(log []byte, exclude *match.Matcher) []batch.Line {
	return f.lastPage(log, exclude, lastLines).last()
}

// lastPage returns a page of the end of a log, with at least so many entries if they can be found.
func (f *Formats) lastPage(log []byte, exclude *match.Matcher, entries int) *page {
	start := len(log)
	// A progress bar or excluded lines may fill the end.
	for lines := 2 * entries; ; lines *= 4 {
		for n := 0; n < lines && start > 0; n++ {
			start = lineStart(log, start-1)
		}
		p := f.newPage([]piece{{text: log[start:], offset: int64(start)}}, exclude)
		if len(p.entries) >= entries || start == 0 || lines > tailLines/2 {
			return p
		}
	}
}

// last returns the last few lines of a page that has not been analysed, last first.
func (p *page) last() (lines []batch.Line) {
	s := selection{page: p, newest: len(p.entries) - 1}
	for _, i := range p.lastIndexes(lastLines) {
		lines = append(lines, batch.Line{Text: s.shown(i, bestWidth), Offset: p.entries[i].offset})
	}
	return lines
}
