package scan

import (
	"bytes"
	"time"

	"evt/batch"
	"evt/internal/sys/times"
	"evt/internal/text/line"
)

const (
	// TraceWait is the longest that anything waits for the rest of a trace.
	TraceWait = time.Second
	// UnfinishedWait is how long a line without an end must stay as it is before it may decide.
	UnfinishedWait = time.Second
	// unfinishedBytes is how much of a line without an end is looked at.
	unfinishedBytes = 64 << 10
)

// StreamOptions say what a Stream keeps, and where its lines go.
type StreamOptions struct {
	// Source is put before each line, to tell it from those of other streams.
	Source string
	// History keeps the latest text, which the methods that give evidence need.
	History bool
	// Progress makes Take look at whether text is progress. Without it, all text is.
	Progress bool
	// Window is the pause after which a trace is taken to have ended.
	Window time.Duration
	// Selected, if set, gets each selected line with its context and trace. Their text is borrowed.
	Selected func(group []batch.Line)
}

// A Stream is a Scanner for text that arrives over time: standard input, a job's
// output, or one followed file. It reads no clock; the caller passes the time in.
type Stream struct {
	*Scanner
	options  StreamOptions
	progress progress
	// awaitsPause says that the unfinished line is yet to be judged.
	awaitsPause       bool
	grewAt, decidedAt time.Time
}

// NewStream returns a Stream that has had no text.
func NewStream(rules *Rules, options StreamOptions) *Stream {
	selected := options.Selected
	if selected == nil {
		selected = func([]batch.Line) {}
	}
	return &Stream{Scanner: NewScanner(rules, options.Source, options.History, selected), options: options}
}

// Take scans new text, and reports whether it is progress.
//
// A deciding line stops the reading once its trace has ended. unread is then the
// rest of text.Block, which is in neither the offset nor the history. To go on,
// Skip it, or Rearm and Take the same text again with unread as its Block.
func (s *Stream) Take(text line.Text, now time.Time) (progress bool, unread []byte) {
	progress = !s.options.Progress || s.progress.advances(text, s.rules)
	s.rules.observe(text.Block, now)
	was := s.decision
	if text.Unproven {
		unread = s.report(text.Block)
	} else {
		unread = s.Scan(text.Block)
	}
	if s.decision != was {
		s.decidedAt = now
	}
	s.grewAt = now
	s.keepUnfinished(text, !text.Unproven)
	return progress, unread
}

// Remember takes text that is only history, such as a file's old lines.
func (s *Stream) Remember(text line.Text) {
	s.rules.observe(text.Block, time.Time{})
	s.Skip(text.Block)
	s.keepUnfinished(text, false)
}

// Replay takes text that an earlier watch has reported, so that its last trace
// and context go on. Only its unfinished line can still decide.
func (s *Stream) Replay(text line.Text, now time.Time) {
	s.rules.observe(text.Block, now)
	s.replay(text.Block)
	if s.options.Progress {
		s.progress.advances(text, s.rules)
	}
	s.grewAt = now
	s.keepUnfinished(text, true)
}

func (s *Stream) keepUnfinished(text line.Text, mayDecide bool) {
	size := min(len(text.Unfinished), unfinishedBytes)
	if s.history != nil {
		size = min(size, s.history.limit)
	}
	s.unfinished = append(s.unfinished[:0], text.Unfinished[:size]...)
	s.awaitsPause = mayDecide && size > 0 && s.rules.Decides()
}

// UnfinishedDue returns when to call JudgeUnfinished, if a line without an end is waiting for that.
func (s *Stream) UnfinishedDue() (at time.Time, waiting bool) {
	return s.grewAt.Add(UnfinishedWait), s.awaitsPause
}

// JudgeUnfinished lets a line without an end, such as the prompt "Ready> ",
// decide, if no further text could undo that. It does not wait for UnfinishedDue.
func (s *Stream) JudgeUnfinished(now time.Time) {
	if !s.awaitsPause {
		return
	}
	s.awaitsPause = false
	was := s.decision
	text := line.Clean(s.unfinished)
	s.rules.observe(append(text, '\n'), now)
	s.decideEarly(text[bytes.LastIndexByte(text, '\n')+1:])
	if s.decision != was {
		s.decidedAt = now
	}
}

// ResumeDoneLines goes on from an earlier watch's DoneLines.
func (s *Stream) ResumeDoneLines(count int, now time.Time) {
	s.doneLines = count
	if s.hasDoneLines() {
		s.decision = Done
		s.decidedAt = now
	}
}

// Source returns the name that the stream's lines carry.
func (s *Stream) Source() string { return s.source }

// GrewAt returns when the stream last had text.
func (s *Stream) GrewAt() time.Time { return s.grewAt }

// DecidedAt returns when a line last changed the Decision.
func (s *Stream) DecidedAt() time.Time { return s.decidedAt }

// DecisionDue returns when the deciding line has waited enough for its trace and
// context. Call Flush then, before Deciding. It means nothing while Undecided.
func (s *Stream) DecisionDue() time.Time {
	limit := s.decidedAt.Add(TraceWait)
	switch {
	case s.Settled():
		return s.decidedAt
	case s.incomplete():
		return limit
	case s.decision == Failed && !s.inTrace():
		// A logger often writes "ERROR" first, and the trace a moment later.
		return limit
	}
	return times.Earlier(limit, s.grewAt.Add(s.options.Window))
}

// HoldUntil returns how long an event that is ready at that time should wait
// for a trace that is still arriving. It is the zero time if there is none.
func (s *Stream) HoldUntil(ready time.Time) time.Time {
	window := s.options.Window
	limit := ready.Add(TraceWait - window)
	switch {
	case window == 0:
		return time.Time{}
	case s.incomplete():
		return limit
	case s.inTrace():
		return times.Earlier(limit, s.grewAt.Add(window))
	}
	return time.Time{}
}
