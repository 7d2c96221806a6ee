package cause

import (
	"bytes"
	"cmp"
	"iter"
	"slices"

	"evt/internal/text/kind"
	"evt/internal/text/line"
	"evt/internal/text/match"
)

const (
	// So much of a log's end is kept whole.
	tailBytes, tailLines = 512 << 10, 6000
	// A log of up to three times those bytes, and of so many lines, is kept whole.
	mostWholeLines = 20_000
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

// A LogSample stands for a log of any size, in bounded memory: it keeps the end, and
// of the rest the lines around the weightiest signs of trouble.
type LogSample struct {
	// AllCauses asks for a block for each cause, however many there are.
	AllCauses bool

	formats *Formats
	exclude *match.Matcher
	// The first searched bytes of recent are there only as context for what follows.
	recent   piece
	searched int

	excerpts     []piece
	excerptBytes int
	// searches find the lines to judge, each with an allowance of its own, so that
	// a storm of lesser ones hides no crash.
	searches []*match.Matcher
	// seen counts the lines of each kind that a search has found.
	seen map[kind.Kind]int
}

// NewLogSample returns an empty LogSample. Lines that exclude matches are left out.
func (f *Formats) NewLogSample(exclude *match.Matcher) *LogSample {
	return &LogSample{formats: f, exclude: exclude, seen: map[kind.Kind]int{}}
}

// Size counts the bytes added.
func (s *LogSample) Size() int64 { return s.recent.offset + int64(len(s.recent.text)) }

func (s *LogSample) lines() int { return s.recent.number + countLines(s.recent.text) }

// Add takes a block of whole lines.
func (s *LogSample) Add(block []byte) {
	for len(block) > 0 {
		size := lineEnd(block, line.BlockSize)
		s.recent.text = append(s.recent.text, block[:size]...)
		block = block[size:]
		if len(s.recent.text) > 3*tailBytes {
			s.reduce(lineStart(s.recent.text, len(s.recent.text)-tailBytes))
		}
	}
}

// reduce replaces the recent text before end with excerpts from it.
func (s *LogSample) reduce(end int) {
	if end <= s.searched {
		return
	}
	text := s.recent.text
	// number counts the log's lines before text[counted].
	counted := 0
	number := s.recent.number
	for _, start := range s.suspects(end) {
		from, to, weight := s.excerptAround(start)
		if weight == 0 {
			continue
		}
		// An excerpt may reach back further than the one before.
		if from < counted {
			number -= countLines(text[from:counted])
		} else {
			number += countLines(text[counted:from])
		}
		counted = from
		s.keep(piece{slices.Clone(text[from:to]), s.recent.offset + int64(from), number, weight})
	}
	dropped := min(lineEnd(text, max(0, end-reachBytes)), end)
	s.recent.number += countLines(text[:dropped])
	s.recent.offset += int64(dropped)
	s.recent.text = append(s.recent.text[:0], text[dropped:]...)
	s.searched = end - dropped
}

func countLines(text []byte) int { return bytes.Count(text, []byte{'\n'}) }

// suspects returns, in order, the starts of the recent lines before end that may tell of trouble.
func (s *LogSample) suspects(end int) (starts []int) {
	if s.searches == nil {
		// Far from the end, only shapes with a telling word are worth a search.
		rare := func(shapes ...shape) *match.Matcher {
			return match.New(slices.DeleteFunc(hintsOf(shapes...), func(p match.Pattern) bool { return !p.Rare() })...)
		}
		s.searches = []*match.Matcher{
			match.New(hintsOf(crash)...),
			rare(stepFailed, failedTest, failureHeading),
			rare(death, diagnosis, assertion, exception, lastWord, wrapper),
		}
	}
	for _, search := range s.searches {
		spans := search.Lines(s.recent.text[s.searched:end])
		half := len(spans) / 2
		starts = append(starts, s.novel(slices.All(spans[:half]))...)
		starts = append(starts, s.novel(slices.Backward(spans[half:]))...)
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}

// novel returns the starts of the first few lines whose like has not been seen often.
func (s *LogSample) novel(spans iter.Seq2[int, match.Span]) (starts []int) {
	const often, maxHashed = 3, 500
	hashed := 0
	for _, span := range spans {
		if len(starts) == maxJudged || hashed == maxHashed {
			break
		}
		hashed++
		text := s.recent.text[s.searched+span.Start : s.searched+span.End]
		key, _ := kind.Of(head(text, shapeReach))
		if len(s.seen) == maxKinds {
			clear(s.seen)
		}
		s.seen[key]++
		// All tracebacks start with the same line, and each may end in another error.
		if s.seen[key] <= often || bytes.Contains(text, []byte(pythonHeaderText)) {
			starts = append(starts, s.searched+span.Start)
		}
	}
	return starts
}

// excerptAround returns the bounds of the excerpt around a line, and its weight, which is 0 if it needs none.
func (s *LogSample) excerptAround(start int) (from, to, weight int) {
	text := s.recent.text
	end := lineEnd(text, start)
	if s.exclude.Match(text[start : end-1]) {
		return 0, 0, 0
	}
	body := s.formats.bodyOf(text[start : end-1])
	found := s.formats.signalOf(body)
	above, below := nearLines, nearLines
	weight = found.weight
	switch found.shape {
	case stepFailed:
		above = farLines
		weight = 100
	case wrapper:
		weight = strong
	case crash:
		below = farLines
		weight = 95
	}
	if s.formats.soundsCalm(body, found) {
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

// keep adds an excerpt. When there are too many, the lightest and oldest go.
func (s *LogSample) keep(excerpt piece) {
	// The first sign of trouble may be what started it all.
	if len(s.excerpts) < 3 {
		excerpt.weight++
	}
	s.excerpts = append(s.excerpts, excerpt)
	s.excerptBytes += len(excerpt.text)
	if s.excerptBytes <= 2*maxExcerptBytes {
		return
	}
	slices.SortFunc(s.excerpts, func(a, b piece) int { return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(b.offset, a.offset)) })
	for s.excerptBytes > maxExcerptBytes {
		last := len(s.excerpts) - 1
		s.excerptBytes -= len(s.excerpts[last].text)
		s.excerpts = slices.Delete(s.excerpts, last, last+1)
	}
}

// pieces returns all that is kept, in order. They may overlap.
func (s *LogSample) pieces() []piece {
	start := len(s.recent.text)
	if s.recent.offset == 0 && s.lines() <= mostWholeLines {
		start = 0
	}
	for lines := 0; start > 0 && lines < tailLines; lines++ {
		start = lineStart(s.recent.text, start-1)
	}
	s.reduce(start)
	end := piece{
		text:   s.recent.text[s.searched:],
		offset: s.recent.offset + int64(s.searched),
		number: s.recent.number + countLines(s.recent.text[:s.searched]),
	}
	all := append(slices.Clone(s.excerpts), end)
	slices.SortFunc(all, func(a, b piece) int { return cmp.Compare(a.offset, b.offset) })
	return all
}
