package job

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"evt/batch"
	"evt/emit"
	"evt/internal/job"
	"evt/internal/line"
	"evt/internal/proc"
	"evt/internal/scan"
	"evt/internal/state"
	"evt/internal/subject"
)

const sshFailed = 255

// judge is called after the feed's Run.
func (s *Subject) judge(ctx context.Context, end ending) subject.Outcome {
	outcome, decided := s.result.Decided()
	if outcome.Word == emit.Failed {
		// A job that is about to exit should not be said to go on.
		select {
		case <-s.ended:
		case <-time.After(min(s.Window, time.Second)):
		}
	}
	// A result counts only once the lines before it have had their say.
	s.over = s.hasEnded() && (end != cutShort || decided)
	status, err := s.Job.Status()
	switch ended := s.over && !status.Ended.IsZero(); {
	case outcome.Word == emit.Failed:
	case ended && (end != cutShort || status.Code != 0 || status.Stopped):
		outcome, decided = s.judgeResult(status, end), false
	case outcome.Word == emit.Done:
	case s.over && !ended:
		outcome = s.judgeLoss(status, err)
	case decided:
		s.over = false
	case end == serving:
		outcome = subject.Says(emit.Done, s.Checks.Signs()).Showing(s.result.Success())
	case end == crashed:
		outcome = subject.Says(emit.Stalled, "the output ends in a crash, though the job runs on", s.result.Obstacles()...).Showing(s.result.Cause())
	default:
		s.recallEnd()
		if outcome = s.result.Undecided(ctx); subject.Expired(ctx) && len(s.Checks) > 0 {
			outcome.Evidence = s.result.Cause()
		}
	}
	if outcome.Word == emit.Done && len(s.Checks) > 0 && !strings.Contains(outcome.Reason, s.Checks.Signs()) {
		outcome.Reason += ", and " + s.Checks.Signs()
	}
	if s.over && !status.Ended.IsZero() {
		if outcome.Status, outcome.At = &status.Code, status.Ended; decided {
			outcome.Details = append(outcome.Details, fmt.Sprintf("the job exited with status %d", status.Code))
		}
		if status.Ended.Before(s.began) && s.Job.Keeper() == nil {
			outcome.Took = fmt.Sprintf("ran %s, ended %s ago", emit.Duration(status.Ended.Sub(s.Job.Started)), emit.Duration(time.Since(status.Ended)))
		}
	} else if outcome.At = time.Now(); !s.over {
		outcome.Details = append(outcome.Details, s.fate(status, subject.Signal(ctx))...)
	}
	return s.sign(outcome, status)
}

// recallEnd gives the last lines to a feed that had no need to read any.
func (s *Subject) recallEnd() {
	if s.reader.opened {
		return
	}
	status, _ := s.Job.Status()
	end := s.logSize(status)
	from := max(0, end-line.BlockSize)
	whole := line.WholeLines(from > 0)
	// With no log there is just no evidence.
	_ = s.reread(from, end, func(block []byte) { s.result.Remember(line.Text{Block: whole(block)}) })
	s.recalledPart = from > 0
}

func (s *Subject) cause(size int64) []batch.Line {
	if s.reader.spilled {
		return s.result.Cause()
	}
	return s.result.WholeCause(s.reader.partial || s.recalledPart, func(take func([]byte)) error { return s.reread(0, size, take) })
}

func (s *Subject) judgeResult(status state.JobStatus, end ending) subject.Outcome {
	s.recallEnd()
	result := job.Result(status)
	switch {
	case status.Stopped:
		return subject.Says(emit.Failed, result).Showing(s.result.Last())
	case status.Code == sshFailed && runsSSH(s.Job.Command):
		return subject.Says(emit.Unknown, "ssh gave exit 255, as it does when a connection fails", "the remote job may live on").Showing(s.cause(status.Size))
	case status.Code == 128+int(unix.SIGKILL):
		return subject.Says(emit.Failed, result, "out of memory is a common reason").Showing(s.cause(status.Size))
	case status.Code != 0:
		return subject.Says(emit.Failed, result).Showing(s.cause(status.Size))
	}
	failed, doneLines := s.lookBack(status.Size)
	switch {
	case failed != nil:
		return subject.Says(emit.Failed, "a line matched "+s.result.Rules().Flag(scan.Failed, failed.Text), "the job exited with status 0").Showing([]batch.Line{*failed})
	case s.Select.Done.Given() && !s.result.HasDoneLines() && doneLines < max(s.Select.Confirm, 1):
		return subject.Says(emit.Unknown, "exit 0 without a --done line", s.result.Obstacles()...).Showing(s.cause(status.Size))
	case len(s.Checks) > 0 && end != serving:
		return subject.Says(emit.Unknown, "exit 0 before it was ready", append(s.result.Obstacles(), "if it only starts a server, use evt wait with the same checks")...).Showing(s.cause(status.Size))
	}
	return subject.Says(emit.Done, result).Showing(s.result.Success())
}

// lookBack judges what earlier watches have read, so that every wait for an ended job gives the same verdict.
func (s *Subject) lookBack(size int64) (failed *batch.Line, doneLines int) {
	if s.reader.from == (state.Place{}) || !s.Select.Decides() {
		return nil, 0
	}
	rules := s.result.Rules()
	// With no log, the exit status stands alone.
	_ = s.reread(0, size, func(block []byte) {
		if failed == nil {
			failed = rules.FirstFailed(block)
		}
		for doneLines < max(s.Select.Confirm, 1) {
			done := rules.FirstDone(block)
			if done == nil {
				break
			}
			doneLines, block = doneLines+1, block[done.Offset+int64(len(done.Text))+1:]
		}
	})
	if failed != nil {
		failed.Offset = -1
	}
	return failed, doneLines
}

func runsSSH(command []string) bool {
	return slices.ContainsFunc(strings.Fields(strings.Join(command, " ")), func(word string) bool { return filepath.Base(word) == "ssh" })
}

func (s *Subject) judgeLoss(status state.JobStatus, err error) subject.Outcome {
	s.recallEnd()
	outcome := subject.Says(emit.Unknown, "lost sight of the job: its keeper is gone, and left no result").Showing(s.result.Cause())
	switch id := proc.Identity(status.Process); {
	case err != nil:
		outcome.Reason = "cannot read the job's result: " + err.Error()
	case id.Alive():
		outcome.Details = []string{fmt.Sprintf("pid %d is still there, with nothing to take its output; evt stop %s ends it", id.Pid, s.Job.Name)}
	case s.Job.Sandboxed:
		outcome.Details = []string{"it ran in a sandbox, whose processes die with their call"}
	}
	return outcome
}

// Doomed reports a job that dies with the call that evt is in.
func Doomed(j *job.Job) bool {
	status, _ := j.Status()
	return j.Sandboxed && !proc.Identity(status.Process).Hidden()
}

// Started returns the outcome of a job that nobody watches yet.
func Started(j *job.Job) subject.Outcome {
	status, _ := j.Status()
	return (&Subject{Job: j}).sign(subject.Says(emit.Started, j.Name, fateOf(j, status)...), status)
}

// fateOf says what becomes of a job that evt leaves running.
func fateOf(j *job.Job, status state.JobStatus) []string {
	id := proc.Identity(status.Process)
	switch {
	case Doomed(j):
		return []string{"this sandbox ends the job with this call",
			"to keep a job, leave evt run --name NAME open in one call, with nothing that ends its watch, and use evt wait NAME or evt stop NAME from another"}
	case id.Hidden() || id.Pid == 0:
		return []string{"the job goes on", "evt wait " + j.Name}
	case j.Unrecorded != nil:
		return []string{fmt.Sprintf("the job goes on as pid %d", id.Pid)}
	}
	return []string{fmt.Sprintf("the job goes on as pid %d", id.Pid), "evt wait " + j.Name}
}

func (s *Subject) fate(status state.JobStatus, signal unix.Signal) []string {
	switch {
	case s.hasEnded() && s.Job.Unrecorded == nil:
		return []string{"the job has ended, but its output was still being read", "evt wait " + s.Job.Name}
	case signal != 0 && s.Job.Tied():
		return []string{fmt.Sprintf("waiting for the signalled job, pid %d", status.Process.Pid)}
	case s.Kill && signal == 0:
		return []string{"stopping the job"}
	case s.Labelled && !Doomed(s.Job):
		return nil
	}
	return fateOf(s.Job, status)
}

// sign adds which job it is, and where its output is.
func (s *Subject) sign(outcome subject.Outcome, status state.JobStatus) subject.Outcome {
	if outcome.Name, outcome.Job = s.Job.Name, s.Job.Name; !proc.Identity(status.Process).Hidden() {
		outcome.Pid = status.Process.Pid
	}
	if s.Standing {
		outcome.Reason = s.Job.Name + ": " + outcome.Reason
	}
	if s.Labelled && (outcome.Word == "" || outcome.Word == emit.Done) {
		return outcome
	}
	add := func(detail string) { outcome.Details = append(outcome.Details, detail) }
	if status.CopyError != "" {
		add("output not saved in " + s.Job.Log + ": " + status.CopyError)
	}
	switch {
	case s.Job.Log != "" && status.CopyError == "":
		outcome.Log = s.Job.Log
		add("output in " + outcome.Log)
	case s.Job.Unrecorded != nil:
		add("output not saved: " + s.Job.Unrecorded.Error())
	case status.LogError != "":
		outcome.Log = s.Job.LogPath()
		add("the end of the output was not saved: " + status.LogError + "; its start is in " + outcome.Log)
	default:
		outcome.Log = s.Job.LogPath()
		add("output in " + outcome.Log)
		if older := s.Job.OlderLog(); older != "" {
			add("earlier output in " + older)
		}
	}
	return outcome
}
