package poll

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/text/field"
	"evt/internal/text/kind"
	"evt/internal/text/line"
	"evt/internal/text/scan"
	"evt/internal/watch/subject"
)

const (
	// errorOffset puts a probe's standard error after its standard output.
	errorOffset = 1 << 60
	// documentWidth is how much of a document's one line is printed by default.
	documentWidth = 500
)

// answer is what one run of a probe has printed, in bounded memory.
type answer struct {
	startedAt time.Time
	end       End

	rules          *scan.Rules
	output, errors *scan.Scanner
	compared       *comparison
	// document holds the output back for as long as it may be one JSON value.
	document field.Document

	// done and failed are the first such lines of the output.
	done, failed *batch.Line
	// documentFailed says that failed is the whole output, joined into one line.
	documentFailed bool
	waiting        bool
	// spoke and complained say that there was text on standard output and on standard error.
	spoke, complained            bool
	doneOnErrors, failedOnErrors bool
	// lastLine is the output's last that is not blank.
	lastLine batch.Line
	cut      bool
	digest   kind.Kind
}

// newAnswer returns an answer whose lines have offsets from start on.
func newAnswer(rules *scan.Rules, compared *comparison, start int64) *answer {
	a := &answer{
		startedAt: time.Now(),
		rules:     rules,
		compared:  compared,
		output:    scan.NewScanner(rules, "", true, compared.take),
		errors:    scan.NewScanner(rules, "", true, nil),
	}
	a.output.StartAt(start)
	a.errors.StartAt(errorOffset)
	return a
}

func (a *answer) readOutput(text line.Text) {
	a.cut = a.cut || text.Cut
	if len(a.rules.Conditions()) > 0 && a.document.Hold(text.Block) {
		return
	}
	a.readHeld()
	a.readLines(text.Block)
}

func (a *answer) readHeld() {
	for _, block := range a.document.Release() {
		a.readLines(block)
	}
}

func (a *answer) readLines(block []byte) {
	if a.done == nil {
		a.done = a.placed(a.rules.FirstDone(block))
	}
	if a.failed == nil {
		a.failed = a.placed(a.rules.FirstFailed(block))
	}
	a.waiting = a.waiting || a.rules.HasWaiting(block)
	for _, text := range line.Forward(block) {
		if !a.rules.Ignores(text) {
			a.digest = a.digest.Then(kind.Exact(text))
		}
	}
	for offset, text := range line.Backward(block) {
		if !line.Blank(text) {
			a.spoke = true
			a.lastLine = batch.Line{Text: bytes.Clone(text), Offset: a.output.Offset() + int64(offset)}
			break
		}
	}
	a.rules.AuditAnswer(block, time.Now())
	a.output.Scan(block)
}

// placed gives a line of the next block, if there is one, its offset in the output.
func (a *answer) placed(l *batch.Line) *batch.Line {
	if l != nil {
		l.Offset += a.output.Offset()
	}
	return l
}

func (a *answer) readErrors(text line.Text) {
	a.errors.Skip(text.Block)
	a.complained = a.complained || !line.Blank(text.Block)
	a.failedOnErrors = a.failedOnErrors || a.rules.FirstFailed(text.Block) != nil
	a.doneOnErrors = a.doneOnErrors || a.rules.FirstDone(text.Block) != nil
}

// finish ends the output. If that is one JSON value, patterns see its lines and conditions the whole.
func (a *answer) finish(end End) {
	a.end = end
	document := a.document.OneLine()
	a.rules.InDocument = document != nil
	a.readHeld()
	a.output.Flush()
	a.rules.InDocument = false
	if document == nil {
		return
	}
	matches, done, failed := a.rules.TestDocument(document, time.Now())
	whole := batch.Line{Text: document, Offset: a.output.Offset() - 1}
	if matches {
		a.compared.take([]batch.Line{whole})
	}
	whole.Deciding = true
	if done && a.done == nil {
		a.done = &whole
	}
	if failed && a.failed == nil {
		a.failed = &whole
		a.documentFailed = true
	}
}

// stalledReason returns the reason of a last line that is evt's own STALLED, as text or JSON, or "".
func (a *answer) stalledReason() string {
	if reason, ok := bytes.CutPrefix(a.lastLine.Text, []byte(emit.Stalled+": ")); ok {
		return string(reason)
	}
	var event struct{ Type, Reason string }
	if json.Unmarshal(a.lastLine.Text, &event) == nil && event.Type == "stalled" {
		return event.Reason
	}
	return ""
}

func (a *answer) isLastLine(l batch.Line) bool { return !l.Note && l.Offset == a.lastLine.Offset }

func (a *answer) cause() []batch.Line {
	output := a.output.Explain()
	if a.documentFailed {
		// The document is printed as the deciding line, so only what that cuts off is news.
		from, to := scan.Locator(a.rules.Options)(a.failed.Text)
		shown := batch.Clip(a.failed.Text, from, to, documentWidth)
		isShown := func(l batch.Line) bool { return bytes.Contains(shown, bytes.TrimSpace(l.Text)) }
		output.Lines = slices.DeleteFunc(output.Lines, isShown)
	}
	return subject.Merge(output, a.errors.Explain())
}

// last returns the end of the probe's output, and of its error if that may matter.
func (a *answer) last(failed bool) []batch.Line {
	if failed || a.doneOnErrors || a.failedOnErrors {
		return append(a.errors.Last(), a.output.Last()...)
	}
	return a.output.Last()
}

// obstacles says what keeps the answer from deciding.
func (a *answer) obstacles() []string {
	const advice = " matched only on standard error, where it decides nothing; to include that, run the probe as sh -c '… 2>&1'"
	var obstacles []string
	if a.failedOnErrors {
		obstacles = append(obstacles, "--failed"+advice)
	} else if a.doneOnErrors {
		obstacles = append(obstacles, "--done"+advice)
	}
	if a.document.TooLong() {
		obstacles = append(obstacles, fmt.Sprintf("the answer is over %d MiB, so it is not read as one JSON document", field.MaxDocumentBytes>>20))
	}
	return obstacles
}
