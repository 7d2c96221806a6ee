package scan

import (
	"slices"

	"evt/batch"
)

// A Decision is what a done or failed line said.
type Decision uint8

// The decisions.
const (
	Undecided Decision = iota
	Done
	Failed
)

// maxDecidingBytes bounds the trace that is kept with a deciding line.
const maxDecidingBytes = 1 << 20

// decisionState is what a stream's lines have decided.
type decisionState struct {
	decision  Decision
	doneLines int
	// line gave the decision, unless an earlier watch saw it.
	line *batch.Line
	// doneLine is the one that gave Done, even if a failed line has followed.
	doneLine *batch.Line
	// judgeFrom is the first offset at which a line may decide. It keeps a line
	// that failed while it had no end from failing again when it gets one.
	judgeFrom int64
	// deciding is that line with what belongs to it, of which more may come while
	// explaining. A done line after which reading goes on is not taken aside so.
	deciding      []batch.Line
	decidingBytes int
	explaining    bool
}

// judge takes a line that onePass matched, and returns its class if it ends the reading.
func (s *Scanner) judge(start int, text []byte) class {
	switch r := s.rules; {
	case r.WholeAnswers, s.offset+int64(start) < s.judgeFrom:
	case r.picksAudited(&r.failed, text):
		s.decide(Failed, s.lineAt(start, text))
		return failedLine
	case s.decision == Undecided && r.picksAudited(&r.done, text):
		s.doneLines++
		if s.doneLines < r.Confirm {
			break
		}
		s.decide(Done, s.lineAt(start, text))
		if !r.ReadsOn {
			return doneLine
		}
	}
	return unwanted
}

func (s *Scanner) decide(decision Decision, l batch.Line) {
	l.Text = slices.Clone(l.Text)
	l.Deciding = true
	s.decision = decision
	s.line = &l
	if decision == Done {
		s.doneLine = &l
	}
}

// decideEarly lets a line without an end decide, if no text could undo that.
func (s *Scanner) decideEarly(start []byte) {
	if s.offset < s.judgeFrom {
		return
	}
	decision := s.rules.decideEarly(start)
	if s.stopped() || decision <= s.decision || decision == Done && s.doneLines+1 < s.rules.Confirm {
		return
	}
	s.decide(decision, s.lineAt(0, start))
	if decision == Done {
		s.doneLines++
	}
	if s.stopped() {
		s.group.close()
		s.deciding = []batch.Line{*s.line}
	}
}

// stopped reports that no further line is selected.
func (s *Scanner) stopped() bool {
	return s.decision == Failed || s.decision == Done && !s.rules.ReadsOn
}

// Settled reports that there is a decision, and nothing more belongs to it.
func (s *Scanner) Settled() bool { return s.stopped() && !s.explaining }

// Decision returns what the lines have said.
func (s *Scanner) Decision() Decision { return s.decision }

// Reason words the decision.
func (s *Scanner) Reason() string {
	if s.line == nil {
		return "an earlier watch saw the done line"
	}
	return "a line matched " + s.rules.Flag(s.decision, s.line.Text)
}

// Deciding returns the line that stopped the reading, with its trace and context as far as they were flushed.
func (s *Scanner) Deciding() []batch.Line { return s.deciding }

// DoneLines counts the done lines up to the one that decided.
func (s *Scanner) DoneLines() int { return s.doneLines }

func (s *Scanner) hasDoneLines() bool { return s.doneLines >= max(s.rules.Confirm, 1) }

// Rearm forgets a Failed decision, so that a later failed line decides again.
// The Decision is Done again if it was before. Read Deciding and the evidence first.
func (s *Scanner) Rearm() {
	if s.decision != Failed {
		return
	}
	s.group.close()
	s.tracing = false
	s.after = 0
	s.decisionState = decisionState{doneLines: s.doneLines, doneLine: s.doneLine, judgeFrom: s.line.Offset + 1}
	if s.hasDoneLines() {
		s.decision = Done
		s.line = s.doneLine
	}
}
