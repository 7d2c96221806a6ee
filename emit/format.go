package emit

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"evt/batch"
	"evt/internal/text/spell"
)

const (
	// ownWidth is the least width for evt's own words: a path is useless when cut.
	ownWidth = 500
	// minText is the least room for a line's text, whatever the limits leave.
	minText = 8
)

// A Format says how events look.
type Format struct {
	JSON   bool
	Colour bool
	// Width bounds a printed line; 0 is no limit.
	Width int
	// Fold puts all of a text event on one line, for a host that counts lines.
	Fold   bool
	Locate batch.Locator
}

// Fit fills an event with the pending lines and evidence that budget bytes have
// room for (0 is no limit). e.Omitted counts lines held back before these.
// Notes that do not fit are left out of the result.
//
// Every event passes here, so this is where secrets are masked: in all but the pending lines, which the user selected.
func (f Format) Fit(e Event, pending *batch.Batch, evidence []batch.Line, budget int) Event {
	f.Colour = false
	e = e.masked()
	evidence = batch.Masked(evidence)
	m := &measure{format: f, event: e, selected: e.Omitted + pending.Len()}
	m.event.width = f.Width
	if budget > 0 {
		m.shrink(budget, pending.Len()+len(evidence) > 0)
	}
	return m.showing(pending.Choose(evidence, budget, m))
}

// Render returns the event's whole lines.
func (f Format) Render(e Event) []byte { return f.Append(nil, e) }

// Append is Render into room that is used again.
func (f Format) Append(out []byte, e Event) []byte {
	if f.JSON {
		return append(out, f.renderJSON(e)...)
	}
	return f.appendText(out, e)
}

// measure sizes an event by rendering it.
type measure struct {
	format   Format
	event    Event
	selected int
}

// shrink makes evt's own words leave room for lines, and one line fit that room.
func (m *measure) shrink(budget int, hasLines bool) {
	e := &m.event
	noteBudget := budget
	keepNotes := 1
	if hasLines {
		noteBudget = budget * 2 / 3
	}
	if e.Verdict != nil {
		keepNotes = 0
	}
	for len(e.Notes) > keepNotes && m.Event(nil) > noteBudget {
		e.Notes = e.Notes[:len(e.Notes)-1]
	}
	for e.Verdict != nil && (len(e.Verdict.Details) > 0 || e.Verdict.More != "") && m.Event(nil) > budget {
		shorter := *e.Verdict
		if shorter.More == "" {
			shorter.Details = shorter.Details[:len(shorter.Details)-1]
		}
		shorter.More = ""
		e.Verdict = &shorter
	}
	if room := max(budget-m.Event(nil)-1, 4*minText); e.width == 0 || room < e.width {
		e.width = room
	}
}

func (m *measure) Line(line batch.Line) int {
	text, _ := m.format.line(m.event, line)
	if m.format.Fold && !m.format.JSON {
		return len(text) + len(foldMark)
	}
	return len(text) + 1
}

func (m *measure) Event(lines []batch.Line) int { return len(m.format.Render(m.showing(lines))) }

func (m *measure) showing(lines []batch.Line) Event {
	e := m.event
	e.Lines = lines
	e.Omitted = m.selected
	for i := range lines {
		line := &lines[i]
		if !line.Selected() {
			continue
		}
		e.Omitted--
		if e.width > 0 && !e.Cut {
			_, e.Cut = m.format.line(e, *line)
		}
	}
	e.Cut = e.Cut || e.Omitted > 0
	var accounted bool
	e.Lines, accounted = e.withClosingNotes()
	if e.Verdict != nil && e.Verdict.More != "" && !accounted && !m.showsAll(e) {
		verdict := *e.Verdict
		verdict.Details = append(slices.Clip(verdict.Details), verdict.More)
		e.Verdict = &verdict
	}
	return e
}

// showsAll reports that an event has every line of its job's output, whole.
func (m *measure) showsAll(e Event) bool {
	if len(e.Lines) < e.Verdict.OutputLines {
		return false
	}
	shown := 0
	for _, l := range e.Lines {
		if _, cut := m.format.line(e, l); !cut && !l.Note && len(bytes.TrimSpace(l.Text)) > 0 {
			shown++
		}
	}
	return shown >= e.Verdict.OutputLines
}

// line returns a source line as it prints, and whether it had to be cut.
func (f Format) line(e Event, line batch.Line) (printed []byte, cut bool) {
	encode := escapeLine
	room := e.width
	if f.JSON {
		encode = quote
		if room > 0 {
			room -= len(openBody(e)) + len(closeContinued)
		}
	}
	if line.Note {
		printed = []byte(noteStart + " " + string(line.Text) + ")")
		if f.JSON {
			printed = quote(printed)
		}
		return printed, false
	}
	withSource := func(text []byte) []byte {
		if line.Source != "" {
			text = append([]byte(oneLine(line.Source)+": "), text...)
		}
		return encode(text)
	}
	printed = withSource(line.Text)
	if e.width == 0 || len(printed) <= room {
		return printed, line.Clipped()
	}
	from, to := line.Focus(f.Locate)
	return clipToFit(line.Text, from, to, room, withSource), true
}

// clipToFit clips text until its encoding, which may be longer, fits in room.
func clipToFit(text []byte, from, to, room int, encode func([]byte) []byte) []byte {
	fixed := len(encode(nil))
	room = max(room, fixed+minText)
	for size := room - fixed; ; {
		printed := encode(batch.Clip(text, from, to, size))
		if len(printed) <= room || size <= len(spell.Ellipsis) {
			return printed
		}
		size = min(size-1, size*(room-fixed)/(len(printed)-fixed))
	}
}

// envelopeTag finds the tags that hosts wrap events in.
var envelopeTag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)<(\s*/?\s*(?:monitor-event|monitor|task-notification|event|system-reminder)(?:$|[^\w<-]))`)
})

// escapeTags replaces the < of each envelope tag, so that a log line with </event> cannot close a host's wrapper.
func escapeTags(text []byte, with string) []byte {
	if bytes.IndexByte(text, '<') < 0 {
		return text
	}
	return envelopeTag().ReplaceAll(text, []byte(with+"$1"))
}

// Inert makes text from outside safe as a part of one of evt's own lines.
func Inert(text string) string { return string(escapeTags([]byte(oneLine(text)), "&lt;")) }

// oneLine makes one harmless line of a path or message from outside.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.In(r, unicode.Zl, unicode.Zp) {
			return ' '
		}
		return r
	}, text)
}
