package watch

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"evt/batch"
	"evt/emit"
	"evt/internal/proc"
	"evt/internal/scan"
	"evt/internal/source"
	"evt/internal/spool"
)

// judgeTime gives the verdicts that time or a signal brings.
func (w *watch) judgeTime() {
	expired := w.expired()
	switch {
	case w.decided != nil:
		if expired || w.signal != 0 || w.due(w.decisionDeadline()) {
			w.judgeLine()
		}
	case w.takenOver:
		w.conclude(emit.Interrupted, "another watch took over the state", nil)
	case w.signal != 0:
		w.conclude(emit.Interrupted, "got "+proc.SignalName(w.signal), nil)
	case expired && w.poll.problem != "":
		w.conclude(emit.Expired, "the last probe gave no answer: "+w.poll.problem, w.lastLines(), w.rearmAdvice())
	case expired && w.AwaitsVerdict:
		w.conclude(emit.Expired, "no verdict yet", w.lastLines(), w.rearmAdvice())
	case expired:
		w.conclude(emit.Expired, "time is up", nil, w.rearmAdvice())
	// A source that is held up by the reader is not silent.
	case w.Valves.Stall > 0 && w.caughtUp && !w.pending.Full() && w.due(w.memory.ActiveAt.Add(w.Valves.Stall)):
		w.stall("no output")
	}
}

func (w *watch) expired() bool { return w.Valves.Timeout > 0 && w.due(w.start.Add(w.Valves.Timeout)) }

func (w *watch) rearmAdvice() string {
	if w.Job != nil && !w.Job.Kill {
		return "re-arm with evt follow --pid if still needed"
	}
	return "re-arm if still needed"
}

func (w *watch) stall(what string) {
	silence := w.now.Sub(w.memory.ActiveAt)
	// Whoever re-arms now has chosen to wait for another spell.
	w.memory.ActiveAt = w.now
	w.conclude(emit.Stalled, what+" for "+emit.Duration(silence), w.cause())
}

// decisionDeadline is when the deciding line has waited enough for what belongs to it.
func (w *watch) decisionDeadline() time.Time {
	s, window := w.decided, min(w.Valves.Window, traceWait)
	limit := w.decidedAt.Add(traceWait)
	switch {
	case s.Settled() && w.Job == nil:
		return w.decidedAt
	case s.Settled():
		// A job that is about to exit should not be said to go on.
		return w.decidedAt.Add(window)
	case s.Incomplete() || s.Decision() == scan.Failed && !s.InTrace():
		return limit
	}
	return earlier(limit, s.grewAt.Add(window))
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

func (w *watch) judgeLine() {
	if w.decided.Decision() == scan.Failed {
		w.conclude(emit.Failed, "a line matched --failed", w.cause())
		return
	}
	var evidence []batch.Line
	if w.Job != nil {
		evidence = w.lastLines()
	}
	w.conclude(emit.Done, "a line matched --done", evidence)
}

// judgeEnd gives the verdict for a source's last fact.
func (w *watch) judgeEnd(fact source.Fact) {
	if exit, ok := fact.(source.Exited); ok {
		w.status = &exit.Status.Code
	}
	// A signal to the whole pipeline ends the input too, and is the real news.
	select {
	case s := <-w.world.Signals:
		w.interrupt(s)
	default:
	}
	if w.decided != nil {
		w.judgeLine()
		return
	}
	switch f := fact.(type) {
	case source.InputEnded:
		w.judgeInputEnd()
	case source.Exited:
		w.judgeExit(f.Status)
	case source.Unreadable:
		w.conclude(emit.Unknown, f.Reason, w.cause())
	case source.PidsGone:
		w.judgePids(f)
	case source.DoneFile:
		if f.Ambiguous {
			w.refuseOld(f.Path+" existed before the watch began", f.Written)
		} else {
			w.conclude(emit.Done, f.Path+" is written", nil)
		}
	}
}

func (w *watch) judgeInputEnd() {
	if w.signal != 0 {
		return
	}
	switch w.quiet = w.QuietEOF; {
	case !w.AwaitsVerdict:
		w.conclude(emit.Ended, "input ended", nil)
	case w.quiet:
		w.conclude(emit.Unknown, "", nil)
	default:
		w.conclude(emit.Unknown, "input ended without a verdict", w.cause(), "evt run would see the job's exit status")
	}
}

func (w *watch) judgeExit(status proc.Status) {
	switch {
	case status.Code == 128+int(unix.SIGKILL):
		w.conclude(emit.Failed, status.String(), w.cause(), "out of memory is a common reason")
	case status.Code != 0:
		w.conclude(emit.Failed, status.String(), w.cause())
	case w.AwaitsSuccess:
		w.conclude(emit.Unknown, "exit 0 without a --done line", w.cause())
	default:
		w.conclude(emit.Done, status.String(), w.lastLines())
	}
}

func (w *watch) judgePids(gone source.PidsGone) {
	var all, unseen []string
	for _, id := range gone.Pids {
		if all = append(all, strconv.Itoa(id.Pid)); !id.Seen {
			unseen = append(unseen, strconv.Itoa(id.Pid))
		}
	}
	name := func(pids []string) string {
		if len(pids) == 1 {
			return "pid " + pids[0]
		}
		return "pids " + strings.Join(pids, ", ")
	}
	switch {
	case len(unseen) > 0:
		w.conclude(emit.Unknown, name(unseen)+" not found", w.cause(),
			append([]string{"it ended before the watch began, or a sandbox hides it"}, gone.Findings...)...)
	case w.AwaitsSuccess:
		w.conclude(emit.Failed, name(all)+" ended without success", w.cause(), gone.Findings...)
	default:
		w.conclude(emit.Unknown, name(all)+" ended", w.cause(),
			append(gone.Findings, "its exit status is not to be had, so judge by the output")...)
	}
}

func (w *watch) refuseSpent() {
	spent := w.memory.Spent
	w.conclude(emit.Unknown, "this state is spent", nil,
		fmt.Sprintf("%s ago it gave %s (%s)", emit.Duration(w.now.Sub(spent.At)), spent.Word, spent.Reason),
		"delete the state file to start anew")
}

// conclude fixes the verdict.
func (w *watch) conclude(word emit.Word, what string, evidence []batch.Line, details ...string) {
	w.flushStreams()
	if w.muted {
		w.saveUnshown()
	}
	w.notes = append(w.memory.Dedupe.Tell(), w.notes...)
	if w.matched {
		w.events++
	}
	v := &emit.Verdict{
		Word: word, Exit: word.Exit(), Details: details, Status: w.status,
		Reason: fmt.Sprintf("%s (after %s, %s)", what, emit.Duration(w.now.Sub(w.start)), emit.Count(w.events, "event")),
	}
	switch word {
	case emit.Interrupted:
		v.Exit += int(w.signal)
	case emit.Done, emit.Failed:
		w.memory.Spent = &Spent{word, what, w.now}
	default:
	}
	if w.Job != nil {
		w.describeJob(v)
	}
	w.verdict, w.evidence, w.holdUntil = v, evidence, time.Time{}
	w.stopSource()
}

// describeJob says what becomes of the job, and where its output is.
func (w *watch) describeJob(v *emit.Verdict) {
	job := w.Job
	add := func(format string, number int) { v.Details = append(v.Details, fmt.Sprintf(format, number)) }
	switch {
	case job.Pid == 0:
		return
	case w.status != nil && w.decided != nil:
		add("the job exited with status %d", *w.status)
	case w.status != nil:
	case w.signal != 0:
		add("waiting for the signalled job, pid %d", job.Pid)
	case job.Kill:
		add("stopping the job, pid %d", job.Pid)
	default:
		add("the job goes on as pid %d", job.Pid)
	}
	if job.LogError != "" {
		v.Details = append(v.Details, "output not saved: "+job.LogError)
		return
	}
	v.Log, v.Details = job.Log, append(v.Details, "output in "+job.Log)
	if older := spool.Older(job.Log); older != "" && w.Log == "" {
		v.Details = append(v.Details, "earlier output in "+older)
	}
}
