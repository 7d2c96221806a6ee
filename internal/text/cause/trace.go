package cause

import (
	"bytes"

	"evt/internal/text/line"
)

// A Step says how a line relates to the trace being followed.
type Step uint8

const (
	// Ends means the line is no part of it, nor is any line that only might join.
	Ends Step = iota
	// MayJoin means the line is part of it if a later one Joins.
	MayJoin
	// Joins means the line is part of it.
	Joins
)

// A Role is a line's part in a trace.
type Role uint8

const (
	// Filler is source text, a link between traces, or the like.
	Filler Role = iota
	// Message says what went wrong.
	Message
	// Frame follows its message.
	Frame
	// FrameBefore precedes its message.
	FrameBefore
)

const (
	// patience is how many unrecognised lines in a row a trace may hold.
	patience = 12
	// shapeReach is as much of a line as its shape needs.
	shapeReach = 2000
	// longReach is how far into a line a grave signal is looked for.
	longReach = 64 << 10
	// maxMessageLines is how many further lines a Python message may have.
	maxMessageLines = 6
)

// A Tracer follows the stack trace that a line starts or that directly follows it.
type Tracer struct {
	formats *Formats
	// prefix stood before a Python header; lines of its shape lose as much.
	prefix []byte
	// indent is that of a Python header, and so of its message.
	indent int
	// lead is the size of the prefixes of a Python message.
	lead int
	// unsure counts the lines since the last one that had a known shape.
	unsure int
	// messageLeft counts the lines that may yet go on with a Python message, and terse lets only indented ones.
	messageLeft int
	terse       bool

	inTrace bool
	// python means frames are coming and then their message, after which it has ended.
	python, pythonEnded bool
	// announced means the next line is the message.
	announced bool
	// afterMessage means any line may be more of the message.
	afterMessage bool
	afterLink    bool
	group        bool
	// indented means deeper lines explain the first one, trace or not.
	indented bool
}

// Follow returns a Tracer for the lines after first.
func (f *Formats) Follow(first []byte) Tracer {
	t := Tracer{formats: f}
	t.Next(first)
	t.unsure = 0
	return t
}

// FollowFailure is Follow for a line known to report a failure, which the
// indented lines under it explain.
func (f *Formats) FollowFailure(first []byte) Tracer {
	t := f.Follow(first)
	if !t.inTrace && !t.announced {
		t.indented = true
		t.indent = indentOf(f.bodyOf(first))
	}
	return t
}

// InTrace reports that a trace has begun, so more of it may be on its way.
func (t *Tracer) InTrace() bool { return t.inTrace || t.announced }

// Incomplete reports that the trace still lacks its message.
func (t *Tracer) Incomplete() bool { return t.python || t.announced }

// Next judges the next line, which is not blank.
func (t *Tracer) Next(text []byte) (Step, Role) {
	text = head(text, shapeReach)
	if !t.InTrace() && !t.afterMessage && !t.indented && !t.formats.TraceHints().Match(text) {
		return Ends, Filler
	}
	body := t.withoutOwnPrefix(t.formats.bodyOf(text))
	if line.Blank(body) {
		return t.guess(MayJoin, Filler)
	}
	afterLink := t.afterLink
	t.afterLink = false
	is := t.formats.shapesOf(body).is
	switch {
	case t.group && is(groupMargin):
		if is(message) {
			return t.sure(Message)
		}
		return t.sure(FrameBefore)
	case is(pythonHeader):
		if t.inTrace && !afterLink && !t.python {
			return Ends, Filler
		}
		t.beginPython(body)
		return t.sure(Filler)
	case is(pythonFrame):
		if !t.python {
			t.python = true
			t.indent = indentOf(body) - 1
		}
		return t.sure(FrameBefore)
	case t.python:
		t.lead = len(text) - len(body)
		return t.inPython(body)
	case is(pythonLink):
		t.afterLink = true
		return t.sure(Filler)
	case t.pythonEnded && !is(message) && !is(announcement):
		return t.afterPython(text, body)
	case t.announced:
		t.announced = false
		return t.sure(Message)
	case is(chained):
		return t.sure(Message)
	case is(link):
		return t.sure(Filler)
	case is(frame), t.inTrace && is(closing):
		return t.sure(Frame)
	case is(announcement), is(message):
		if t.inTrace {
			return Ends, Filler
		}
		t.announced = is(announcement)
		t.afterMessage = true
		return t.guess(t.stepFor(body), Message)
	case is(function), t.inTrace && !t.afterMessage && indentOf(body) > t.indent:
		return t.guess(t.stepFor(body), Frame)
	case t.afterMessage, t.indented && indentOf(body) > t.indent:
		return t.guess(t.stepFor(body), Filler)
	}
	return Ends, Filler
}

func (t *Tracer) beginPython(body []byte) {
	lead, _, _ := bytes.Cut(body, []byte(pythonHeaderText))
	t.group = bytes.HasSuffix(lead, []byte("Exception Group "))
	t.python = !t.group
	t.indent = 0
	if line.Blank(lead) {
		t.indent = len(lead)
	} else if !t.group {
		t.prefix = bytes.Clone(lead)
	}
}

func (t *Tracer) inPython(body []byte) (Step, Role) {
	switch {
	case indentOf(body) > t.indent:
		return t.guess(Joins, FrameBefore)
	case t.formats.is(pythonMessage, body):
		t.python = false
		t.pythonEnded = true
		t.messageLeft = maxMessageLines
		t.terse = t.formats.is(pythonTerse, body)
		return t.sure(Message)
	}
	// Another thread or process wrote in between.
	return t.guess(MayJoin, Filler)
}

// afterPython judges a line after a Python message: more of that, unless it looks like the log's own.
func (t *Tracer) afterPython(text, body []byte) (Step, Role) {
	own := !t.formats.is(dated, body) && (len(t.prefix) > 0 || len(text)-len(body) == t.lead) && !t.formats.is(frame, body) && t.formats.Crash(text) == Ends
	t.messageLeft--
	if t.messageLeft >= 0 && own && (!t.terse || indentOf(body) > t.indent) {
		return Joins, Filler
	}
	// It may still be, if a link follows. Frames now are another crash's.
	t.messageLeft = 0
	return t.guess(MayJoin, Filler)
}

func (t *Tracer) stepFor(body []byte) Step {
	if t.indented && !t.inTrace && indentOf(body) > t.indent {
		return Joins
	}
	return MayJoin
}

func (t *Tracer) sure(role Role) (Step, Role) {
	t.inTrace = true
	t.afterMessage = role == Message
	t.unsure = 0
	return Joins, role
}

func (t *Tracer) guess(step Step, role Role) (Step, Role) {
	t.unsure++
	if t.unsure > patience {
		return Ends, Filler
	}
	return step, role
}

func (t *Tracer) withoutOwnPrefix(body []byte) []byte {
	n := min(len(t.prefix), len(body))
	if n < len(t.prefix)-1 {
		return body
	}
	for i, b := range body[:n] {
		if b != t.prefix[i] && (!isDigit(b) || !isDigit(t.prefix[i])) {
			return body
		}
	}
	return body[n:]
}
