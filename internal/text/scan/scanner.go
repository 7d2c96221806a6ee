// Package scan picks the lines that matter from the blocks of one stream, with
// their context and stack traces. A line that is not picked costs only its
// share of one pass of the matcher.
package scan

import (
	"bytes"
	"slices"

	"evt/batch"
	"evt/internal/text/cause"
)

// A Scanner reads one stream.
type Scanner struct {
	rules  *Rules
	source string
	// history is nil when nothing will ask for it.
	history *history
	// unfinished is a Stream's last line if that has no end yet, not cleaned. It
	// is often the prompt at which a job hangs.
	unfinished []byte
	// offset is where the next block starts, and first where the first one did.
	offset, first int64
	// shown is the end of the last line that was selected or skipped. Context never reaches back past it.
	shown int64
	// handed is just past the start of the last line that was handed on, and
	// delivered the same for the last line that the reader has.
	handed, delivered int64
	mode              mode

	group   group
	tracer  cause.Tracer
	tracing bool
	// opener is why the group's first line was wanted.
	opener class
	// after counts the lines of context still due.
	after int
	take  func([]batch.Line)
	hints traceHints
	// single is room for a group of one line.
	single [1]batch.Line

	decisionState
}

// A mode is what a block's lines may do.
type mode uint8

const (
	deciding mode = iota
	// reporting lines are selected, but decide nothing.
	reporting
	// replaying lines only set the scene for those that follow.
	replaying
)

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
		s.handed = lines[len(lines)-1].Offset + 1
		if s.mode != replaying {
			s.take(lines)
		}
		return
	}
	for _, l := range lines {
		l.Text = slices.Clone(l.Text)
		s.deciding = append(s.deciding, l)
		s.decidingBytes += len(l.Text)
	}
}

// Scan reads a block. After a deciding line it reads only what belongs to that,
// and returns the rest.
func (s *Scanner) Scan(block []byte) (unread []byte) {
	hits := s.rules.onePass.Lines(block)
	at := 0
	s.hints.search(s.rules, block, hits)
	for at < len(block) && !s.Settled() {
		if !s.rules.All && !s.following() {
			if len(hits) == 0 {
				at = len(block)
				break
			}
			at = hits[0].Start
		}
		hit := len(hits) > 0 && hits[0].Start == at
		var end int
		if hit {
			end = hits[0].End
			hits = hits[1:]
		} else {
			end = at + bytes.IndexByte(block[at:], '\n')
		}
		s.visit(block, at, end, hit)
		at = end + 1
	}
	if s.Settled() {
		// The lines that showed the trace to be over are no part of it.
		at = int(max(0, s.shown-s.offset))
	}
	s.group.keep()
	s.advance(block[:at])
	return block[at:]
}

// report is Scan for text that may not be the stream's own, so decides nothing.
func (s *Scanner) report(block []byte) (unread []byte) {
	s.mode = reporting
	unread = s.Scan(block)
	s.mode = deciding
	return unread
}

// replay takes a block that an earlier watch has reported, so that its last
// trace and context go on.
func (s *Scanner) replay(block []byte) {
	s.mode = replaying
	s.Scan(block)
	s.Flush()
	s.mode = deciding
	s.delivered = s.handed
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
	class := s.classOf(start, text, hit)
	if class == unwanted && !s.following() && !s.explaining {
		return
	}
	step := cause.Ends
	role := cause.Filler
	if s.tracing {
		step, role = s.tracer.Next(text)
	}
	if step == cause.Ends && class == matching && s.standsAlone(block, start, end) {
		if s.following() {
			s.tracing = false
			s.group.close()
		}
		s.single[0] = s.lineAt(start, text)
		s.shown = s.offset + int64(end) + 1
		s.handOn(s.single[:])
		return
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
		e.role = cause.Message
		e.traced = class != possibleCrash
	default:
		s.tracing = false
		s.countContext(&e)
	}
	if class >= doneLine {
		e.Deciding = true
		s.explaining = true
	}
	if e.wanted() {
		s.shown = s.offset + int64(end) + 1
	}
	if e.wanted() || s.tracing {
		s.group.add(e)
	}
	s.releaseIfOver()
}

// standsAlone reports that a line is known to have neither context nor a trace.
func (s *Scanner) standsAlone(block []byte, start, end int) bool {
	if s.rules.Before+s.rules.After > 0 {
		return false
	}
	return !s.rules.Traces || s.hints.ruleOutTrace(s.rules, block, start, end)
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

func (s *Scanner) classOf(start int, text []byte, hit bool) class {
	if s.stopped() {
		return unwanted
	}
	if hit && s.mode == deciding && s.rules.hinted {
		if class := s.judge(start, text); class != unwanted {
			return class
		}
	}
	switch {
	case s.rules.All:
		return matching
	case hit:
		return s.rules.classify(text)
	}
	return unwanted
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
	s.opener = class
	s.tracing = s.rules.Traces || class <= crash
	s.group.crashed = class <= crash
	switch {
	case s.tracing && class == failedLine:
		s.tracer = s.rules.Formats.FollowFailure(text)
	case s.tracing:
		s.tracer = s.rules.Formats.Follow(text)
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
		count++
		if count > s.rules.Before || s.offset+int64(offset) < s.shown {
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
		s.tracing = false
		s.after = 0
	}
	if !s.following() {
		s.group.close()
		s.explaining = false
	}
}

// Flush hands on the selected lines that were waiting for their trace to end.
func (s *Scanner) Flush() { s.group.flush() }

// StartAt gives the first block an offset, to keep its lines apart from others'.
func (s *Scanner) StartAt(offset int64) {
	s.first = offset
	s.offset = offset
	s.shown = offset
}

// Offset returns where the next block starts.
func (s *Scanner) Offset() int64 { return s.offset }

// Scanned returns where the lines end that have been dealt with. A deciding line
// leaves those after its trace to a later watch.
func (s *Scanner) Scanned() int64 {
	if s.stopped() {
		return s.shown
	}
	return s.offset
}

// Holding reports that Flush has lines to hand on.
func (s *Scanner) Holding() bool { return s.group.holding() }

// inTrace reports that the last line was part of a trace.
func (s *Scanner) inTrace() bool { return s.tracing && s.tracer.InTrace() }

// incomplete reports that the trace being read still lacks its message.
func (s *Scanner) incomplete() bool { return s.tracing && s.tracer.Incomplete() }
