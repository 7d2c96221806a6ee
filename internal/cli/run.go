package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/mattn/go-isatty"

	"evt/emit"
	"evt/internal/agent/host"
	"evt/internal/cli/manual"
	"evt/internal/keeper"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/sys/local"
	"evt/internal/text/rules"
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
	began   *beganPipe
}

// signalGrace is how long a signalled job has where nobody can signal again.
const signalGrace = 10 * time.Second

func (f *runFlags) execute(argv []string) (int, error) {
	// This must come before any other child is started.
	inherited := local.InheritedFiles()
	run, err := f.record(argv)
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
	err = f.makeWay(project, run, argv)
	p.connect()
	if errors.As(err, new(missingProgram)) {
		return p.settle(subject.Says(emit.Unknown, "cannot start the job: "+err.Error())), nil
	}
	if err != nil {
		return 0, err
	}

	unlockPorts := lockPorts(run.Rules)
	started, err := keeper.StartJob(project, request)
	unlockPorts()
	switch busy, isBusy := errors.AsType[busyError](err); {
	case isBusy:
		return p.settle(busy.outcome()), nil
	case errors.As(err, new(keeper.LaunchError)):
		return p.settle(subject.Says(emit.Unknown, "cannot start the job"+run.Link.Where()+": "+err.Error())), nil
	case err != nil:
		return 0, err
	case f.Detach:
		f.began.await(started)
		return p.settle(startedOutcome(started.Job)), nil
	}
	return p.watch(f.subject(started, p)), nil
}

// record returns what the flags say of the job.
func (f *runFlags) record(argv []string) (state.Run, error) {
	run := state.Run{
		Endless:       f.endless,
		Named:         f.Name != nil || f.Detach,
		Command:       argv,
		Conversation:  host.Conversation(),
		InSandbox:     host.InSandbox(),
		Sandboxed:     local.DiesWithSandbox(),
		PassesVerdict: keeper.IsEvt(argv[0]),
		Rules:         f.addTo(f.rules()),
	}
	run.Rules.Kill = f.Kill
	run.Rules.Begins = f.Begins
	if err := checkBegins(run.Rules); err != nil {
		return run, err
	}
	switch assignments, program := splitAssignments(argv); {
	case len(program) == 0:
		return run, errors.New("name the program after the variables: evt run -- NAME=value PROGRAM")
	case len(assignments) > 0:
		run.Command = append([]string{"env"}, argv...)
		run.PassesVerdict = keeper.IsEvt(program[0])
	}
	if f.Replace && f.Name == nil {
		return run, errors.New("--replace stops the job that has the same name, so give --name")
	}
	if err := f.Place.applyTo(&run); err != nil {
		return run, err
	}
	if f.Detach && (f.Tee || f.Valves.Timeout != nil) {
		return run, errors.New("--detach does not watch, so give --tee and --timeout to evt wait")
	}
	if f.Name != nil {
		run.Name = *f.Name
		if err := record.CheckName(run.Name); err != nil {
			return run, fmt.Errorf("--name: %w", err)
		}
	}
	return run, nil
}

func checkBegins(r state.Rules) error {
	if len(r.Begins) > 0 && len(r.Failed)+len(r.FailedIf) == 0 && rules.SuccessKey(r) == 0 {
		return errors.New("--begins needs a sign of each build's result; add --done RE and --failed RE")
	}
	_, err := rules.Patterns(r, "--begins", r.Begins)
	return err
}

func (f *runFlags) request(run state.Run, options subject.Options) (keeper.Request, error) {
	checks, err := givenChecks(run.Rules, &record.Job{Run: run})
	if err != nil {
		return keeper.Request{}, err
	}
	userLog, err := f.openLog()
	if err != nil {
		return keeper.Request{}, err
	}
	if userLog != nil {
		run.Log = userLog.Name()
	}
	selection := &options.Select
	readsLines := selection.Reports() || selection.Decides() || len(selection.Exclude) > 0 || options.Stall > 0
	return keeper.Request{
		Job:      run,
		Input:    jobInput(),
		UserLog:  userLog,
		Terminal: readsLines && !f.NoPty,
		Watched:  !f.Detach,
		Approve:  func() error { return refuseOtherServer(checks) },
	}, nil
}

// subject returns the watch on a job that has just started.
func (f *runFlags) subject(started *keeper.Started, p *plan) *jobs.Subject {
	s := f.newSubject(started.Job, p.options)
	s.Started = started
	s.Dedupe = p.Outbox.Dedupe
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
