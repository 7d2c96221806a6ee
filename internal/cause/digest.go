package cause

import (
	"bytes"
	"cmp"
	"iter"
	"slices"

	"evt/internal/kind"
	"evt/internal/line"
	"evt/internal/match"
)

const (
	// So much of a log's end is kept whole.
	tailBytes, tailLines = 512 << 10, 6000
	// The excerpts from before that keep within maxExcerptBytes, the lightest going first.
	maxExcerptBytes = 1 << 20
	// An excerpt reaches this far from its line: further above the end of a step, and below the start of a crash.
	nearLines, farLines = 20, 300
	reachBytes          = 32 << 10
	// Of the lines that one search proposes in a piece of the log, so many at each end are judged.
	maxJudged = 40
	maxKinds  = 50_000
)

// A piece is whole lines of the log.
type piece struct {
	text []byte
	// offset is where it starts in the log, and number counts the lines before it.
	offset int64
	number int
	weight int
}

// A Digest stands for a log of any size, in bounded memory: it keeps the end, and
// of the rest the lines around the weightiest signs of trouble.
type Digest struct {
	k       *Knowledge
	exclude *match.Matcher
	// The first sifted bytes of recent are there only as context for what follows.
	recent piece
	sifted int

	excerpts     []piece
	excerptBytes int
	// searches find the lines to judge, each with an allowance of its own, so that
	// a storm of lesser ones hides no crash.
	searches []*match.Matcher
	met      map[kind.Kind]int
}

// NewDigest returns an empty Digest. Lines that exclude matches are left out.
func (k *Knowledge) NewDigest(exclude *match.Matcher) *Digest {
	return &Digest{k: k, exclude: exclude, met: map[kind.Kind]int{}}
}

// Size counts the bytes added.
func (d *Digest) Size() int64 { return d.recent.offset + int64(len(d.recent.text)) }

// Add takes a block.
func (d *Digest) Add(block []byte) {
	for len(block) > 0 {
		size := lineEnd(block, line.BlockSize)
		d.recent.text, block = append(d.recent.text, block[:size]...), block[size:]
		if len(d.recent.text) > 3*tailBytes {
			d.sift(lineStart(d.recent.text, len(d.recent.text)-tailBytes))
		}
	}
}

// lineEnd returns the end of the line that holds text[at], or of text.
func lineEnd(text []byte, at int) int {
	if at >= len(text) {
		return len(text)
	}
	return at + bytes.IndexByte(text[at:], '\n') + 1
}

func lineStart(text []byte, at int) int { return bytes.LastIndexByte(text[:max(at, 0)], '\n') + 1 }

// sift takes excerpts from the recent text before end, and lets go of the rest of that.
func (d *Digest) sift(end int) {
	if end <= d.sifted {
		return
	}
	if d.searches == nil {
		// Far from the end, only shapes with a telling word are worth a search.
		rare := func(shapes ...shape) *match.Matcher {
			return match.New(slices.DeleteFunc(hintsOf(shapes...), func(p match.Pattern) bool { return !p.Rare() })...)
		}
		d.searches = []*match.Matcher{
			match.New(hintsOf(crash)...), rare(stepFailed, failedTest, failureHeading), rare(death, diagnosis, assertion, exception, lastWord, wrapper),
		}
	}
	text := d.recent.text
	var starts []int
	for _, search := range d.searches {
		starts = append(starts, d.novel(search.Lines(text[d.sifted:end]))...)
	}
	slices.Sort(starts)
	counted, number := 0, d.recent.number
	for _, start := range slices.Compact(starts) {
		if from, to, weight := d.judge(start); weight > 0 {
			// Excerpts may reach back further than the one before.
			number += bytes.Count(text[counted:max(counted, from)], []byte{'\n'}) - bytes.Count(text[min(counted, from):counted], []byte{'\n'})
			counted = from
			d.keep(piece{text[from:to], d.recent.offset + int64(from), number, weight})
		}
	}
	dropped := min(lineEnd(text, max(0, end-reachBytes)), end)
	d.recent.number += bytes.Count(text[:dropped], []byte{'\n'})
	d.recent.text, d.recent.offset, d.sifted = text[:copy(text, text[dropped:])], d.recent.offset+int64(dropped), end-dropped
}

// novel returns the starts of the first and the last lines whose like has not been met often.
func (d *Digest) novel(spans []match.Span) (starts []int) {
	const often, maxHashed = 3, 500
	take := func(spans iter.Seq2[int, match.Span]) {
		taken, hashed := 0, 0
		for _, span := range spans {
			if hashed++; taken == maxJudged || hashed > maxHashed {
				return
			}
			text := d.recent.text[d.sifted+span.Start : d.sifted+span.End]
			k, _ := kind.Of(text[:min(len(text), shapeReach)])
			if len(d.met) == maxKinds {
				clear(d.met)
			}
			// Each traceback has other news.
			if d.met[k]++; d.met[k] <= often || bytes.Contains(text, []byte(pythonHeaderText)) {
				starts, taken = append(starts, d.sifted+span.Start), taken+1
			}
		}
	}
	take(slices.All(spans[:len(spans)/2]))
	take(slices.Backward(spans[len(spans)/2:]))
	return starts
}

// judge returns the bounds of the excerpt around a line, and its weight, which is 0 if it needs none.
func (d *Digest) judge(start int) (from, to, weight int) {
	text := d.recent.text
	end := lineEnd(text, start)
	body := d.k.bodyOf(text[start : end-1])
	s, ok := d.k.signalOf(body)
	above, below := nearLines, nearLines
	switch weight = s.weight; {
	case !ok || d.exclude.Match(text[start:end-1]):
		return 0, 0, 0
	case s.shape == stepFailed:
		above, weight = farLines, 100
	case s.shape == wrapper:
		weight = strong
	case s.shape == crash:
		below, weight = farLines, 95
	}
	if d.k.soundsCalm(body, s) {
		weight /= 2
	}
	for from = start; from > 0 && above > 0 && start-lineStart(text, from-1) < reachBytes; above-- {
		from = lineStart(text, from-1)
	}
	for to = end; to < len(text) && below > 0 && lineEnd(text, to)-end < reachBytes; below-- {
		to = lineEnd(text, to)
	}
	if to-from > maxExcerptBytes/4 {
		return 0, 0, 0
	}
	return from, to, weight
}

func (d *Digest) keep(p piece) {
	// The first sign of trouble may be what started it all.
	if p.text = slices.Clone(p.text); len(d.excerpts) < 3 {
		p.weight++
	}
	d.excerpts, d.excerptBytes = append(d.excerpts, p), d.excerptBytes+len(p.text)
	if d.excerptBytes <= 2*maxExcerptBytes {
		return
	}
	slices.SortFunc(d.excerpts, func(a, b piece) int { return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(b.offset, a.offset)) })
	for d.excerptBytes > maxExcerptBytes {
		last := len(d.excerpts) - 1
		d.excerptBytes -= len(d.excerpts[last].text)
		d.excerpts = slices.Delete(d.excerpts, last, last+1)
	}
}

// pieces returns all that is kept, in order. They may overlap.
func (d *Digest) pieces() []piece {
	lines, start := 0, len(d.recent.text)
	for ; start > 0 && lines < tailLines; lines++ {
		start = lineStart(d.recent.text, start-1)
	}
	d.sift(start)
	tail := d.recent
	tail.number += bytes.Count(tail.text[:d.sifted], []byte{'\n'})
	tail.text, tail.offset = tail.text[d.sifted:], tail.offset+int64(d.sifted)
	all := append(slices.Clone(d.excerpts), tail)
	slices.SortFunc(all, func(a, b piece) int { return cmp.Compare(a.offset, b.offset) })
	return all
}
