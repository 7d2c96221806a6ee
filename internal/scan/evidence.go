package scan

import (
	"fmt"
	"slices"

	"evt/batch"
	"evt/internal/cause"
	"evt/internal/field"
	"evt/internal/line"
	"evt/internal/match"
)

// linesAfterDone is how many of the lines after a done line show with it.
const linesAfterDone = 10

// In these methods, unfinished is the stream's last line if that has no end yet, not cleaned.

// Explain says why the stream failed.
func (s *Scanner) Explain(unfinished []byte) cause.Explanation {
	log, start := s.recent(unfinished)
	explanation := s.rules.Knowledge.Explain(log, s.rules.exclude)
	s.place(explanation.Lines, start)
	return explanation
}

// NewDigest returns a digest for all of the stream, for when it is not Remembered.
func (s *Scanner) NewDigest() *cause.Digest { return s.rules.Knowledge.NewDigest(s.rules.exclude) }

// ExplainDigest is Explain from a digest that ends where the Scanner stands.
func (s *Scanner) ExplainDigest(digest *cause.Digest) cause.Explanation {
	explanation := digest.Explain()
	s.place(explanation.Lines, s.offset-digest.Size())
	return explanation
}

// Remembered reports that the history reaches back to the first block.
func (s *Scanner) Remembered() bool {
	return s.history != nil && int64(s.history.size) >= s.offset-s.first
}

// Last returns the stream's last lines, last first.
func (s *Scanner) Last(unfinished []byte) []batch.Line {
	log, start := s.recent(unfinished)
	lines := s.rules.Knowledge.Last(log, s.rules.exclude)
	s.place(lines, start)
	return lines
}

// EndsInCrash reports that the last lines are those of a crash report.
func (s *Scanner) EndsInCrash(unfinished []byte) bool {
	log, _ := s.recent(unfinished)
	return s.rules.Knowledge.EndsInCrash(log, s.rules.exclude)
}

// Success returns what shows with DONE: the done line and those around it, a
// runner's tally, and with last the last lines. What was delivered is left out.
func (s *Scanner) Success(unfinished []byte, last bool) (lines []batch.Line) {
	log, start := s.recent(unfinished)
	if lines = s.rules.Knowledge.Tally(log, s.rules.exclude); last {
		lines = append(lines, s.rules.Knowledge.Last(log, s.rules.exclude)...)
	}
	if s.line != nil && s.line.Offset >= start {
		lines = append(cause.Around(log, int(s.line.Offset-start), s.rules.Before, max(s.rules.After, linesAfterDone), s.rules.exclude), lines...)
	}
	s.place(lines, start)
	lines = slices.DeleteFunc(lines, func(l batch.Line) bool { return l.Offset < s.delivered })
	if s.line != nil && (s.line.Offset >= s.delivered || !s.rules.picks(&s.rules.match, s.line.Text)) {
		lines = slices.Insert(lines, 0, *s.line)
	}
	return lines
}

// Delivered says that the lines handed on so far are on their way to the reader.
func (s *Scanner) Delivered() { s.delivered = s.handed }

// Obstacles says what keeps the lines from deciding.
func (s *Scanner) Obstacles(unfinished []byte) (obstacles []string) {
	if s.rules.FirstVerdict(append(line.Clean(unfinished), '\n')) != nil && s.decision == Undecided {
		obstacles = append(obstacles, "the last line would decide, but has no end yet")
	}
	if s.decision == Undecided && s.doneLines > 0 {
		obstacles = append(obstacles, fmt.Sprintf("%d of %d done lines came", s.doneLines, s.rules.Confirm))
	}
	return obstacles
}

// HasField reports whether a line in the history has a field.
func (s *Scanner) HasField(name string) bool {
	if s.history == nil {
		return true
	}
	finder := match.New(match.AnyCase(field.Hint(name)))
	return slices.ContainsFunc(s.history.chunks, func(block []byte) bool {
		return slices.ContainsFunc(finder.Lines(block), func(span match.Span) bool {
			_, ok := field.Read(block[span.Start:span.End]).Get(name)
			return ok
		})
	})
}

// MissingFields names the fields of the conditions that has does not find.
func (o *Options) MissingFields(has func(name string) bool) (obstacles []string) {
	var names []string
	for _, c := range slices.Concat(o.Done.Conditions, o.Failed.Conditions, o.Match.Conditions) {
		names = append(names, c.Names()...)
	}
	slices.Sort(names)
	for _, name := range slices.DeleteFunc(slices.Compact(names), has) {
		obstacles = append(obstacles, "no recent line has the field "+name)
	}
	return obstacles
}

func (s *Scanner) recent(unfinished []byte) (log []byte, start int64) {
	if s.history == nil {
		return nil, s.offset
	}
	log = slices.Concat(s.history.chunks...)
	start = s.offset - int64(len(log))
	if text := line.Clean(unfinished); len(text) > 0 {
		log = append(append(log, text...), '\n')
	}
	if len(s.deciding) > 0 {
		// What came after the deciding line's trace has no part in the verdict.
		if last := s.deciding[len(s.deciding)-1]; last.Offset < s.offset {
			log = log[:min(int64(len(log)), max(0, last.Offset+int64(len(last.Text))+1-start))]
		}
	}
	return log, start
}

func (s *Scanner) place(lines []batch.Line, start int64) {
	for i := range lines {
		lines[i].Source, lines[i].Offset = s.source, start+lines[i].Offset
	}
}
