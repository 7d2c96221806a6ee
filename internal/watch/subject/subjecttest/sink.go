// Package subjecttest has a Sink that only collects, for the tests of subjects.
package subjecttest

import (
	"sync"
	"time"

	"evt/batch"
	"evt/internal/watch/subject"
)

// A Sink keeps all that it is given. Read its fields within WithLock, or once the subject has returned.
type Sink struct {
	mu      sync.Mutex
	Lines   []string
	Notes   []string
	Sources []subject.PendingSource
}

// WithLock implements subject.Sink.
func (s *Sink) WithLock(work func(subject.LockedSink)) (blocked time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	work(lockedSink{s})
	return 0
}

type lockedSink struct{ *Sink }

func (s lockedSink) Add(group []batch.Line) { s.Lines = append(s.Lines, Texts(group)...) }

func (s lockedSink) Note(text string, _ bool) { s.Notes = append(s.Notes, text) }

func (s lockedSink) AddSource(source subject.PendingSource) { s.Sources = append(s.Sources, source) }

func (lockedSink) ExpectLines() {}

func (lockedSink) RequestCheckpoint() {}

// Texts returns a copy of each line's text.
func Texts(lines []batch.Line) (texts []string) {
	for _, l := range lines {
		texts = append(texts, string(l.Text))
	}
	return texts
}
