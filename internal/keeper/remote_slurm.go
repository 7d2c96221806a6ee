package keeper

import (
	"time"

	"evt/internal/keeper/judge"
	"evt/internal/keeper/slurm"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/sys/proc"
	"evt/internal/sys/remote"
)

// A slurmJob is a farJob that Slurm runs. It is also that job's slurm.Recorder.
type slurmJob struct {
	*slurm.Job
	host *remoteProcess
	// ends has the events by which the keeper learns that there is no more to read.
	ends      chan proc.Event
	following bool
}

// newSlurmJob waits a while for the id of a job that is being submitted.
func newSlurmJob(host *remoteProcess, sbatch *remote.Process, link remote.Link, writer *record.Writer, resumes bool) *slurmJob {
	stored := writer.Status.Remote
	var runner *remote.Runner
	if resumes {
		runner = &remote.Runner{Link: link, Login: usesLogin(writer.Job, link) && stored.LoginError == ""}
	}
	job := slurm.New(sbatch, runner, *stored.Slurm, writer.LogSize()+stored.Skew, writer.Job.Started)
	job.BeforeSignal = host.beforeSignal
	if !resumes {
		*stored.Slurm = job.AwaitID()
	}
	return &slurmJob{Job: job, host: host, ends: make(chan proc.Event, 2)}
}

// Next implements proc.Process. The output has gone to the recorder already.
func (s *slurmJob) Next([]byte) proc.Event {
	if !s.following {
		s.following = true
		go func() {
			s.Follow(s)
			s.host.lookAgain()
		}()
	}
	return <-s.ends
}

// Activity implements proc.Process. The job's processes are on other nodes.
func (s *slurmJob) Activity() proc.Activity { return proc.Activity{} }

// Remaining implements farJob.
func (s *slurmJob) Remaining() (int, error) {
	if s.Gone() {
		return 0, nil
	}
	return 1, nil
}

// Remove implements farJob. The job's files are the user's.
func (s *slurmJob) Remove() error { return nil }

func (s *slurmJob) step(give func(*judge.Judge, time.Time)) { s.host.keeper.recorder.step(give) }

func (s *slurmJob) Store(progress state.Slurm, durable bool) {
	r := s.host.keeper.recorder
	s.step(func(_ *judge.Judge, now time.Time) {
		progress.Logged = r.writer.Received()
		r.writer.Status.Remote.Slurm = &progress
		r.stale = true
		if durable {
			r.save(now)
		}
	})
}

func (s *slurmJob) Output(text []byte) { s.host.keeper.recorder.output(text) }

func (s *slurmJob) Stands(queued, unseen string) {
	s.step(func(j *judge.Judge, now time.Time) {
		j.Queued(queued, now)
		j.Unseen(unseen, now)
	})
}

func (s *slurmJob) Heard(upTo time.Time) {
	s.step(func(j *judge.Judge, now time.Time) { j.Heard(upTo, now) })
	s.host.tellCaughtUp()
}

func (s *slurmJob) LinkLost(why error) { s.host.loseLink(why) }

func (s *slurmJob) LinkRestored() { s.step((*judge.Judge).LinkRestored) }

func (s *slurmJob) TaskFailed(reason string) {
	s.step(func(j *judge.Judge, now time.Time) { j.PartFailed(reason, now) })
}

func (s *slurmJob) End(result slurm.Result) {
	s.step(func(j *judge.Judge, now time.Time) {
		if result.Missed != "" {
			j.MissedBecause(result.Missed)
		}
		if result.Failure != "" {
			s.host.keeper.recorder.exit = result.Status
			j.FailedAs(result.Failure, result.Status, now)
		}
	})
	if result.Unknown != nil {
		s.ends <- proc.Event{Kind: proc.ProgramVanished, Err: result.Unknown}
		return
	}
	s.ends <- proc.Event{Kind: proc.OutputClosed}
	s.ends <- proc.Event{Kind: proc.ProgramExited, Status: result.Status}
}
