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

// Tally returns the runner's last count of tests, if the log ends with one.
func (k *Knowledge) Tally(log []byte, exclude *match.Matcher) []batch.Line { return nil }

// A Digest stands for a log of any size.
type Digest struct {
	k       *Knowledge
	exclude *match.Matcher
	log     []byte
}

// NewDigest returns an empty Digest.
func (k *Knowledge) NewDigest(exclude *match.Matcher) *Digest { return &Digest{k: k, exclude: exclude} }

// Add takes a block.
func (d *Digest) Add(block []byte) { d.log = append(d.log, block...) }

// Size counts the bytes added.
func (d *Digest) Size() int64 { return int64(len(d.log)) }

// Explain explains.
func (d *Digest) Explain() Explanation { return d.k.Explain(d.log, d.exclude) }
