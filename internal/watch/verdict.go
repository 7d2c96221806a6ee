package watch

import (
	"errors"
	"slices"

	"evt/emit"
	"evt/internal/watch/outbox"
	"evt/internal/watch/subject"
)

// verdict returns the last event. What the subjects have decided beats the
// reason for which the watch ended.
func (w *watch) verdict() outbox.Last {
	outcome, states := combine(w.outcomes, w.Need)
	interrupted, isSignal := errors.AsType[subject.Interrupted](w.endReason)
	// Ctrl-C ends "producer | evt" as a whole, and the end of input is then no news.
	if isSignal && outcome.MayBeSignal {
		outcome = subject.Outcome{}
	}
	if outcome.Word == "" {
		var advice []string
		outcome.Word, outcome.Reason, advice = w.ownVerdict()
		outcome.Details = append(outcome.Details, advice...)
	}
	if advice := w.sharedAdvice(outcome.Word); advice != "" && !slices.Contains(outcome.Details, advice) {
		outcome.Details = append(outcome.Details, advice)
	}
	if w.awaited > 0 {
		states = append(states, "a disk or a search is stuck, so progress may not be saved")
	}
	outcome.Exit = outcome.Word.Exit()
	if outcome.Word == emit.Interrupted {
		outcome.Exit += int(interrupted.Signal)
	}
	return outbox.Last{Outcome: outcome, Notes: states}
}

// sharedAdvice says how to go on with those of several subjects that still run.
func (w *watch) sharedAdvice(word emit.Word) string {
	var running []int
	for i, outcome := range w.outcomes {
		if wordOf(outcome) == "" {
			running = append(running, i)
		}
	}
	// The same wait would only give the same verdict at once.
	isFinal := word == emit.Done || word == emit.Failed
	switch {
	case len(w.outcomes) == 1 || len(running) == 0 || w.Rearm == "":
		return ""
	case isFinal && w.RearmRest != nil:
		return w.RearmRest(running)
	case isFinal:
		return ""
	}
	return w.Rearm
}

// ownVerdict is for a watch that ended before its subjects had decided.
func (w *watch) ownVerdict() (word emit.Word, reason string, advice []string) {
	stop, stopped := errors.AsType[outboxStop](w.endReason)
	expired := errors.Is(w.endReason, subject.ErrExpired)
	if w.Rearm != "" {
		advice = []string{w.Rearm}
	}
	switch {
	case expired && w.AwaitsVerdict:
		return emit.Expired, "no verdict yet", advice
	case expired:
		return emit.Expired, w.endReason.Error(), advice
	case w.endReason == nil:
		// A subject that was done has failed just as the watch ended, and others may yet take its place.
		return emit.Pending, "no verdict yet", advice
	case !stopped:
		return emit.Interrupted, w.endReason.Error(), nil
	case stop.Flood != "":
		return emit.Flooded, "too many events", []string{stop.Flood, "add --dedupe, or narrow the lines with --match or --exclude"}
	case w.AwaitsVerdict:
		return emit.Pending, "no verdict yet", advice
	}
	return emit.Ended, "--once had its event", nil
}

// isDecided reports that the subjects' outcomes are enough to end the watch.
func (w *watch) isDecided() bool {
	isRunning := func(o *subject.Outcome) bool { return wordOf(o) == "" }
	if w.KeepGoing && slices.ContainsFunc(w.outcomes, isRunning) {
		return false
	}
	return quorum(w.outcomes, w.Need) != ""
}
