package watch

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/cause"
	"evt/internal/kind"
	"evt/internal/line"
	"evt/internal/scan"
	"evt/internal/source"
)

// errorOffset puts a probe's standard error after its standard output.
const errorOffset = 1 << 60

// Exit codes with a meaning of their own.
const (
	cannotExecute = 126
	notFound      = 127
	sshFailed     = 255
)

// poll is the progress of a watch that probes.
type poll struct {
	count     int
	startedAt time.Time
	answer    answer
	// errors keeps the running probe's standard error.
	errors     *scan.Scanner
	complained bool
	// problem is why the last probe gave no answer, and last is the end of its
	// error or answer.
	problem      string
	last         []batch.Line
	notedTooLong bool
}

func (p *poll) recordErrors(block []byte) {
	p.errors.Skip(block)
	p.complained = p.complained || !line.Blank(block)
}

func afterOutput(lines []batch.Line) []batch.Line {
	for i := range lines {
		lines[i].Offset += errorOffset
	}
	return lines
}

func (p *poll) explainErrors() cause.Explanation {
	explanation := p.errors.Explain(nil)
	afterOutput(explanation.Lines)
	return explanation
}

func (w *watch) startProbe() {
	p := &w.poll
	w.stream("").Restart()
	previous := map[kind.Kind]bool{}
	for _, key := range w.memory.Poll.Lines {
		previous[key] = true
	}
	p.count, p.startedAt, p.complained = p.count+1, w.now, false
	p.answer, p.errors = answer{previous: previous, empty: true}, scan.NewScanner(w.rules, "", true, nil)
}

// judgeProbe sorts a probe into no answer, failed, done or waiting.
func (w *watch) judgeProbe(end source.ProbeEnded) {
	p, rules, code := &w.poll, w.Probe, end.Status.Code
	w.stream("").Flush()
	w.unstored = true
	exited := end.Problem == "" && end.Status.Signal == 0
	listed := exited && slices.Contains(slices.Concat(rules.DoneExit, rules.FailedExit, rules.WaitingExit), code)
	hopeless := p.count == 1 && (end.NotStarted || !listed && (code == cannotExecute || code == notFound))
	if hopeless || !listed && (!exited || code == sshFailed || code != 0 && p.answer.empty && p.complained) {
		w.judgeSilence(cmp.Or(end.Problem, end.Status.String()), hopeless)
		return
	}
	a, memory := &p.answer, &w.memory.Poll
	p.last, p.problem = w.stream("").Last(nil), ""
	changed := w.rememberAnswer()
	switch done := (a.done != nil || slices.Contains(rules.DoneExit, code)) && !a.waiting; {
	case a.failed != nil || slices.Contains(rules.FailedExit, code):
		w.takeAnswer(a.failed)
		w.conclude(emit.Failed, because(a.failed, "--failed", end), w.cause())
	case done && memory.DoneInARow+1 >= rules.Confirm:
		w.takeAnswer(a.done)
		w.conclude(emit.Done, because(a.done, "--done", end), nil)
	case done:
		w.takeAnswer(nil)
		memory.DoneInARow++
	default:
		w.takeAnswer(nil)
		memory.DoneInARow = 0
		// Only a look can show that nothing has changed, so no timer judges this.
		if !changed && w.Valves.Stall > 0 && w.now.Sub(w.memory.ActiveAt) >= w.Valves.Stall {
			w.stall("the same answer")
		}
	}
}

func because(deciding *batch.Line, flag string, end source.ProbeEnded) string {
	if deciding != nil {
		return "the answer matched " + flag
	}
	return "the probe gave " + end.Status.String()
}

// judgeSilence rides out a probe that gave no answer, until the grace is over.
func (w *watch) judgeSilence(problem string, hopeless bool) {
	p, memory := &w.poll, &w.memory.Poll
	if p.complained {
		p.last = afterOutput(p.errors.Last(nil))
	} else {
		p.last = w.stream("").Last(nil)
	}
	p.problem, memory.DoneInARow = problem, 0
	// One failure is always retried, however long it took.
	retried := !memory.FailingSince.IsZero()
	if !retried {
		memory.FailingSince = p.startedAt
	}
	outage := w.now.Sub(memory.FailingSince)
	switch {
	case hopeless:
		w.endOutage()
		w.conclude(emit.Unknown, "the probe does not run: "+problem, p.last)
	case retried && w.Probe.Grace > 0 && outage >= w.Probe.Grace:
		w.endOutage()
		w.conclude(emit.Unknown, "no answer for "+emit.Duration(outage), w.cause(), "the last probe: "+problem, "the work itself may be fine")
	}
}

// endOutage takes the time without answers out of the stall's account.
func (w *watch) endOutage() {
	if since := &w.memory.Poll.FailingSince; !since.IsZero() {
		w.memory.ActiveAt = earlier(w.now, w.memory.ActiveAt.Add(w.now.Sub(*since)))
		*since = time.Time{}
	}
}

func (w *watch) rememberAnswer() (changed bool) {
	a, memory := &w.poll.answer, &w.memory.Poll
	w.endOutage()
	if changed = a.digest != memory.Answer; changed {
		memory.Answer, w.memory.ActiveAt = a.digest, w.now
	}
	if !a.empty {
		memory.Lines = a.selected
	}
	if a.uncompared > 0 && !w.poll.notedTooLong {
		w.poll.notedTooLong = true
		w.note(fmt.Sprintf("the answer is too long to compare; its last %d selected lines are not reported", a.uncompared), true)
	}
	return changed
}

// takeAnswer makes the answer's new lines pending, with the deciding one in its place.
func (w *watch) takeAnswer(deciding *batch.Line) {
	for _, group := range w.poll.answer.fresh {
		if deciding != nil && deciding.Offset < group[0].Offset {
			w.take([]batch.Line{*deciding})
			deciding = nil
		}
		for i := range group {
			if deciding != nil && deciding.Offset == group[i].Offset {
				group[i].Deciding, deciding = true, nil
			}
		}
		w.take(group)
	}
	if deciding != nil {
		w.take([]batch.Line{*deciding})
	}
}
