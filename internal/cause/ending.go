package cause

import (
	"bytes"
	"slices"

	"evt/batch"
	"evt/internal/line"
	"evt/internal/match"
)

// endReach is how much of a log's end is searched for its last report.
const endReach = 64 << 10

// endOf returns the whole lines at the end of a log, and where they start.
func endOf(log []byte) (end []byte, start int) {
	if start = max(0, len(log)-endReach); start > 0 {
		start += bytes.IndexByte(log[start-1:], '\n')
	}
	return log[start:], start
}

// EndsInCrash reports that a crash report ends within the log's last lines.
func (k *Knowledge) EndsInCrash(log []byte, exclude *match.Matcher) bool {
	// A launcher may add a line or two of its own.
	const afterwords = 2
	end, _ := endOf(log)
	var tracer *Tracer
	since := afterwords + 1
	for _, text := range line.Forward(end) {
		if line.Blank(text) || exclude.Match(text) {
			continue
		}
		step := Ends
		if tracer != nil {
			step, _ = tracer.Next(text)
		}
		if step == Ends {
			if step, tracer = k.Crash(text), nil; step != Ends {
				tracer = new(k.Follow(text))
			}
		}
		if since++; step == Joins {
			since = 0
		}
	}
	return since <= afterwords
}

// Around returns lines after the one at offset, and then those before it, the nearest first.
func Around(log []byte, offset, before, after int, exclude *match.Matcher) (lines []batch.Line) {
	add := func(offset int, text []byte, left *int) {
		if !line.Blank(text) && !exclude.Match(text) {
			lines, *left = append(lines, batch.Line{Text: slices.Clone(text), Offset: int64(offset)}), *left-1
		}
	}
	offset = min(offset, len(log))
	for at, text := range line.Forward(log[offset:]) {
		if after == 0 {
			break
		} else if at > 0 {
			add(offset+at, text, &after)
		}
	}
	for at, text := range line.Backward(log[:offset]) {
		if before == 0 {
			break
		}
		add(at, text, &before)
	}
	return lines
}

// Last returns the last few lines of a block that say something, last first.
func (k *Knowledge) Last(log []byte, exclude *match.Matcher) []batch.Line {
	// A progress bar or excluded lines may fill the end; so may lines that are long.
	for lines, start := 16, len(log); ; lines *= 16 {
		for n := 0; n < lines && start > 0; n++ {
			start = lineStart(log, start-1)
		}
		if p := k.newPage([]piece{{text: log[start:], offset: int64(start)}}, exclude); len(p.entries) >= lastLines || start == 0 || lines > tailLines/16 {
			return p.last()
		}
	}
}

func (p *page) last() []batch.Line {
	c := p.newClaims()
	for i := len(p.entries) - 1; i >= max(0, len(p.entries)-lastLines); i-- {
		c.add([]part{{index: i}}, bestWidth)
		// They follow each other, and other lines beside them have no numbers.
		c.lines[len(c.lines)-1].Number = 0
	}
	return c.lines
}

// Tally returns the runner's last count of tests, if the log's end has one.
func (k *Knowledge) Tally(log []byte, exclude *match.Matcher) (lines []batch.Line) {
	end, start := endOf(log)
	looked := 0
	for offset, text := range line.Backward(end) {
		if line.Blank(text) || exclude.Match(text) {
			continue
		}
		counts := bytes.ContainsAny(text, "0123456789") && k.is(tally, k.bodyOf(text))
		if looked++; !counts && len(lines) > 0 || len(lines) == lastLines || looked > farLines {
			break
		} else if counts {
			lines = append(lines, batch.Line{Text: batch.Clip(squeezed(text), 0, 0, otherWidth), Offset: int64(start + offset)})
		}
	}
	return lines
}
