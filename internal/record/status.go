package record

import (
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"evt/emit"
	"evt/internal/keeper/watcher"
	"evt/internal/record/state"
	"evt/internal/sys/proc"
)

// A Status is how a job stands.
type Status struct {
	state.JobStatus
	// Lost says that the keeper is gone and left no result. End is then the best that is known.
	Lost bool
}

// Exit returns how the program ended, once it has Ended.
func (s Status) Exit() proc.Status { return proc.Status{Code: s.Code, Signal: unix.Signal(s.Signal)} }

// Pid returns the job's process, or 0 if that means nothing here, as from another sandbox.
func (s Status) Pid() int {
	if proc.Identity(s.Process).Hidden() {
		return 0
	}
	return s.Process.Pid
}

// Current returns the verdict that says most about the job now, or nil: its end, else a failure, else the newest.
func (s Status) Current() *state.Verdict {
	if s.End != nil {
		return s.End
	}
	if failure := s.Find(state.Failure); failure != nil {
		return failure
	}
	var newest *state.Verdict
	for i, verdict := range s.Standing {
		if verdict.Kind != state.Note && (verdict.Kind != state.Build || s.goesByBuild(verdict.Word)) {
			newest = &s.Standing[i]
		}
	}
	return newest
}

// goesByBuild says whether a build with this verdict is how the job itself stands.
func (s Status) goesByBuild(word emit.Word) bool {
	if word == emit.Failed {
		return s.Role == state.Watcher || s.Role == state.Server
	}
	// A build that passed says less than a server that does not answer.
	return word == emit.Done && s.Role == state.Watcher && len(s.Obstacles) == 0
}

// State is the job's state in a word: queued, running, ready or stopped, or else its Current verdict in lower case.
func (s Status) State() string {
	builds := s.End == nil && s.Role == state.Watcher && slices.ContainsFunc(s.Builds, watcher.Build.Awaited)
	switch verdict := s.Current(); {
	case builds && (verdict == nil || verdict.Word == emit.Done):
		return "building"
	case verdict == nil && s.Queued != "":
		return "queued"
	case verdict == nil:
		return "running"
	case s.WasStopped():
		return "stopped"
	case verdict.Word == emit.Done && s.End == nil:
		return "ready"
	default:
		return strings.ToLower(string(verdict.Word))
	}
}

// Unreported returns the verdicts and the note that stand, and that come after a position, oldest first.
func (s Status) Unreported(position state.JobPosition) (verdicts []state.Verdict) {
	standing := s.Standing
	if s.End != nil {
		standing = []state.Verdict{*s.End}
	}
	for _, verdict := range standing {
		// A failed line that is still getting its trace is about to replace DONE.
		outdated := verdict.Word == emit.Done && s.End == nil && s.Coming == state.Failure
		if !outdated && s.isForWatches(verdict) && !verdict.IsReported(position) {
			verdicts = append(verdicts, verdict)
		}
	}
	return verdicts
}

// isForWatches is false for what only evt check and evt jobs show, such as a build beside a task.
func (s Status) isForWatches(verdict state.Verdict) bool {
	if verdict.StateOnly {
		return false
	}
	return verdict.Kind != state.Build || s.Role == state.Watcher || s.breaksStartUp(verdict)
}

// breaksStartUp reports a build that has failed before a server was ready.
func (s Status) breaksStartUp(build state.Verdict) bool {
	return build.Word == emit.Failed && s.goesByBuild(build.Word) && !s.WasReady
}

// IsNews reports an end that nobody has been told, and that no stop has asked for.
func (s Status) IsNews(position state.JobPosition) bool {
	if s.End == nil || s.WasStopped() {
		return false
	}
	return !s.End.IsReported(position)
}

// WasStopped reports a job whose result is only that it was stopped.
func (s Status) WasStopped() bool { return s.End != nil && s.End.Kind == state.Exit && s.Stopped }
