package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/mattn/go-isatty"

	"evt/emit"
	"evt/internal/agent/hook"
	"evt/internal/agent/host"
	"evt/internal/cli/manual"
	"evt/internal/keeper"
	"evt/internal/keeper/launch"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/sys/local"
	"evt/internal/sys/proc"
	"evt/internal/watch/jobs"
	"evt/internal/watch/subject"
)

var runCommand = command{manual.Command{
	Name:    "run",
	Usage:   "evt run [FLAGS] -- PROGRAM [ARG...]",
	Summary: "run a job to its verdict",
	About: "Runs a job and saves its output. Exit 0 is DONE; anything else is FAILED, with the cause. " +
		"If a line, a check or a limit ends the watch first, the job goes on. A signal to evt is passed to the job, unless it has a --name.",
	Takes: manual.Program,
	Examples: []manual.Example{
		{Does: "Run a long job, which outlives this watch", Line: "evt run --name train -- python3 train.py"},
		{Does: "Start a job on an ssh host, which needs no evt", Line: "evt run -d --on gpu1 --cwd work --name w0 -- python3 train.py"},
		{Does: "Start a server and wait until it answers", Line: "evt run --name web --http http://localhost:3000/ -- npm run dev"},
	},
}, func() grammar { return new(runFlags) }}

type runFlags struct {
	Name    *string       `placeholder:"NAME" group:"The job" help:"Name the job, and let it outlive evt."`
	Detach  bool          `short:"d" group:"The job" help:"Start the job and return at once."`
	Replace bool          `group:"The job" help:"Stop a running job of that name first."`
	Begins  texts         `hidden:"" placeholder:"RE" group:"The job" help:"The job is a watcher, and such a line begins a build."`
	NoPty   bool          `hidden:"" group:"The job" help:"Give the job a pipe for its output, never a pseudo-terminal."`
	Place   jobPlaceFlags `embed:"" group:"The job"`
	jobFlags
	watchFlags
	logFlag

	// These are for a watch that runs as a job; see runAsJob.
	endless bool
	covers  []string
	began   *beganPipe
}

// signalGrace is how long a signalled job has where nobody can signal again.
const signalGrace = proc.DefaultGrace + proc.KillDelay

// keeperLead lets the keeper's EXPIRED come before the watch's own, which is left for a lost link.
const keeperLead = 8 * time.Second

func (f *runFlags) execute(argv []string) (int, error) {
	// This must come before any other child is started.
	inherited := local.InheritedFiles()
	run, err := f.run(argv)
	if err != nil {
		return 0, err
	}
	p, err := f.plan(run.Rules, awaiting{verdict: true})
	if err != nil {
		return 0, err
	}
	request, err := f.request(run, p.options)
	if err != nil {
		return 0, err
	}
	request.Inherited = inherited
	if f.began != nil {
		request.Inherited = map[int]*os.File{beganFd: f.began.writer}
	}
	project, err := record.Here()
	if err != nil && run.Named {
		return 0, err
	}
	p.Rearm = ""
	p.hidesStatus = f.Tee
	err = request.MakeWay(project)
	p.connect()
	if run.Rules.Timeout > 0 {
		p.Timeout += keeperLead
	}
	if err != nil {
		return p.refuse(err)
	}
	started, unread, err := request.Start(project)
	if err != nil {
		return p.refuse(err)
	}
	s := f.subject(started, p)
	s.Remarks = unread
	if f.Detach && !started.NeverQueued() {
		f.began.await(started)
		return p.settle(startedOutcome(s)), nil
	}
	s.Greeting = hook.OpenCallAdvice(started.Job)
	return p.watch(s), nil
}

// refuse gives UNKNOWN for a job that could not start, and passes other errors on.
func (p *plan) refuse(err error) (int, error) {
	if refusal, ok := errors.AsType[launch.Refusal](err); ok {
		return p.settle(subject.Says(emit.Unknown, refusal.Reason, refusal.Details...)), nil
	}
	return 0, err
}

// run returns what the flags say of the job.
func (f *runFlags) run(argv []string) (state.Run, error) {
	run := state.Run{
		Endless:      f.endless,
		Covers:       f.covers,
		Named:        f.Name != nil || f.Detach,
		Detached:     f.Detach,
		Command:      argv,
		Conversation: host.Conversation(),
		InSandbox:    host.InSandbox(),
		Sandboxed:    local.DiesWithSandbox(),
		Rules:        f.rules(),
	}
	if err := launch.Complete(&run); err != nil {
		return run, err
	}
	if f.Replace && f.Name == nil {
		return run, errors.New("--replace stops the job that has the same name, so give --name")
	}
	if err := f.Place.applyTo(&run); err != nil {
		return run, err
	}
	if f.Detach && f.Tee {
		return run, errors.New("--detach does not watch, so give --tee to evt wait")
	}
	if f.Detach && f.Valves.Timeout != nil && !f.Kill {
		return run, errors.New("--detach does not watch, so give --timeout to evt wait, or add --kill to stop the job after that time")
	}
	if f.Name != nil {
		run.Name = *f.Name
		if err := record.CheckName(run.Name); err != nil {
			return run, fmt.Errorf("--name: %w", err)
		}
	}
	return run, nil
}

func (f *runFlags) request(run state.Run, options subject.Options) (*launch.Request, error) {
	checks, err := keeper.GivenChecks(&record.Job{Run: run}, run.Rules)
	if err != nil {
		return nil, err
	}
	userLog, err := f.openLog()
	if err != nil {
		return nil, err
	}
	if userLog != nil {
		run.Log = userLog.Name()
	}
	selection := &options.Select
	readsLines := selection.Reports() || selection.Decides() || len(selection.Exclude) > 0 || options.Stall > 0
	request := keeper.Request{Job: run, Input: jobInput(), UserLog: userLog, Terminal: readsLines && !f.NoPty, Watched: !f.Detach}
	return &launch.Request{Request: request, Replace: f.Replace, Checks: checks}, nil
}

// subject returns the watch on a job that has just started.
func (f *runFlags) subject(started *keeper.Started, p *plan) *jobs.Subject {
	s := &jobs.Subject{Options: p.options, Job: started.Job, Started: started, Dedupe: p.Outbox.Dedupe}
	f.applyTo(s)
	// A person can press Ctrl-C again; a host may send nothing more.
	if !isatty.IsTerminal(os.Stdout.Fd()) && !isatty.IsTerminal(os.Stderr.Fd()) {
		s.SignalGrace = signalGrace
	}
	if log := started.Job.Log; log != "" {
		p.Outbox.Log = log
		p.Outbox.LogFailed = func() bool {
			status, _ := started.Status()
			return status.CopyError != ""
		}
	}
	return s
}

// jobInput returns standard input if it is a pipe or a file. A terminal or a
// socket would never end: hosts give one, and write nothing to it.
func jobInput() *os.File {
	if info, err := os.Stdin.Stat(); err == nil && (info.Mode().IsRegular() || info.Mode()&fs.ModeNamedPipe != 0) {
		return os.Stdin
	}
	return nil
}
