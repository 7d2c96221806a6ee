package scan

import (
	"slices"

	"evt/batch"
	"evt/internal/text/cause"
)

// maxGroupBytes is how much of a trace waits for its end before it is handed on in parts.
const maxGroupBytes = 256 << 10

// maxMinorLines is how many lines of library frames a crash report shows before they are folded.
const maxMinorLines = 8

// An entry is a line of a group, with each of its reasons to be there. One with
// none is there in case a later line shows it to be part of the trace.
type entry struct {
	batch.Line
	role cause.Role
	// traced marks the selected line, and the lines known to be its trace.
	traced bool
	// own marks a line that is selected in its own right.
	own bool
	// context follows a selected line, and leading context precedes one.
	context, leading bool
}

func (e entry) wanted() bool { return e.traced || e.own || e.context }

// group holds a selected line with its trace and context until they are
// complete, because only then is it known which frames are the innermost.
type group struct {
	rules   *Rules
	take    func([]batch.Line)
	entries []entry
	// crashed says that the group is a crash report, and no line that a pattern asked for.
	crashed bool
	// The first kept entries own their text; the others borrow it from the block.
	kept, size int
	// Scratch space for flush.
	lines []batch.Line
	trace []cause.TraceLine
}

func (g *group) add(e entry) {
	g.entries = append(g.entries, e)
	g.size += len(e.Text)
	if g.size > maxGroupBytes && e.wanted() {
		g.flush()
	}
}

// keep copies the text that is borrowed from a block about to be given back.
func (g *group) keep() {
	for i := g.kept; i < len(g.entries); i++ {
		g.entries[i].Text = slices.Clone(g.entries[i].Text)
	}
	g.kept = len(g.entries)
}

func (g *group) holding() bool { return slices.ContainsFunc(g.entries, entry.wanted) }

// close hands on what is wanted and forgets the rest.
func (g *group) close() {
	g.flush()
	g.drop(len(g.entries))
}

// flush hands on everything up to the last wanted entry.
func (g *group) flush() {
	traceEnd := 0
	end := 0
	for i, e := range g.entries {
		if e.traced {
			traceEnd = i + 1
		}
		if e.wanted() {
			end = i + 1
		}
	}
	g.lines = g.lines[:0]
	g.appendTrace(g.entries[:traceEnd])
	for _, e := range g.entries[traceEnd:end] {
		switch {
		case e.own:
			// It turned out to be no part of the trace, so it stands alone.
			g.handOn()
			g.lines = append(g.lines, e.Line)
		case e.context, e.leading:
			e.Detail = batch.Context
			g.lines = append(g.lines, e.Line)
		}
	}
	g.handOn()
	g.drop(end)
}

func (g *group) appendTrace(entries []entry) {
	g.trace = g.trace[:0]
	for _, e := range entries {
		g.trace = append(g.trace, cause.TraceLine{Text: e.Text, Role: e.role})
	}
	g.rules.Formats.Rank(g.trace)
	minor := 0
	for _, l := range g.trace {
		if l.Minor() {
			minor++
		}
	}
	for i, e := range entries {
		e.Folded = g.crashed && minor > maxMinorLines && g.trace[i].Minor() && !e.own && !e.leading
		e.Detail = g.trace[i].Detail
		if e.leading {
			e.Detail = batch.Context
		}
		// Without traces, a crash report is just its messages.
		if g.rules.Traces || e.Detail == 0 || e.own || e.leading || e.context {
			g.lines = append(g.lines, e.Line)
		}
	}
}

func (g *group) handOn() {
	if len(g.lines) > 0 {
		g.take(g.lines)
	}
	g.lines = g.lines[:0]
}

func (g *group) drop(n int) {
	g.entries = slices.Delete(g.entries, 0, n)
	g.kept = max(0, g.kept-n)
	g.size = 0
	for _, e := range g.entries {
		g.size += len(e.Text)
	}
}
