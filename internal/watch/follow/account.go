package follow

import (
	"bytes"

	"evt/emit"
	"evt/internal/text/spell"
	"evt/internal/watch/subject"
)

// A Reading is how much one watch has read, which its verdict accounts for.
type Reading struct {
	Lines, Rotations int
	// Missed says that there was a gap, in this watch or in one that it goes on from.
	Missed bool
}

// Count takes a block of new lines.
func (r *Reading) Count(block []byte) { r.Lines += bytes.Count(block, []byte{'\n'}) }

// Qualify adds the account to an outcome. After a gap, a DONE that needs the absence of failed lines is UNKNOWN.
func (r Reading) Qualify(outcome subject.Outcome, options *subject.Options) subject.Outcome {
	if outcome.Word == emit.Done && r.Missed && options.Select.Failed.Given() {
		outcome.Word = emit.Unknown
		outcome.Reason += ", but lines may be missed, a failed one among them"
	}
	account := "read " + spell.Count(r.Lines, "line")
	if r.Rotations > 0 {
		account += " through " + spell.Count(r.Rotations, "rotation")
	}
	if r.Missed {
		account += ", and may have missed some"
	} else {
		account += ", with no gap"
	}
	outcome.Details = append(outcome.Details, account)
	return outcome
}

// A Death is the end of the processes whose logs were followed, when no line or done file has decided.
type Death struct {
	// Pids names them, as in "pid 7".
	Pids string
	// Unseen says that they were never seen alive.
	Unseen bool
	// Missed says that there was a gap.
	Missed bool
	// AwaitedLine says that a done line was awaited, and LacksSuccess that some awaited sign has surely not come.
	AwaitedLine, LacksSuccess bool
}

// Outcome judges by the logs, since only a process's parent learns its exit status.
func (d Death) Outcome(logs *subject.Findings) subject.Outcome {
	crashed := logs.EndsInCrash()
	silent := !crashed && !d.Missed && logs.LacksErrors()
	var outcome subject.Outcome
	switch {
	case d.Unseen:
		outcome = subject.Says(emit.Unknown, d.Pids+" not found", "it ended before the watch began, or a sandbox hides it")
	case d.AwaitedLine && d.Missed:
		outcome = subject.Says(emit.Unknown, d.Pids+" ended, and lines may be missed, the done line among them")
	case d.LacksSuccess && silent:
		outcome = subject.Says(emit.Failed, d.Pids+" ended without success", "it died with no error message, as after a kill")
	case d.LacksSuccess:
		outcome = subject.Says(emit.Failed, d.Pids+" ended without success")
	case silent:
		outcome = subject.Says(emit.Unknown, d.Pids+" ended with no error message, as after a clean end or a kill", "its exit status is not to be had")
	default:
		outcome = subject.Says(emit.Unknown, d.Pids+" ended", "its exit status is not to be had, so judge by the output")
	}
	if crashed {
		outcome.Reason += ", and its log ends in a crash report"
	}
	outcome.Details = append(outcome.Details, logs.Obstacles()...)
	return outcome
}
