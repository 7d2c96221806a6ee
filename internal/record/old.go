package record

import (
	"golang.org/x/sys/unix"

	"evt/emit"
	"evt/internal/record/state"
)

// The keeper of evt 0.2.0 stores no verdicts. Its job is running, or ready if a watch has
// found it so, until it exits. Its log is then judged once, by whoever calls StoreResult.

type oldResult struct {
	end      state.Verdict
	evidence state.Evidence
}

// NeedsResult reports a job of evt 0.2.0 that has exited. Its End only says that it is yet to be judged.
func (s Status) NeedsResult() bool { return s.Unjudged() && !s.Ended.IsZero() }

func (j *Job) completeOld(stored state.JobStatus) (state.JobStatus, error) {
	position, err := j.Position()
	if err != nil {
		return stored, err
	}
	size, outputAt := j.LogEnd()
	stored.OutputAt = outputAt
	stored.Count = state.UnjudgedEnd - 1
	stored.WasReady = position.Met || position.Verdict == state.UnjudgedReady
	if stored.LogError != "" {
		stored.Gaps = &state.Gaps{First: size, Last: size, Open: true}
	}
	switch result := j.result.Load(); {
	case result != nil:
		stored.Version++
		stored.End = &result.end
	case !stored.Ended.IsZero():
		reason := "evt 0.2.0 ran it, and evt wait has yet to judge its log"
		stored.End = &state.Verdict{Number: state.UnjudgedEnd, Kind: state.Exit, Word: emit.Unknown, Reason: reason, At: stored.Ended}
	case stored.WasReady:
		stored.Standing = []state.Verdict{{Number: state.UnjudgedReady, Kind: state.Ready, Word: emit.Done, Reason: "it was ready", At: outputAt}}
	}
	return stored, nil
}

// StoreResult completes a status that NeedsResult. If the record cannot be written, only this Job has the result.
func (j *Job) StoreResult(status Status, end state.Verdict, evidence state.Evidence) {
	end.Number = state.UnjudgedEnd
	end.At = status.Ended
	evidence.Number = end.Number
	status.End = &end
	j.result.Store(&oldResult{end, evidence})
	held, err := lock(j.path(positionLock), unix.LOCK_EX, lockPatience)
	if err != nil {
		return
	}
	defer held.Close()
	if evidence.Write(j.evidencePath(end.Number)) == nil {
		_ = status.Write(j.path(statusFile))
	}
}
