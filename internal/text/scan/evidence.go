package scan

import (
	"fmt"
	"math"
	"slices"

	"evt/batch"
	"evt/internal/text/cause"
	"evt/internal/text/line"
)

const (
	// linesAfterDone is how many of the lines after a done line show with it.
	linesAfterDone = 10
	// endBytes of the history answer a question about the last lines, at a fraction of the cost of allBytes.
	endBytes = 128 << 10
	allBytes = math.MaxInt
)

// Explain says why the stream failed.
func (s *Scanner) Explain() cause.Explanation {
	log, start := s.recent(allBytes)
	explanation := s.rules.Formats.Explain(log, s.rules.exclude)
	if start > s.first {
		explanation.MarkPartial()
	}
	s.place(explanation.Lines, start)
	return explanation
}

// ExplainWhole is Explain for a log that may be longer than the history. reread passes the log again
// from its start, up to where the Scanner stands. failedBefore names the tests that failed in the run before.
func (s *Scanner) ExplainWhole(reread func(take func(block []byte)) error, failedBefore func() []string) cause.Explanation {
	remembered := s.history != nil && int64(s.history.size) >= s.offset-s.first
	sample := s.rules.Formats.NewLogSample(s.rules.exclude)
	var start int64
	switch {
	case remembered:
		var log []byte
		log, start = s.recent(allBytes)
		sample.Add(log)
	case reread(sample.Add) == nil:
		start = s.offset - sample.Size()
	default:
		// Tests may have failed in the part that is missing.
		explanation := s.Explain()
		explanation.FailedTests = nil
		return explanation
	}
	explanation := sample.ExplainAfter(failedBefore)
	s.place(explanation.Lines, start)
	return explanation
}

// Last returns the stream's last lines, last first.
func (s *Scanner) Last() []batch.Line {
	log, start := s.recent(endBytes)
	lines := s.rules.Formats.Last(log, s.rules.exclude)
	// Excluded lines, such as those of a health check, may fill all of that end.
	if len(lines) == 0 {
		log, start = s.recent(allBytes)
		lines = s.rules.Formats.Last(log, s.rules.exclude)
	}
	s.place(lines, start)
	return lines
}

// EndsInCrash reports that the last lines are those of a crash report.
func (s *Scanner) EndsInCrash() bool {
	log, _ := s.recent(endBytes)
	return s.rules.Formats.EndsInCrash(log, s.rules.exclude)
}

// Success is the lines of a brief Summary that looks for no errors.
func (s *Scanner) Success() []batch.Line { return s.Summary(cause.SummaryOptions{Brief: true}).Lines }

// Summary returns what shows with DONE: the done line and those around it, and a runner's
// tally, or a summary of all the output. What was delivered is left out.
func (s *Scanner) Summary(options cause.SummaryOptions) cause.Summary {
	log, start := s.recent(allBytes)
	options.Partial = start > 0
	summary := s.rules.Formats.Summary(log, options, s.rules.exclude)
	lines := summary.Lines
	if s.line != nil && s.line.Offset >= start {
		lines = append(cause.Around(log, int(s.line.Offset-start), s.rules.Before, max(s.rules.After, linesAfterDone), s.rules.exclude), lines...)
	}
	s.place(lines, start)
	lines = slices.DeleteFunc(lines, func(l batch.Line) bool { return l.Offset < s.delivered })
	if s.line != nil && (s.line.Offset >= s.delivered || !s.rules.Matches(s.line.Text)) {
		lines = slices.Insert(lines, 0, *s.line)
	}
	summary.Lines = lines
	return summary
}

// MarkDelivered says that the lines handed on so far are on their way to the reader.
func (s *Scanner) MarkDelivered() { s.delivered = s.handed }

// Delivered returns the offset before which the lines start that the reader has.
func (s *Scanner) Delivered() int64 { return s.delivered }

// Obstacles says what keeps the lines from deciding.
func (s *Scanner) Obstacles() (obstacles []string) {
	if s.rules.FirstVerdict(append(line.Clean(s.unfinished), '\n')) != nil && s.decision == Undecided {
		obstacles = append(obstacles, "the last line would decide, but has no end yet")
	}
	if s.decision == Undecided && s.doneLines > 0 {
		obstacles = append(obstacles, fmt.Sprintf("%d of %d done lines came", s.doneLines, s.rules.Confirm))
	}
	return obstacles
}

// recent returns a copy of at least the history's last size bytes, in whole lines, and its offset.
func (s *Scanner) recent(size int) (log []byte, start int64) {
	if s.history == nil {
		return nil, s.offset
	}
	lastLine := line.Clean(s.unfinished)
	if len(lastLine) > 0 {
		lastLine = append(lastLine, '\n')
	}
	log = slices.Concat(append(slices.Clone(s.history.lastChunks(size)), lastLine)...)
	start = s.offset - int64(len(log)-len(lastLine))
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
		lines[i].Source = s.source
		lines[i].Offset = start + lines[i].Offset
	}
}
