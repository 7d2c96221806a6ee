package scan

import (
	"slices"

	"evt/batch"
	"evt/internal/cause"
	"evt/internal/line"
)

// Explain says why the stream failed. unfinished is its last line, if that has no end yet.
func (s *Scanner) Explain(unfinished []byte) cause.Explanation {
	log, start := s.recent(unfinished)
	explanation := s.rules.Knowledge.Explain(log, s.rules.exclude)
	s.place(explanation.Lines, start)
	return explanation
}

// Last returns the stream's last lines, last first.
func (s *Scanner) Last(unfinished []byte) []batch.Line {
	log, start := s.recent(unfinished)
	lines := cause.Last(log, s.rules.exclude)
	s.place(lines, start)
	return lines
}

func (s *Scanner) recent(unfinished []byte) (log []byte, start int64) {
	if s.history == nil {
		return nil, s.offset
	}
	log = slices.Concat(s.history.chunks...)
	start = s.offset - int64(len(log))
	if len(s.deciding) > 0 {
		// What came after the deciding line's trace has no part in the verdict.
		last := s.deciding[len(s.deciding)-1]
		return log[:min(int64(len(log)), max(0, last.Offset+int64(len(last.Text))+1-start))], start
	}
	if text := line.Clean(unfinished); len(text) > 0 {
		log = append(append(log, text...), '\n')
	}
	return log, start
}

func (s *Scanner) place(lines []batch.Line, start int64) {
	for i := range lines {
		lines[i].Source, lines[i].Offset = s.source, start+lines[i].Offset
	}
}
