package record

import "evt/internal/record/state"

// These are the rules for a reader who has not asked about a job in particular: a hook,
// evt jobs --watch, and evt wait with no name. They go by the job's role.

// NewsAfter returns the oldest news in a status that comes after a position, or nil.
func (j *Job) NewsAfter(status Status, position state.JobPosition) *News {
	for _, verdict := range status.Unreported(position) {
		if !j.isRebuild(verdict, status, position) {
			return &News{Job: j, Status: status, Verdict: verdict}
		}
	}
	return nil
}

// isRebuild reports a build's result, which is for whoever asks. Only how a server came up is news.
func (j *Job) isRebuild(verdict state.Verdict, status Status, position state.JobPosition) bool {
	comesUp := status.Role == state.Server || j.Rules.HasChecks()
	isFirst := comesUp && position.Verdict == 0
	switch verdict.Kind {
	case state.Build:
		return !isFirst || status.WasReady
	case state.Unready:
		return status.WasReady && (len(status.Builds) > 0 || j.checkHasTold(verdict))
	case state.Ready:
		return status.Role == state.Watcher && !isFirst
	}
	return false
}

// IsAwaited reports a running job that has a verdict to come by itself, and so is worth waiting for.
func (j *Job) IsAwaited(status Status, position state.JobPosition) bool {
	if status.End != nil || position.LetGo {
		return false
	}
	mayBecomeReady := !status.WasReady && status.Find(state.Failure) == nil
	switch status.Role {
	case state.Task:
		return true
	case state.Server:
		return mayBecomeReady
	case state.Watcher:
		return mayBecomeReady && j.Rules.HasChecks()
	}
	return false
}
