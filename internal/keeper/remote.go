package keeper

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/keeper/judge"
	"evt/internal/keeper/slurm"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/sys/proc"
	"evt/internal/sys/remote"
)

const (
	// clearPatience is how long a keeper goes on trying to clear away a job that it cannot reach.
	clearPatience = 24 * time.Hour
	// clearInterval is the longest pause between looks for what an ended job has left running.
	clearInterval = 30 * time.Second
	// copyPatience is how long a stopped job's last output and exit status may take to come.
	copyPatience = 20 * time.Second
)

// A farJob is a program behind a link, or a Slurm job.
type farJob interface {
	proc.Process
	// Remaining counts what is left of it, and Remove deletes evt's own files there.
	Remaining() (int, error)
	Remove() error
}

// A remoteProcess is a job behind a link. It gives the judge the link's news
// itself, so that the rest of the keeper sees only output and an end.
type remoteProcess struct {
	// Process is the program, or the Slurm job that it has submitted.
	Process farJob
	program *remote.Process
	keeper  *jobKeeper
	// tellCaughtUp lets the evt that has started a new keeper go on.
	tellCaughtUp func()
	// cleared closes when nothing of the job is left there.
	cleared chan struct{}
	// stopped says that a stop has ended all processes.
	stopped chan struct{}
}

// keepRemoteJob starts a job behind a link, or takes it over from a keeper that is gone.
func keepRemoteJob(s *spec, writer *record.Writer, config judge.Config, lifeline *bufio.Reader, frames *frameWriter, signals <-chan os.Signal) error {
	link, err := linkOf(writer.Job)
	if err != nil {
		return err
	}
	if writer.Job.Link.On == "" {
		link = remote.Here(link.Dir, s.input, s.inheritedByNumber())
	}
	config.MayBuffer = true

	var far *remote.Process
	prepare := freshJudge
	if s.Resumes {
		far, err = attach(link, writer)
		prepare = takeOver(writer)
	} else {
		far, err = startRemote(link, remote.Command{Argv: s.argv(), Dir: s.Cwd, Login: usesLogin(writer.Job, link)}, writer)
	}
	if err != nil {
		return err
	}
	defer far.Close()

	p := &remoteProcess{Process: far, program: far, cleared: make(chan struct{}), stopped: make(chan struct{}, 1)}
	p.tellCaughtUp = sync.OnceFunc(func() {
		if s.Resumes {
			frames.send(caughtUp, nil)
		}
	})
	if writer.Status.Remote.Slurm != nil {
		p.Process = newSlurmJob(p, far, link, writer, s.Resumes)
	} else {
		far.BeforeSignal = p.beforeSignal
	}
	if writer.Status.Remote.Slurm != nil && !s.Resumes {
		prepare = func(j *judge.Judge, now time.Time) { j.Queued("PENDING", now) }
	}
	runner := &remote.Runner{Link: link, Login: usesLogin(writer.Job, link)}
	pid := func() int { return far.Place().Pid }
	k := newJobKeeper(writer, config, throughScancel(p, s.Job.Command, runner, pid, p.beforeSignal), frames, prepare)
	p.keeper = k
	// A job that had ended unseen when a stop was asked for keeps its own result.
	k.recorder.unsignalled.Store(true)
	go p.clear()
	k.keep(s, config.Checks, lifeline, signals)
	return nil
}

// usesLogin is false by default for a link of several words: /etc/profile would drop the PATH of a container's image.
func usesLogin(j *record.Job, link remote.Link) bool {
	if j.Link.Login != nil {
		return *j.Link.Login
	}
	return link.IsHost()
}

// startRemote stores where the job is before it starts, so that it never runs unrecorded.
func startRemote(link remote.Link, command remote.Command, writer *record.Writer) (*remote.Process, error) {
	ctx := context.Background()
	var submission *state.Slurm
	if slurm.Submits(command.Argv) {
		command.Submits = true
		submission = slurm.Begin(command.Argv)
		command.Argv = slurm.Parsable(command.Argv)
	}
	far, err := remote.Prepare(ctx, link, command)
	if err != nil {
		return nil, err
	}
	place := far.Place()
	writer.Status.Remote = &state.Remote{Machine: place.Machine, Folder: place.Folder, Slurm: submission}
	if err := far.LoginError(); err != nil {
		writer.Status.Remote.LoginError = err.Error()
	}
	writer.Status.MayBuffer = true
	err = writer.Save()
	if err != nil {
		err = fmt.Errorf("it would run unrecorded: %w", err)
	} else {
		err = far.Start(ctx)
	}
	if err != nil && !errors.Is(err, remote.ErrUnconfirmed) {
		// At worst a small folder is left.
		_ = far.Remove()
		far.Close()
		return nil, err
	}
	writer.Status.Remote.Pid = far.Place().Pid
	return far, nil
}

func attach(link remote.Link, writer *record.Writer) (*remote.Process, error) {
	if err := writer.Resume(); err != nil {
		return nil, err
	}
	stored := writer.Status.Remote
	place := remote.Place{Machine: stored.Machine, Folder: stored.Folder, Pid: stored.Pid}
	if stored.Slurm != nil {
		// The log is the Slurm job's, and what sbatch has said is read again.
		return remote.Attach(link, place, 0), nil
	}
	return remote.Attach(link, place, writer.LogSize()+stored.Skew), nil
}

// Next implements proc.Process.
func (p *remoteProcess) Next(buffer []byte) proc.Event {
	r := p.keeper.recorder
	for {
		switch event := p.Process.Next(buffer); event.Kind {
		case proc.CaughtUp:
			r.step(func(j *judge.Judge, now time.Time) {
				r.writer.Status.Remote.Pid = p.program.Place().Pid
				j.Heard(event.At, now)
			})
			p.tellCaughtUp()
		case proc.LinkLost:
			p.loseLink(event.Err)
		case proc.LinkRestored:
			r.step((*judge.Judge).LinkRestored)
		case proc.OutputLost:
			r.step(func(j *judge.Judge, now time.Time) { j.OutputLost(event.Err.Error(), now) })
		default:
			return event
		}
	}
}

// Activity implements proc.Process.
func (p *remoteProcess) Activity() proc.Activity { return p.Process.Activity() }

func (p *remoteProcess) beforeSignal() { p.keeper.recorder.unsignalled.Store(false) }

// lookAgain ends clear's pause, since the job may be gone.
func (p *remoteProcess) lookAgain() {
	select {
	case p.stopped <- struct{}{}:
	default:
	}
}

func (p *remoteProcess) loseLink(why error) {
	var givesUp bool
	p.keeper.recorder.step(func(j *judge.Judge, now time.Time) {
		j.LinkLost(why.Error(), now)
		givesUp = j.GivesUpLink(now)
	})
	if givesUp {
		p.leave()
	}
	p.tellCaughtUp()
}

// leave ends the keeper, and leaves the job to a later one.
func (p *remoteProcess) leave() {
	// With the lock, nothing is half written. The link ends when its input closes.
	p.keeper.recorder.mu.Lock()
	os.Exit(0)
}

// Signal is for signals to the keeper. A laptop sends it TERM when it shuts down, and the job must outlive that.
func (p *remoteProcess) Signal(unix.Signal) { p.leave() }

// Childless implements process.
func (p *remoteProcess) Childless() <-chan struct{} { return p.cleared }

// clear removes the job's folder once all of it is stored, and waits for the processes that it has left.
func (p *remoteProcess) clear() {
	r := p.keeper.recorder
	<-r.stored
	p.tellCaughtUp()
	<-p.keeper.drained
	answeredAt := time.Now()
	for pause := time.Second; ; pause = min(2*pause, clearInterval) {
		left, err := p.Process.Remaining()
		if err == nil {
			answeredAt = time.Now()
			err = p.Process.Remove()
		}
		if err == nil && left == 0 {
			break
		}
		if time.Since(answeredAt) > clearPatience {
			p.leave()
		}
		select {
		case <-time.After(pause):
		case <-p.stopped:
		}
	}
	r.step(func(_ *judge.Judge, now time.Time) {
		r.writer.Status.Remote.Cleared = true
		r.save(now)
	})
	close(p.cleared)
}

// NeverQueued reports an sbatch that has submitted no job, or none that is known. Its verdict is about to come.
func (s *Started) NeverQueued() bool {
	status, _ := s.Status()
	return status.Remote.NeverQueued()
}
