package devserver

import (
	"bytes"
	"slices"
	"time"

	"evt/batch"
	"evt/internal/text/cause"
	"evt/internal/text/kind"
	"evt/internal/text/line"
	"evt/internal/text/match"
	"evt/internal/text/scan"
)

// findings are the errors in a part of the output.
type findings struct {
	since time.Time
	// text is that part, less its harmless lines.
	text []byte
	// any says that there is an error, and crash that it is a crash report or a compiler's. Only a crash report is traced.
	any, crash, traced bool
	// repeated says that the same crash report came before, so an old process may still be printing it.
	repeated bool
	// errors has the offsets in text of the lines that are worth showing, in order.
	errors []int64
	// cited is a changed file that the error gives with a line number.
	cited string
	// failed is a line of the run's --failed.
	failed *batch.Line
}

// sure reports an error that is FAILED whatever a probe says.
func (f findings) sure() bool { return f.cited != "" || f.failed != nil }

// withoutHarmless returns a server's output less the errors that a browser brings about by itself.
func withoutHarmless(output []byte) (text []byte) {
	harmless := match.New(match.MustParse(`favicon\.ico`, `[Ss]ource ?[Mm]ap`, `\.(m?js|cjs|css|ts)\.map`)...)
	for _, l := range line.Forward(output) {
		if !harmless.Match(l) {
			text = append(append(text, l...), '\n')
		}
	}
	return text
}

// findErrors looks through the output since a time.
func (q *Inquiry) findErrors(since time.Time) findings {
	if _, known := q.judged[since]; !known {
		q.judged[since] = q.judge(since, q.blamed())
	}
	return q.judged[since]
}

func (q *Inquiry) judge(since time.Time, blamed files) findings {
	output := q.outputWhen(func(at time.Time) bool { return !at.Before(since) })
	f := findings{since: since, text: withoutHarmless(output), failed: q.Rules.FirstFailed(output)}
	errors := q.Rules.Formats.Errors(f.text, nil)
	for i, l := range errors.Lines {
		// A line is shortened for showing, and may lose its timestamp.
		l.Text, _, _ = bytes.Cut(f.text[bytes.LastIndexByte(f.text[:l.Offset], '\n')+1:], []byte{'\n'})
		errors.Lines[i] = l
		if f.cited == "" {
			f.cited = blamed.citedIn(l.Text)
		}
		f.traced = f.traced || q.Rules.Formats.Crash(l.Text) != cause.Ends
	}
	f.errors = withoutLibraryFrames(errors.Lines)
	if f.cited == "" && errors.Crash {
		f.cited = blamed.citedIn(bytes.Join(barePlace().FindAll(f.text, -1), []byte{' '}))
	}
	// What a server also printed on its way to being ready, it can live with.
	f.any = f.sure() || !areAllIn(errors.Lines, q.Startup)
	f.crash = f.any && errors.Crash
	f.repeated = f.traced && areAllIn(errors.Lines, q.outputWhen(since.After))
	return f
}

// areAllIn reports lines that differ at most in numbers from some of the output.
func areAllIn(lines []batch.Line, output []byte) bool {
	if len(lines) == 0 {
		return true
	}
	known := map[kind.Kind]bool{}
	for _, text := range line.Forward(output) {
		lineKind, _ := kind.Of(text)
		known[lineKind] = true
	}
	return !slices.ContainsFunc(lines, func(l batch.Line) bool {
		lineKind, _ := kind.Of(l.Text)
		return !known[lineKind]
	})
}

// withoutLibraryFrames returns the offsets of the other lines. Python quotes a frame's source under it.
func withoutLibraryFrames(lines []batch.Line) (offsets []int64) {
	frameIndent := 0
	for _, l := range lines {
		indent := len(l.Text) - len(bytes.TrimLeft(l.Text, " \t"))
		switch {
		case frameIndent > 0 && indent > frameIndent:
		case indent > 0 && libraryPath().Match(l.Text):
			frameIndent = indent
		default:
			frameIndent = 0
			offsets = append(offsets, l.Offset)
		}
	}
	return offsets
}

// isOfError reports a line of an error, or of the place and source that Node prints above the first.
func (f findings) isOfError(offset int64) bool {
	place := barePlace().FindIndex(f.text[:f.errors[0]])
	isAbove := place != nil && int64(place[0]) <= offset && offset < f.errors[0]
	return isAbove || slices.Contains(f.errors, offset)
}

// explain returns the lines that a verdict shows of the findings.
func (q *Inquiry) explain(f findings) []batch.Line {
	stream := scan.NewStream(q.Rules, scan.StreamOptions{History: true})
	stream.Skip(f.text)
	lines := stream.Explain().Lines
	// Other than in blocks, it comes with the server's chatter and each probe's copy of the error.
	if inBlocks := slices.ContainsFunc(lines, func(l batch.Line) bool { return l.Account != nil }); !inBlocks && len(f.errors) > 0 {
		lines = slices.DeleteFunc(lines, func(l batch.Line) bool { return l.Note || !f.isOfError(l.Offset) })
		for i := range lines {
			// No note is to mark what is left out.
			lines[i].Number = 0
			lines[i].Above = nil
		}
	}
	if failed := q.Rules.FirstFailed(f.text); failed != nil {
		failed.Deciding = true
		lines = slices.Insert(lines, 0, *failed)
	}
	return lines
}
