package scan

import (
	"bytes"

	"evt/internal/text/line"
)

// FailedTally returns the last test tally, if it is near the end and counts failed tests.
func (s *Scanner) FailedTally() string {
	log, _ := s.recent(endBytes)
	return s.rules.Formats.FailedTally(log, s.rules.exclude)
}

// NoTestsRan reports that a runner has ended by saying so.
func (s *Scanner) NoTestsRan() bool {
	log, _ := s.recent(endBytes)
	return s.rules.Formats.NoTestsRan(log, s.rules.exclude)
}

// LastLine returns the last line that is not blank, whole, and its offset.
func (s *Scanner) LastLine() (text []byte, offset int64) {
	log, start := s.recent(endBytes)
	for at, text := range line.Backward(log) {
		if !line.Blank(text) {
			return bytes.Clone(text), start + int64(at)
		}
	}
	return nil, s.offset
}
