// Package scan picks the lines that matter from the blocks of one stream, with
// their context and stack traces. A line that is not picked costs only its
// share of one pass of the matcher.
package scan

import (
	"bytes"
	"slices"

	"evt/batch"
	"evt/internal/cause"
)

// A Decision is what a --done or --failed line said.
type Decision uint8

// The decisions.
const (
	Undecided Decision = iota
	Done
	Failed
)

// A Scanner reads one stream.
type Scanner struct {
	rules  *Rules
	source string
	// history is nil when nothing will ask for it.
	history *history
	// offset is where the next block starts, and shown where the last line that
	// was handed on, or must not be, ends.
	offset, shown int64

	group   group
	tracer  cause.Tracer
	tracing bool
	// opener is why the group's first line was wanted.
	opener class
	// after counts the lines of context still due.
	after int
	take  func([]batch.Line)

	decision Decision
	// deciding is the line that gave the decision with what belongs to it, of which
	// more may come while explaining.
	deciding      []batch.Line
	decidingBytes int
	explaining    bool
}

// maxDecidingBytes bounds the trace that is kept with a deciding line.
const maxDecidingBytes = 1 << 20

// NewScanner returns a Scanner that hands each selected line to take, along
// with its context and trace. Their text is borrowed. With remember it keeps
// the history that Explain and Last need.
func NewScanner(rules *Rules, source string, remember bool, take func([]batch.Line)) *Scanner {
	s := &Scanner{rules: rules, source: source, take: take}
	s.group = group{rules: rules, take: s.handOn}
	if remember || rules.Before > 0 {
		s.history = &history{limit: HistoryBytes}
	}
	return s
}

// LimitHistory lowers the history's bound, for a watch of many streams.
func (s *Scanner) LimitHistory(bytes int) {
	if s.history != nil {
		s.history.shrink(bytes)
	}
}

func (s *Scanner) handOn(lines []batch.Line) {
	if !s.explaining {
		s.take(lines)
		return
	}
	for _, l := range lines {
		l.Text = slices.Clone(l.Text)
		s.deciding, s.decidingBytes = append(s.deciding, l), s.decidingBytes+len(l.Text)
	}
}

// Scan reads a block. After a deciding line it reads only what belongs to that.
func (s *Scanner) Scan(block []byte) {
	hits := s.rules.onePass.Lines(block)
	at := 0
	for at < len(block) && !s.Settled() {
		if !s.rules.All && !s.following() {
			if len(hits) == 0 {
				at = len(block)
				break
			}
			at = hits[0].Start
		}
		hit := len(hits) > 0 && hits[0].Start == at
		if hit {
			hits = hits[1:]
		}
		end := at + bytes.IndexByte(block[at:], '\n')
		s.visit(block, at, end, hit)
		at = end + 1
	}
	s.group.keep()
	s.advance(block[:at])
}

// Skip takes a block that is only history, such as a file's old lines.
func (s *Scanner) Skip(block []byte) {
	s.advance(block)
	s.shown = s.offset
}

func (s *Scanner) advance(block []byte) {
	if s.history != nil {
		s.history.add(block)
	}
	s.offset += int64(len(block))
}

func (s *Scanner) following() bool { return s.tracing || s.after > 0 }

// visit judges the line block[start:end]; hit says that rules.onePass matched it.
func (s *Scanner) visit(block []byte, start, end int, hit bool) {
	text := block[start:end]
	if s.rules.Ignores(text) {
		s.after = max(0, s.after-1)
		s.releaseIfOver()
		return
	}
	class := s.classOf(text, hit)
	step, role := cause.Ends, cause.Filler
	if s.tracing {
		step, role = s.tracer.Next(text)
	}
	e := entry{Line: s.lineAt(start, text), role: role, own: class >= crash}
	switch {
	case step == cause.Joins:
		e.traced = true
		s.after = s.rules.After
	case step == cause.MayJoin && !s.startsAfresh(text, class, hit):
		s.countContext(&e)
	case class != unwanted:
		s.open(block[:start], text, class)
		e.role, e.traced = cause.Message, class != possibleCrash
	default:
		s.tracing = false
		s.countContext(&e)
	}
	if class >= doneLine {
		e.Deciding, s.explaining = true, true
		s.decision = [...]Decision{doneLine: Done, failedLine: Failed}[class]
	}
	if e.wanted() {
		s.shown = s.offset + int64(end) + 1
	}
	if e.wanted() || s.tracing {
		s.group.add(e)
	}
	s.releaseIfOver()
}

// startsAfresh reports that a line has a better claim to the trace that may
// follow it than the group before it has.
func (s *Scanner) startsAfresh(text []byte, class class, hit bool) bool {
	if class == possibleCrash {
		// An indented one is nested, as in a panic during a panic.
		return s.opener == possibleCrash && text[0] != '\t'
	}
	return hit && class != unwanted
}

func (s *Scanner) classOf(text []byte, hit bool) class {
	class := unwanted
	if s.decision != Undecided {
		return class
	}
	if hit {
		class = s.rules.classify(text)
	}
	if s.rules.All {
		return max(class, matching)
	}
	return class
}

func (s *Scanner) countContext(e *entry) {
	if e.own {
		s.after = s.rules.After
	} else if s.after > 0 {
		s.after--
		e.context = true
	}
}

// open starts a new group at a line, above which its block has the lines in above.
func (s *Scanner) open(above, text []byte, class class) {
	s.group.close()
	s.opener, s.tracing = class, s.rules.Traces || class <= crash
	switch {
	case s.tracing && class == failedLine:
		s.tracer = s.rules.Knowledge.FollowFailure(text)
	case s.tracing:
		s.tracer = s.rules.Knowledge.Follow(text)
	}
	if class != possibleCrash {
		s.after = s.rules.After
	}
	if s.rules.Before == 0 {
		return
	}
	var before []entry
	count := 0
	for offset, text := range s.history.backward(above) {
		if count++; count > s.rules.Before || s.offset+int64(offset) < s.shown {
			break
		}
		if !s.rules.Ignores(text) {
			before = append(before, entry{Line: s.lineAt(offset, text), leading: true})
		}
	}
	for _, e := range slices.Backward(before) {
		s.group.add(e)
	}
}

func (s *Scanner) lineAt(start int, text []byte) batch.Line {
	return batch.Line{Text: text, Source: s.source, Offset: s.offset + int64(start)}
}

func (s *Scanner) releaseIfOver() {
	if s.explaining && s.decidingBytes > maxDecidingBytes {
		s.tracing, s.after = false, 0
	}
	if !s.following() {
		s.group.close()
		s.explaining = false
	}
}

// Flush hands on the selected lines that were waiting for their trace to end.
func (s *Scanner) Flush() { s.group.flush() }

// StartAt gives the first block an offset, to keep its lines apart from others'.
func (s *Scanner) StartAt(offset int64) { s.offset, s.shown = offset, offset }

// Offset returns where the next block starts.
func (s *Scanner) Offset() int64 { return s.offset }

// Holding reports that Flush has lines to hand on.
func (s *Scanner) Holding() bool { return s.group.holding() }

// InTrace reports that the last line was part of a trace.
func (s *Scanner) InTrace() bool { return s.tracing && s.tracer.InTrace() }

// Incomplete reports that the trace being read still lacks its message.
func (s *Scanner) Incomplete() bool { return s.tracing && s.tracer.Incomplete() }

// Decision returns what the first --done or --failed line said.
func (s *Scanner) Decision() Decision { return s.decision }

// Deciding returns the line that gave the decision, with its trace and context as far as they were flushed.
func (s *Scanner) Deciding() []batch.Line { return s.deciding }

// Settled reports that there is a decision, and nothing more belongs to it.
func (s *Scanner) Settled() bool { return s.decision != Undecided && !s.explaining }
